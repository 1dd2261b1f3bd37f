"""Erases a message, a fact, a thread or a whole scope, with every copy that was derived from it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from threadkeep.extract.sentences import sentences
from threadkeep.facts import Fact
from threadkeep.memory.citations import cited, our_results
from threadkeep.memory.ingest import WRITTEN
from threadkeep.memory.intake import FORGOTTEN, original_text, pieces_of
from threadkeep.memory.scope import Scope
from threadkeep.memory.tombstones import is_telling, tombstones_for
from threadkeep.store import Entry, Session
from threadkeep.store.records import Tombstone
from threadkeep.wire import Item
from threadkeep.wire.detect import format_named
from threadkeep.wire.message import edited


@dataclass(frozen=True)
class Forgotten:
    """How many of each were erased, wholly or in part."""

    messages: int
    facts: int


class Erasure:
    """Gathers what must go within one session. `finish` erases the copies."""

    def __init__(self, scope: Scope, session: Session) -> None:
        self._scope, self._session, self._ledger = scope, session, scope.ledger(session)
        self._messages: dict[str, Entry] = {}
        self._facts: set[str] = set()
        self._touched: set[str] = set()
        """Facts that stay, but lose their wording."""
        self._buried: list[Tombstone] = []

    def everything(self) -> None:
        for name in self._session.messages.thread_names():
            self.thread(name)
        for fact in self._ledger.all():
            self._drop(fact)
        self._session.pins.remove()
        self._session.set(summary="")

    def thread(self, name: str) -> None:
        session = self._session
        entries = session.messages.of_thread(name)
        parents = {entry.parent for entry in entries}
        for entry in entries:
            self._bury(entry, final=entry.number not in parents, singled_out=False)
        self._remove(name, entries, facts=True)

    def expire(self, name: str, *, facts: bool) -> None:
        """A thread that is merely old leaves no tombstones, and may leave what was learnt from it."""
        self._remove(name, self._session.messages.of_thread(name), facts=facts)

    def message(self, entry: Entry) -> None:
        """Its place in the thread stays, so that the messages around it are still recognised."""
        # A message that was sent again after an earlier one was edited is in the log twice.
        copies = (
            self._session.messages.copies_of(entry)
            if is_telling(original_text(entry)) and not entry.redacted
            else [entry]
        )
        for copy in copies:
            self._redact(copy, _hollow(copy))
        self._disown({copy.ref for copy in copies})

    def fact(self, fact: Fact) -> None:
        """With its earlier values, the sentences that stated them, and those of the replies that repeated them."""
        chain = self._ledger.history(fact.memory_id)
        for each in chain[: chain.index(fact) + 1]:
            self._drop(each)
        for each in chain[: chain.index(fact) + 1]:
            value = re.compile(rf"(?<![a-z\d]){re.escape(each.object)}(?![a-z\d])", re.IGNORECASE)
            for source in self._session.entries((*each.source_turn_ids, *each.ended_by)):
                self._strike(source, value, required=source.ref in each.source_turn_ids)

    def finish(self) -> Forgotten:
        session, messages = self._session, len(self._messages)
        self._redact_quotations()
        refs = self._messages.keys() | self._facts | self._touched
        threads = {entry.thread for entry in self._messages.values()}
        for table in (session.views, session.notes):
            threads |= {row.thread for row in table.all() if not refs.isdisjoint(row.refs)}
        for name in threads:
            session.views.erase(name)
            session.notes.remove_thread(name)
            session.summaries.remove_thread(name)
            session.set_thread(session.thread(name)._replace(rewritten=True))
        session.threads.remove_empty()
        numbers = [entry.number for entry in self._messages.values()]
        if numbers:
            session.segments.remove_touching(min(numbers), max(numbers))
        for stone in {stone[:2]: stone for stone in sorted(self._buried)}.values():
            if not session.tombstones.has(stone.hash, stone.thread):
                session.tombstones.insert([stone])
        session.set(generation=session.scope.generation + 1, revision=session.scope.revision + 1)
        return Forgotten(messages, len(self._facts))

    def _remove(self, thread: str, entries: list[Entry], *, facts: bool) -> None:
        self._messages |= {entry.ref: entry for entry in entries}
        if facts:
            self._disown({entry.ref for entry in entries})
        for table in (self._session.messages, self._session.views, self._session.notes):
            table.remove_thread(thread)

    def _bury(self, entry: Entry, *, final: bool, singled_out: bool) -> None:
        self._messages[entry.ref] = entry
        self._buried += tombstones_for(self._session, entry, original_text(entry), final=final, singled_out=singled_out)

    def _redact(self, entry: Entry, item: Item | None) -> None:
        self._bury(entry, final=True, singled_out=True)
        self._session.messages.change(entry.number, item=item, redacted=True)

    def _drop(self, fact: Fact) -> None:
        self._facts.add(fact.memory_id)
        self._ledger.remove(fact.memory_id)
        self._session.facts.remove(int(fact.memory_id[1:]))

    def _disown(self, refs: Collection[str]) -> None:
        """A fact goes with its last source. With another left, it only loses the wording of the first."""
        for fact in {fact.memory_id: fact for ref in refs for fact in self._ledger.citing(ref)}.values():
            if left := tuple(ref for ref in fact.source_turn_ids if ref not in refs):
                text = "" if fact.source_turn_ids[0] in refs else fact.source_text
                self._reword([replace(fact, source_turn_ids=left, source_text=text)])
            else:
                self._drop(fact)

    def _reword(self, facts: Iterable[Fact]) -> None:
        changed = [self._ledger.put(fact) for fact in facts]
        self._touched |= {fact.memory_id for fact in changed}
        self._scope.save(self._session, changed)

    def _strike(self, source: Entry, value: re.Pattern[str], *, required: bool) -> None:
        """Takes the sentences with this value out of a message, its copies, and the replies to them."""
        messages = self._session.messages
        for copy in messages.copies_of(source):
            for entry in (copy, *self._reply_to(copy)):
                if value.search(original_text(entry)) and entry.thread != WRITTEN:
                    self._redact(entry, _without(entry, value))
                elif entry is copy and required and not entry.redacted:  # it says so in other words, or nothing else
                    self._redact(entry, _hollow(entry))
            self._reword(
                replace(f, source_text="") for f in self._ledger.citing(copy.ref) if value.search(f.source_text)
            )

    def _reply_to(self, entry: Entry) -> Iterator[Entry]:
        """All that the assistant did until the user next spoke, on every branch."""
        turn = {entry.number}
        for later in self._session.messages.of_thread(entry.thread, entry.number + 1):
            if later.parent in turn and later.role != "user":
                turn.add(later.number)
                yield from [later] * (later.role == "assistant")

    def _redact_quotations(self) -> None:
        """Results of our own tools hold copies."""
        for entry in (each for each in self._session.messages.all() if each.role == "tool" and not each.redacted):
            if any(f"m{number}" in self._messages for text in our_results(pieces_of(entry)) for number in cited(text)):
                self._redact(entry, _hollow(entry))


def _hollow(entry: Entry) -> Item | None:
    return entry.item and format_named(entry.format).hollow(pieces_of(entry), FORGOTTEN)


def _without(entry: Entry, value: re.Pattern[str]) -> Item | None:
    assert entry.item is not None
    changes = {}
    for part in format_named(entry.format).made(entry.item).parts:
        if value.search(part.text) or part.kind == "thinking":
            if part.kind != "text" or not part.path:
                return _hollow(entry)
            text = part.text
            for sentence in filter(value.search, sentences(text)):
                text = text.replace(sentence, FORGOTTEN)
            changes[part.path] = value.sub(FORGOTTEN, text) if FORGOTTEN not in text else text
    item: Item = edited(entry.item, changes)
    return item
