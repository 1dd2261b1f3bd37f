"""What a clause says about a thing or an attribute: the launch, our budget, my email address."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.claim import IT, SELF, Claim
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.mentions import naming
from threadkeep.extract.facts.values import (
    FREQUENCY,
    MONEY,
    READERS,
    ROUGHLY,
    name,
    phrase,
    proper,
    quantity,
    tool,
    words,
)
from threadkeep.extract.facts.words import (
    FILLER,
    NOUNS,
    PEOPLE,
    STOP,
    VAGUE,
    WORDS,
    canonical,
    head,
    keywords,
    singular,
)

_SUBJECT = re.compile(
    r"""(?:(?P<article>my|our|the|his|her|their)\ )? (?:(?P<owner>(?:\S+\ ){0,2}\S+)'s\ )?
        (?P<noun>.+?) (?:\ (?P<link>for|of|with|to|at|in|on)\ (?:(?:the|my|our|this|an?)\ )?(?P<of>.+))?""",
    re.VERBOSE | re.IGNORECASE,
)
_LEAD = re.compile(
    rf"""(?:(?:now|actually|still|set|due|back|up|down|forward|out|over|place|off|capped|fixed|going|be|for|to|on|at|by|until)\ )*+
        {ROUGHLY}""",
    re.VERBOSE,
)
_NEW_VALUE = re.compile(r"(?:.*? )??(?:to|until|till|for) (?=\S)")
_ROOM = re.compile(
    r"\b(?:room|gate|floor|building|hall|terminal|port|version) [A-Z]?\d[\w.]*|\broom [A-Z]\w*", re.IGNORECASE
)
_WHERE = re.compile(r"\b(?:in|at|to) (?=(?:the )?[A-Z])")
_BUILT = re.compile(r"(?:in|on|with|using) ")
_FORMER = frozenset({"old", "former", "previous", "last", "first", "original", "ex", "late", "earlier", "initial"})
_OF_THE_PERSON = {
    "job": "job",
    "occupation": "job",
    "profession": "job",
    "role": "job",
    "title": "job",
    "job title": "job",
}
_OF_THE_PERSON |= {
    "home": "lives in",
    "city": "lives in",
    "employer": "works at",
    "car": "drives",
    "timezone": "time zone",
}
_OF_THE_PERSON |= {
    "surname": "last name",
    "day job": "job",
    "first name": "name",
    "full name": "name",
    "email address": "email",
    "number": "phone number",
}
_ASPECTS = {"date": "date", "day": "date", "time": "time", "location": "place", "venue": "place", "owner": "owner"}
_ASPECTS |= {"lead": "owner", "name": "name"}
_PRICED = frozenset({"budget", "rent", "salary", "price", "cost", "fee", "rate", "cap", "limit", "mortgage", "income"})
_TENTATIVE = re.compile(
    r"\b(?:probably|maybe|possibly|tentative(?:ly)?|provisional(?:ly)?|or so|perhaps|either)\b| or (?!more|less)"
)


@dataclass(frozen=True, slots=True)
class Noun:
    """A subject noun phrase: "[my] [sister]'s [wedding] [in Rome]"."""

    article: str
    owner: str
    noun: str
    link: str
    of: str
    renewed: bool

    @property
    def head(self) -> str:
        return head(self.noun)


def noun_phrase(text: str) -> Noun | None:
    """None for a phrase that is indefinite or names a former thing ("my old car")."""
    found = _SUBJECT.fullmatch(re.sub(r" this (?:week|month|year|sprint)$", "", text))
    if not found:
        return None
    tokens = found["noun"].split(" ")
    first = tokens[0].lower()
    if (first in _FORMER and tokens[-1] != "name") or first in (
        "a",
        "an",
        "some",
        "any",
        "your",
        "each",
        "every",
        "this",
    ):
        return None
    kept = [word for word in tokens[:-1] if word.lower() not in FILLER or word.startswith("fav")] + tokens[-1:]
    noun = " ".join(kept)
    if not found["article"] and not found["owner"] and not noun[1:2].isupper() and head(noun) in NOUNS:
        noun = noun[0].lower() + noun[1:]
    article = (found["article"] or "").lower()
    if not found["owner"] and (noun.lower(), article) in (("home", ""), ("name", "")):  # "Home is Porto."
        return Noun("my", "", noun.lower(), "", "", False)
    return Noun(article, found["owner"] or "", noun, found["link"] or "", found["of"] or "", "new" in (first, *tokens))


def readings(text: str, *, anywhere: bool = False) -> list[tuple[str, str]]:
    """The typed values that `text` opens with, each with the attribute that it gives: date, time, place or amount."""
    text = (
        re.split(r",? (?:not|instead of|rather than|from|because|so|but) ", text)[0]
        if not text.startswith("from")
        else text
    )
    lead = _LEAD.match(text)
    start = lead.end() if lead else 0
    padded = f"on {text}"
    date = FREQUENCY.search(padded) or DATE.search(padded)
    time, room = TIME.search(padded if text[:3] == "at " else f"at {text}"), _ROOM.search(padded)
    timed = [(n, m) for n, m in (("date", date), ("time", time), ("place", room)) if m]
    if (
        time
        and not text.startswith("at ")
        and time.start() == 3
        and not re.search(r"[:a-z]{2}|:", time[0].replace(" ", ""))
    ):
        timed = [(n, m) for n, m in timed if n != "time"]
    if money := MONEY.match(text, start):
        return [("amount", money[0])]
    where = _WHERE.search(text)
    place = name(text[where.end() :]) if where and not room else ""
    place = "" if DATE.match(place) else place
    near = start + len("on in the ")
    if any(anywhere or m.start() <= near for _, m in timed) or (place and where and where.start() <= start):
        return [(n, m[0]) for n, m in timed] + ([("place", place)] if place else [])
    return [("amount", amount)] if (amount := quantity(text[start:])) and amount != "one" else []


def about(noun: Noun | None, clause: Clause) -> Iterator[Claim]:
    """The claims of a clause about `noun`, or with None, about something mentioned before."""
    if clause.unreal or (noun and not _is_trackable(noun, clause)):
        return
    if _is_over(clause):
        if noun:
            yield Claim(SELF, "*", f"{noun.noun}", denied=True)
        return
    shifted = clause.verb in WORDS["shifts"] and _NEW_VALUE.match(clause.rest)
    past = clause.bygone or (clause.tense == "past" and not shifted and not _is_arranged(clause))
    text = clause.rest[shifted.end() :] if shifted else clause.rest
    if (
        clause.verb == "be"
        and clause.changed | text.endswith(" now")
        and (owner := re.match(r"([A-Z]\w+)'s(?: now)?$", text))
    ):
        yield replace(_claim(noun, "owner", owner[1]), changes=True, tentative=clause.hedged)
    if not shifted and clause.verb != "be" and clause.verb not in WORDS["happens"] and not _describes(clause):
        return
    for predicate, value in _values(noun, clause, text, bool(shifted)):
        claim = _claim(noun, predicate, value)
        claim.tentative = clause.hedged or clause.verb == "pencil" or bool(_TENTATIVE.search(text))
        claim.changes = bool(shifted) or bool(noun and noun.renewed)
        claim.corrects = clause.verb == "spell"
        claim.denied, claim.former = past or clause.negated, past
        if predicate in ("date", "time") and (date := DATE.search(f"on {text}")) and not FREQUENCY.search(text):
            claim.when = date[0]
        yield claim


def _is_trackable(noun: Noun, clause: Clause) -> bool:
    if (
        noun.head in VAGUE - NOUNS
        and not noun.noun.startswith("fav")
        and not re.search(r"\b(?:best|pb|PR)\b", noun.noun)
    ):
        return noun.head in ("day", "time") and " " in noun.noun
    return noun.noun.count(" ") < 4 and noun.noun.lower() not in STOP | {"today", "here", "what", "who"}


def _is_over(clause: Clause) -> bool:
    if clause.negated or clause.hedged:
        return clause.negated and clause.verb in ("happen", "go") and not clause.hedged
    if clause.verb == "fall":
        return clause.rest.startswith("through")
    if clause.verb == "be":
        return bool(re.match(r"(?:off|dead|gone)(?:$|,| now| for)", clause.rest))
    particle = {"pass": "away", "call": "off", "drop": "", "kill": ""}.get(clause.verb, "")
    is_end = clause.verb in ("die", "pass") or clause.passive
    return (
        clause.verb in WORDS["dies"] and is_end and clause.rest.startswith(particle) and " to " not in f" {clause.rest}"
    )


def _is_arranged(clause: Clause) -> bool:
    return clause.passive and clause.verb in ("confirm", "approve", "cap", "book") and " but " not in clause.rest


def _describes(clause: Clause) -> bool:
    return clause.verb in (
        "write",
        "build",
        "host",
        "deploy",
        "use",
        "call",
        "name",
        "own",
        "lead",
        "manage",
        "have",
        "spell",
        "live",
    )


def _values(noun: Noun | None, clause: Clause, text: str, shifted: bool) -> list[tuple[str, str]]:
    verb = clause.verb
    if verb in ("call", "name", "rename", "spell"):
        return [("name", found)] if (found := proper(text) or READERS["code"](text)) else []
    if verb in ("own", "lead", "manage", "run") and text.startswith("by "):
        return [("owner", found)] if (found := name(text[3:])) else []
    if verb == "have":
        return [(f"number of {found.rpartition(' ')[2]}", found)] if noun and (found := READERS["count"](text)) else []
    built = _BUILT.match(text)
    technical = noun is None or noun.head in WORDS["thing"]
    if (
        technical
        and (built or verb == "use" or shifted)
        and (found := _technology(text[built.end() :] if built else text))
    ):
        known = found.split()[0].lower() in WORDS["software"]
        if known or verb in ("write", "build", "host", "deploy", "use", "run"):
            return [("runs on" if verb in ("host", "deploy") else "built with", found)]
    if noun and (found := _attribute_value(noun, text)):
        return [("value", found)]
    if typed := readings(text):
        return typed
    plain = re.sub(r"^(?:now|actually|still) ", "", text)
    if (verb == "be" or shifted) and (found := name(plain) or tool(plain)) and "'s" not in found:
        return (
            [("value", found)]
            if plain.removeprefix("the ")[len(found) :][:2] in ("", ", ", " n", " a", " i", " t", " (")
            else []
        )
    return []


def _technology(text: str) -> str:
    region = re.match(r"[a-z]{2,6}-[a-z]+-?\d\b", text)
    return region[0] if region else tool(text)


def _attribute_value(noun: Noun, text: str) -> str:
    """The value of an attribute that takes any words, such as a name or a favourite."""
    text = re.sub(r"^(?:now|actually|still|definitely|probably) ", "", text)
    if noun.head in (
        "email",
        "e-mail",
        "address",
        "number",
        "phone",
        "username",
        "handle",
        "url",
        "branch",
        "region",
        "id",
    ):
        if found := READERS["code"](text) or READERS["address"](text):
            return found
    if re.match(r"fav|go-to|preferred", noun.noun) or noun.head == "favourite":
        return name(text) or phrase(text)
    if noun.head == "pronoun" or noun.noun == "blood type":
        return words(text)
    if noun.head == "goal" and text.startswith("to ") and noun.article in ("my", "our"):
        return words(text[3:])
    if noun.head in ("name", "surname", "nickname", "codename", "username", "hometown"):
        return proper(text)
    if noun.head in ("job", "role", "title", "occupation", "profession") and noun.article == "my":
        return READERS["job"](re.sub(r"^(?:as )?an? ", "", text)) or READERS["trade"](text)
    if noun.head in ("thesis", "dissertation", "research", "book", "novel") and noun.article == "my":
        return phrase(text.partition(" ")[2]) if text.startswith(("about ", "on ")) else ""
    if noun.head == "branch" and text in ("main", "master", "develop", "trunk"):
        return text
    if noun.head == "stack" and len(parts := re.split(r",? and |, ", text)) > 1 and all(map(tool, parts[:4])):
        return ", ".join(map(tool, parts[:4]))
    if noun.head in ("major", "hobby", "car", "phone", "laptop", "editor", "language") and noun.article == "my":
        return phrase(text) if noun.head in ("major", "hobby") or text.startswith(("a ", "an ")) else tool(text)
    return ""


def _claim(noun: Noun | None, predicate: str, value: str) -> Claim:
    if noun is None:
        return Claim(IT, predicate, value, needs_known=True)
    kind, owner = noun.head, _owner(noun)
    if kind == "name" and noun.noun == "name" and owner.startswith(f"{SELF}'s "):
        return naming(owner.removeprefix(f"{SELF}'s "), value)
    personal = kind in WORDS["attribute"] | {"car", "phone", "laptop", "editor", "bank", "employer", "gym", "language"}
    if owner and (noun.noun.startswith(("fav", "go-to", "preferred")) or (personal and kind not in _NEVER_PERSONAL)):
        return _attribute(noun, owner, predicate, value)
    subject = " ".join(filter(None, (f"{owner}'s" if owner and owner != SELF else "", noun.noun, noun.link, noun.of)))
    first, _, last = noun.noun.rpartition(" ")
    if last.lower() in _ASPECTS and (first or noun.of):
        subject, predicate = first or noun.of, _ASPECTS[last.lower()] if predicate in ("value", "amount") else predicate
    if kind in ("trip", "holiday", "vacation") and predicate == "place":
        return Claim("trip", "destination", value, "plan", many=True)
    scheduled = predicate in ("date", "time")
    claim = Claim(subject, predicate, value, "plan" if scheduled else "fact")
    if kind in ("budget", "deadline", "cap", "limit"):
        claim.type = "constraint"
    ours = noun.article in ("my", "our")
    known = kind in NOUNS or (predicate == "date" and not keywords(noun.noun).isdisjoint(WORDS["event"]))
    familiar = known and not (predicate == "time" and not ours and kind not in WORDS["event"] | WORDS["attribute"])
    familiar = familiar and not (noun.link == "of" and not ours and kind not in _ASPECTS)
    if (
        predicate in ("amount", "value", "place")
        and not ours
        and kind not in _PRICED | WORDS["thing"] | WORDS["event"] | _PLANNED | WORDS["role"]
    ):
        familiar = False
    claim.needs_known = not (
        familiar
        or (ours and (predicate != "value" or noun.article == "our"))
        or (predicate == "date" and noun.article == "the")
    )
    return claim


_NEVER_PERSONAL = frozenset({"budget", "deadline", "date", "venue", "location", "headcount", "owner"})
_PLANNED = frozenset(
    {"headcount", "count", "port", "venue", "owner", "lead", "deadline", "target", "quota", "version", "sla", "branch"}
)


def _owner(noun: Noun) -> str:
    if not noun.owner:
        return {"my": SELF, "his": "<person>", "her": "<person>"}.get(noun.article, "")
    if noun.article == "my" and singular(noun.owner.rpartition(" ")[2]) in PEOPLE | WORDS["pet"]:
        return f"{SELF}'s {canonical(noun.owner.rpartition(' ')[2])}"
    return noun.owner


def _attribute(noun: Noun, owner: str, reading: str, value: str) -> Claim:
    predicate = " ".join(filter(None, (noun.noun.lower(), noun.link, noun.of)))
    predicate = _OF_THE_PERSON.get(predicate, predicate)
    liked = predicate.startswith(("fav", "go-to", "preferred"))
    claim = Claim(owner, predicate, value, "preference" if liked else "goal" if noun.head == "goal" else "fact")
    if predicate == "job" and reading == "place":
        return replace(claim, predicate="works at")
    if noun.head in WORDS["possession"] and reading in ("amount", "time", "date") and noun.head != "mortgage":
        claim.needs_known, claim.subject = True, f"{noun.noun} {reading}"
    elif reading in ("time", "place") and noun.head in ("birthday", "anniversary"):
        claim.needs_known = True
        claim.predicate += f" {reading}"
    return claim
