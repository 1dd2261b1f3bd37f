from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json
from threadkeep.cli.output import show
from threadkeep.plurals import counted


def backup(
    destination: Annotated[str, typer.Argument(metavar="TO", help="A new file, or an empty PostgreSQL database.")],
    db: Db = None,
    json: Json = False,
) -> None:
    """Copy the whole store while it is in use.

    The copy is a store itself. To restore it, use it as --db, or copy it to a new database.

    Example: threadkeep backup monday.db
    """
    from threadkeep.memory.upkeep.admin import Admin

    with Admin(db) as admin:
        made = admin.backup(destination)
    text = f"Copied {counted(made.messages, 'message')} in {counted(made.scopes, 'scope')} to {made.destination}."
    show(made, text, json=json)
