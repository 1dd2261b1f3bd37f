from typing import Annotated

import typer

from threadkeep.cli.arguments import Budget, Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing
from threadkeep.console import tell


def recall(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="What to look for.")],
    budget: Budget = 2000,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Find the past messages that answer a question.

    Example: threadkeep recall "which port does staging use?" --budget 500
    """
    with existing(db, scope) as memory:
        found = memory.recall(" ".join(query), budget)
    show(found, found.text, json=json)
    if not found.hits and not json:
        tell("Nothing matches.")
    elif not found.is_close and not json:
        tell("No passage matches closely. These are the nearest.")
