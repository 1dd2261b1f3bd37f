from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing


def export(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here instead of stdout.")] = None,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Write a scope as JSON Lines. It holds the originals, secrets included.

    Example: threadkeep export -o memory.jsonl
    """
    with existing(db, scope, required=True) as memory:
        if output is None or str(output) == "-":
            memory.export(sys.stdout)
        else:
            memory.export(output)
            show({"file": output}, f"Wrote {output}.", json=json)
