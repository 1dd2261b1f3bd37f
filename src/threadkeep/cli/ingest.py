from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.arguments import Db, Json, Scope
from threadkeep.cli.logs import Logs
from threadkeep.cli.output import show
from threadkeep.console import tell
from threadkeep.errors import FormatError
from threadkeep.plurals import counted


def ingest(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Logs, exports, or folders of them; - is stdin.")],
    at: Annotated[str | None, typer.Option(help="The date of messages that have none. [default: now]")] = None,
    author: Annotated[str | None, typer.Option(help="Who wrote the user's messages.")] = None,
    by_project: Annotated[
        bool, typer.Option("--by-project", help="Put a session in its project's scope, where the launchers look.")
    ] = False,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Take saved conversations into memory. Doing it twice adds nothing.

    A file that cannot be read is named and skipped, and the exit status is then 2.

    Example: threadkeep ingest conversations.json ~/.codex/sessions
    """
    from threadkeep.memory.project import project_scope

    logs, conversations, messages = Logs(files), 0, 0
    with threadkeep.Memory(db, scope) as memory:
        for name, transcript in logs.conversations("Ingesting"):
            into = memory.scope(project_scope(transcript.project)) if by_project and transcript.project else memory
            try:
                messages += len(into.ingest(transcript, at=at, author=author))
                conversations += 1
            except KeyboardInterrupt:
                tell(f"Stopped. {counted(conversations, 'conversation')} saved; run it again for the rest.")
                raise
            except FormatError as error:
                logs.failures.append(f"{name}: {error}")
    text = f"Read {counted(conversations, 'conversation')} and added {counted(messages, 'message')}."
    show({"conversations": conversations, "messages_added": messages, **logs.problems()}, text, json=json)
    logs.raise_failures()
