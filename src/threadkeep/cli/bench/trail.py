from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.output import as_json, emit
from threadkeep.console import tell


def trail(file: Annotated[Path, typer.Argument(metavar="FILE", help="As --trail of exec or serve writes it.")]) -> None:
    """Average the tool and skill overhead in a task trail.

    Example: threadkeep bench trail task_trail.jsonl
    """
    from threadkeep.bench.trail import aggregate

    if not file.exists():  # the format has a reply of its own for this
        emit(as_json({"error": f"{file}: no such file."}))
        raise typer.Exit(1)
    notes: list[str] = []
    emit(as_json(aggregate(file, notes)))
    for note in notes:
        tell(note)
