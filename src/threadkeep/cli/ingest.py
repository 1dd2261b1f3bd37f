from __future__ import annotations

from typing import Annotated

import typer

import threadkeep
from threadkeep.cli.arguments import Db, Json, Scope, name_of, transcripts_in
from threadkeep.cli.output import show
from threadkeep.console import progress, tell
from threadkeep.errors import FormatError
from threadkeep.plurals import counted


def ingest(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Logs, exports or requests; - is stdin.")],
    at: Annotated[str | None, typer.Option(help="The date of messages that have none. [default: now]")] = None,
    author: Annotated[str | None, typer.Option(help="Who wrote the user's messages.")] = None,
    db: Db = None,
    scope: Scope = "default",
    json: Json = False,
) -> None:
    """Take saved conversations into memory. Doing it twice adds nothing.

    A file that cannot be read is named and skipped, and the exit status is then 2.

    Example: threadkeep ingest conversations.json session.jsonl
    """
    conversations, messages, failed = 0, 0, []
    with threadkeep.Memory(db, scope) as memory, progress("Ingesting", len(files)) as advance:
        for file in files:
            try:
                found = transcripts_in(file)
            except FormatError as error:
                failed.append(str(error))
                found = []
            for n, transcript in enumerate(found, 1):
                for note in transcript.notes:
                    tell(f"{name_of(file)}: {note}")
                try:
                    messages += len(memory.ingest(transcript, at=at, author=author))
                    conversations += 1
                except KeyboardInterrupt:
                    tell(f"Stopped. {counted(conversations, 'conversation')} saved; run it again for the rest.")
                    raise
                except FormatError as error:
                    failed.append(f"{name_of(file)}, conversation {n}: {error}")
                advance(1 / len(found))
    text = f"Read {counted(conversations, 'conversation')} and added {counted(messages, 'message')}."
    show({"conversations": conversations, "messages_added": messages, "errors": failed}, text, json=json)
    if failed:
        raise FormatError("\n".join(failed))
