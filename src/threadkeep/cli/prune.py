from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, OnlyScope
from threadkeep.cli.output import show
from threadkeep.plurals import counted


def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="Of a thread's latest message, like 12h or 90d.")],
    db: Db = None,
    scope: OnlyScope = None,
    facts: Annotated[bool, typer.Option("--facts", help="Also the facts that have no other source.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and delete nothing.")] = False,
    scrub: Annotated[bool, typer.Option("--scrub", help="Then shrink the files. Writers wait meanwhile.")] = False,
    json: Json = False,
) -> None:
    """Delete the threads that have been idle for too long.

    Example: threadkeep prune --older-than 90d --dry-run
    """
    from threadkeep.memory.upkeep.admin import Admin

    with Admin(db) as admin:
        gone = admin.prune(older_than, scope=scope, facts=facts, dry_run=dry_run, scrub=scrub)
    text = (
        f"{'Would delete' if dry_run else 'Deleted'} {counted(gone.threads, 'thread')} idle since before "
        f"{gone.before:%Y-%m-%d %H:%M} UTC, with {counted(gone.messages, 'message')} and {counted(gone.facts, 'fact')}."
    )
    show(gone, text, json=json)
