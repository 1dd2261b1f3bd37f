"""Apply operations to a set of facts. Rows are ended and kept, so the past can be asked about."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.facts.chains import Ending, chain, ending_without
from threadkeep.facts.fact import USER, Fact, normal, utc
from threadkeep.facts.index import FactIndex, slot, value
from threadkeep.facts.judgements import (
    accumulates,
    bounded,
    covers,
    disputes,
    in_order,
    later,
    moved_by,
    overdue,
    rank,
    retracted,
)
from threadkeep.facts.operation import Operation

_RECENT = 32  # How many rows one write compares itself with.
_ID = re.compile(r"f([0-9]{1,18})")


class Ledger:
    """The facts of one scope, in memory. Where a method takes `now`, leaving it out means that nothing expires."""

    def __init__(self, facts: Iterable[Fact] = (), next_id: int = 1) -> None:
        self.next_id = next_id
        self.summary = ""
        self._index = FactIndex()
        self._changed: dict[str, Fact] = {}
        given = list(facts)
        for fact in given:
            self._reserve(fact.memory_id)
        for fact in given:
            self.put(fact)

    def __len__(self) -> int:
        return len(self._index.rows)

    def put(self, fact: Fact) -> Fact:
        """Take a row as it is, replacing the one with its id. A row without an id gets the next."""
        fact = fact if fact.memory_id else replace(fact, memory_id=f"f{self.next_id}")
        self._reserve(fact.memory_id)
        self._index.put(fact)
        return fact

    def remove(self, memory_id: str) -> None:
        """Drop a row without trace, if it is there. Its id is not used again."""
        self._index.remove(memory_id)

    def get(self, memory_id: str) -> Fact | None:
        return self._index.rows.get(memory_id)

    def active(self, now: datetime | None = None) -> list[Fact]:
        """What holds, tentative facts included, in order of id."""
        return in_order(fact for fact in self._index.find(("active",)) if not overdue(self._dated(fact), now))

    def all(self, now: datetime | None = None) -> list[Fact]:
        """Every row. An overdue one shows as expired."""
        return [
            replace(fact, status="expired", ended_at=dated.expires_at) if overdue(dated, now) else fact
            for fact in in_order(self._index.rows.values())
            for dated in [self._dated(fact)]
        ]

    def as_of(self, when: datetime) -> list[Fact]:
        """The rows that held at `when`, with the status that they have today."""
        when = utc(when)
        return in_order(
            fact
            for fact in self._index.rows.values()
            if (fact.stated_at is None or fact.stated_at <= when)
            and ((until := self._dated(fact).expires_at) is None or when < until)
            and (fact.status == "active" or (fact.ended_at is not None and when < fact.ended_at))
            and not retracted(fact)
        )

    def history(self, memory_id: str) -> list[Fact]:
        """The chain of values that `memory_id` is part of, oldest first; empty for an unknown id."""
        return chain(self._index, memory_id)

    def conflicts(self, now: datetime | None = None) -> list[tuple[Fact, Fact]]:
        """Each pair of active facts that contradict each other."""
        disputed = {f.memory_id: f for f in in_order(self._index.find(("disputed",))) if not overdue(f, now)}
        return [
            (fact, disputed[other])
            for fact in disputed.values()
            for other in fact.conflicts_with
            if other in disputed and rank(fact) < rank(disputed[other])
        ]

    def citing(self, turn_id: str) -> list[Fact]:
        """The rows, of any status, that have this turn as a source."""
        return in_order(self._index.find(("source", turn_id)))

    def ended_by(self, turn_id: str) -> list[Fact]:
        """The rows that this turn superseded or deleted."""
        return in_order(self._index.find(("ended by", turn_id)))

    def about(self, subject: str, predicate: str | None = None, *, limit: int | None = None) -> list[Fact]:
        """The active rows of a subject, or of one of its attributes, latest first. Overdue ones are among them."""
        key = ("slot", normal(subject), normal(predicate)) if predicate else ("subject", normal(subject))
        return self._index.find(key, limit)

    def mentioning(self, word: str, *, limit: int | None = None) -> list[Fact]:
        """The active rows with this word in their subject, predicate or object, latest first."""
        return self._index.find(("word", word.casefold()), limit)

    def latest(self, limit: int) -> list[Fact]:
        """The active rows that were last written or repeated, latest first."""
        return self._index.find(("active",), limit)

    def apply(
        self, operation: Operation | Mapping[str, Any], *, author: str = USER, at: datetime | None = None
    ) -> list[Fact]:
        """Carry out `operation` as said by `author` at `at`, and return the rows that are new or changed.

        Raises UsageError, with nothing changed, if the operation is malformed or names an unknown fact.
        """
        operation = Operation.of(operation)
        self._changed = {}
        if operation.operation == "replace_summary":
            self.summary = operation.summary_text
        elif operation.operation != "noop":
            appends = operation.operation == "append_memory"
            checked = [self._checked(item, author, at, appends) for item in operation.memory_items]
            for item in checked:
                if operation.operation == "delete_memory":
                    self._delete(item)
                else:
                    self._state(item, replaces=not appends)
        return in_order(self._changed.values())

    def retract(self, turn_ids: Iterable[str], at: datetime | None = None) -> list[Fact]:
        """Undo what these turns did, since they were edited away. Returns the rows that changed."""
        gone = dict.fromkeys(turn_ids)
        self._changed = {}
        ended = {f.memory_id: f for turn in gone for f in self._index.find(("ended by", turn))}
        heirs = {memory_id: ending_without(self._index, fact, gone) for memory_id, fact in ended.items()}
        for memory_id in {f.memory_id: None for turn in gone for f in self.citing(turn)}:
            fact = self._index.rows[memory_id]
            if left := tuple(turn for turn in fact.source_turn_ids if turn not in gone):
                text = fact.source_text if left[0] == fact.source_turn_ids[0] else ""
                self._write(replace(fact, source_turn_ids=left, source_text=text))
            elif not retracted(fact):
                self._end(fact, "deleted", fact.ended_at or at, fact.source_turn_ids)
        for fact in reversed(in_order(self._index.rows[memory_id] for memory_id in ended)):
            if not retracted(fact):
                self._revive(fact, heirs[fact.memory_id])
        return in_order(self._changed.values())

    def _dated(self, fact: Fact) -> Fact:
        """A home lapses when a move falls due. That is not stored, so calling the move off needs no undoing."""
        if fact.predicate != "lives in" or fact.expires_at:
            return fact
        due = [moved for move in self.about(fact.subject, "will live in") if (moved := moved_by(move, fact))]
        return replace(fact, expires_at=min(due)) if due else fact

    def _checked(self, item: Fact, author: str, at: datetime | None, appends: bool) -> Fact:
        """The item as a new row, with `updated_from_memory_id` set to the fact that it names."""
        target = None if appends else item.updated_from_memory_id or item.memory_id or None
        if target:
            if (named := self.get(target)) is None:
                raise UsageError(f"There is no fact {target!r:.60} to change.")
            if not item.predicate.strip():
                item = replace(item, subject=named.subject, predicate=named.predicate, type=named.type)
        return replace(
            item,
            memory_id="",
            status="active",
            source_turn_ids=bounded(item.source_turn_ids),
            updated_from_memory_id=target,
            author=author,
            stated_at=at or item.stated_at,
            restated_at=None,
            ended_at=None,
            ended_by=(),
            conflicts_with=(),
        )

    def _state(self, item: Fact, *, replaces: bool) -> None:
        firm = not item.requires_confirmation
        rivals = [rival for rival in self._rivals(item, replaces) if firm or rival.requires_confirmation]
        disputed = [rival for rival in rivals if disputes(item, rival)]
        beaten = [rival for rival in rivals if replaces and rival not in disputed]
        same = [fact for fact in self._index.find(value(item), _RECENT) if covers(fact, item)]
        twin = next((fact for fact in same if not (firm and fact.requires_confirmation)), None)
        newer = [rival for rival in beaten if later(rival, item) and not rival.requires_confirmation]
        if twin and (newer or twin.status != "active"):
            self._repeat(twin, item)
            return
        if newer:
            self._file_away(item, newer[-1])
            return
        confirmed = [fact for fact in same if firm and fact.requires_confirmation and fact.status == "active"]
        # Saying again what holds leaves an open "maybe" open.
        beaten = [r for r in beaten if not later(r, item) and not (twin and r.requires_confirmation)] + confirmed
        # A value that was deleted first ("I left Acme") is still what the next one follows.
        gone = [] if accumulates(item.predicate) or not replaces else self._index.find(("past", *slot(item)[1:]), 1)
        follows = next((old.memory_id for old in beaten + gone if not retracted(old)), None)
        fact = self._repeat(twin, item) if twin else self._write(replace(item, updated_from_memory_id=follows))
        for old in beaten:
            self._end(old, "superseded", item.stated_at, item.source_turn_ids)
        self._dispute(fact, disputed)

    def _dispute(self, fact: Fact, rivals: list[Fact]) -> None:
        for rival in rivals:
            for one, other in ((fact.memory_id, rival.memory_id), (rival.memory_id, fact.memory_id)):
                row = self._index.rows[one]
                self._write(replace(row, conflicts_with=tuple(dict.fromkeys((*row.conflicts_with, other)))))

    def _rivals(self, item: Fact, replaces: bool) -> list[Fact]:
        """The active facts that cannot hold if `item` does, the one that it names first."""
        named = self.get(item.updated_from_memory_id or "")
        found = [named] if named and named.status == "active" else []
        # Naming one of several values, such as one of two projects, spares the others.
        spares = bool(found) and slot(found[0]) == slot(item)
        if not accumulates(item.predicate):
            others = self._index.find(slot(item), None if replaces else _RECENT)
            found += [
                f
                for f in others
                if not spares or f.requires_confirmation or found[0].requires_confirmation or f.conflicts_with
            ]
        said = value(item)
        distinct = {fact.memory_id: fact for fact in found if value(fact) != said}
        return [fact for fact in distinct.values() if not overdue(fact, item.stated_at)]

    def _repeat(self, fact: Fact, item: Fact) -> Fact:
        fact = replace(fact, source_turn_ids=bounded(fact.source_turn_ids + item.source_turn_ids))
        if fact.status == "active" and item.requires_confirmation == fact.requires_confirmation:
            fact = replace(fact, confidence=max(fact.confidence, item.confidence))
            if not later(fact, item):
                fact = replace(
                    fact,
                    restated_at=item.stated_at if item.stated_at != fact.stated_at else None,
                    date=item.date or fact.date,
                    expires_at=item.expires_at or fact.expires_at,
                )
        return self._write(fact)

    def _file_away(self, item: Fact, current: Fact) -> None:
        """Put a statement that is older than the current value in its place in the chain."""
        after, seen = current, {current.memory_id}
        before = self.get(after.updated_from_memory_id or "")
        while before and before.memory_id not in seen and later(before, item):
            seen.add(before.memory_id)
            after, before = before, self.get(before.updated_from_memory_id or "")
        start = item.stated_at
        until = after.stated_at if after.stated_at and start and after.stated_at > start else after.restated_at
        follows = before.memory_id if before else None
        row = replace(
            item, status="superseded", updated_from_memory_id=follows, ended_at=until, ended_by=after.source_turn_ids
        )
        self._write(replace(after, updated_from_memory_id=self._write(row).memory_id))
        if before and before.status == "superseded" and before.ended_at and start and before.ended_at > start:
            self._write(replace(before, ended_at=start, ended_by=item.source_turn_ids))

    def _delete(self, item: Fact) -> None:
        if item.updated_from_memory_id:
            found = [self._index.rows[item.updated_from_memory_id]]
        else:
            found = self._index.find(value(item) if item.object.strip() else slot(item))
        for fact in found:
            if fact.status == "active" and not later(fact, item):
                self._end(fact, "deleted", item.stated_at, item.source_turn_ids)

    def _end(self, fact: Fact, status: str, at: datetime | None, turns: tuple[str, ...]) -> None:
        fact = self._index.rows[fact.memory_id]
        self._write(replace(fact, status=status, ended_at=at, ended_by=turns, conflicts_with=()))
        for other in filter(None, map(self.get, fact.conflicts_with)):
            self._write(replace(other, conflicts_with=tuple(i for i in other.conflicts_with if i != fact.memory_id)))

    def _revive(self, fact: Fact, heir: Ending | None) -> None:
        plain = replace(fact, updated_from_memory_id=None)
        rivals = [rival for rival in self._rivals(plain, replaces=True) if not rival.requires_confirmation]
        disputed = [rival for rival in rivals if disputes(plain, rival)]
        holding = [other for other in self._index.find(value(fact), _RECENT) if other.status == "active"]
        holding += (r for r in rivals if r not in disputed and (later(r, fact) or rank(r) > rank(fact)))
        if heir is None and holding:
            heir = holding[0].source_turn_ids, holding[0].stated_at
        if heir is None:
            self._dispute(self._write(replace(fact, status="active", ended_at=None, ended_by=())), disputed)
        else:
            self._write(replace(fact, ended_by=heir[0], ended_at=heir[1]))

    def _write(self, fact: Fact) -> Fact:
        if self.get(fact.memory_id) != fact:
            fact = self.put(fact)
            self._changed[fact.memory_id] = fact
        return fact

    def _reserve(self, memory_id: str) -> None:
        if numbered := _ID.fullmatch(memory_id):
            self.next_id = max(self.next_id, int(numbered[1]) + 1)
