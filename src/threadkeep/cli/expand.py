from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import as_json, emit
from threadkeep.cli.stores import existing


def expand(
    ref: Annotated[str, typer.Argument(metavar="REF", help="A message's reference, like m41.")],
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Print the whole original of a message. Secrets in it are not masked.

    Example: threadkeep expand m41
    """
    with existing(db, scope, required=True) as memory:
        text = memory.expand(ref)
        emit(as_json({"ref": ref, "text": text, "message": memory.original(ref)}) if json else text)
