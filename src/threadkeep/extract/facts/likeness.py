"""Weigh the facts that a new value may amend: which "review" moved, what "make that 40" corrects."""

import math
import re
from collections.abc import Iterator
from datetime import datetime

from threadkeep.extract.dates import COUNTS
from threadkeep.extract.facts.claim import IS, IT, TEAM, Claim, planned
from threadkeep.extract.facts.known import Known, gives_name, is_vital, owner
from threadkeep.extract.facts.topics import kindred, stems
from threadkeep.extract.facts.values import alike, kind_of, meant
from threadkeep.extract.facts.weights import AMENDS
from threadkeep.extract.facts.words import PEOPLE, WORDS, category, head, keywords, pairs
from threadkeep.facts import Fact, accumulates
from threadkeep.facts.fact import normal

REACH = 40
"""How many of the latest facts a turn can amend without naming them."""

_MOST = 12  # Facts weighed for one claim.
_CUED = frozenset({"itself changes=True", "follows on=True"})
_CONTEXT = 300  # Characters of a turn that may say what is amended.
_SOME_DAY = datetime(2001, 1, 1)  # Any day will do to tell how far apart two dates are.
_GENERIC = stems(" ".join(WORDS["generic event"]))
_AMOUNT = re.compile(r"(\d[\d,]*(?:\.\d+)?)(k\b)?", re.IGNORECASE)
_PARTS = re.compile(r",? and (?=the |my |our )|; ")
_NAMED = (WORDS["event"] | WORDS["role"]) - set(pairs("occasion").values()) | {"meeting", "launch"}
_UNSPECIFIC = (IS, "amount", "length", "chose", "built with")
_SORTS = {"place": ("place", "destination", "hotel", "lives in", "will live in"), "tool": ("uses", "built", "runs on")}


def likeliest(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The fact with a value of the same kind that the claim most likely replaces, if any is likely."""
    return choose(claim, list(_candidates(known, claim, subject)))


def choose(claim: Claim, candidates: list[tuple[Fact, list[str]]]) -> Fact | None:
    scores = [AMENDS.score(features) for _, features in candidates]
    return candidates[scores.index(max(scores))][0] if scores and max(scores) > 0 else None


def _candidates(known: Known, claim: Claim, subject: str) -> Iterator[tuple[Fact, list[str]]]:
    recent = [] if claim.aside else [*known.vacated, *known.recent(REACH)]
    ours, seen = _topic(known, subject, claim.predicate), {fact.memory_id for fact in recent}
    named = known.mentioning(keywords(f"{subject} {claim.predicate}") - WORDS["no topic"] - {known.author})
    older = [f for f in named if f.memory_id not in seen and ours and ours <= _topic(known, f.subject, f.predicate)]
    fitting = [f for f in recent + older if alike(claim.value, f.object) and _may_amend(known, claim, subject, f)]
    said = stems(known.turn.text[:_CONTEXT]) - stems(claim.value) if fitting else frozenset()
    kind, moved = kind_of(claim.value).replace("text", "name"), claim.changes or claim.corrects
    cued = (moved and not claim.spotted) or known.vacated or not _CUED.isdisjoint(claim.cues)
    held = any(claim.value in (fact.object, fact.subject) for fact in recent)
    for rank, fact in enumerate(fitting[:_MOST]):
        theirs, value = _topic(known, fact.subject, fact.predicate), stems(fact.object)
        source = stems(next((part for part in _PARTS.split(fact.source_text) if fact.object in part), "")) - value
        relation, same = _relation(ours, theirs, source), fact.object == claim.value
        singled_out = same or said & value or (claim.corrects and stems(claim.value) & value) or fact in known.vacated
        apart = relation == "sibling" or (
            relation == "unrelated" and (not moved or {head(subject), head(fact.subject)} <= _NAMED)
        )
        # "The upload limit is 5 MB" names its own thing, which one shared word does not make a status code.
        other = not (claim.vague or claim.needs_known or same) and ours - theirs - source
        loose = relation in ("kindred", "untitled", "longer") and (len(other or ()) < 2 or " " not in claim.value)
        if kind == "number" and other and not loose and (len(other) > 1 or not moved):
            continue
        if apart and not (singled_out or claim.vague):
            continue
        # Almost anything can be capitalised, so a name needs some sign that it replaces another.
        if kind == "name" and not (
            singled_out or cued or ours & theirs or len(known.turn.text) < (90 if moved else 50)
        ):
            continue
        vital = is_vital(fact) and (claim.spotted or subject != fact.subject)
        if vital and not (
            same
            or (singled_out and claim.needs_known)
            or fact in known.vacated
            or (said | ours) & theirs
            or (claim.corrects and claim.needs_known and fact in recent[:2])
        ):
            continue
        flags = {
            "moved": moved,
            "corrects": claim.corrects,
            "only amends": claim.needs_known,
            "framed": not claim.spotted,
            "many": claim.many,
            "names another": claim.replaces,
            "vacated": fact in known.vacated,
            "latest": recent and fact.source_turn_ids == recent[0].source_turn_ids,
            "alone": len(fitting) == 1,
            "this turn": not fact.memory_id,
            "settles": fact.requires_confirmation and not claim.tentative,
            "unsure": claim.tentative and not fact.requires_confirmation,
            "names topic": said & theirs,
            "names kindred": kindred(said, theirs),
            "names value": said & value,
            "asked": stems(known.turn.previous[-_CONTEXT:]) & theirs,
            "same predicate": claim.predicate == fact.predicate,
            "personal": fact.subject == fact.author,
            "accumulates": accumulates(fact.predicate),
            "relative": gives_name(fact),
            "shares a word": not same and kind == "name" and stems(claim.value) & value,
            "held already": held and not same,
        }
        relation = f"{relation} {claim.vague}"
        general = ["bias", relation, f"rank={min(rank, 3)}", f"shared={min(len(said & source), 2)}", *claim.cues]
        general += [*(name for name, holds in flags.items() if holds), *_of_values(claim, subject, fact)]
        yield fact, [*general, *(f"{kind} {feature}" for feature in general), f"{relation} {moved}"]


def _may_amend(known: Known, claim: Claim, subject: str, fact: Fact) -> bool:
    """What no weight of evidence may override."""
    if not known.is_open(fact) or (not fact.memory_id and not claim.corrects):  # Values said together stand together.
        return False
    if fact.predicate == planned(claim.predicate) or claim.predicate == planned(fact.predicate):
        return False
    if fact.predicate == "destination" and (claim.predicate == "hotel" or subject == "stay"):
        return False
    if fact.predicate in ("name", "has") and claim.predicate not in (fact.predicate, IS, "chose"):
        return False
    if fact.object != claim.value and (
        (claim.aside and claim.many and not claim.switches)
        or (claim.spotted and claim.value.isalpha() and keywords(claim.value) < keywords(fact.object))
    ):
        return False
    units = [_unit(claim.value), _unit(fact.object)]
    if claim.vague and all(units) and not (units[0] & (units[1] | stems(fact.predicate)) or claim.corrects):
        return False
    if claim.vague or subject == IT:
        return True
    if {owner(subject), owner(fact.subject)} - {"", known.author}:
        return owner(subject) == owner(fact.subject)
    if claim.spotted or not (subject in (known.author, TEAM) or subject.istitle() or head(subject) in WORDS["kin"]):
        return True
    if not known.same_party(fact, subject):  # "My review schedule" may be kept as the review's date.
        return subject == known.author and bool(stems(claim.predicate) & stems(fact.subject))
    verbal = claim.predicate.endswith((" in", " at", " to")) or claim.type in ("preference", "constraint")
    return not (verbal or gives_name(fact)) or keywords(claim.predicate) == keywords(fact.predicate)


def _unit(value: str) -> frozenset[str]:
    return stems(value.partition(" ")[2] if kind_of(value) == "number" else "")


def _topic(known: Known, subject: str, predicate: str) -> frozenset[str]:
    return stems(f"{subject.replace(IT, '')} {predicate if predicate not in _UNSPECIFIC else ''}") - stems(known.author)


def _relation(ours: frozenset[str], theirs: frozenset[str], source: frozenset[str]) -> str:
    """How the topic of a claim stands to that of a fact, and to the sentence that the fact came from."""
    if not ours:
        return "no topic"
    if ours == theirs:
        return "same topic"
    if ours & theirs:  # The design review is "the review", but not "the security review".
        return "shorter" if ours < theirs else "longer" if theirs < ours else "fuller" if ours <= source else "sibling"
    if ours & source:
        return "in source"
    if kindred(ours, theirs) or ours <= _GENERIC:
        return "kindred"
    return "unrelated" if theirs else "untitled"


def _of_values(claim: Claim, subject: str, fact: Fact) -> list[str]:
    """How natural a successor the new value is: of the same sort and much the same size."""
    values = (claim.value, fact.object)
    kind, other = map(kind_of, values)
    if normal(claim.value) == normal(fact.object):
        return ["same value"]
    found = [f"kinds={kind == other or f'{kind} {other}'}"]
    if kind in ("name", "text"):
        sorts = _sort(subject, claim.predicate, claim.value), _sort(fact.subject, fact.predicate, fact.object)
        rivals = category(claim.value), category(fact.object)
        return [
            *found,
            f"sorts={sorts[0] == sorts[1] if all(sorts) else sorts}",
            f"rivals={rivals[0] == rivals[1] if any(rivals) else None}",
        ]
    if kind == "date":
        days = [
            meant(value, _SOME_DAY) if value.isalpha() == (value.count(" ") == 0) and "day" not in value else None
            for value in values
        ]
        apart = (days[0].last - days[1].last).days if days[0] and days[1] else None
        shapes = [any(map(str.isdigit, value)) or ("day" not in value and None) for value in values]
        return [
            *found,
            f"shapes={shapes[0] == shapes[1]}",
            f"apart={apart if apart is None else _bucket(min(apart % 365, -apart % 365) / 8)}",
        ]
    if kind == "number":
        units = [_unit(value) for value in values]
        held = units[1] | stems(f"{fact.subject} {fact.predicate}")
        found.append(f"units={bool(units[0] & held) if units[0] else 'bare'} {bool(units[1])}")
    sizes = [_size(value) for value in values]
    return [*found, f"ratio={_bucket(max(sizes) / min(sizes) / 1.5) if all(sizes) else None}"]


def _sort(subject: str, predicate: str, value: str) -> str:
    """place, tool or person, where the wording tells."""
    first = value.lower().partition(" ")[0].rstrip(".")
    if (
        predicate == "owner"
        or first in WORDS["given name"] | WORDS["title"]
        or {head(subject), head(predicate)} & PEOPLE
    ):
        return "person"
    if head(subject) in WORDS["lodging"] | {"venue", "stay"}:
        return "place"
    return next(
        (sort for sort, starts in _SORTS.items() if predicate.startswith(starts)),
        "tool" if first in WORDS["software"] else "",
    )


def _bucket(ratio: float) -> int:
    return min(max(math.ceil(math.log2(ratio or 1)), 0), 3)


def _size(value: str) -> float:
    if found := _AMOUNT.search(value[:30]):
        return float(found[1].replace(",", "")) * (1000 if found[2] else 1)
    return COUNTS.get(value.lower().partition(" ")[0], 0)
