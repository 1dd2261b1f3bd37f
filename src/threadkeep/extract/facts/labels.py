"""The subject and predicate under which a value is kept: a known attribute, or else the speaker's own words."""

import re
from dataclasses import replace

from threadkeep.extract.facts.claim import IS, IT, SELF, TEAM, THING, Claim
from threadkeep.extract.facts.features import is_chosen
from threadkeep.extract.facts.fields import Field
from threadkeep.extract.facts.mentions import naming, relation
from threadkeep.extract.facts.settings import NO_PLACES, Setting
from threadkeep.extract.facts.topics import DEFINITE, occasion_of
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import NOUNS, PEOPLE, RELATIONS, VAGUE, WORDS, head, pairs, participle, third_person

_ATTRIBUTES = {"date": "date", "time": "time", "money": "amount", "number": "amount", "name": IS, "text": IS}
_PICKS = frozenset(
    {"choose", "pick", "select", "consider", "lean", "think", "decide", "settle", "look", "want", "like", "weigh", ""}
)
_LIGHT = frozenset({"", "be", "have", "make"})
_EMPTY_VERBS = _LIGHT | WORDS["shifts"] - {"set", "go"} | WORDS["amends"] - {"set", "go"}
_PLACING = (_LIGHT | WORDS["happens"] | WORDS["arranges"] | WORDS["shifts"] | {"host", "do"}) - {"make"}
_SUMS = {"quote": "quote", "charge": "rate", "pay": "cost", "cost": "cost", "get": "fee"}
_PARTICLE = re.compile(r"(?: (?:up|out|off|over|on|after|around|down|back)\b)?")
_ON_IT = re.compile(r"(?:it|them|me|us)? ?(?:now|instead)?")
_LIMITED = re.compile(r"\b(?:max(?:imum)?|at most|exceed|more than|limit\w*|cap(?:ped)?|tops)\b", re.IGNORECASE)
_DIMENSIONS = pairs("dimension")
_KIN = WORDS["pet"] | WORDS["kin"]
_PER = (NOUNS | WORDS["passing"]) - WORDS["span"] - PEOPLE
_COUNTED = WORDS["heads"] | PEOPLE | {"list"}


def labelled(at: Setting) -> Claim:
    """The claim that the value makes, if it is a fact."""
    if at.is_headcount():
        topic = "" if head(at.topic) in _COUNTED else at.topic or at.talk.topic
        return Claim(topic or TEAM, "number of people", at.spot.text, vague=not topic or not at.topic)
    return {"date": _when, "time": _when, "money": _sum, "number": _count}.get(at.spot.kind, _name)(at)


def _about(at: Setting, topic: str, predicate: str = "", kind: str = "fact", *, default: str = IT) -> Claim:
    """Without a topic of its own, the value goes under `default`, unless it amends something."""
    mine = (at.who == "i" or f"my {topic}" in at.text.lower()) and (topic or default) not in (IT, THING)
    predicate = predicate or _ATTRIBUTES[at.spot.kind]
    return Claim(topic or default, predicate, at.spot.text, kind, mine=mine, vague=not topic or at.is_loosely_titled())


def _carried(at: Setting, otherwise: str = IT) -> str:
    """What a clause with no topic is about: what was asked, what the turn has named, or what "it" was before."""
    named = (
        at.talk.question.topic(at.spot.kind) or at.talk.topic or (at.talk.thing if at.who not in ("i", "we") else "")
    )
    return named or (THING if at.who == "it" and at.talk.pointed and at.clause.verb != "be" else otherwise)


def _or_as_said(at: Setting, claim: Claim) -> Claim:
    """A claim that names no topic, with the speaker's verb to fall back on."""
    empty = _EMPTY_VERBS if at.talk.changing else _LIGHT
    telling = at.clause.verb not in empty or (at.clause.verb == "be" and at.link == "on")
    if telling and at.main and (at.holder or at.who in ("it", "they")) and at.talk.pointed:
        claim.label = replace(_as_said(at), type=claim.type)
    return claim


def _when(at: Setting) -> Claim:
    occasion = occasion_of(at.before) or occasion_of(at.after) or ("deadline" if at.link == "by" else "")
    topic = "" if head(at.topic) in PEOPLE and occasion else at.topic
    carried = _carried(at, THING if at.who == "it" or (at.answers and not occasion) else "plan")
    own = carried != "plan" and (occasion in ("", "start", "deadline") or at.who == "it")
    topic = topic or ("" if at.main or occasion else at.talk.topic)
    claim = _about(at, topic, kind="plan", default=carried if own else occasion or "plan")
    if at.link in ("to", "until", "through") and at.follows:
        claim.predicate = "end date"
    if own and not topic and at.clause.verb in ("open", "close", "start", "end", "begin", "finish"):
        claim.label = replace(claim, predicate=_as_said(at).predicate)
    return (
        claim
        if topic or (own and at.who not in ("i", "we")) or at.talk.question.topic("date")
        else _or_as_said(at, claim)
    )


def _sum(at: Setting) -> Claim:
    matter = at.field.predicate if at.field else ""
    if matter in ("rent", "salary") and head(at.topic) in WORDS["household"] | {"", matter}:
        return Claim(at.holder or SELF, "income" if matter == "salary" else matter, at.spot.text)
    kind = "constraint" if "budget" in (matter, head(at.topic), at.aspect) else "fact"
    if at.topic and head(at.topic) not in PEOPLE:
        return _about(at, at.topic, at.aspect or ("" if head(at.topic) in WORDS["sum"] else matter), kind)
    if topic := at.talk.question.topic("money"):
        return _about(at, topic, kind=kind)
    default = _SUMS.get(at.verb, "price" if re.match(r" (?:a head|each|per person)\b", at.after) else "budget")
    claim = _about(at, "", kind="constraint" if default == "budget" else "fact", default=default)
    return claim if matter or default != "budget" else _or_as_said(at, claim)


def _count(at: Setting) -> Claim:
    spans, per = at.unit in WORDS["span"], re.match(r" (?:an?|per|each) (\w+)", at.after)
    if per and at.unit and head(per[1]) in _PER:
        return _about(at, per[1])
    if at.unit in WORDS["stay"] and at.travels and not per:
        return Claim("trip", "length", at.spot.text, "plan")
    bounds = f"{at.text} {at.talk.message if at.answers else ''}".replace(at.topic or "#", "")
    aspect = at.aspect or ("limit" if _LIMITED.search(bounds) and not at.clause.needed else "")
    aspect = aspect or ("length" if at.after.startswith(" long") else "" if per else _DIMENSIONS.get(at.unit, ""))
    if at.topic and (aspect or spans or not at.unit or "%" in at.spot.text or at.is_complement() or at.link):
        return _about(at, at.topic, aspect)
    if not at.unit or (spans and not per):
        default = _carried(at, THING if at.holder else IT) if at.unit else "budget" if _is_funds(at) else IT
        return _or_as_said(at, _about(at, "", aspect, default=default))
    counted = f"number of {at.spot.text.rpartition(' ')[2]}" if not per else f"amount per {per[1]}"
    claim = Claim(SELF if at.who == "i" else TEAM, counted, at.spot.text, vague=True)
    if aspect:
        return _about(at, "", aspect, default=SELF if aspect == "dose" else _carried(at, THING))
    if topic := (at.topic if at.who not in ("i", "we") else "") or (at.who == "it" and _carried(at, THING)):
        claim.label = replace(
            claim,
            subject=topic,
        )
    return _or_as_said(at, claim) if per or spans else claim


def _is_funds(at: Setting) -> bool:
    return at.spot.text.endswith("k") and at.verb in ("have", "get", "spend") and at.who in ("i", "we")


def _name(at: Setting) -> Claim:
    value, clause, topic = at.spot.text, at.clause, at.topic
    if at.field and (claim := _of_field(at, at.field)):
        return claim
    if claim := _of_relation(at):
        return claim
    if at.aspect:
        return _about(at, topic, at.aspect)
    if named := _apposed(at):
        return _about(at, named, "name")
    if topic == "location":
        return _about(at, "", "place", "plan", default=THING)
    if head(value) in WORDS["lodging"] and not topic:
        return _about(at, "", "place", "plan", default="stay")
    if at.spot.subject and clause.verb and at.main:
        return _of_subject(at)
    placed = at.link in ("at", "in") and value.lower() not in NO_PLACES
    placed &= at.spot.kind == "name" or (at.spot.article == "the" and head(value) not in VAGUE)
    if (
        placed
        and head(topic) not in PEOPLE
        and (clause.verb in (_PLACING if topic else _LIGHT) or not (at.main and at.holder))
    ):
        return _about(
            at,
            topic,
            "place",
            "plan",
            default=occasion_of(at.before) or _carried(at, THING if at.question or at.who == "it" else "plan"),
        )
    if at.is_complement():
        return _about(at, topic, _as_said(at).predicate if at.link else IS)
    return _choice(at) if is_chosen(at) or clause.verb in _PICKS or not at.main else _as_said(at)


def _choice(at: Setting) -> Claim:
    party, value = SELF if at.who == "i" else TEAM, at.spot.text
    if at.topic and (at.link not in ("to", "with") or at.clause.verb not in WORDS["replaces"]):
        wanted = at.clause.verb or at.is_hedged() or (at.noun and at.noun.link in ("for", "as") and at.noun.article)
        claim = Claim(party, f"choice for {at.topic}", value, "decision", vague=at.is_loosely_titled())
        return claim if wanted and not (at.noun and at.noun.subject) else _about(at, at.topic)
    chooses = at.main and (at.who in ("i", "we") or at.after.startswith(" it is"))
    if at.topic or (_carried(at) != IT and (at.question or is_chosen(at) or at.is_hedged())):
        return _about(at, at.topic, kind="decision", default=_carried(at))
    return Claim(party if chooses else IT, "chose", value, "decision", many=True, vague=True)


def _of_field(at: Setting, field: Field) -> Claim | None:
    value, many = at.spot.text, "many" in field.flags
    if "person" in field.flags:
        return Claim(at.holder or SELF, field.predicate, value, field.type, many=many)
    if field.predicate == "name":
        if at.spot.kind == "text" and at.after and not at.answers:
            return _about(at, "")
        if kin := next((spot.text for spot in at.found if head(spot.text) in _KIN), ""):
            return naming(relation(kin), value)
        topic, carried = ("" if head(noun) in ("name", "title") else noun for noun in (at.topic, _carried(at, THING)))
        return _about(at, topic, "name", default=carried or THING)
    if field.predicate in ("hotel", "destination"):
        journey = not at.topic or head(at.topic) in WORDS["travel"] | WORDS["lodging"] | field.cues | {"room"}
        fits = field.predicate == "hotel" or at.link not in ("from", "with", "on", "at", "by", "of")
        claim = Claim("trip", field.predicate, value, "plan", many=many, mine=at.who == "i")
        return claim if journey and fits else None
    fits = not at.spot.subject or field.predicate != "place" or at.clause.verb in ("be", "host")
    return _about(at, at.topic, field.predicate, field.type) if fits else None


def _of_relation(at: Setting) -> Claim | None:
    """The name of one of the speaker's people or pets: "our cat answers to Bo", "Bo has become my coach"."""
    if at.spot.kind != "name" or not at.noun or at.noun.article not in ("my", "our") or at.aspect or at.spot.article:
        return None
    called = at.link in ("to", "by", "as", "") and at.clause.verb in ("answer", "go", "know", "name", "call", "meet")
    equated = at.is_complement() or at.noun.link == "as" or (at.spot.subject and at.clause.verb in ("be", "become"))
    fits = head(at.topic) in RELATIONS and (called or (equated and not at.link))
    return naming(relation(at.topic), at.spot.text) if fits else None


def _apposed(at: Setting) -> str:
    """The noun that a name follows after a comma: "our shop, Wick"."""
    alone = not at.main and at.spot.kind == "name" and at.text.removeprefix("the ") == at.spot.text
    noun = re.search(rf"\b(?:an?|my|our) (?:\S+ )?([a-z]+), {re.escape(at.text)}", at.talk.sentence) if alone else None
    return noun[1] if noun and head(noun[1]) not in VAGUE else ""


def _of_subject(at: Setting) -> Claim:
    """The value comes first: "Ana is tech lead", "Bo writes the slides"."""
    clause, verb = at.clause, at.clause.verb
    if verb not in _LIGHT and (together := re.match(r"(?:along )?with (?:me|us)\b", clause.rest)):
        return _about(at, "", f"{clause.verbs.rpartition(' ')[2]} {together[0].rpartition(' ')[0]}", default=SELF)
    if verb not in _LIGHT | WORDS["shifts"] and _ON_IT.fullmatch(clause.rest) and (clause.rest or clause.progressive):
        return _about(at, "", f"{participle(verb)} by", default=_carried(at, THING))
    if verb == "be" or not at.topic:
        duty = at.topic or (verb if verb in ("chair", "host", "lead", "moderate") else "")
        role = re.match(rf"(?:the |an? )?(.+) (?:for|of|on) (?:the|our) {re.escape(at.topic)}", clause.rest)
        return _about(at, duty, role[1] if role and verb == "be" else "" if verb == "be" else "owner")
    return _about(at, at.topic, f"{'is' if verb == 'do' else participle(verb) + _particle(at)} by")


def _particle(at: Setting) -> str:
    found = _PARTICLE.match(" " + re.sub(r"^(?:it|her|him|them) ", "", at.clause.rest))
    return found[0] if found and found[0].strip() != at.link else ""


def _as_said(at: Setting) -> Claim:
    """The speaker's verb is the predicate, with its object and the value's preposition."""
    clause, topic, noun = at.clause, at.topic, at.noun
    said = clause.verbs.rpartition(" ")[2].lower()
    done = VERBS.get(said, ("", ""))[1] == "ed" and said not in WORDS["unchanging"] and not clause.hedged
    plain = clause.verb in VERBS and not (done or clause.passive)
    verb = ("is" if clause.verb == "be" else third_person(clause.verb) if plain else said) + _particle(at)
    if (
        noun
        and noun.article in ("a", "an")
        and clause.verb in WORDS["creates"]
        and at.link
        and noun.end < at.spot.start
    ):
        return _about(at, topic, f"is {at.link}")  # "I am writing a play about whalers."
    if noun and (noun.article in ("the", "our") or noun.subject or not at.holder):
        return _about(at, topic, f"{verb} {at.link}".strip())
    if not at.holder or (at.who in ("it", "that", "they", "this") and not topic):
        return _about(
            at,
            "",
            "" if verb == "is" else f"{verb} {at.link}".strip(),
            default=_carried(at, THING if at.who == "they" and verb != "is" else IT),
        )
    near = noun if noun and (head(topic) not in PEOPLE or noun.article not in DEFINITE) else None
    before = near.text if near and near.start < at.spot.start else ""
    after = f"{near.link} {near.text}" if near and not before else ""
    predicate = " ".join(f"{verb} {before} {at.link} {after}".split())
    many = at.spot.kind in ("name", "text") and not (
        clause.follows or at.talk.changing or clause.verb in WORDS["happens"]
    )
    vague = not near and clause.verb in _EMPTY_VERBS | {"go"}
    return Claim(TEAM if at.who == "we" else at.holder, predicate, at.spot.text, many=many, vague=vague)
