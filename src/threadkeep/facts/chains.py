"""Follow a value to those that came before and after it."""

from collections.abc import Container
from datetime import UTC, datetime

from threadkeep.facts.fact import Fact
from threadkeep.facts.index import FactIndex, slot
from threadkeep.facts.judgements import accumulates, in_order

Ending = tuple[tuple[str, ...], datetime | None]
"""The turns that end a fact, and when."""


def chain(index: FactIndex, memory_id: str) -> list[Fact]:
    """Every row that `memory_id` followed or was followed by, and itself, oldest first."""
    found: dict[str, Fact] = {}
    waiting = [index.rows.get(memory_id)]
    while waiting:
        if (fact := waiting.pop()) and fact.memory_id not in found:
            found[fact.memory_id] = fact
            ended = (old for turn in fact.source_turn_ids for old in index.find(("ended by", turn)))
            waiting.append(index.rows.get(fact.updated_from_memory_id or ""))
            waiting += index.find(("follows", fact.memory_id)) + _successors(index, fact)
            waiting += (old for old in ended if fact in _successors(index, old))
    return sorted(in_order(found.values()), key=lambda fact: fact.stated_at or datetime.min.replace(tzinfo=UTC))


def _successors(index: FactIndex, fact: Fact) -> list[Fact]:
    if fact.status != "superseded":
        return []
    return [
        other
        for turn in fact.ended_by
        for other in index.find(("source", turn))
        if other.updated_from_memory_id == fact.memory_id
        or (other is not fact and slot(other) == slot(fact) and not accumulates(fact.predicate))
    ]


def ending_without(index: FactIndex, fact: Fact, gone: Container[str]) -> Ending | None:
    """What still ends `fact` once the turns `gone` are gone; None if it holds again."""
    seen = set()
    while fact.memory_id not in seen:
        seen.add(fact.memory_id)
        left = tuple(turn for turn in fact.ended_by if turn not in gone)
        if left or (fact.status != "active" and not fact.ended_by):
            return left, fact.ended_at
        if not (successors := [other for other in _successors(index, fact) if other.memory_id not in seen]):
            break
        ended_at, fact = fact.ended_at, successors[0]
        if left := tuple(turn for turn in fact.source_turn_ids if turn not in gone):
            return left, ended_at
    return None
