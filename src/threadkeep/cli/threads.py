from __future__ import annotations

import threadkeep
from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import counted, show, tell


def threads(db: Db = None, scope: Scope = "default", json: Json = False) -> None:
    """List the conversations in memory, the most recent last.

    Example: threadkeep threads --scope alice
    """
    with threadkeep.Memory(db, scope) as memory:
        found = memory.threads()
    lines = (
        f"{each.updated:%Y-%m-%d %H:%M}  {each.name}  ({counted(each.messages, 'message')}, "
        f"{counted(each.compactions, 'compaction')})  {each.opening}"
        for each in found
    )
    show(found, "\n".join(lines), json=json)
    if not found and not json:
        tell("No threads.")
