"""What a thread adds to a conversation: pins and facts at its start, and later whatever changes elsewhere."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from threadkeep.compaction.checkpoint import rule_line
from threadkeep.compaction.clip import clip
from threadkeep.compaction.handover.facts import ranked
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact
from threadkeep.facts.quoting import age, by_sentence, quoted
from threadkeep.memory.knowledge.entries import original_text
from threadkeep.memory.knowledge.remarks import rivals
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.threads.branches import rules_before_summary
from threadkeep.memory.threads.pins import warnings, within
from threadkeep.memory.threads.signing import Signer
from threadkeep.recall import Recall
from threadkeep.store import LogEntry, Note, Session, View

STARTED = "started"
"""Among the references of whatever gave the model the scope's facts."""

_FACTS_OF_BUDGET, _MOST_FOR_FACTS = 0.10, 1500
_KNOWN, _MANNER = "Known from earlier conversations,", "How the user wants to be answered,"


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


def _is_manner(fact: Fact) -> bool:
    return fact.predicate.startswith("answer ")


class NoteWriter:
    """Writes the notes for a request that ends with the message `last`."""

    def __init__(
        self, scope: Scope, session: Session, last: LogEntry, budget: int, count: Callable[[str], int]
    ) -> None:
        self._session, self._ledger, self._last, self._count = session, scope.ledger(session), last, count
        self.problems: tuple[str, ...] = ()
        self._budget = budget
        self._room = int(min(budget * _FACTS_OF_BUDGET, _MOST_FOR_FACTS))

    def write(
        self,
        told: Sequence[View | Note],
        questions: Sequence[tuple[LogEntry, str]],
        recall: Recall | None,
        *,
        is_new: bool,
        is_restart: bool,
    ) -> list[Note]:
        """Stores what the model should hear, given the view and the notes that it has been `told` so far.

        A note goes ahead of a turn that the model has not seen yet, so that the user keeps the last word.
        """
        session, last = self._session, self._last
        if last.role == "assistant" and not questions:
            return []
        turn = "\n".join(text for entry, text in questions if text in original_text(entry) or not entry.redacted)
        news = self._news(told, turn, is_restart)
        # An empty note still records that this revision has been looked at.
        found = [news] if news.refs or max(each.revision for each in told) != session.scope.revision else []
        if turn and recall and recall.hits:
            found += self._recalled(recall)
        if not found:
            return []
        place = min(questions)[0] if questions else last
        ahead, revision, signer = is_new and place.role == "user", session.scope.revision, Signer(session.scope.key)
        notes = [
            Note(
                last.thread,
                n,
                last.number,
                place.position,
                ahead,
                revision,
                each.refs,
                signer.note("\n".join(each.lines)),
            )
            for n, each in enumerate(found, session.notes.next_number(last.thread))
        ]
        session.notes.insert(notes)
        return notes

    def _recalled(self, recall: Recall) -> list[_News]:
        """Its references are the passages' messages, and those of the corrections that their remarks tell of."""
        facts = {fact.memory_id: fact for hit in recall.hits for fact in self._ledger.citing(hit.ref)}
        remarked = (fact for hit in recall.hits if hit.remark for fact in self._ledger.citing(hit.ref))
        told = (other for fact in remarked for other in (*self._successors(fact), *rivals(self._ledger, fact)))
        corrections = [ref for fact in told for ref in fact.source_turn_ids]
        refs = list(dict.fromkeys([*(hit.ref for hit in recall.hits), *corrections]))
        if any(entry.state == "retracted" for entry in self._session.entries(refs)):
            return []  # this very request has edited it away
        for memory_id in facts:
            self._session.facts.count_use(int(memory_id[1:]))
        return [_News([recall.text], refs)]

    def _news(self, told: Sequence[View | Note], turn: str, is_restart: bool) -> _News:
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
        if is_restart or STARTED not in known:
            self._add_rules(news)
            self._add_facts(news, known, turn)
        return news

    def _add_pins(self, news: _News, known: set[str]) -> None:
        pins = list(self._session.pins.all())
        if any(pin.pinned and pin.ref not in known for pin in pins):
            pinned = [pin for pin in pins if pin.pinned]
            shown = within(pinned, self._budget, self._count)
            news.add("Pinned by the user, in force", [each for each in shown.items() if each[0] not in known])
            news.refs += [pin.ref for pin in pinned if pin.ref not in known and pin.ref not in shown]
            self.problems = warnings(pinned, shown)
        gone = [pin for pin in pins if pin.ref in known and not pin.pinned]
        news.add("No longer pinned,", [(f"-{pin.ref}", shorten(mask(pin.text), 80)) for pin in gone])

    def _add_rules(self, news: _News) -> None:
        room, rules = self._room, rules_before_summary(self._session, self._last.thread)
        lines = [rule_line(rule).removeprefix("- ") for rule in reversed(rules)]
        lines = [line for line in lines if (room := room - self._count(line) - 2) >= 0]
        news.add("Rules that the user set before the summary, in force", [("rules", line) for line in reversed(lines)])

    def _add_facts(self, news: _News, known: set[str], turn: str) -> None:
        """How the user wants to be answered, and their name, bear on every turn and so come first."""
        news.refs.append(STARTED)
        facts = ranked(self._ledger.active(moment()), turn, self._session.facts.uses())
        facts.sort(key=lambda fact: not (_is_manner(fact) or fact.predicate == "name"))
        room, facts = self._room, facts[: self._room]
        facts = [fact for fact in facts if fact.memory_id not in known and not self._said_here(fact.source_turn_ids)]
        lines = by_sentence(facts, self._ledger.all(moment())).items()
        shown = [(line, same) for line, same in lines if (room := room - self._count(line) - 2) >= 0]
        shown.sort(key=lambda each: age(each[1][0]))
        for heading, is_manner in ((_KNOWN, False), (_MANNER, True)):
            news.add(
                heading, [(same[0].memory_id, line) for line, same in shown if any(map(_is_manner, same)) == is_manner]
            )
        news.refs += [fact.memory_id for _, same in shown for fact in same[1:]]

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
        yield from ((fact.memory_id, f"now {self._quoted(fact)}") for fact in now)
        # Its sentence may have given the same value again under another label.
        cited = (fact for ref in stale.source_turn_ids for fact in self._ledger.citing(ref))
        if not (now or any(fact.status == "active" and fact.object == stale.object for fact in cited)):
            yield stale.memory_id, f"no longer holds: {stale.describe()}"

    def _quoted(self, fact: Fact) -> str:
        return quoted(fact, (other for ref in fact.source_turn_ids[:1] for other in self._ledger.citing(ref)))

    def _successors(self, fact: Fact) -> list[Fact]:
        return [each for each in self._ledger.history(fact.memory_id) if each.status == "active"]

    def _said_here(self, refs: Sequence[str]) -> bool:
        """Whether the model has these messages in this conversation."""
        entries = self._session.entries(refs)
        return any(entry.thread == self._last.thread and entry.state != "earlier" for entry in entries)
