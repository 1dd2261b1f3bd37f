"""The options of `serve` and the launchers that differ from those of other commands."""

from typing import Annotated

import typer

from threadkeep.cli.arguments import token_count

_LAUNCHER_OPTIONS = ("--budget", "-b", "--upstream", "--db", "--scope", "--strategy", "--helper", "--tokenizer")

Budget = Annotated[
    int | None,
    typer.Option(
        "--budget", "-b", parser=token_count, metavar="TOKENS", help="Input tokens, like 64k. [default: for the model]"
    ),
]
Db = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="The store. [default: THREADKEEP_DB; else none, or with --scope the usual one]"),
]
Scope = Annotated[
    str | None, typer.Option(help="Share this memory between all conversations. [default: each is on its own]")
]
Upstream = Annotated[
    str | None, typer.Option(metavar="URL", help="The provider. [default: where the calls would have gone]")
]
AgentScope = Annotated[str | None, typer.Option(help="Whose memory. [default: the project's folder]")]


def with_separator(arguments: list[str]) -> list[str]:
    """Puts -- after our own options, so that whatever follows reaches the agent as it was typed."""
    ours = 0
    while ours < len(arguments) and arguments[ours].partition("=")[0] in _LAUNCHER_OPTIONS:
        ours += 1 if "=" in arguments[ours] else 2
    is_for_us = arguments[ours : ours + 1] in ([], ["--"], ["--help"], ["-h"])
    return arguments if is_for_us else [*arguments[:ours], "--", *arguments[ours:]]
