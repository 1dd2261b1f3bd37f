"""The options of `serve`, `run` and `codex` that differ from those of other commands."""

from __future__ import annotations

from typing import Annotated

import typer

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
