from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing
from threadkeep.console import tell


def pin(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Without it, the pins are listed.")] = None,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Put a text in every request of the scope.

    Example: threadkeep pin "My API key expires on March 1st."
    """
    with threadkeep.Memory(db, scope) if text else existing(db, scope) as memory:
        pins = [memory.pin(" ".join(text))] if text else memory.pins()
    rows = [{"ref": each.ref, "at": each.at, "text": each.text} for each in pins]
    show(rows[0] if text else rows, "\n".join(f"{each.ref:<6}{each.text}" for each in pins), json=json)
    if not pins and not json:
        tell("No pins.")
