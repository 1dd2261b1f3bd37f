"""What a thread adds to a conversation: pins and facts at its start, and later whatever changes elsewhere."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from threadkeep.compaction.clip import clip
from threadkeep.compaction.known import ranked
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.seal import Seal
from threadkeep.recall import Recall
from threadkeep.store import Entry, Note, Session, View

STARTED = "started"
"""Among the references of whatever gave the model the scope's facts."""

_FACTS_OF_BUDGET, _MOST_FOR_FACTS = 0.10, 1500


@dataclass
class _News:
    lines: list[str] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)
    """The facts, pins and messages that the lines tell of; "-p3" takes pin p3 back."""

    def add(self, heading: str, items: Sequence[tuple[str, str]]) -> None:
        if items:
            self.lines += [f"{heading} as of {moment():%Y-%m-%d}:", *(f"- {mask(line)}" for _, line in items)]
            self.refs += [ref for ref, _ in items]


def summary_ref(summary: str) -> str:
    return f"s{zlib.crc32(summary.encode(errors='replace')):x}"


class NoteWriter:
    """Writes the notes for a request that ends with the message `last`."""

    def __init__(self, scope: Scope, session: Session, last: Entry, budget: int, count: Callable[[str], int]) -> None:
        self._session, self._ledger, self._last, self._count = session, scope.ledger(session), last, count
        self._room = int(min(budget * _FACTS_OF_BUDGET, _MOST_FOR_FACTS))

    def write(
        self,
        told: Sequence[View | Note],
        questions: Sequence[tuple[Entry, str]],
        recall: Recall | None,
        *,
        is_new: bool,
    ) -> list[Note]:
        """Stores what the model should hear, given the view and the notes that it has been `told` so far.

        A note goes ahead of a turn that the model has not seen yet, so that the user keeps the last word.
        """
        session, last = self._session, self._last
        if last.role == "assistant" and not questions:
            return []
        turn = "\n".join(text for entry, text in questions if not entry.redacted)
        news = self._news(told, turn)
        # An empty note still records that this revision has been looked at.
        found = [news] if news.refs or max(each.revision for each in told) != session.scope.revision else []
        if turn and recall and recall.hits:
            found += self._recalled(recall)
        if not found:
            return []
        place = questions[0][0] if questions else last
        ahead, revision, seal = is_new and place.role == "user", session.scope.revision, Seal(session.scope.key)
        notes = [
            Note(
                last.thread,
                n,
                last.number,
                place.position,
                ahead,
                revision,
                each.refs,
                seal.note("\n".join(each.lines)),
            )
            for n, each in enumerate(found, session.notes.next_number(last.thread))
        ]
        session.notes.insert(notes)
        return notes

    def _recalled(self, recall: Recall) -> list[_News]:
        """Its references are the passages' messages, and those of the corrections that their remarks tell of."""
        facts = {fact.memory_id: fact for hit in recall.hits for fact in self._ledger.citing(hit.ref)}
        remarked = (fact for hit in recall.hits if hit.remark for fact in self._ledger.citing(hit.ref))
        corrections = [ref for fact in remarked for now in self._successors(fact) for ref in now.source_turn_ids]
        refs = list(dict.fromkeys([*(hit.ref for hit in recall.hits), *corrections]))
        if any(entry.state == "retracted" for entry in self._session.entries(refs)):
            return []  # this very request has edited it away
        for memory_id in facts:
            self._session.facts.count_use(int(memory_id[1:]))
        return [_News([recall.text], refs)]

    def _news(self, told: Sequence[View | Note], turn: str) -> _News:
        known: set[str] = set()
        for ref in (ref for each in told for ref in each.refs):
            if ref.startswith("-"):
                known.discard(ref[1:])
            else:
                known.add(ref)
        news, summary = _News(), self._ledger.summary
        self._add_pins(news, known)
        if summary and (ref := summary_ref(summary)) not in known:
            news.add("Hand-over summary,", [(ref, clip(" ".join(summary.split()), self._room, self._count))])
        if STARTED in known:
            self._add_corrections(news, known, max(each.revision for each in told))
        else:
            self._add_facts(news, turn)
        return news

    def _add_pins(self, news: _News, known: set[str]) -> None:
        pins = list(self._session.pins.all())
        news.add(
            "Pinned by the user, in force", [(pin.ref, pin.text) for pin in pins if pin.pinned and pin.ref not in known]
        )
        gone = [pin for pin in pins if pin.ref in known and not pin.pinned]
        news.add("No longer pinned,", [(f"-{pin.ref}", shorten(mask(pin.text), 80)) for pin in gone])

    def _add_facts(self, news: _News, turn: str) -> None:
        news.refs.append(STARTED)
        room = self._room
        facts = ranked(self._ledger.active(moment()), turn, self._session.facts.uses())[:room]
        lines = [(fact.memory_id, fact.describe()) for fact in facts if not self._said_here(fact.source_turn_ids)]
        lines = [(ref, line) for ref, line in lines if (room := room - self._count(line) - 2) >= 0]
        news.add("Known from earlier conversations,", lines)

    def _add_corrections(self, news: _News, known: set[str], since: int) -> None:
        changed = (self._ledger.get(f"f{row.number}") for row in self._session.facts.changed_since(since))
        stale = [
            fact
            for fact in changed
            if fact and fact.status != "active" and not self._said_here(fact.ended_by)
            if known.intersection((fact.memory_id, *fact.source_turn_ids)) or self._said_here(fact.source_turn_ids)
        ]
        news.add("Corrected elsewhere,", [line for fact in stale for line in self._correction(fact)])
        news.refs += [fact.memory_id for fact in stale]

    def _correction(self, stale: Fact) -> Iterator[tuple[str, str]]:
        now = self._successors(stale)
        yield from ((fact.memory_id, f"now {fact.describe()}") for fact in now)
        if not now:
            yield stale.memory_id, f"no longer holds: {stale.describe()}"

    def _successors(self, fact: Fact) -> list[Fact]:
        return [each for each in self._ledger.history(fact.memory_id) if each.status == "active"]

    def _said_here(self, refs: Sequence[str]) -> bool:
        """Whether the model has these messages in this conversation."""
        entries = self._session.entries(refs)
        return any(entry.thread == self._last.thread and entry.state != "earlier" for entry in entries)
