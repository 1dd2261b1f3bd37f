"""The rows of a ledger, and the look-ups that keep it quick as it grows."""

import re
from collections.abc import Iterator
from itertools import islice

from threadkeep.facts.fact import Fact, normal

Key = tuple[str, ...]

_WORD = re.compile(r"\w+")


def slot(fact: Fact) -> Key:
    """Facts with the same slot speak of the same attribute of the same subject."""
    return ("slot", normal(fact.subject), normal(fact.predicate))


def value(fact: Fact) -> Key:
    """Facts with the same value say the same thing."""
    return ("value", normal(fact.subject), normal(fact.predicate), normal(fact.object))


class FactIndex:
    """Rows by id, and under each key the ids that have it, in the order in which they were last put."""

    def __init__(self) -> None:
        self.rows: dict[str, Fact] = {}
        self._ids: dict[Key, dict[str, None]] = {}

    def put(self, fact: Fact) -> None:
        self._unlist(fact.memory_id)
        self.rows[fact.memory_id] = fact
        for key in _keys(fact):
            self._ids.setdefault(key, {})[fact.memory_id] = None

    def remove(self, memory_id: str) -> None:
        self._unlist(memory_id)
        self.rows.pop(memory_id, None)

    def find(self, key: Key, limit: int | None = None) -> list[Fact]:
        """The rows under `key`, latest first."""
        ids = self._ids.get(key)
        return [self.rows[memory_id] for memory_id in islice(reversed(ids), limit)] if ids else []

    def _unlist(self, memory_id: str) -> None:
        if memory_id in self.rows:
            for key in set(_keys(self.rows[memory_id])):
                del self._ids[key][memory_id]
                if not self._ids[key]:
                    del self._ids[key]


def _keys(fact: Fact) -> Iterator[Key]:
    said = value(fact)
    yield said
    for turn in fact.source_turn_ids:
        yield ("source", turn)
    for turn in fact.ended_by:
        yield ("ended by", turn)
    if fact.updated_from_memory_id:
        yield ("follows", fact.updated_from_memory_id)
    if fact.status != "active":
        yield ("past", said[1], said[2])
        return
    yield ("active",)
    yield ("subject", said[1])
    yield ("slot", said[1], said[2])
    if fact.conflicts_with:
        yield ("disputed",)
    for word in _WORD.findall(f"{said[1][:80]} {said[2][:80]} {said[3][:80]}"):
        yield ("word", word)
