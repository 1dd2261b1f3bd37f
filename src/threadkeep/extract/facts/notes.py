"""Claims from values that no verb frame explains. Each is tied to its topic, and kept if the wording vouches for it."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.claim import IT, TEAM, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.features import cues, features, is_chosen
from threadkeep.extract.facts.fields import PERSONAL, is_cue
from threadkeep.extract.facts.labels import labelled
from threadkeep.extract.facts.news import changes
from threadkeep.extract.facts.phrases import phrases
from threadkeep.extract.facts.settings import Setting
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.standing import is_anchored, is_asserted, may_amend
from threadkeep.extract.facts.talk import Talk
from threadkeep.extract.facts.topics import DEFINITE, is_empty
from threadkeep.extract.facts.values import MAX_WORDS, NOT_NAMES
from threadkeep.extract.facts.weights import STATES
from threadkeep.extract.facts.words import PEOPLE, WORDS, head, tokens

_LONGEST = 20  # Words. In a longer clause the nearest noun is too often the wrong one.
_CURT, _WORDY = 12, 110  # Words of a clause and characters of a sentence, past which plain words are seldom the point.
_MARGIN, _DOUBT = 0.05, 1.5  # The log odds that a value needs in a plain sentence, and in a rambling one.
_SCHEDULED = WORDS["event"] | WORDS["sum"] | {"due", "by"}
_MEASURES = WORDS["calendar"] | WORDS["number"] - {"one"}
_DIGIT, _CAPITAL = re.compile(r"\d"), re.compile(r" [A-HJ-Z]|^(?!The |It |I )[A-Z]\w+ (?:is|will|has) ")
_STANDING = re.compile(r"\d|\b(?:me|my|us|our|for the)\b")  # Without these, an order tells nothing of its giver.
_SETTLING = WORDS["arranges"] | WORDS["shifts"] | {"win", "give", "get", "be"}
_ORDERS = frozenset({"write", "give", "tell", "explain", "show", "list", "create"})
_UNTITLED = ("deadline", "budget", "meeting", "launch", "start", "move", TEAM)  # Subjects that frames fall back on.
_LOOSE = frozenset({"does", "likes", "uses", "studies", "has"})  # Predicates that a field can sharpen.
_NAMED = PERSONAL | {"place", "owner", "name", "chose", "hotel", "destination"}
_TOPICS = WORDS["event"].union(*(WORDS[name] for name in ("thing", "attribute", "feature", "sum", "possession", "pet")))


def claims(piece: Clause, clause: Clause, told: list[Claim], talk: Talk) -> Iterator[Claim]:
    """The values in one `piece` of a `clause`, but for those that frames have `told`."""
    if not _is_worth_reading(piece, clause, talk):
        return
    opening = talk.sentence.startswith(piece.text) or talk.sentence.isupper()
    found = phrases(piece, wordy=talk.plain, nouns=talk.pointed, opening=opening, uncased=talk.uncased)
    talk.olds += (spot.text for spot in found if spot.old)
    kept = any(not claim.denied for claim in told if claim.value and claim.value in piece.text)
    # Plain words are the least sure to be a value, so they come last, and the likeliest of them is enough.
    for spot in sorted(found, key=lambda spot: spot.kind == "text"):
        if spot.old or (spot.kind == "text" and not _may_be_value(spot, piece, talk)):
            continue
        framed = next((claim for claim in told if _covers(claim, spot.text)), None)
        if not _may_be_retitled(framed, talk) if framed else spot.kind == "text" and kept:
            continue
        at = Setting(piece, clause, spot, found, talk)
        if framed:
            _retitle(framed, at)
        elif is_asserted(at) and (claim := _claim(at)):
            told, kept = [*told, claim], kept or not claim.needs_known
            yield claim
    if named := [spot for spot in found if spot.kind == "text" and not spot.old and head(spot.text) in _TOPICS]:
        talk.topic = named[0].text if not talk.aside or head(named[0].text) in WORDS["event"] else talk.topic


def _is_worth_reading(piece: Clause, clause: Clause, talk: Talk) -> bool:
    if piece.text.count(" ") >= _LONGEST or piece.text.endswith("?"):
        return False
    if not talk.pointed and not _may_have_value(piece, clause, talk):
        return False
    hears = clause.tense == "past" and clause.verb not in _SETTLING and clause.subject.lower() not in ("i", "we", "")
    orders = not clause.subject and (clause.verb in _ORDERS or (_is_order(clause) and not _STANDING.search(piece.text)))
    return bool(talk.changing or talk.question.asks or clause.follows) or not (orders or (hears and not talk.pointed))


def _is_order(clause: Clause) -> bool:
    return bool(clause.verb) and clause.verbs.lower() == clause.verb and clause.tense == "present"


def _may_have_value(piece: Clause, clause: Clause, talk: Talk) -> bool:
    """A glance at a piece of a longer message, in which plain words are no value and a narrated one is seldom new."""
    measured = _DIGIT.search(piece.text) or not _MEASURES.isdisjoint(tokens(piece.text))
    if not talk.aside or (talk.changing and (clause.follows or piece is not clause or changes(piece.text))):
        return bool(measured or _CAPITAL.search(piece.text) or (talk.changing and not talk.aside))
    settles = clause.verb in WORDS["arranges"]
    if clause.unreal or (clause.tense == "past" and not settles):
        return False
    return bool(measured or (talk.plain and (clause.subject != "I" or settles) and _CAPITAL.search(piece.text)))


def _may_be_value(noun: Spot, piece: Clause, talk: Talk) -> bool:
    """Whether plain words could be a value. What is definite is mostly a topic."""
    if not talk.pointed or noun.text.count(" ") >= MAX_WORDS:
        return False
    if talk.answer:
        return noun.text.lower() in talk.answer.lower()
    recalls = piece.tense == "past" and piece.verb not in WORDS["arranges"] and not talk.changing
    if recalls or piece.text.count(" ") >= _CURT or len(talk.sentence) > _WORDY or "\n" in talk.message:
        return False
    if is_empty(noun) and not (noun.link in ("by", "via") and " " in noun.text):
        return False
    return noun.article in ("", "a", "an", "some", "the") and noun.text not in NOT_NAMES - WORDS["diet"]


def _claim(at: Setting) -> Claim | None:
    wordy = at.spot.kind == "text"
    if wordy and at.spot.article in DEFINITE and not (at.answers or is_chosen(at)):
        return None
    if wordy and not at.answers and is_cue(at.spot.text):
        return None  # In "bees give me a rash", the rash is the cue.
    anchored, amends = is_anchored(at), may_amend(at) and (not wordy or _is_singled_out(at))
    if not (anchored or amends):
        return None
    claim = labelled(at)
    untitled = (claim.label or claim).subject == IT or (at.talk.aside and claim.subject == "plan")
    untitled |= not at.talk.pointed and _is_loose(at, claim)
    claim.needs_known = untitled or not (at.answers or (anchored and is_stated(at, claim)))
    if claim.needs_known and not amends:
        return None
    claim.tentative, claim.changes, claim.spotted = at.is_hedged(), at.talk.changing, True
    claim.when = at.spot.text if at.spot.kind == "date" else ""
    claim.cues = cues(at)
    return claim


def _is_singled_out(at: Setting) -> bool:
    """Whether plain words stand out enough to replace a value."""
    bare = at.text == at.spot.text or (at.who in ("it", "that") and at.clause.verb == "be" and not at.after)
    corrects = bare and (at.clause.corrects or at.clause.changed)
    return bool(corrects or at.talk.olds or is_chosen(at) or at.is_complement() or at.field)


def _is_loose(at: Setting, claim: Claim) -> bool:
    """Whether the label is too much of a guess for a long message."""
    if at.spot.kind == "name":
        return not (at.is_complement() or claim.predicate in _NAMED)
    guessed = at.is_loosely_titled() if at.topic else at.who not in ("i", "we") and at.spot.kind == "money"
    return guessed and not at.is_headcount()


def _may_be_retitled(claim: Claim, talk: Talk) -> bool:
    if claim.spotted or claim.denied or " for " in claim.predicate:
        return False
    if claim.predicate in _LOOSE:
        return talk.pointed and not claim.switches
    return claim.subject in _UNTITLED or claim.predicate == "chose"


def _retitle(claim: Claim, at: Setting) -> None:
    """A frame knows its verb but not the topic: "I have until May to finish the quilt" is a date of the quilt."""
    if claim.predicate in _LOOSE:
        if at.field and at.field.predicate in PERSONAL - _LOOSE:
            claim.predicate, claim.type, claim.many = at.field.predicate, at.field.type, "many" in at.field.flags
        return
    titled = at.noun and at.noun.article in DEFINITE and head(at.topic) not in PEOPLE
    if titled and (at.spot.kind != "number" or at.is_headcount()) and not (own := labelled(at)).vague:
        claim.subject, claim.predicate, claim.mine = own.subject, own.predicate, own.mine


def may_schedule(clause: Clause) -> bool:
    """Even a rambling sentence can date an event, or put a figure on a budget."""
    words = tokens(clause.rest)
    valued = not WORDS["calendar"].isdisjoint(words) or "$" in clause.rest or "€" in clause.rest or "£" in clause.rest
    return valued and clause.tense != "past" and not _SCHEDULED.isdisjoint(tokens(clause.text))


def _covers(claim: Claim, value: str) -> bool:
    of_person = value == claim.subject and not claim.spotted
    return of_person or value.lower() in claim.value.lower() or bool(claim.value and claim.value in value)


def is_stated(at: Setting, claim: Claim) -> bool:
    return STATES.score(features(at, claim)) > (_MARGIN if at.talk.plain else _DOUBT)
