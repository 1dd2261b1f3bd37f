from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing


def unpin(
    pin: Annotated[str, typer.Argument(metavar="PIN", help="Its reference or its text.")],
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Take a pin back.

    Example: threadkeep unpin p1
    """
    with existing(db, scope, required=True) as memory:
        memory.unpin(pin)
    show({"unpinned": pin}, "Unpinned.", json=json)
