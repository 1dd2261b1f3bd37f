"""Claims from values that no verb frame explains. Each is tied to its topic, and kept if the wording vouches for it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.facts.claim import IS, IT, SELF, TEAM, Claim
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.settings import Setting, Talk
from threadkeep.extract.facts.spots import Spot, spots
from threadkeep.extract.facts.topics import nouns, occasion_of
from threadkeep.extract.facts.values import phrase
from threadkeep.extract.facts.weights import STATES
from threadkeep.extract.facts.words import NOUNS, PEOPLE, WORDS, head, third_person, tokens

_LONGEST = 20  # Words. In a longer clause the nearest noun is too often the wrong one.
_MARGIN, _DOUBT = 0.05, 1.5  # The log odds that a value needs in a plain sentence, and in a rambling one.
_SCHEDULED = WORDS["event"] | WORDS["sum"] | {"due", "by"}
_MEASURES = WORDS["calendar"] | WORDS["number"] - {"one"} | WORDS["feature"]
_DIGIT, _CAPITAL = re.compile(r"\d"), re.compile(r" [A-HJ-Z]|^(?!The |It |I )[A-Z]\w+ (?:is|will|has) ")
_SETTLING = WORDS["arranges"] | WORDS["shifts"] | {"win", "give", "get", "be"}
_ORDERS = frozenset({"write", "give", "tell", "explain", "show", "list", "create"})
_ATTRIBUTES = {"date": "date", "time": "time", "money": "amount", "number": "amount", "name": IS, "text": IS}


def claims(piece: Clause, clause: Clause, told: list[Claim], talk: Talk) -> Iterator[Claim]:
    """The values in one `piece` of a `clause`, but for those that frames have `told`."""
    if piece.text.count(" ") >= _LONGEST or piece.text.endswith("?"):
        return
    words = tokens(piece.text)
    measured = _DIGIT.search(piece.text) or not _MEASURES.isdisjoint(words)
    named = (clause.subject != "I" or clause.verb in WORDS["arranges"]) and _CAPITAL.search(piece.text)
    if talk.aside and not (talk.changing or measured or named):
        return
    hears = clause.tense == "past" and clause.verb not in _SETTLING and clause.subject.lower() not in ("i", "we", "")
    if not (talk.changing or talk.question or clause.follows) and (
        hears or (clause.verb in _ORDERS and not clause.subject)
    ):
        return
    found = spots(piece.text, wordy=talk.plain, opening=talk.sentence.startswith(piece.text) or talk.sentence.isupper())
    if not (found or clause.verb) and clause.corrects and (value := phrase(piece.text)) == piece.text:
        found = [Spot("text", value, 0, len(value))]  # "On second thoughts, aisle seats."
    talk.olds += (spot.text for spot in found if spot.old)
    for spot in found:
        if spot.old or any(_covers(claim, spot.text) for claim in told):
            continue
        at = Setting(piece, clause, spot, found, talk)
        if not at.is_asserted():
            continue
        claim = _named(at)
        untitled = claim.subject == IT or (talk.aside and claim.subject == "plan")
        claim.needs_known = untitled or at.is_remark() or not is_stated(at, claim)
        if not claim.needs_known or at.may_amend():
            claim.tentative, claim.changes, claim.spotted = at.is_hedged(), talk.changing, True
            claim.when = spot.text if spot.kind == "date" else ""
            claim.cues = at.cues()
            told = [*told, claim]
            yield claim


def may_schedule(clause: Clause) -> bool:
    """Even a rambling sentence can date an event, or put a figure on a budget."""
    words = tokens(clause.rest)
    valued = not WORDS["calendar"].isdisjoint(words) or "$" in clause.rest or "€" in clause.rest or "£" in clause.rest
    return valued and clause.tense != "past" and not _SCHEDULED.isdisjoint(tokens(clause.text))


def _covers(claim: Claim, value: str) -> bool:
    of_person = value == claim.subject and not claim.spotted
    return of_person or value.lower() in claim.value.lower() or bool(claim.value and claim.value in value)


def is_stated(at: Setting, claim: Claim) -> bool:
    return STATES.score(at.features(claim)) > (_MARGIN if at.talk.plain else _DOUBT)


def _named(at: Setting) -> Claim:
    """The subject and predicate under which the value would be kept."""
    kind = at.spot.kind
    if at.is_headcount():
        return Claim(TEAM, "number of people", at.spot.text, vague=True)
    if at.question and not (head(at.topic) in NOUNS and kind != "number"):
        return at.question.claim(kind, at.spot.text)
    return {"date": _when, "time": _when, "money": _sum, "number": _count, "name": _name, "text": _choice}[kind](at)


def _about(at: Setting, topic: str, predicate: str = "", kind: str = "fact", *, default: str = IT) -> Claim:
    """Without a topic of its own, the value goes under `default`, unless it amends something."""
    mine = (at.who == "i" or f"my {topic}" in at.text.lower()) and (topic or default) != IT
    return Claim(
        topic or default, predicate or _ATTRIBUTES[at.spot.kind], at.spot.text, kind, mine=mine, vague=not topic
    )


def _when(at: Setting) -> Claim:
    occasion = occasion_of(at.before) or ("deadline" if at.link == "by" else "")
    own = head(at.topic) in WORDS["event"] or occasion in ("", "deadline") or at.topic.lower() in at.who
    default = occasion or at.talk.topic or "plan"
    carried = at.talk.topic if not (at.main or occasion) else ""
    claim = _about(at, (at.topic if own else "") or carried, kind="plan", default=default)
    return (
        replace(claim, predicate="end date")
        if (at.link in ("to", "until") or at.before.endswith("through the ")) and at.follows
        else claim
    )


def _sum(at: Setting) -> Claim:
    topic = at.topic if head(at.topic) in WORDS["sum"] or at.is_complement() or at.topic not in at.before else ""
    topic = topic or (at.topic if at.before.lower().startswith(("for ", "and for ")) else "")
    default = {"quote": "quote", "charge": "rate", "pay": "cost", "cost": "cost", "get": "fee"}.get(at.verb, "budget")
    return _about(at, topic, kind="constraint" if head(topic or default) == "budget" else "fact", default=default)


def _count(at: Setting) -> Claim:
    if at.unit in WORDS["stay"] and at.travels and not at.after.startswith((" a ", " per ")):
        return Claim("trip", "length", at.spot.text, "plan")
    if (
        at.unit
        and "%" not in at.spot.text
        and not (at.topic and (at.is_complement() or at.unit in WORDS["span"] or at.link in ("to", "at")))
    ):
        if at.unit in WORDS["span"] and not at.after.startswith((" a ", " per ", " each ")):
            return _about(at, "")
        unit = at.spot.text.rpartition(" ")[2]
        return Claim(SELF if at.who == "i" else TEAM, f"number of {unit}", at.spot.text, vague=True)
    return _about(at, at.topic)


def _name(at: Setting) -> Claim:
    value, clause = at.spot.text, at.clause
    if at.link in ("called", "named") or at.verb in ("call", "name", "rename"):
        return _about(at, at.topic, "name")
    if at.verb == "ask" and at.after.startswith(" to "):
        return _about(at, next(iter(nouns(at.after)), ""), "owner")
    if not at.before and at.main and clause.verb and clause.subject == value:
        return _of_subject(at)
    lodging = head(value) in WORDS["lodging"] or at.verb in ("stay", "rebook") or head(at.topic) in WORDS["lodging"]
    dated = not WORDS["calendar"].isdisjoint(tokens(at.text))
    travels = at.travels or (dated and at.link == "to" and at.verb in ("go", "fly", "travel"))
    if at.link in ("to", "in") and travels and not lodging and at.verb not in ("live", "work"):
        return Claim("trip", "destination", value, "plan", many=True, mine=at.who == "i")
    if at.link == "by" or (at.link in ("to", "from") and at.verb in ("hand", "assign", "reassign", "give", "come")):
        return _about(at, at.topic, "owner")
    ahead = clause.progressive or clause.tense != "present" or clause.hedged
    if (
        at.who in ("i", "we")
        and at.main
        and at.link not in ("", "of")
        and not (ahead or lodging or clause.verb in ("be", "have"))
    ):
        predicate = f"{third_person(clause.verb)} {at.link}"
        return Claim(TEAM if at.who == "we" else SELF, predicate, value, many=not (clause.follows or at.talk.changing))
    if (at.link in ("at", "in") and value.lower() not in WORDS["software"]) or lodging:
        topic = at.topic if head(at.topic) not in PEOPLE else ""
        return _about(
            at, topic, "place", "plan", default="stay" if lodging else occasion_of(at.before) or at.talk.topic or "plan"
        )
    return _choice(at)


def _of_subject(at: Setting) -> Claim:
    """The name comes first: "Ana is tech lead", "Bo does the slides"."""
    duty = next(iter(nouns(at.clause.rest)), "") or (
        at.clause.verb if at.clause.verb in ("chair", "host", "lead", "moderate") else ""
    )
    if not duty and at.clause.verb in WORDS["performs"] and (task := re.match(r"(?:the|our) (\w+)", at.clause.rest)):
        duty = task[1]
    if at.clause.verb in ("win", "replace"):
        return _choice(at)
    is_role = at.clause.verb == "be" and not at.clause.rest.startswith("on ")
    duty = duty if duty.islower() or duty.isupper() else ""
    return _about(at, duty, "" if is_role else "owner")


def _choice(at: Setting) -> Claim:
    kind = "fact" if at.is_complement() else "decision"
    if at.topic == "name" and not at.is_complement():
        return _about(at, "")
    if at.topic == "name":
        return _about(at, at.talk.topic, "name", default="plan")
    if at.topic or at.talk.topic:
        return _about(at, at.topic, kind=kind, default=at.talk.topic)
    chooses = (
        at.who in ("i", "we")
        or at.after.startswith(" it is")
        or at.verb in WORDS["arranges"]
        or at.clause.verb in ("go", "win", "use")
    )
    party = (SELF if at.who == "i" else TEAM) if chooses and at.main else IT
    return Claim(party, "chose", at.spot.text, kind, many=True, vague=True)
