"""The `threadkeep` command. A command imports the library only when it runs, which keeps --help quick."""

from __future__ import annotations

import io
import sys
from typing import Annotated

import typer

import threadkeep
from threadkeep.cli import compact, expand, export, facts, forget, import_, ingest, pin, recall, stats, threads, unpin
from threadkeep.cli.output import tell

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (compact, stats, ingest, recall, facts, pin, unpin, forget, expand, threads, export, import_):
    name = module.__name__.rpartition(".")[2]
    app.command(name.rstrip("_"))(getattr(module, name))


def _version(wanted: bool) -> None:
    if wanted:
        print(f"threadkeep {threadkeep.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    """Keep a long-running LLM agent inside its token budget without losing the thread."""


def main() -> None:
    # Transcripts hold every script, and sometimes half a surrogate pair.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="threadkeep")
    except threadkeep.ThreadkeepError as error:
        tell(f"threadkeep: {error}")
        sys.exit(2)
