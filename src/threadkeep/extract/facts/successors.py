"""How natural a successor one value is to another: of the same sort, and much the same size."""

import math
import re
from datetime import datetime
from functools import lru_cache

from threadkeep.extract.dates import COUNTS
from threadkeep.extract.facts.claim import Claim
from threadkeep.extract.facts.topics import stems
from threadkeep.extract.facts.values import WORDY, kind_of, meant
from threadkeep.extract.facts.words import PEOPLE, WORDS, category, head
from threadkeep.facts import Fact
from threadkeep.facts.fact import normal

_SOME_DAY = datetime(2001, 1, 1)  # Any day will do to tell how far apart two dates are.
_AMOUNT = re.compile(r"(\d[\d,]*(?:\.\d+)?)(k\b)?", re.IGNORECASE)
_SORTS = {"place": ("place", "destination", "hotel", "lives in", "will live in"), "tool": ("uses", "built", "runs on")}
_OF_A_PERSON = WORDS["given name"] | WORDS["title"]
_LODGING = WORDS["lodging"] | {"venue", "stay"}


def resemblance(claim: Claim, subject: str, fact: Fact) -> list[str]:
    """Features of the two values alone."""
    new, old = claim.value, fact.object
    if normal(new) == normal(old):
        return ["same value"]
    kind, other = kind_of(new), kind_of(old)
    found = [f"kinds={kind == other or f'{kind} {other}'}"]
    if kind in WORDY:
        sorts = _sort(subject, claim.predicate, new), _sort(fact.subject, fact.predicate, old)
        rivals = category(new) == category(old) if category(new) or category(old) else None
        return [*found, f"sorts={sorts[0] == sorts[1] if all(sorts) else sorts}", f"rivals={rivals}"]
    if kind == "date":
        return [*found, f"shapes={_shape(new) == _shape(old)}", f"apart={_weeks_apart(new, old)}"]
    if kind == "number":
        held = unit_of(old) | stems(f"{fact.subject} {fact.predicate}")
        found.append(f"units={bool(unit_of(new) & held) if unit_of(new) else 'bare'} {bool(unit_of(old))}")
    sizes = _size(new), _size(old)
    return [*found, f"ratio={_bucket(max(sizes) / min(sizes) / 1.5) if all(sizes) else None}"]


def are_of_other_sorts(claim: Claim, subject: str, fact: Fact) -> bool:
    """Whether one name is plainly a person's and the other a place's."""
    sorts = {_sort(subject, claim.predicate, claim.value), _sort(fact.subject, fact.predicate, fact.object)}
    return sorts == {"person", "place"} and not claim.vague and kind_of(claim.value) in WORDY


@lru_cache(maxsize=256)
def unit_of(value: str) -> frozenset[str]:
    return stems(value.partition(" ")[2] if kind_of(value) == "number" else "")


@lru_cache(maxsize=256)  # The same facts are weighed turn after turn.
def _sort(subject: str, predicate: str, value: str) -> str:
    """place, tool or person, where the wording tells."""
    first, label = value.lower().partition(" ")[0].rstrip("."), {head(subject), head(predicate)}
    if predicate == "owner" or first in _OF_A_PERSON or label & PEOPLE:
        return "person"
    if head(subject) in _LODGING:
        return "place"
    if first in WORDS["colour"]:
        return "colour"
    by_verb = (sort for sort, starts in _SORTS.items() if predicate.startswith(starts))
    return next(by_verb, "tool" if first in WORDS["software"] else "")


def _shape(date: str) -> str:
    return "numbered" if any(map(str.isdigit, date)) else "weekday" if "day" in date else "month"


def _weeks_apart(one: str, other: str) -> int | None:
    """On a logarithmic scale, for dates that have a month."""
    first, second = (
        meant(date, _SOME_DAY) if date.isalpha() == (" " not in date) and "day" not in date else None
        for date in (one, other)
    )
    if not (first and second):
        return None
    days = (first.last - second.last).days
    return _bucket(min(days % 365, -days % 365) / 8)


def _bucket(ratio: float) -> int:
    return min(max(math.ceil(math.log2(ratio or 1)), 0), 3)


def _size(value: str) -> float:
    if found := _AMOUNT.search(value[:30]):
        return float(found[1].replace(",", "")) * (1000 if found[2] else 1)
    return COUNTS.get(value.lower().partition(" ")[0], 0)
