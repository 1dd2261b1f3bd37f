"""Find the facts that a negation or an ending takes back."""

from threadkeep.extract.facts.claim import IT, Claim
from threadkeep.extract.facts.known import Known, gives_name, is_vital, overlap, owner
from threadkeep.extract.facts.likeness import REACH
from threadkeep.extract.facts.words import WORDS, keywords
from threadkeep.facts import Fact

_JOURNEY = WORDS["travel"] | {"train", "ferry", "arrival", "return"}
_IMPLIED = {"car": ("drives",), "move": ("will live in",), "job": ("works at", "job"), "work": ("works at", "job")}


def denied(known: Known, claim: Claim, subject: str) -> list[Fact]:
    predicates, words = claim.predicate.split(", "), keywords(claim.value)
    if subject == IT and predicates == ["*"]:  # "It's off."
        plans = [fact for fact in known.recent(REACH) if fact.type in ("plan", "decision")]
        latest = next(
            (fact for fact in plans if fact.predicate in ("destination", "will live in")), plans[0] if plans else None
        )
        if latest is None:
            return []
        by_value = latest.type == "decision" or latest.subject == known.author
        return _gone(known, keywords(latest.object if by_value else latest.subject), known.author, predicates)
    if not claim.value:
        return [fact for name in predicates if name != "*" for fact in known.about(subject, name)]
    if subject == IT:
        return [fact for fact in known.recent() if words and words <= keywords(fact.object)]
    if predicates[0] in ("*", "has") or (predicates[0] == "works at" and words == {"job"}):
        gone = _gone(known, words - WORDS["number"] or words, subject, predicates)
        # "Ana can't come" leaves her my wife, and "skip the nuts" leaves the allergy.
        return [] if claim.spotted and any(is_vital(fact) or _is_lasting(fact) for fact in gone) else gone
    return [
        fact
        for fact in known.mentioning(words)
        if fact.predicate in predicates
        and overlap(words, keywords(fact.object))
        and (known.same_party(fact, subject) or _is_short_for(subject, fact, known))
    ]


def _is_lasting(fact: Fact) -> bool:
    personal = fact.subject == fact.author and (fact.type == "preference" or fact.predicate in ("takes", "has", "is"))
    return personal or (fact.type == "constraint" and fact.predicate != "date")


def _is_short_for(subject: str, fact: Fact, known: Known) -> bool:
    same_owner = owner(subject) == owner(fact.subject) and subject != known.author
    return same_owner and overlap(keywords(fact.subject), keywords(subject))


def _gone(known: Known, words: frozenset[str], subject: str, predicates: list[str]) -> list[Fact]:
    """Everything that held of a thing that is sold, cancelled, given up or dead."""
    found = [fact for fact in known.mentioning(words) if _ends(known, fact, words, subject, predicates)]
    for link in [fact for fact in found if gives_name(fact)]:
        found += known.about(link.object)
        if len(known.about(link.subject, link.predicate)) == 1:
            found += (fact for fact in known.about(link.subject, "has") if link.predicate in keywords(fact.object))
    if any(fact.predicate == "destination" for fact in found) and all(
        f in found for f in known.about("trip", "destination")
    ):
        found += (f for f in known.recent(REACH) if "trip" in words and keywords(f.subject) & _JOURNEY)
    implied = _IMPLIED.get(min(words), ()) if len(words) == 1 else ()
    return found + [fact for predicate in implied for fact in known.about(subject, predicate)]


def _ends(known: Known, fact: Fact, words: frozenset[str], subject: str, predicates: list[str]) -> bool:
    if known.same_party(fact, subject):
        if words <= keywords(fact.predicate):
            return fact.predicate != "name"
        fits = predicates == ["*"] or fact.predicate in predicates or fact.predicate.startswith("number of")
        return (fits or gives_name(fact)) and overlap(words, keywords(fact.object))
    theirs = keywords(fact.subject)
    may_end = (
        subject == known.author
        and (owner(fact.subject) in ("", subject) or fact.type == "plan")
        and known.is_open(fact)
    )
    held = keywords(fact.object)
    if may_end and predicates == ["*"] and overlap(words, held):
        return True
    return may_end and bool(words & theirs) and words <= theirs | held | keywords(fact.source_text)
