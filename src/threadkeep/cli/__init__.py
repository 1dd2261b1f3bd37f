"""The `threadkeep` command. A command imports the library only when it runs, which keeps --help quick."""

import io
import os
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.configuration import defaults
from threadkeep.cli.groups import group
from threadkeep.cli.proxy_options import with_separator
from threadkeep.console import tell

_COMMANDS = (
    *("compact", "stats", "inspect", "savings"),
    *("claude", "codex", "run", "serve", "mcp", "hook"),
    *("chat", "ask", "exec"),
    *("ingest", "recall", "facts", "pin", "unpin", "forget", "expand", "threads"),
    *("export", "import_", "backup", "prune", "doctor"),
    *("bench", "env"),
)

app = group(
    __name__,
    _COMMANDS,
    "Keep a long-running LLM agent inside its token budget without losing the thread.\n\n"
    "Example: threadkeep inspect session.jsonl",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"threadkeep {threadkeep.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Option(
            envvar="THREADKEEP_CONFIG", metavar="FILE", help="Settings. [default: ./threadkeep.toml, or yours]"
        ),
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    commands, chosen = getattr(context.command, "commands", {}), context.invoked_subcommand or ""
    options = {name: [option.name for option in command.params] for name, command in commands.items()}
    if not {"--help", "-h"}.intersection(sys.argv[2:4]):
        context.default_map = {chosen: defaults(chosen, options, config)}


def _with_command(arguments: list[str]) -> list[str]:
    """Puts `ask` before a question. What may be a mistyped command is never sent to a model."""
    commands = [name.rstrip("_") for name in _COMMANDS]
    if arguments[:1] in (["claude"], ["codex"]):
        return [arguments[0], *with_separator(arguments[1:])]
    if not arguments or arguments[0] in (*commands, "--help", "-h", "--version"):
        return arguments
    if arguments[0].partition("=")[0] == "--config":
        ours = 1 if "=" in arguments[0] else 2
        return arguments[:ours] + _with_command(arguments[ours:])
    first, word = arguments[0], arguments[0].strip().lower()
    if first.startswith("-"):
        asks = len(arguments[-1].split()) > 1 and not arguments[-2:][0].startswith("-")
        return ["ask", *arguments] if asks and not set(arguments) & set(commands) else arguments
    if len(first.split()) > 1:
        return ["ask", *arguments]
    close = [f"--{word}"] if word in ("help", "version") else get_close_matches(word, commands, 1)
    close = close or [command for command in commands if word and command.startswith(word)]
    more_words = len(arguments) > 1 and not arguments[1].startswith("-")
    if close or more_words or os.path.exists(first):  # noqa: PTH110 - Path.exists raises on a long text
        hint = f"Did you mean {close[0]!r}?" if close else "`threadkeep --help` lists them."
        raise threadkeep.UsageError(f'There is no command {first!r}. {hint} To ask a model: threadkeep ask "..."')
    return ["ask", *arguments]


def main() -> None:
    # Transcripts hold every script, and sometimes half a surrogate pair.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(_with_command(sys.argv[1:]), prog_name="threadkeep")
    except threadkeep.ThreadkeepError as error:
        tell(f"threadkeep: {error}")
        sys.exit(2)
