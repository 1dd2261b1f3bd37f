"""`threadkeep bench`: one file a benchmark, and two commands that read any run."""

from __future__ import annotations

from importlib import import_module

import typer

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Measure strategies and memory, on your own transcripts too.\n\n"
    "Example: threadkeep bench replay session.jsonl --budget 8k",
)
for name in ("replay", "drift", "smb", "recall", "trail", "report", "compare"):
    app.command(name)(getattr(import_module(f"{__name__}.{name}"), name))
