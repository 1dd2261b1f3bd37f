import sys
from typing import Annotated

import typer

from threadkeep.cli.arguments import Db, token_count
from threadkeep.cli.output import emit
from threadkeep.console import tell
from threadkeep.errors import ThreadkeepError, UsageError


def hook(
    settings: Annotated[
        str | None, typer.Option(metavar="CLIENT", help="Print the settings to paste, for claude-code or codex.")
    ] = None,
    budget: Annotated[
        str, typer.Option("--budget", "-b", metavar="TOKENS", help="The most to give back after a compaction.")
    ] = "2500",
    db: Db = None,
    scope: Annotated[str | None, typer.Option(help="Whose memory. [default: the project's folder]")] = None,
) -> None:
    """Keep the thread when Claude Code or Codex compacts.

    The client runs it, with an event on stdin. A failure exits with status 1, which blocks nothing.

    Example: threadkeep hook --settings claude-code
    """
    try:
        from threadkeep.integrations import hooks

        tokens = token_count(budget)
        if settings is not None:
            text, where = hooks.settings_for(settings, tokens, db, scope)
            emit(text)
            tell(where)
        elif sys.stdin.isatty():
            raise UsageError("A client runs this command. To set that up, pass --settings claude-code or codex.")
        elif reply := hooks.respond(sys.stdin.buffer.read(), tokens, db, scope):
            emit(reply)
    except Exception as error:  # noqa: BLE001 - status 2, our usual one, would block the client
        expected = isinstance(error, ThreadkeepError | typer.BadParameter)
        tell(f"threadkeep hook: {error if expected else repr(error)}")
        raise typer.Exit(1) from None
