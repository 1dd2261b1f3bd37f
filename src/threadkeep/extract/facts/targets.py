"""Find the fact that a claim replaces or repeats: which "review" moved, what "actually, 40" corrects."""

from threadkeep.extract.facts.claim import IT, TEAM, Claim
from threadkeep.extract.facts.known import Known, gives_name, overlap, owner, words_of
from threadkeep.extract.facts.values import kind_of
from threadkeep.extract.facts.words import RIVALS, WORDS, keywords
from threadkeep.facts import Fact
from threadkeep.facts.fact import normal

_CONTEXT = 300  # Characters of the turn that may name what is corrected.
_NEAR_KINDS = ({"time", "number"}, {"money", "number"}, {"name", "text"})
_TOOLS = ("uses", "chose", "built with", "runs on")
_SUPPLIERS = ("bank", "drives", "works at", "hotel", "gym")
_TASTES = ("uses", "chose", "prefers", "likes", "drinks", "has")
_ONE_AT_A_TIME = ("prefers", "chose", "drinks", "studies", "destination", "takes")
_GENERIC = WORDS["generic event"]
_TRAVEL = frozenset({"trip", "flight", "departure", "train"})
_IDLE = frozenset({"personal", "time", "number", "current", "total"})


def target(known: Known, claim: Claim, subject: str) -> Fact | None:
    if claim.replaces and (named := _holding(known, claim, subject)):
        return named
    if subject == IT:
        succeeds = claim.loose and claim.replaces and kind_of(claim.value) == "name"
        return _owned_by_named_thing(known, claim) if succeeds else _antecedent(known, claim)
    if claim.many:
        return _rival(known, claim, subject) or _alternative(known, claim, subject)
    if same := known.about(subject, claim.predicate):
        return same[0]
    renames = claim.predicate == "name" and (claim.corrects or claim.changes)
    link = known.link(subject) if renames else None
    return link or _same_attribute(known, claim, subject) or _same_thing(known, claim, subject)


def _holding(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The fact with the value that the speaker says is replaced."""
    old, anywhere = keywords(claim.replaces), subject == IT or claim.predicate == "uses"
    for fact in filter(known.is_open, known.mentioning(old)):
        related = known.same_party(fact, subject) or overlap(keywords(subject), keywords(fact.subject))
        related = related and (claim.predicate == fact.predicate or subject != known.author)
        if (anywhere or related) and overlap(old, keywords(fact.object)) and _alike(claim, fact):
            return fact
    return None


def _owned_by_named_thing(known: Known, claim: Claim) -> Fact | None:
    """In "we rewrote the backend in Rust", what is replaced is not the old value but the thing that had it."""
    words = keywords(claim.replaces)
    for fact in known.mentioning(words):
        unspecific = claim.predicate == "value" and fact.predicate not in ("name", "owner")
        if (
            (unspecific or fact.predicate == claim.predicate)
            and words <= keywords(fact.subject)
            and _alike(claim, fact)
        ):
            return fact
    return None


def _antecedent(known: Known, claim: Claim) -> Fact | None:
    """The fact with a value of the same kind that the turn names, or else that was said last."""
    if not (claim.corrects or claim.changes):
        return None
    kind = kind_of(claim.value)
    context = keywords(known.turn.text[:_CONTEXT]) - keywords(claim.value) - keywords(known.author)
    named = [f for f in known.mentioning(context) if context & keywords(f"{f.subject} {f.predicate}")]
    unit = keywords(claim.value.partition(" ")[2]) if kind == "number" else frozenset()
    named += (fact for fact in known.mentioning(unit) if kind_of(fact.object) == "number")
    recent = [fact for fact in known.recent() if not unit or " " not in fact.object or unit & words_of(fact)]
    if kind in ("name", "text") and not claim.replaces:  # Almost anything can be capitalised.
        recent = [
            f
            for f in recent[:2]
            if (claim.corrects and f.type != "preference") or f.predicate in (claim.predicate, "chose")
        ]
    if claim.loose:
        recent = [fact for fact in recent if context & keywords(fact.object)]
    found = [fact for fact in (*named, *recent) if known.is_open(fact) and _alike(claim, fact)]
    return min(
        found, key=lambda f: (f not in named, kind_of(f.object) != kind, f.predicate != claim.predicate), default=None
    )


def _rival(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The held value of the same category: a move to Postgres leaves MySQL, but not Redis."""
    category = _category(claim.value)
    if not category or not (claim.changes or claim.corrects or claim.predicate in ("prefers", "chose")):
        return None
    migrates = claim.switches and subject == TEAM
    for fact in known.mentioning(keywords(" ".join(word for word, first in RIVALS.items() if first == category))):
        ours = known.same_party(fact, subject) and fact.predicate.startswith(_TASTES)
        differs = normal(fact.object) != normal(claim.value)
        if differs and _category(fact.object) == category and (ours or (migrates and known.is_open(fact))):
            return fact
    return None


def _alternative(known: Known, claim: Claim, subject: str) -> Fact | None:
    """Among values that accumulate, the one that a correction or a switch can only mean."""
    if not (claim.corrects or claim.changes):
        return None
    category, recent = _category(claim.value), known.recent()[:2]
    held = [fact for fact in known.about(subject, claim.predicate) if normal(fact.object) != normal(claim.value)]
    if claim.corrects and (claim.predicate not in ("likes", "has", "dislikes") or claim.changes):
        return next((fact for fact in held if fact in recent), None)
    if claim.switches and claim.predicate == "uses":
        switchable = _TOOLS if category else _TOOLS + _SUPPLIERS
        return next(
            (f for f in recent if f.predicate.startswith(switchable) and not (category and _category(f.object))), None
        )
    only = claim.changes and len(held) == 1 and claim.predicate in _ONE_AT_A_TIME
    return held[0] if only and not (category and _category(held[0].object)) else None


def _same_attribute(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The same attribute under other words: "5k best" and "personal best for the 5K"."""
    words, moved = keywords(claim.predicate) - _IDLE, claim.changes or claim.corrects
    if (" " not in claim.predicate and not moved) or claim.predicate.endswith((" in", " at")):
        return None
    for fact in known.mentioning(words):
        other = keywords(fact.predicate) - _IDLE
        same = words == other or (moved and (words <= other or ("best" in other and other <= words)))
        if same and known.same_party(fact, subject) and _alike(claim, fact) and not gives_name(fact):
            return fact
    return None


def _same_thing(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The design review is "the review", but not "the security review"."""
    if subject == known.author:
        return None
    mine = keywords(known.author)
    words, moved = keywords(subject) - mine, claim.changes or claim.corrects
    for fact in known.mentioning(words):
        theirs = (keywords(fact.subject) - mine) or keywords(fact.predicate)
        same = (
            words <= theirs or (moved and overlap(words - _GENERIC, theirs - _GENERIC)) or (moved and theirs <= words)
        )
        owners = {owner(subject), owner(fact.subject)}
        if same and (len(owners) == 1 or owners == {"", known.author}) and _comparable(claim, fact):
            return fact
    return _called_otherwise(known, claim, words) if moved and words else None


def _called_otherwise(known: Known, claim: Claim, words: frozenset[str]) -> Fact | None:
    """A recent fact whose subject the speaker now calls by a general word: "the meeting", "the venue"."""
    for fact in known.recent():
        if fact.predicate in ("place", "hotel"):
            if words <= {"venue", "location", "hotel", "room"} or words < keywords(fact.object):
                return fact
        elif fact.predicate == claim.predicate and claim.predicate in ("date", "time"):
            theirs = keywords(fact.subject)
            if words <= _GENERIC or (words <= _TRAVEL and theirs & _TRAVEL) or words | theirs == {"launch", "deadline"}:
                return fact
    return None


def _category(value: str) -> str:
    return next((RIVALS[word] for word in reversed(value.lower().split()) if word in RIVALS), "")


def _alike(claim: Claim, fact: Fact) -> bool:
    kinds = {kind_of(claim.value), kind_of(fact.object)}
    return len(kinds) == 1 or kinds in _NEAR_KINDS or claim.predicate == fact.predicate == "place"


def _comparable(claim: Claim, fact: Fact) -> bool:
    unspecific = {claim.predicate, fact.predicate} & {"value", "amount", "built with"}
    return claim.predicate == fact.predicate or (bool(unspecific) and _alike(claim, fact))
