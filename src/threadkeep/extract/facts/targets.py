"""Find the fact that a claim replaces or repeats: which "review" moved, what "actually, 40" corrects."""

from threadkeep.extract.facts.claim import IS, TEAM, Claim
from threadkeep.extract.facts.known import Known, gives_name, is_vital, overlap
from threadkeep.extract.facts.likeness import likeliest
from threadkeep.extract.facts.values import alike, kind_of
from threadkeep.extract.facts.words import RIVALS, WORDS, category, head, keywords
from threadkeep.facts import Fact
from threadkeep.facts.fact import normal

_UNSPECIFIC = (IS, "amount", "chose", "uses", "prefers", "owner", "date", "time", "place")
_TASTES = ("uses", "chose", "prefers", "likes", "drinks", "has")


def target(known: Known, claim: Claim, subject: str) -> Fact | None:
    if claim.replaces and (named := _holding(known, claim, subject)):
        return named
    same = [] if claim.many or claim.vague else known.about(subject, claim.predicate)
    if same and not (
        claim.spotted and (claim.needs_known or not same[0].memory_id or not alike(claim.value, same[0].object))
    ):
        return same[0]
    if claim.fallback and not claim.changes:
        return None
    if claim.tally:
        return _last_count(known, claim, subject)
    if (claim.many or claim.vague) and (other := _rival(known, claim, subject)):
        return other
    if (
        claim.predicate in ("likes", "dislikes") and not claim.changes
    ):  # "I'm actually a big fan of folk" adds to tastes.
        return None
    if claim.many and not (claim.vague or claim.changes or claim.corrects or claim.type in ("plan", "decision")):
        return None
    renames = claim.predicate == "name" and (claim.corrects or claim.changes)
    return (known.link(subject) if renames else None) or likeliest(known, claim, subject)


def _holding(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The fact with the value that the speaker says is replaced."""
    old = keywords(claim.replaces)
    for fact in filter(known.is_open, [*known.vacated, *known.mentioning(old)]):
        guessed = (
            claim.needs_known
            or (claim.predicate in _UNSPECIFIC and not is_vital(fact))
            or (claim.vague and claim.corrects)
        )
        related = (
            claim.predicate == fact.predicate
            or guessed
            or (fact.predicate in _UNSPECIFIC or (claim.vague and not is_vital(fact)))
        )
        related &= not (gives_name(fact) and claim.predicate not in (fact.predicate, IS, "owner", "name", "chose"))
        if related and overlap(old, keywords(fact.object)) and alike(claim.value, fact.object):
            return fact
    return None


def _last_count(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The speaker's count of the same things. A bare number counts what its sentence names."""
    unit = keywords(head(claim.value)) if " " in claim.value else frozenset()
    said = keywords(claim.sentence) - WORDS["span"] - WORDS["no topic"]
    for fact in known.about(subject):
        counted = keywords(f"{fact.predicate} {fact.object.partition(' ')[2]}")
        same = unit & counted if unit - WORDS["span"] else said & counted and (not unit or unit & counted)
        if same and kind_of(fact.object) == "number" and not fact.predicate.startswith(("time ", "age")):
            return fact
    return None


def _rival(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The held value of the same category: a move to Postgres leaves MySQL, but not Redis."""
    group = category(claim.value)
    if not group or not (claim.changes or claim.corrects or claim.predicate in ("prefers", "chose")):
        return None
    migrates = claim.switches and subject == TEAM
    for fact in known.mentioning(keywords(" ".join(word for word, first in RIVALS.items() if first == group))):
        ours = known.same_party(fact, subject) and fact.predicate.startswith(_TASTES)
        differs = normal(fact.object) != normal(claim.value)
        if differs and category(fact.object) == group and (ours or (migrates and known.is_open(fact))):
            return fact
    return None
