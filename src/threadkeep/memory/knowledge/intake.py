"""Writes messages to the log, and keeps the facts in step with the branch that a thread is on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from threadkeep.extract.facts import Turn
from threadkeep.extract.origin import Origin
from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.memory.knowledge.learning import TurnReader, learn
from threadkeep.memory.knowledge.tombstones import ResentFacts, without_forgotten
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.threads.branches import Departure, departure
from threadkeep.memory.threads.incoming import Incoming
from threadkeep.store import LogEntry, Session
from threadkeep.wire import Message


@dataclass(frozen=True)
class Source:
    """What the caller knows about a batch of messages. The functions take a message's place in the batch."""

    at: Callable[[int], datetime]
    origin: Callable[[int], Origin | None] = lambda n: None
    author: str | None = None
    live: bool = False
    """Whether the batch ends with what is being said right now."""


class Intake:
    """The changes of one session to one thread."""

    def __init__(self, scope: Scope, session: Session, thread: str) -> None:
        self._scope, self._session, self._thread = scope, session, thread
        self.departure = Departure()
        self.turns: list[Turn] = []
        """What was typed in the messages that were logged."""

    def extend(
        self, known: LogEntry | None, messages: Sequence[Incoming], chains: Sequence[bytes], source: Source
    ) -> list[LogEntry]:
        """Logs new messages after `known`, which may be on any branch. The thread's branch then ends with them."""
        self._move_to(known, messages, chains)
        entries = self._append(known, messages, chains, source) if messages else []
        if self.departure.cause == "tail":
            self._carry_over(known, entries)
        return entries

    def _move_to(self, known: LogEntry | None, messages: Sequence[Incoming], chains: Sequence[bytes]) -> None:
        session, fork, revived = self._session, known, list[LogEntry]()
        while fork and fork.state != "current":
            revived.insert(0, fork)
            fork = session.entry(fork.parent)
        # A client that goes back to a branch of its own has said what is on it before.
        if revived:
            messages = [Incoming.logged(entry) for entry in revived if entry.item] + list(messages)
            chains = [entry.chain for entry in revived if entry.item] + list(chains)
        self.departure = found = departure(session, self._thread, fork, messages, chains)
        if found.left:
            is_restart = found.cause == "restart" or any(entry.state == "earlier" for entry in revived)
            session.messages.leave_branch(
                self._thread, found.left[0].position, "earlier" if is_restart else "retracted"
            )
            refs = [] if is_restart else [entry.ref for entry in found.left]
            self._scope.save(session, self._scope.ledger(session).retract(refs, moment()))
        if revived:
            reader, turns = TurnReader.after(self._scope, session, fork), []
            for entry in revived:
                session.messages.change(entry.number, state="current")
                turn = reader.read(entry, pieces_of(entry))[1]
                turns += [turn] if turn and entry.state == "retracted" else []
            self._scope.save(session, learn(self._scope.extractor, self._scope.ledger(session), turns))

    def _append(
        self, parent: LogEntry | None, messages: Sequence[Incoming], chains: Sequence[bytes], source: Source
    ) -> list[LogEntry]:
        session = self._session
        # Each step takes the whole batch, which keeps its code and tables in the processor's cache.
        pieces = [message.pieces for message in messages]
        entries = self._entries(parent, messages, pieces, chains, source)
        entries = without_forgotten(session, parent, entries, live=source.live)
        reader = None
        if any(piece.role == "user" for own in pieces for piece in own):
            reader = TurnReader.after(self._scope, session, parent)
            for n, (entry, own) in enumerate(zip(entries, pieces, strict=True)):
                spans, turn = reader.read(entry, pieces_of(entry) if entry.redacted else own)
                self.turns += [turn] if turn else []
                if entry.role == "user" and spans and all(span.origin == "output" for span in spans):
                    entries[n] = entry._replace(role="tool", origin="output", author="")
            session.secrets.insert(reader.found)
        if reader and self.turns:
            resent = ResentFacts(session, parent, entries, self.turns[-1])
            changed = learn(self._scope.extractor, self._scope.ledger(session), self.turns, resent.refuses)
            self._scope.save(session, changed)
            self.turns = [turn for turn in self.turns if turn.id not in resent.refused]
            if not resent.refused:
                reader.keep(self._scope, session, entries)
        session.messages.insert(entries)
        session.set(messages=entries[-1].number)
        return entries

    def _entries(
        self,
        parent: LogEntry | None,
        messages: Sequence[Incoming],
        pieces: Sequence[list[Message]],
        chains: Sequence[bytes],
        source: Source,
    ) -> list[LogEntry]:
        entries, first = [], self._session.scope.messages + 1
        speaker = "user" if any(own[-1].role == "user" for own in pieces) else "assistant"
        for n, (message, chain) in enumerate(zip(messages, chains, strict=True)):
            role = pieces[n][0].role
            named = message.item.get("name") if message.item.get("role") in ("user", "assistant") else None
            author = str(named or (source.author if speaker in (role, pieces[n][-1].role) else "") or "")
            parent = LogEntry(
                number=first + n,
                thread=self._thread,
                position=parent.position + 1 if parent else 0,
                parent=parent.number if parent else 0,
                chain=chain,
                content=message.content,
                state="current",
                redacted=False,
                format=message.format.name,
                role=role,
                author=author and "".join(filter(str.isprintable, author))[:200],
                origin=source.origin(n) or "",
                at=source.at(n),
                item=message.item,
            )
            entries.append(parent)
        return entries

    def _carry_over(self, known: LogEntry | None, added: Sequence[LogEntry]) -> None:
        """What hung on the last request's tail now hangs on what came before it, so the prefix stays as it was."""
        left = [entry.number for entry in self.departure.left]
        for end in (entry for entry in (known, *added) if entry and entry.position == self.departure.tail_end):
            self._session.notes.move(left, end)
        if known:
            self._session.views.shorten(left, known)
