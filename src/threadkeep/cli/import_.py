import sys
from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.plurals import counted


def import_(
    file: Annotated[str, typer.Argument(metavar="FILE", help="What `export` wrote; - is stdin.")],
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Read an export into an empty scope, all or nothing.

    Example: threadkeep import memory.jsonl --db other.db
    """
    with threadkeep.Memory(db, scope) as memory:
        messages = memory.import_(sys.stdin.buffer if file == "-" else file)
    show({"messages": messages}, f"Imported {counted(messages, 'message')}.", json=json)
