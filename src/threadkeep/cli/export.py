import sys

from threadkeep.cli.arguments import Db, Json, Output, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing


def export(
    output: Output = None,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Write a scope as JSON Lines. It holds the originals, secrets included.

    Example: threadkeep export -o memory.jsonl
    """
    with existing(db, scope, required=True) as memory:
        if output is None or str(output) == "-":
            memory.export(sys.stdout)
        else:
            memory.export(output)
            show({"file": output}, f"Wrote {output}.", json=json)
