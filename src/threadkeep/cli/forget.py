from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.output import show
from threadkeep.cli.stores import existing
from threadkeep.errors import UsageError


def forget(
    thread: Annotated[str | None, typer.Option(help="A thread's name.")] = None,
    fact: Annotated[str | None, typer.Option(help="A fact's id, like f3.")] = None,
    message: Annotated[str | None, typer.Option(help="A message's reference, like m41.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="The whole scope.")] = False,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Erase something for good, with every copy of it.

    Example: threadkeep forget --fact f3
    """
    if sum(each is not None for each in (thread, fact, message)) + everything != 1:
        raise UsageError("Say what to forget: exactly one of --thread, --fact, --message and --everything.")
    with existing(db, scope, required=True) as memory:
        gone = memory.forget(thread=thread, fact=fact, message=message, everything=everything)
    show(gone, str(gone), json=json)
