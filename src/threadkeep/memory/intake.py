"""Writes messages to the log, and keeps the facts in step with the branch that a thread is on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from threadkeep.extract import origin
from threadkeep.extract.facts import Turn
from threadkeep.extract.origin import Origin, Span
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact
from threadkeep.memory.incoming import Incoming
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.tombstones import resent
from threadkeep.store import Entry, Session
from threadkeep.wire import Message
from threadkeep.wire.detect import format_named
from threadkeep.wire.text import content_text

FORGOTTEN = "[threadkeep: forgotten on request]"


@dataclass(frozen=True)
class Source:
    """What the caller knows about a batch of messages. The functions take a message's place in the batch."""

    at: Callable[[int], datetime]
    origin: Callable[[int], Origin | None] = lambda n: None
    author: str | None = None
    live: bool = False
    """Whether the batch ends with what is being said right now."""


def pieces_of(entry: Entry) -> list[Message]:
    return format_named(entry.format).pieces(entry.item) if entry.item else []


def original_text(entry: Entry) -> str:
    return "\n".join(map(content_text, pieces_of(entry))) if entry.item else FORGOTTEN


def spans_of(entry: Entry, pieces: Sequence[Message], after: str = "") -> Iterator[Span]:
    for part in (part for piece in pieces if piece.role == "user" for part in piece.parts):
        if part.kind == "document" or (entry.origin and part.kind == "text"):
            yield Span(entry.origin if part.kind == "text" else "pasted", f"{part.text}\n")
        elif part.kind == "text":
            yield from origin.split(f"{part.text}\n" if len(pieces[-1].parts) > 1 else part.text, after=after)


class Intake:
    """The changes of one session to one thread."""

    def __init__(self, scope: Scope, session: Session, thread: str) -> None:
        self._scope, self._session, self._thread = scope, session, thread

    def move_to(self, target: Entry | None, *, retract: bool = True) -> set[int]:
        """Makes the thread's branch end at `target`, and returns the numbers of the messages that it leaves."""
        session, revived = self._session, []
        while target and target.state != "current":
            revived.append(target)
            target = session.entry(target.parent)
        start = target.position + 1 if target else 0
        if left := session.numbers(self._thread, start):
            session.messages.leave_branch(self._thread, start, "retracted" if retract else "earlier")
            refs = [f"m{number}" for number in left.values()] if retract else []
            self._scope.save(session, self._scope.ledger(session).retract(refs, moment()))
        after, changed = _said(target), []
        for entry in reversed(revived):
            session.messages.change(entry.number, state="current")
            if entry.state == "retracted":
                changed += self._learn(_turns(entry, list(spans_of(entry, pieces_of(entry), after)), after))
            after = _said(entry)
        self._scope.save(session, changed)
        return set(left.values())

    def append(
        self, parent: Entry | None, messages: Sequence[Incoming], chains: Sequence[bytes], source: Source
    ) -> list[Entry]:
        """Logs new messages after `parent`, which is where the branch ends."""
        session = self._session
        # Each step takes the whole batch, which keeps its code and tables in the processor's cache.
        pieces = [message.pieces for message in messages]
        entries = self._entries(parent, messages, pieces, chains, source)
        afters = [_said(parent), *(each[0].text if each[0].role == "assistant" else "" for each in pieces)][:-1]
        spans = [
            [] if entry.redacted else list(spans_of(entry, own, after))
            for entry, own, after in zip(entries, pieces, afters, strict=True)
        ]
        entries = list(map(_as_output, entries, spans))
        changed = self._learn([turn for turns in map(_turns, entries, spans, afters) for turn in turns])
        session.messages.insert(entries)
        if entries:
            session.set(messages=entries[-1].number)
        self._scope.save(session, changed)
        return entries

    def _entries(
        self,
        parent: Entry | None,
        messages: Sequence[Incoming],
        pieces: Sequence[list[Message]],
        chains: Sequence[bytes],
        source: Source,
    ) -> list[Entry]:
        entries, first = [], self._session.scope.messages + 1
        erased = resent(self._session, self._thread, messages, chains, live=source.live)
        speaker = "user" if any(message.item.get("role") == "user" for message in messages) else "assistant"
        for n, (message, chain) in enumerate(zip(messages, chains, strict=True)):
            role = pieces[n][0].role
            named = message.item.get("name") if message.item.get("role") in ("user", "assistant") else None
            author = str(named or (source.author if speaker in (role, pieces[n][-1].role) else "") or "")
            parent = Entry(
                number=first + n,
                thread=self._thread,
                position=parent.position + 1 if parent else 0,
                parent=parent.number if parent else 0,
                chain=chain,
                content=message.content,
                state="current",
                redacted=n in erased,
                format=message.format.name,
                role=role,
                author=author and "".join(filter(str.isprintable, author))[:200],
                origin=source.origin(n) or "",
                at=source.at(n),
                item=message.format.hollow(pieces[n], FORGOTTEN) if n in erased else message.item,
            )
            entries.append(parent)
        return entries

    def _learn(self, turns: list[Turn]) -> list[Fact]:
        if not turns:
            return []
        ledger, changed = self._scope.ledger(self._session), []
        for turn in turns:
            for operation in self._scope.extractor.extract(turn, ledger):
                changed += ledger.apply(operation, author=turn.author, at=turn.at)
        return changed


def _as_output(entry: Entry, spans: list[Span]) -> Entry:
    """A user-role message that holds nothing but a command's output is logged as a tool's."""
    is_output = entry.role == "user" and spans and all(span.origin == "output" for span in spans)
    return entry._replace(role="tool", origin="output", author="") if is_output else entry


def _turns(entry: Entry, spans: list[Span], after: str) -> list[Turn]:
    """One if anything of the message was typed."""
    typed = origin.typed(spans)
    return [Turn(entry.ref, mask(typed), entry.author or "user", entry.at, mask(after[-2000:]))] if typed else []


def _said(entry: Entry | None) -> str:
    return "\n".join(piece.text for piece in pieces_of(entry)) if entry and entry.role == "assistant" else ""
