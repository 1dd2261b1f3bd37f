from __future__ import annotations

from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing
from threadkeep.console import tell


def facts(
    history: Annotated[bool, typer.Option("--history", help="Include facts that no longer hold.")] = False,
    at: Annotated[str | None, typer.Option(metavar="DATE", help="What held then.")] = None,
    why: Annotated[str | None, typer.Option(metavar="FACT", help="Show a fact's sources and past values.")] = None,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """List what is known.

    Example: threadkeep facts --why f3
    """
    with existing(db, scope) as memory:
        if why:
            grounds = memory.why(why)
            lines = [*map(_line, grounds.history), "", *(f"{ref}: {text}" for ref, text in grounds.sources.items())]
            show(grounds, "\n".join(lines), json=json)
            return
        found = memory.facts(history=history, at=at)
    show(found, "\n".join(map(_line, found)), json=json)
    if not found and not json:
        tell("No facts.")


def _line(fact: threadkeep.Fact) -> str:
    day = f"{fact.stated_at:%Y-%m-%d}" if fact.stated_at else ""
    return f"{fact.memory_id:<6}{day:<12}{fact.describe()}" + ("" if fact.status == "active" else f" [{fact.status}]")
