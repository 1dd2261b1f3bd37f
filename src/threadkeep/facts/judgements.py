"""Questions about rows that the ledger's rules turn on."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from threadkeep.facts.fact import Fact, normal, utc

MAX_SOURCES = 16
CONFLICT_WINDOW = timedelta(days=1)

_MANY_VALUED = re.compile(
    r"""likes? | loves? | enjoys? | dislikes? | hates? | prefers? | avoids? | has | have | owns? | uses? | is | does
      | plays? | speaks? | knows? | takes? | wants? | needs? | visited | allerg(?:y|ies|ic\ to) | learning | skills?
      | interest(?:s|ed\ in)? | hobby | hobbies | preferences? | plans?(?:\ to)? | destination | chose | decided
      | decisions? | constraints? | to-?do | notes? | hand-?\ ?(?:over|off)(?:\ notes?)?
      | sister | brother | son | daughter | child | cousin | friend | colleague | pet | dog | cat""",
    re.VERBOSE,
)


def accumulates(predicate: str) -> bool:
    """Whether a subject holds many values of `predicate` at once, so that an update must name the one it replaces."""
    return bool(_MANY_VALUED.fullmatch(normal(predicate)))


def rank(fact: Fact) -> tuple[int, str]:
    return len(fact.memory_id), fact.memory_id


def in_order(facts: Iterable[Fact]) -> list[Fact]:
    return sorted(facts, key=rank)


def bounded(turns: tuple[str, ...]) -> tuple[str, ...]:
    """The first source, which `source_text` quotes, and the latest ones."""
    distinct = tuple(dict.fromkeys(turns))
    return distinct[:1] + distinct[1:][1 - MAX_SOURCES :]


def overdue(fact: Fact, now: datetime | None) -> bool:
    return fact.status == "active" and fact.expires_at is not None and now is not None and fact.expires_at <= utc(now)


def moved_by(move: Fact, home: Fact) -> datetime | None:
    """The end of the day or month of a firm move, unless `home` was stated after that."""
    if move.requires_confirmation or not move.date or len(move.date) == len("2025"):
        return None
    year, month, *day = map(int, move.date.split("-"))
    try:
        start = datetime(year, month, day[0] if day else 1, tzinfo=UTC)
        end = start + timedelta(days=1) if day else (start + timedelta(days=31)).replace(day=1)
    except (ValueError, OverflowError):
        return None
    said = home.restated_at or home.stated_at
    return end if said is None or said < end else None


def retracted(fact: Fact) -> bool:
    """A retracted row is marked as deleted by its own sources: it never held."""
    return fact.status == "deleted" and bool(fact.ended_by) and fact.ended_by == fact.source_turn_ids


def later(fact: Fact, item: Fact) -> bool:
    """Whether `fact` was last said after `item`."""
    said = fact.restated_at or fact.stated_at
    return said is not None and item.stated_at is not None and said > item.stated_at


def covers(fact: Fact, item: Fact) -> bool:
    """Whether `item`, which has the same value, only repeats `fact` and does not bring it back."""
    if fact.status == "active":
        return not overdue(fact, item.stated_at)
    return bool(fact.ended_at and item.stated_at and item.stated_at < fact.ended_at) and not retracted(fact)


def disputes(item: Fact, rival: Fact) -> bool:
    """Whether neither time, nor an explicit correction, nor a person's word on themselves settles the matter."""
    if item.requires_confirmation or rival.requires_confirmation or item.updated_from_memory_id == rival.memory_id:
        return False
    if normal(item.author) in (normal(rival.author), normal(item.subject)):
        return False
    said = rival.restated_at or rival.stated_at
    if said is None or item.stated_at is None:
        return said is item.stated_at
    return abs(said - item.stated_at) < CONFLICT_WINDOW
