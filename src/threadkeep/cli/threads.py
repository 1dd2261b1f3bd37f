from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing
from threadkeep.console import tell
from threadkeep.plurals import counted


def threads(
    db: Db = None,
    scope: Scope = "default",
    scopes: Annotated[bool, typer.Option("--scopes", help="List the store's scopes instead.")] = False,
    json: Json = False,
) -> None:
    """List the conversations in memory, the most recent last.

    Example: threadkeep threads --scope alice
    """
    if scopes:
        _list_scopes(db, json)
        return
    with existing(db, scope) as memory:
        found = memory.threads()
    lines = (
        f"{each.updated:%Y-%m-%d %H:%M}  {each.name}  ({counted(each.messages, 'message')}, "
        f"{counted(each.compactions, 'compaction')})  {each.title or each.opening}"
        for each in found
    )
    show(found, "\n".join(lines), json=json)
    if not found and not json:
        tell("No threads.")


def _list_scopes(db: str | None, json: bool) -> None:
    from threadkeep.memory.upkeep.admin import Admin

    with Admin(db) as admin:
        found = list(admin.scopes())
    lines = (
        f"{f'{each.updated:%Y-%m-%d %H:%M}' if each.updated else '-':16}  {each.name}  "
        f"({counted(each.threads, 'thread')}, {counted(each.messages, 'message')}, {counted(each.facts, 'fact')})"
        for each in found
    )
    show(found, "\n".join(lines) or "No scopes.", json=json)
