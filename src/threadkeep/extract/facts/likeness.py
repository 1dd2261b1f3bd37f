"""Weigh the facts that a new value may amend: which "review" moved, what "make that 40" corrects."""

from collections.abc import Iterator
from itertools import chain, islice

from threadkeep.extract.facts.claim import IS, IT, TEAM, Claim, planned
from threadkeep.extract.facts.known import Known, gives_name, is_vital, owner
from threadkeep.extract.facts.pairs import News, Pair, matters_of, topic_words
from threadkeep.extract.facts.successors import unit_of
from threadkeep.extract.facts.topics import stems
from threadkeep.extract.facts.values import alike, kind_of
from threadkeep.extract.facts.weights import AMENDS
from threadkeep.extract.facts.words import WORDS, head, keywords
from threadkeep.facts import Fact
from threadkeep.facts.fact import normal

REACH = 40
"""How many of the latest facts a turn can amend without naming them."""

_MOST = 12  # Facts weighed for one claim.


def likeliest(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The fact with a value of the same kind that the claim most likely replaces, if any is likely."""
    return choose(claim, list(_candidates(known, claim, subject)))


def choose(claim: Claim, candidates: list[tuple[Fact, list[str]]]) -> Fact | None:
    scores = [AMENDS.score(features) for _, features in candidates]
    return candidates[scores.index(max(scores))][0] if scores and max(scores) > 0 else None


def _candidates(known: Known, claim: Claim, subject: str) -> Iterator[tuple[Fact, list[str]]]:
    recent = [] if claim.aside else [*known.vacated, *known.recent(REACH)]
    ours, seen = topic_words(known.author, subject, claim.predicate), {fact.memory_id for fact in recent}
    words = keywords(f"{subject} {claim.predicate}") - WORDS["no topic"] - {known.author}
    named = known.mentioning(words) if ours and subject != IT else []
    older = (f for f in named if f.memory_id not in seen and ours <= topic_words(known.author, f.subject, f.predicate))
    open_to_it = (
        f for f in chain(recent, older) if alike(claim.value, f.object) and _may_amend(known, claim, subject, f)
    )
    if not (fitting := list(islice(open_to_it, _MOST))):
        return
    news = News(known, claim, subject, recent)
    pairs = [(rank, pair) for rank, fact in enumerate(fitting) if (pair := Pair(news, fact)).is_plausible()]
    exact = not claim.vague and any(pair.relation == "same topic" for _, pair in pairs)
    for rank, pair in pairs:
        if not exact or pair.named or pair.topic & ours:
            yield pair.fact, pair.features(rank, alone=len(fitting) == 1)


def _may_amend(known: Known, claim: Claim, subject: str, fact: Fact) -> bool:
    """What no weight of evidence may override."""
    if not known.is_open(fact) or (not fact.memory_id and not claim.corrects):  # Values said together stand together.
        return False
    if fact.predicate == planned(claim.predicate) or claim.predicate == planned(fact.predicate):
        return False
    if fact.predicate == "destination" and (claim.predicate == "hotel" or subject == "stay"):
        return False
    if fact.predicate == "works on" and (claim.predicate != "works on" or not (claim.changes or claim.corrects)):
        return False
    if fact.predicate in ("name", "has") and claim.predicate not in (fact.predicate, IS, "chose"):
        return False
    if fact.object != claim.value and (
        (claim.aside and claim.many and not claim.switches)
        or (claim.spotted and claim.value.isalpha() and keywords(claim.value) < keywords(fact.object))
    ):
        return False
    if is_vital(fact) and gives_name(fact) and claim.predicate not in (fact.predicate, "name") and not claim.corrects:
        return False  # Whoever takes my brother's place does not become my brother.
    if claim.predicate == "name" and fact.predicate not in ("name", IS, "chose") and not gives_name(fact):
        return False
    if fact.predicate.startswith("number of") and kind_of(claim.value) != "number":
        return False
    ours, theirs = unit_of(claim.value), unit_of(fact.object)
    if (
        claim.vague
        and ours
        and theirs
        and not (ours & (theirs | stems(f"{fact.subject} {fact.predicate}")) or claim.corrects)
    ):
        return False
    return claim.vague or subject == IT or _is_same_party(known, claim, subject, fact)


def _is_same_party(known: Known, claim: Claim, subject: str, fact: Fact) -> bool:
    """What is said of one person changes nothing of another, nor another attribute of theirs."""
    people = {name for name in (subject, fact.subject) if name.istitle() or owner(name) == known.author}
    if people and subject != fact.subject and (known.author in (subject, fact.subject) or len(people) > 1):
        return normal(subject) == normal(fact.object)
    if {owner(subject), owner(fact.subject)} - {"", known.author}:
        return owner(subject) == owner(fact.subject)
    if claim.spotted or not (subject in (known.author, TEAM) or subject.istitle() or head(subject) in WORDS["kin"]):
        return True
    named = subject in (known.author, TEAM) and bool(stems(fact.object) & known.said_by(claim))
    if not known.same_party(fact, subject):  # "My review schedule" may be kept as the review's date.
        return named or (subject == known.author and bool(stems(claim.predicate) & stems(fact.subject)))
    verbal = claim.predicate.endswith((" in", " at", " to")) or claim.type in ("preference", "constraint")
    same = keywords(claim.predicate) == keywords(fact.predicate) or matters_of(claim) & matters_of(fact)
    return not (verbal or gives_name(fact)) or bool(same) or (named and claim.changes and fact.predicate != "lives in")
