"""Set the plain reading of a short message beside the others, and keep the better label of two for one value."""

from dataclasses import replace

from threadkeep.extract.facts import requests, statements
from threadkeep.extract.facts.claim import IS, PERSON, SELF, TEAM, THING, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.fields import PERSONAL
from threadkeep.extract.facts.talk import Talk
from threadkeep.extract.facts.values import kind_of
from threadkeep.extract.facts.words import WORDS


def added(told: list[Claim], clause: Clause, talk: Talk) -> list[Claim]:
    """What was `told` of a clause, with its plain reading if that says more."""
    if not (plain := statements.of_clause(clause, talk)):
        return told
    told = [claim for claim in told if not _gives_way(claim, plain)]
    for claim in told:
        if claim.value == plain.value and plain.subject not in (THING, PERSON):
            claim.label = _label(claim, plain, clause) or claim.label
    limits = plain.value.startswith(("before ", "after "))
    return [*told, plain] if limits or not any(_settles(claim, plain) for claim in told) else told


def added_to_sentence(told: list[Claim], talk: Talk) -> list[Claim]:
    if not (whole := list(requests.claims(talk.sentence, talk.message))):
        return told
    guesses = [c for c in told if c.spotted and (_is_worded(c) or c.needs_known or (c.vague and not c.label))]
    return [claim for claim in told if claim not in guesses] + whole


def _is_worded(claim: Claim) -> bool:
    return claim.spotted and kind_of(claim.value) == "text" and claim.predicate not in PERSONAL


def _gives_way(claim: Claim, plain: Claim) -> bool:
    """Whether the plain reading knows better where the value is, or that it is a goal."""
    if plain.type == "goal" and claim.spotted and claim.value in plain.value:
        return claim.predicate not in PERSONAL
    if plain.predicate in ("works on", "might have"):
        return claim.value == plain.value and claim.spotted
    amends = claim.value == plain.value and (claim.changes or claim.corrects)
    titled = claim.value == plain.value and claim.predicate.startswith("choice for")
    named = plain.predicate == "breed" or not plain.subject.startswith((THING, PERSON))
    return _is_worded(claim) and named and not (amends or titled)


def _label(claim: Claim, plain: Claim, clause: Clause) -> Claim | None:
    empty = claim.vague or claim.predicate in (IS, "chose") or claim.subject == "plan"
    described = claim.predicate == "place" and clause.verb in WORDS["describes"]
    if not claim.when and (empty or described or plain.type == "constraint"):
        return plain
    whole = claim.subject in plain.subject and SELF not in plain.subject  # A compound noun.
    return replace(claim, subject=plain.subject) if (empty or whole) and plain.subject not in (SELF, TEAM) else None


def _settles(claim: Claim, plain: Claim) -> bool:
    """What a thing is or does was told already if the clause gave a firm value, but a plan is more than its date."""
    adds = plain.type != "fact" and plain.value not in claim.subject
    firm = not (claim.needs_known or adds)
    return firm or claim.denied or claim.confirms
