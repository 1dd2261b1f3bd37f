"""Erases a message, a fact, a thread or a whole scope, with every copy that was derived from it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from threadkeep.extract.origin.recalled import passages
from threadkeep.extract.sentences import sentences
from threadkeep.facts import Fact
from threadkeep.memory.knowledge import tombstones
from threadkeep.memory.knowledge.citations import cited, our_results
from threadkeep.memory.knowledge.entries import hollowed, original_text, pieces_of, struck
from threadkeep.memory.knowledge.ingest import WRITTEN
from threadkeep.memory.knowledge.mentions import Mentions
from threadkeep.memory.scope import Scope
from threadkeep.memory.threads.notes import summary_ref
from threadkeep.plurals import counted
from threadkeep.store import LogEntry, Session
from threadkeep.store.records import Secrets, Tombstone

_MOST_NAMED = 20


@dataclass(frozen=True)
class Forgotten:
    """How many of each were erased, wholly or in part, and what was left."""

    messages: int
    facts: int
    pins: int = 0
    left: tuple[str, ...] = ()
    """The messages, pins and facts that still mention an erased fact's value, such as "m41", and maybe "summary"."""

    def __str__(self) -> str:
        pins = f", {counted(self.pins, 'pin')}" if self.pins else ""
        erased = f"Erased {counted(self.messages, 'message')}{pins} and {counted(self.facts, 'fact')}."
        more = f" and {len(self.left) - _MOST_NAMED} more" if len(self.left) > _MOST_NAMED else ""
        left = f" These mention the same thing and were left: {', '.join(self.left[:_MOST_NAMED])}{more}."
        return erased + (left if self.left else "")


class Erasure:
    """Gathers what must go within one session. `finish` erases the copies."""

    def __init__(self, scope: Scope, session: Session) -> None:
        self._scope, self._session, self._ledger = scope, session, scope.ledger(session)
        self._messages: dict[str, LogEntry] = {}
        self._facts: dict[str, Fact] = {}
        self._pins: set[str] = set()
        self._touched: set[str] = set()
        """The references of what stays, but loses some of its wording."""
        self._stones: list[Tombstone] = []

    def everything(self) -> None:
        for name in self._session.messages.thread_names():
            self.thread(name)
        for fact in self._ledger.all():
            self._drop(fact)
        self._pins |= {pin.ref for pin in self._session.pinned()}
        self._session.pins.remove()
        self._session.set(summary="")

    def thread(self, name: str) -> None:
        entries = self._session.messages.of_thread(name)
        parents = {entry.parent for entry in entries}
        for entry in entries:
            final = entry.number not in parents
            self._stones += tombstones.for_message(self._session, entry, final=final, singled_out=False)
        self.expire(name, facts=True)

    def expire(self, name: str, *, facts: bool) -> None:
        """A thread that is merely old leaves no tombstones, and may leave what was learnt from it."""
        entries = {entry.ref: entry for entry in self._session.messages.of_thread(name)}
        self._messages |= entries
        if facts:
            self._disown(entries)
        for table in (self._session.messages, self._session.views, self._session.notes):
            table.remove_thread(name)

    def message(self, entry: LogEntry) -> None:
        """Its place in the thread stays, so that the messages around it are still recognised."""
        # A message that was sent again after an earlier one was edited is in the log twice.
        has_copies = tombstones.is_telling(original_text(entry)) and not entry.redacted
        copies = self._session.messages.copies_of(entry) if has_copies else [entry]
        for copy in copies:
            self._hollow(copy)
        self._disown({copy.ref for copy in copies})

    def fact(self, fact: Fact) -> None:
        """With its earlier values, and the sentences, pins and replies that state or echo them."""
        values = self._ledger.history(fact.memory_id)
        values = values[: [each.memory_id for each in values].index(fact.memory_id) + 1]
        for each in values:
            self._drop(each)
        for each in values:
            mentions = Mentions(each)
            self._strike_from_log(mentions)
            self._strike_from_pins(mentions)

    def derived(self) -> None:
        """Every compaction, note and piece of the index, and nothing that they were made from."""
        for name in self._session.messages.thread_names():
            self._erase_derived(name)
        self._session.segments.remove()
        self.finish(search=False)

    def finish(self, *, search: bool = True) -> Forgotten:
        """With `search`, it says what still mentions the facts that went."""
        session = self._session
        self._erase_quotations()
        self._rehome_secrets()
        refs = self._messages.keys() | self._facts.keys() | self._pins | self._touched
        spoken = {entry.thread for entry in self._messages.values()}
        threads = spoken | {row.thread for row in session.views.all() if not refs.isdisjoint(row.refs)}
        threads |= {row.thread for row in session.notes.all() if not refs.isdisjoint(row.refs)}
        for name in threads:
            self._erase_derived(name)
        for name in spoken:
            session.threads.set_title(name, "")
        session.threads.remove_empty()
        session.threads.update(stated="")  # they may hold the words too, and the next request states them again
        if numbers := [entry.number for entry in self._messages.values()]:
            session.segments.remove_touching(min(numbers), max(numbers))
        for stone in {stone[:2]: stone for stone in sorted(self._stones)}.values():
            if not session.tombstones.has(stone.hash, stone.thread):
                session.tombstones.insert([stone])
        session.set(generation=session.scope.generation + 1, revision=session.scope.revision + 1)
        return Forgotten(len(self._messages), len(self._facts), len(self._pins), self._left() if search else ())

    def _erase_derived(self, thread: str) -> None:
        session = self._session
        session.views.erase(thread)
        session.notes.remove_thread(thread)
        session.summaries.remove_thread(thread)
        session.set_thread(session.thread(thread)._replace(rewritten=True))

    def _strike_from_log(self, mentions: Mentions) -> None:
        fact, log = mentions.fact, self._session.messages
        stated = self._session.entries(fact.source_turn_ids)
        ended = self._session.entries(fact.ended_by)
        sources = {copy.number for entry in (*stated, *ended) for copy in log.copies_of(entry)}
        said = {tombstones.wording(each) for entry in stated for each in mentions.all(original_text(entry))}
        first = min(sources, default=0)
        replying: set[int] = set()  # all that follows a source until the user next speaks, on every branch
        elsewhere: set[str | None] = set()  # threads where the value came up by itself; None if before the fact
        for entry in log.all():
            is_source, is_reply = entry.number in sources, entry.parent in replying and entry.role != "user"
            holds = mentions.value.search(original_text(entry)) or self._thinks_of(mentions, entry)
            if entry in stated:
                self._stones += tombstones.for_words(self._session, entry, [fact])
            if entry in stated and (entry.thread == WRITTEN or not (holds or entry.redacted)):
                self._hollow(entry)  # it says so in other words, or nothing else
            elif holds and (is_source or (is_reply and entry.role == "assistant")):
                rest = self._strike(entry, mentions.all, mentions)
                if entry.role != "tool" and (
                    mentions.value.search(original_text(rest)) or self._thinks_of(mentions, rest)
                ):
                    self._hollow(entry)
            elif holds and entry.role == "assistant" and entry.number > first:
                other = not elsewhere.isdisjoint((None, entry.thread))
                self._strike(entry, partial(mentions.echoes, has_other_source=other), mentions)
            elif holds:
                is_source = self._strike(entry, partial(mentions.repeats, said), mentions) is not entry
                if not (is_source or is_reply or passages(original_text(entry)) or our_results(pieces_of(entry))):
                    elsewhere.add(entry.thread if entry.number > first else None)
            if is_source or is_reply:
                replying.add(entry.number)

    def _thinks_of(self, mentions: Mentions, entry: LogEntry) -> bool:
        parts = (part for piece in pieces_of(entry) for part in piece.parts if part.kind == "thinking")
        return entry.role == "assistant" and any(mentions.value.search(part.text) for part in parts)

    def _strike_from_pins(self, mentions: Mentions) -> None:
        session = self._session
        for pin in list(session.pins.all()):
            if found := mentions.statements(pin.text) if pin.pinned else mentions.all(pin.text):
                (self._pins if pin.pinned else self._touched).add(pin.ref)
                if rest := _without(pin.text, found):
                    session.pins.change(pin.number, text=rest)
                else:
                    session.pins.remove(pin.number)
        summary = session.scope.summary
        if found := mentions.statements(summary) + mentions.echoes(summary, has_other_source=False):
            self._touched.add(summary_ref(summary))
            session.set(summary=_without(summary, found))

    def _erase_quotations(self) -> None:
        """Results of our own tools hold copies, and so does recalled text that a caller put in a message."""

        def is_erased(quotation: str) -> bool:
            return any(f"m{number}" in self._messages for number in cited(quotation))

        def quoting(text: str) -> list[str]:
            return [each for passage in filter(is_erased, passages(text)) for each in sentences(passage)]

        for entry in self._session.messages.all() if self._messages else ():
            if entry.role == "tool" and any(map(is_erased, our_results(pieces_of(entry)))):
                self._hollow(entry)
            elif entry.role != "assistant":
                self._strike(entry, quoting)

    def _rehome_secrets(self) -> None:
        """A secret is still masked in the messages that repeat it. If none does, nothing is kept of it."""
        secrets = self._session.secrets
        rows = [row for row in secrets.all() if f"m{row.number}" in self._messages]
        homeless = [text for row in rows for text in row.texts]
        for row in rows:
            secrets.remove(row.number)
        for entry in self._session.messages.all() if homeless else ():
            if here := list(filter(original_text(entry).__contains__, homeless)):
                homeless = [text for text in homeless if text not in here]
                secrets.put(Secrets(entry.number, [*(own.texts if (own := secrets.get(entry.number)) else ()), *here]))

    def _left(self) -> tuple[str, ...]:
        if not (values := {fact.object.lower(): Mentions(fact).value for fact in self._facts.values()}):
            return ()

        def mentions(text: str) -> bool:
            return any(values[value].search(text) for value in filter(text.lower().__contains__, values))

        texts = {fact.memory_id: f"{fact.subject} {fact.object}" for fact in self._ledger.all()}
        texts |= {pin.ref: pin.text for pin in self._session.pinned()} | {"summary": self._session.scope.summary}
        logged = ((entry.ref, original_text(entry)) for entry in self._session.messages.all())
        return tuple(ref for ref, text in chain(texts.items(), logged) if mentions(text))

    def _hollow(self, entry: LogEntry) -> None:
        self._stones += tombstones.for_message(self._session, entry, final=True, singled_out=True)
        self._store(hollowed(entry))

    def _strike(
        self, entry: LogEntry, choose: Callable[[str], Sequence[str]], mentions: Mentions | None = None
    ) -> LogEntry:
        """The rest of the message stays. So do the other facts that it gave, without the words that are gone."""
        rest, gone = struck(entry, choose)
        if gone:
            self._stones += tombstones.for_words(self._session, entry, gone)
            self._store(rest)
        for fact in self._ledger.citing(entry.ref) if gone and mentions else ():
            if mentions and mentions.value.search(f"{fact.subject} {fact.object}"):
                self._drop(fact)
            elif mentions and mentions.value.search(fact.source_text):
                self._reword([replace(fact, source_text="")])
        return rest

    def _store(self, entry: LogEntry) -> None:
        self._messages[entry.ref] = entry
        self._session.messages.change(entry.number, item=entry.item, redacted=True)

    def _drop(self, fact: Fact) -> None:
        self._facts[fact.memory_id] = fact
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


def _without(text: str, passages: Iterable[str]) -> str:
    for passage in passages:
        text = text.replace(passage, "")
    return text.strip() if tombstones.wording(text) else ""
