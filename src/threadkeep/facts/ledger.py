"""Apply operations to a set of facts. Rows are ended and kept, so the past can be asked about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.facts.fact import USER, Fact, normal, utc
from threadkeep.facts.index import Index, slot, value
from threadkeep.facts.operation import Operation

MAX_SOURCES = 16
CONFLICT_WINDOW = timedelta(days=1)

_RECENT = 32  # How many rows one write compares itself with.
_ID = re.compile(r"f([0-9]{1,18})")
_MANY_VALUED = re.compile(
    r"""(?: likes? | loves? | enjoys? | dislikes? | hates? | prefers? | avoids? | has | have | owns? | uses? | is
          | plays? | speaks? | knows? | takes? | does | wants? | needs? | visited | allerg(?:y|ies|ic\ to)
          | interest(?:s|ed\ in)? | hobby | hobbies | skills? | learning | plans?(?:\ to)? | goals? | preferences?
          | destination | chose | decided | decisions? | constraints? | (?:hand-?\ ?(?:over|off)\ )?notes? | hand-?\ ?(?:over|off) | to-?do
        )""",
    re.VERBOSE,
)


def accumulates(predicate: str) -> bool:
    """Whether a subject holds many values of `predicate` at once, so that an update must name the one it replaces."""
    return bool(_MANY_VALUED.fullmatch(normal(predicate)))


class Ledger:
    """The facts of one scope, in memory. Where a method takes `now`, leaving it out means that nothing expires."""

    def __init__(self, facts: Iterable[Fact] = (), next_id: int = 1) -> None:
        self.next_id = next_id
        self.summary = ""
        self._index = Index()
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
        return _in_order(fact for fact in self._index.find(("active",)) if not _overdue(fact, now))

    def all(self, now: datetime | None = None) -> list[Fact]:
        """Every row. An overdue one shows as expired."""
        return [
            replace(fact, status="expired", ended_at=fact.expires_at) if _overdue(fact, now) else fact
            for fact in _in_order(self._index.rows.values())
        ]

    def as_of(self, when: datetime) -> list[Fact]:
        """The rows that held at `when`, with the status that they have today."""
        when = utc(when)
        return _in_order(
            fact
            for fact in self._index.rows.values()
            if (fact.stated_at is None or fact.stated_at <= when)
            and (fact.expires_at is None or when < fact.expires_at)
            and (fact.status == "active" or (fact.ended_at is not None and when < fact.ended_at))
            and not _retracted(fact)
        )

    def history(self, memory_id: str) -> list[Fact]:
        """The chain of values that `memory_id` is part of, oldest first; empty for an unknown id."""
        chain: dict[str, Fact] = {}
        waiting = [self.get(memory_id)]
        while waiting:
            if (fact := waiting.pop()) and fact.memory_id not in chain:
                chain[fact.memory_id] = fact
                waiting.append(self.get(fact.updated_from_memory_id or ""))
                waiting += self._index.find(("follows", fact.memory_id))
                waiting += self._successors(fact)
                ended = (old for turn in fact.source_turn_ids for old in self._index.find(("ended by", turn)))
                waiting += (old for old in ended if fact in self._successors(old))
        return sorted(_in_order(chain.values()), key=lambda fact: fact.stated_at or datetime.min.replace(tzinfo=UTC))

    def conflicts(self, now: datetime | None = None) -> list[tuple[Fact, Fact]]:
        """Each pair of active facts that contradict each other."""
        disputed = {f.memory_id: f for f in _in_order(self._index.find(("disputed",))) if not _overdue(f, now)}
        return [
            (fact, disputed[other])
            for fact in disputed.values()
            for other in fact.conflicts_with
            if other in disputed and _rank(fact) < _rank(disputed[other])
        ]

    def citing(self, turn_id: str) -> list[Fact]:
        """The rows, of any status, that have this turn as a source."""
        return _in_order(self._index.find(("source", turn_id)))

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
        return _in_order(self._changed.values())

    def retract(self, turn_ids: Iterable[str], at: datetime | None = None) -> list[Fact]:
        """Undo what these turns did, since they were edited away. Returns the rows that changed."""
        gone = dict.fromkeys(turn_ids)
        self._changed = {}
        ended = {f.memory_id: f for turn in gone for f in self._index.find(("ended by", turn))}
        heirs = {memory_id: self._heir(fact, gone) for memory_id, fact in ended.items()}
        for memory_id in {f.memory_id: None for turn in gone for f in self.citing(turn)}:
            fact = self._index.rows[memory_id]
            if left := tuple(turn for turn in fact.source_turn_ids if turn not in gone):
                text = fact.source_text if left[0] == fact.source_turn_ids[0] else ""
                self._write(replace(fact, source_turn_ids=left, source_text=text))
            elif not _retracted(fact):
                self._end(fact, "deleted", fact.ended_at or at, fact.source_turn_ids)
        for fact in reversed(_in_order(self._index.rows[memory_id] for memory_id in ended)):
            if not _retracted(fact):
                self._revive(fact, heirs[fact.memory_id])
        return _in_order(self._changed.values())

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
            source_turn_ids=_bounded(item.source_turn_ids),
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
        disputed = [rival for rival in rivals if _disputes(item, rival)]
        beaten = [rival for rival in rivals if replaces and rival not in disputed]
        same = [fact for fact in self._index.find(value(item), _RECENT) if _covers(fact, item)]
        twin = next((fact for fact in same if not (firm and fact.requires_confirmation)), None)
        newer = [rival for rival in beaten if _later(rival, item) and not rival.requires_confirmation]
        if twin and (newer or twin.status != "active"):
            self._repeat(twin, item)
            return
        if newer:
            self._file_away(item, newer[-1])
            return
        confirmed = [fact for fact in same if firm and fact.requires_confirmation and fact.status == "active"]
        # Saying again what holds leaves an open "maybe" open.
        beaten = [r for r in beaten if not _later(r, item) and not (twin and r.requires_confirmation)] + confirmed
        follows = beaten[0].memory_id if beaten else None
        fact = self._repeat(twin, item) if twin else self._write(replace(item, updated_from_memory_id=follows))
        for old in beaten:
            self._end(old, "superseded", item.stated_at, item.source_turn_ids)
        for rival in disputed:
            for one, other in ((fact.memory_id, rival.memory_id), (rival.memory_id, fact.memory_id)):
                row = self._index.rows[one]
                self._write(replace(row, conflicts_with=tuple(dict.fromkeys((*row.conflicts_with, other)))))

    def _rivals(self, item: Fact, replaces: bool) -> list[Fact]:
        """The active facts that cannot hold if `item` does, the one that it names first."""
        named = self.get(item.updated_from_memory_id or "")
        found = [named] if named and named.status == "active" else []
        if not accumulates(item.predicate):
            found += self._index.find(slot(item), None if replaces else _RECENT)
        said = value(item)
        distinct = {fact.memory_id: fact for fact in found if value(fact) != said}
        return [fact for fact in distinct.values() if not _overdue(fact, item.stated_at)]

    def _repeat(self, fact: Fact, item: Fact) -> Fact:
        fact = replace(fact, source_turn_ids=_bounded(fact.source_turn_ids + item.source_turn_ids))
        if fact.status == "active" and item.requires_confirmation == fact.requires_confirmation:
            fact = replace(fact, confidence=max(fact.confidence, item.confidence))
            if not _later(fact, item):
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
        while before and before.memory_id not in seen and _later(before, item):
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
            if fact.status == "active" and not _later(fact, item):
                self._end(fact, "deleted", item.stated_at, item.source_turn_ids)

    def _end(self, fact: Fact, status: str, at: datetime | None, turns: tuple[str, ...]) -> None:
        fact = self._index.rows[fact.memory_id]
        self._write(replace(fact, status=status, ended_at=at, ended_by=turns, conflicts_with=()))
        for other in filter(None, map(self.get, fact.conflicts_with)):
            self._write(replace(other, conflicts_with=tuple(i for i in other.conflicts_with if i != fact.memory_id)))

    def _successors(self, fact: Fact) -> list[Fact]:
        if fact.status != "superseded":
            return []
        return [
            other
            for turn in fact.ended_by
            for other in self._index.find(("source", turn))
            if other.updated_from_memory_id == fact.memory_id
            or (other is not fact and slot(other) == slot(fact) and not accumulates(fact.predicate))
        ]

    def _heir(self, fact: Fact, gone: Mapping[str, None]) -> tuple[tuple[str, ...], datetime | None] | None:
        """The turns, with their time, that still end `fact` once `gone` are gone; None if there are none."""
        seen = set()
        while fact.memory_id not in seen:
            seen.add(fact.memory_id)
            left = tuple(turn for turn in fact.ended_by if turn not in gone)
            if left or (fact.status != "active" and not fact.ended_by):
                return left, fact.ended_at
            if not (successors := [other for other in self._successors(fact) if other.memory_id not in seen]):
                break
            ended_at, fact = fact.ended_at, successors[0]
            if left := tuple(turn for turn in fact.source_turn_ids if turn not in gone):
                return left, ended_at
        return None

    def _revive(self, fact: Fact, heir: tuple[tuple[str, ...], datetime | None] | None) -> None:
        holding = [other for other in self._index.find(value(fact), _RECENT) if other.status == "active"]
        if not accumulates(fact.predicate):
            holding += [
                f for f in self._index.find(slot(fact)) if _rank(f) > _rank(fact) and not f.requires_confirmation
            ]
        if heir is None and holding:
            heir = holding[0].source_turn_ids, holding[0].stated_at
        if heir is None:
            self._write(replace(fact, status="active", ended_at=None, ended_by=()))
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


def _rank(fact: Fact) -> tuple[int, str]:
    return len(fact.memory_id), fact.memory_id


def _in_order(facts: Iterable[Fact]) -> list[Fact]:
    return sorted(facts, key=_rank)


def _bounded(turns: tuple[str, ...]) -> tuple[str, ...]:
    """The first source, which `source_text` quotes, and the latest ones."""
    distinct = tuple(dict.fromkeys(turns))
    return distinct[:1] + distinct[1:][1 - MAX_SOURCES :]


def _overdue(fact: Fact, now: datetime | None) -> bool:
    return fact.status == "active" and fact.expires_at is not None and now is not None and fact.expires_at <= utc(now)


def _retracted(fact: Fact) -> bool:
    """A retracted row is marked as deleted by its own sources: it never held."""
    return fact.status == "deleted" and bool(fact.ended_by) and fact.ended_by == fact.source_turn_ids


def _later(fact: Fact, item: Fact) -> bool:
    """Whether `fact` was last said after `item`."""
    said = fact.restated_at or fact.stated_at
    return said is not None and item.stated_at is not None and said > item.stated_at


def _covers(fact: Fact, item: Fact) -> bool:
    """Whether `item`, which has the same value, only repeats `fact` and does not bring it back."""
    if fact.status == "active":
        return not _overdue(fact, item.stated_at)
    return bool(fact.ended_at and item.stated_at and item.stated_at < fact.ended_at) and not _retracted(fact)


def _disputes(item: Fact, rival: Fact) -> bool:
    """Whether neither time, nor an explicit correction, nor a person's word on themselves settles the matter."""
    if item.requires_confirmation or rival.requires_confirmation or item.updated_from_memory_id == rival.memory_id:
        return False
    if normal(item.author) in (normal(rival.author), normal(item.subject)):
        return False
    said = rival.restated_at or rival.stated_at
    if said is None or item.stated_at is None:
        return said is item.stated_at
    return abs(said - item.stated_at) < CONFLICT_WINDOW
