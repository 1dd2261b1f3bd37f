from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, OnlyScope
from threadkeep.cli.output import show
from threadkeep.plurals import counted


def doctor(
    db: Db = None,
    scope: OnlyScope = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the indexes again, damaged or not.")] = False,
    relearn: Annotated[bool, typer.Option("--relearn", help="Read the facts from the log again.")] = False,
    json: Json = False,
) -> None:
    """Verify the store's hash chains, and rebuild damaged indexes.

    It exits with 1 if a problem remains.

    Example: threadkeep doctor --db memory.db
    """
    from threadkeep.memory.upkeep.admin import Admin

    with Admin(db) as admin:
        found = admin.doctor(scope=scope, rebuild=rebuild, relearn=relearn)
    lines = [f"{each.scope or 'database'}: {each.text}{' (repaired)' * each.repaired}" for each in found.problems]
    verdict = "The store is sound." if found.ok else "Problems remain. Keep this store as it is, and restore a backup."
    lines.append(f"Checked {counted(found.messages, 'message')} in {counted(found.scopes, 'scope')}. {verdict}")
    if facts := found.relearned:
        lines.append(f"Found {counted(facts.added, 'new fact')}, and moved {facts.retired} into the history.")
    show(found, "\n".join(lines), json=json)
    if not found.ok:
        raise typer.Exit(1)
