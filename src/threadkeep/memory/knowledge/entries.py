"""What a logged message says, and what is left of it when sentences are taken out."""

from collections.abc import Callable, Iterator, Sequence

from threadkeep.extract import origin
from threadkeep.extract.origin import Span
from threadkeep.store import LogEntry
from threadkeep.wire import REMOVE, Item, Message, Path
from threadkeep.wire.detect import format_named
from threadkeep.wire.message import edited
from threadkeep.wire.text import content_text

FORGOTTEN = "[threadkeep: forgotten on request]"


def pieces_of(entry: LogEntry) -> list[Message]:
    return format_named(entry.format).pieces(entry.item) if entry.item else []


def original_text(entry: LogEntry) -> str:
    return "\n".join(map(content_text, pieces_of(entry))) if entry.item else FORGOTTEN


def spans_of(entry: LogEntry, pieces: Sequence[Message], after: str = "") -> Iterator[Span]:
    for part in (part for piece in pieces if piece.role == "user" for part in piece.parts):
        if part.kind == "document" or (entry.origin and part.kind == "text"):
            yield Span(entry.origin if part.kind == "text" else "pasted", f"{part.text}\n")
        elif part.kind == "text":
            yield from origin.split(f"{part.text}\n" if len(pieces[-1].parts) > 1 else part.text, after=after)


def hollowed(entry: LogEntry) -> LogEntry:
    """With a marker in place of all that it said. Its calls and results still pair."""
    item = entry.item and format_named(entry.format).hollow(pieces_of(entry), FORGOTTEN)
    return entry._replace(item=item, redacted=True)


def struck(entry: LogEntry, choose: Callable[[str], Sequence[str]]) -> tuple[LogEntry, list[str]]:
    """With a marker in place of the passages that `choose` finds in each of its texts, and those passages."""
    parts = format_named(entry.format).made(entry.item).parts if entry.item else ()
    changes: dict[Path | None, object] = {}
    gone: list[str] = []
    for part in parts:
        if part.kind == "text" and (passages := choose(part.text)):
            text, gone = part.text, [*gone, *passages]
            for passage in sorted(passages, key=len, reverse=True):
                text = text.replace(passage, FORGOTTEN)
            changes[part.path] = text
    if not gone:
        return entry, []
    # Its thinking is bound to the old text, and is likely to repeat it.
    changes |= {part.path: REMOVE for part in parts if part.kind == "thinking"}
    if None in changes:
        return hollowed(entry), gone
    item: Item = edited(entry.item, {path: change for path, change in changes.items() if path})
    return entry._replace(item=item, redacted=True), gone
