from __future__ import annotations

from typing import Annotated

import typer

from threadkeep.cli.arguments import Tokenizer, token_count
from threadkeep.cli.serve import Db, Helper, Scope, Strategy

CONTEXT_SETTINGS = {"allow_interspersed_args": False}

# No short form: one letter could be part of an option of Codex's.
Budget = Annotated[
    int,
    typer.Option("--budget", parser=token_count, metavar="TOKENS", help="Input tokens, like 32k."),
]
Upstream = Annotated[
    str | None, typer.Option(metavar="URL", help="The provider. [default: where the calls would have gone]")
]


def run(
    command: Annotated[list[str] | None, typer.Argument(metavar="COMMAND", help="With its arguments.")] = None,
    budget: Budget = 64000,
    upstream: Upstream = None,
    db: Db = None,
    scope: Scope = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    tokenizer: Tokenizer = None,
) -> None:
    """Run a program through a private proxy.

    It must read OPENAI_BASE_URL or ANTHROPIC_BASE_URL, as the official SDKs do.

    Example: threadkeep run --budget 32k -- python agent.py
    """
    from threadkeep.serve import proxy

    settings = proxy.Settings(budget, db=db, scope=scope, strategy=strategy, helper=helper, tokenizer=tokenizer)
    raise typer.Exit(proxy.run(command or [], upstream, settings))
