"""Find the fact that a claim replaces or repeats: which "review" moved, what "actually, 40" corrects."""

from threadkeep.extract.facts.claim import TEAM, Claim
from threadkeep.extract.facts.known import Known, gives_name, overlap
from threadkeep.extract.facts.likeness import likeliest
from threadkeep.extract.facts.values import alike
from threadkeep.extract.facts.words import RIVALS, category, keywords
from threadkeep.facts import Fact
from threadkeep.facts.fact import normal

_TASTES = ("uses", "chose", "prefers", "likes", "drinks", "has")
_ONE_AT_A_TIME = ("prefers", "chose", "drinks", "studies", "destination", "takes")


def target(known: Known, claim: Claim, subject: str) -> Fact | None:
    if claim.replaces and (named := _holding(known, claim, subject)):
        return named
    same = [] if claim.many or claim.vague else known.about(subject, claim.predicate)
    if same and not (
        claim.spotted and (claim.needs_known or not same[0].memory_id or not alike(claim.value, same[0].object))
    ):
        return same[0]
    if claim.many and (other := _rival(known, claim, subject) or _alternative(known, claim, subject)):
        return other
    if claim.many and not (claim.vague or claim.changes or claim.corrects or claim.type in ("plan", "decision")):
        return None
    renames = claim.predicate == "name" and (claim.corrects or claim.changes)
    return (known.link(subject) if renames else None) or likeliest(known, claim, subject)


def _holding(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The fact with the value that the speaker says is replaced."""
    old = keywords(claim.replaces)
    for fact in filter(known.is_open, [*known.vacated, *known.mentioning(old)]):
        personal = subject == known.author and not (claim.vague or claim.many)
        if gives_name(fact) and claim.predicate not in (fact.predicate, "value", "owner", "name", "chose"):
            continue
        related = not personal or (known.same_party(fact, subject) and claim.predicate == fact.predicate)
        if related and overlap(old, keywords(fact.object)) and alike(claim.value, fact.object):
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


def _alternative(known: Known, claim: Claim, subject: str) -> Fact | None:
    """Among values that accumulate, the one that a correction or a switch can only mean."""
    if not (claim.corrects or claim.changes):
        return None
    group, recent = category(claim.value), known.recent()[:2]
    held = [fact for fact in known.about(subject, claim.predicate) if normal(fact.object) != normal(claim.value)]
    if claim.aside:
        return None
    if claim.corrects and (claim.predicate not in ("likes", "has", "dislikes") or claim.changes):
        return next((fact for fact in held if fact in recent), None)
    only = claim.changes and len(held) == 1 and claim.predicate in _ONE_AT_A_TIME
    return held[0] if only and not (group and category(held[0].object)) else None
