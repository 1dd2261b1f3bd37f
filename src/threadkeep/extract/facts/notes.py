"""Claims from values that no verb frame explains. Each is tied to its topic, and kept if the wording vouches for it."""

from collections.abc import Iterator

from threadkeep.extract.facts.claim import IT, SELF, TEAM, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.features import cues, features, is_chosen
from threadkeep.extract.facts.fields import PERSONAL, is_cue
from threadkeep.extract.facts.glance import is_worth_reading, may_be_value
from threadkeep.extract.facts.labels import labelled
from threadkeep.extract.facts.phrases import phrases
from threadkeep.extract.facts.settings import Setting
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.standing import is_anchored, is_asserted, may_amend
from threadkeep.extract.facts.talk import Talk
from threadkeep.extract.facts.topics import DEFINITE
from threadkeep.extract.facts.values import WORDY
from threadkeep.extract.facts.weights import STATES
from threadkeep.extract.facts.words import PEOPLE, WORDS, head

_IDLE = WORDS["idle verb"] - {"want", "come", "turn", "decide", "agree", "help", "find"} | {"try"}
_BRIEF = 55  # Characters of a sentence.
_UNTITLED = ("deadline", "budget", "meeting", "launch", "start", "move", TEAM)  # Subjects that frames fall back on.
_LOOSE = frozenset({"does", "likes", "uses", "studies", "has"})  # Predicates that a field can sharpen.
_NAMED = PERSONAL | {"place", "owner", "name", "chose", "hotel", "destination"}
_TOPICS = WORDS["event"].union(*(WORDS[name] for name in ("thing", "attribute", "feature", "sum", "possession", "pet")))


def claims(piece: Clause, clause: Clause, told: list[Claim], talk: Talk) -> Iterator[Claim]:
    """The values in one `piece` of a `clause`, but for those that frames have `told`."""
    if not is_worth_reading(piece, clause, talk):
        return
    opening = talk.sentence.startswith(piece.text) or talk.sentence.isupper()
    found = phrases(piece, wordy=talk.plain, nouns=talk.pointed, opening=opening, uncased=talk.uncased)
    talk.olds += (spot.text for spot in found if spot.old)
    kept = any(not claim.denied for claim in told if claim.value and claim.value in piece.text)
    # Plain words are the least sure to be a value, so they come last, and the likeliest of them is enough.
    for spot in sorted(found, key=lambda spot: spot.kind == "text"):
        if spot.old or (spot.kind == "text" and not may_be_value(spot, piece, talk)):
            continue
        framed = next((c for c in told if _covers(c, spot.text) and not _has_duty(c, spot, clause)), None)
        if not _may_be_retitled(framed, talk) if framed else spot.kind == "text" and kept:
            continue
        at = Setting(piece, clause, spot, found, talk)
        if framed:
            _retitle(framed, at)
        elif is_asserted(at) and (claim := _claim(at)):
            told, kept = [*told, claim], kept or not claim.needs_known
            yield claim
    if named := [
        spot
        for spot in found
        if spot.kind == "text" and not spot.old and head(spot.text) in _TOPICS and spot.text != "name"
    ]:
        talk.topic = named[0].text if not talk.aside or head(named[0].text) in WORDS["event"] else talk.topic


def _claim(at: Setting) -> Claim | None:
    wordy = at.spot.kind == "text"
    if wordy and at.spot.article in DEFINITE and not (at.answers or is_chosen(at) or _is_placed(at)):
        return None
    if wordy and not at.answers and is_cue(at.spot.text):
        return None  # In "bees give me a rash", the rash is the cue.
    anchored, amends = is_anchored(at), may_amend(at) and (not wordy or _is_singled_out(at))
    if not (anchored or amends):
        return None
    claim = labelled(at)
    claim.needs_known = _is_untitled(at, claim) or not (at.answers or (anchored and is_stated(at, claim)))
    if claim.needs_known and not amends:
        return None
    claim.tentative, claim.changes, claim.spotted = at.is_hedged(), at.talk.changing, True
    claim.when = at.spot.text if at.spot.kind == "date" else ""
    claim.cues = cues(at)
    return claim


def _is_placed(at: Setting) -> bool:
    """Whether definite words say where or when something is, and so are no topic: "in the annex", "in the evening"."""
    return at.link in ("in", "at") and not at.after.removeprefix(" now") and at.clause.tense != "past"


def _is_singled_out(at: Setting) -> bool:
    """Whether plain words stand out enough to replace a value."""
    bare = (at.main and at.text == at.spot.text) or (
        at.who in ("it", "that") and at.clause.verb == "be" and not at.after
    )
    corrects = bare and (at.clause.corrects or at.clause.changed)
    return bool(corrects or at.talk.olds or is_chosen(at) or at.is_complement() or at.field)


def _is_untitled(at: Setting, claim: Claim) -> bool:
    """Whether the label says too little for the value to stand alone. The longer the talk, the more it must say."""
    if (claim.label or claim).subject == IT or (at.talk.aside and claim.subject == "plan"):
        return True
    idle = at.clause.verb in _IDLE and not (at.answers or at.clause.rest[:1].isupper())
    if idle and at.spot.kind in WORDY and not at.field:
        return True
    if at.talk.curt:
        return False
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


def _has_duty(claim: Claim, spot: Spot, clause: Clause) -> bool:
    """ "My cousin Bo is baking the cake" says who Bo is, and also who does the cake."""
    acts = clause.progressive or clause.tense == "future"
    takes_on = acts and clause.rest.startswith(("the ", "with me", "with us"))
    return takes_on and spot.subject and claim.subject == SELF and head(claim.predicate) in PEOPLE


def _covers(claim: Claim, value: str) -> bool:
    of_person = value == claim.subject and not claim.spotted
    return of_person or value.lower() in claim.value.lower() or bool(claim.value and claim.value in value)


def is_stated(at: Setting, claim: Claim) -> bool:
    return STATES.score(features(at, claim)) > _margin(at)


def _margin(at: Setting) -> float:
    """The log odds that a value needs: more in a rambling sentence, and for words in a long one beside a question."""
    talk = at.talk
    incidental = talk.asks and at.spot.kind in WORDY and len(talk.sentence) > _BRIEF and not at.field
    return 1.5 if not talk.plain else 1 if incidental else 0
