"""What a clause says about a thing or an attribute: the launch, our budget, my email address."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.claim import IS, SELF, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.nouns import Noun, claim_about
from threadkeep.extract.facts.readers import READERS, job, tool
from threadkeep.extract.facts.values import FREQUENCY, MONEY, ROUGHLY, count, name, phrase, proper, quantity, words
from threadkeep.extract.facts.words import WORDS, any_of

_LEAD = re.compile(rf"(?:{any_of('lead')} )*+{ROUGHLY}")
_ASIDE = re.compile(r",? (?:not|instead of|rather than|from|because|so|but) ")
_ADVERB = re.compile(r"^(?:now|actually|still|definitely|probably) ")
_NEW_VALUE = re.compile(r"(?:(?!the |my |our |us |me |it )\S+ |(?<=from )the )*?(?:to|until|till|for) (?=\S)")
_ROOM = re.compile(
    r"\b(?:room|gate|floor|building|hall|terminal|port|version) [A-Z]?\d[\w.]*|\broom (?-i:[A-Z])\w*|\w+ floor",
    re.IGNORECASE,
)
_WHERE = re.compile(r"\b(?:in|at|to) (?=(?:the )?[A-Z])")
_TENTATIVE = re.compile(
    r"\b(?:probably|maybe|possibly|tentative(?:ly)?|provisional(?:ly)?|or so|perhaps|either)\b| or (?!more|less)"
)
_WHOSE = re.compile(r"([A-Z]\w+)'s(?: now)?")
_NAME_ENDS = re.compile(r"$|,| \(| (?:now|and|as|instead|these|this|too)\b")
_VERBS = WORDS["happens"] | WORDS["describes"] | {"be"}
_NEAR = len("on in the ")


def readings(text: str, *, anywhere: bool = False) -> list[tuple[str, str]]:
    """The typed values that `text` opens with, each with the attribute that it gives: date, time, place or amount."""
    text = _ASIDE.split(text)[0]
    lead = _LEAD.match(text)
    start = lead.end() if lead else 0
    if money := MONEY.match(text, start):
        return [("amount", money[0])]
    padded = f"on {text}"  # Some dates are only dates after a preposition.
    room, where = _ROOM.search(padded), _WHERE.search(text)
    matches = {"date": FREQUENCY.search(padded) or DATE.search(padded), "time": TIME.search(padded), "place": room}
    found = [(attribute, match[0], match.start() <= start + _NEAR) for attribute, match in matches.items() if match]
    if where and not room and (place := name(text[where.end() :])) and not DATE.match(place):
        found.append(("place", place, where.start() <= start))
    if any(anywhere or near for _, _, near in found):
        return [(attribute, value) for attribute, value, _ in found]
    return [("amount", amount)] if (amount := quantity(text[start:])) and amount != "one" else []


def about(noun: Noun | None, clause: Clause) -> Iterator[Claim]:
    """The claims of a clause about `noun`, or with None, about something mentioned before."""
    if clause.unreal:
        return
    if (
        clause.verb in ("die", "pass")
        and noun
        and not (clause.negated or clause.hedged)
        and re.match("away" if clause.verb == "pass" else "", clause.rest)
    ):
        yield Claim(SELF, "*", noun.noun, denied=True)
    shift = _NEW_VALUE.match(clause.rest) if clause.verb in WORDS["shifts"] else None
    if not shift and clause.verb not in _VERBS:
        return
    past = clause.bygone or (clause.tense == "past" and not shift and not _is_arranged(clause))
    text = clause.rest[shift.end() :] if shift else clause.rest
    for predicate, value in _named_by_verb(noun, clause, text) or _values(noun, clause.verb, text, bool(shift)):
        if value in ("today", "tonight") and not (noun and noun.head in WORDS["event"]):
            continue
        dated = predicate in ("date", "time") and not FREQUENCY.search(text) and DATE.search(f"on {text}")
        yield replace(
            claim_about(noun, predicate, value),
            tentative=clause.hedged or clause.verb == "pencil" or bool(_TENTATIVE.search(text)),
            changes=bool(shift or (noun and noun.renewed)),
            corrects=clause.verb == "spell",
            denied=past or (clause.negated and not clause.rest.startswith(("until", "till"))),
            former=past,
            when=dated[0] if dated else "",
        )


def _is_arranged(clause: Clause) -> bool:
    return clause.passive and clause.verb in ("confirm", "approve", "cap", "book") and " but " not in clause.rest


def _named_by_verb(noun: Noun | None, clause: Clause, text: str) -> list[tuple[str, str]]:
    """The value where the verb says which attribute it is: "is called", "is owned by", "has 45 employees"."""
    verb = clause.verb
    if verb == "rename" or (verb in ("call", "name", "spell") and clause.passive):
        found = name(text) or (proper(text) or READERS["code"](text) if " " not in text else "")
        return [("name", found)] if found else []
    if verb in ("own", "lead", "manage", "run") and text.startswith("by "):
        return [("owner", found)] if (found := name(text[3:])) else []
    if verb == "have" and noun and (found := count(text)):
        return [(f"number of {found.rpartition(' ')[2]}", found)]
    whose = _WHOSE.fullmatch(text) if verb == "be" and (clause.changed or text.endswith(" now")) else None
    return [("owner", whose[1])] if whose else []


def _values(noun: Noun | None, verb: str, text: str, shifted: bool) -> list[tuple[str, str]]:
    if verb in ("have", "call", "name", "own", "lead", "manage", "spell"):
        return []
    plain = _ADVERB.sub("", text)
    if noun and (verb == "be" or shifted) and (found := _attribute_value(noun, plain)):
        return [(IS, found)]
    if typed := readings(text):
        return typed
    found = name(plain) or tool(plain) if verb == "be" or shifted else ""
    return [(IS, found)] if found and "'s" not in found and _NAME_ENDS.match(plain.partition(found)[2]) else []


def _attribute_value(noun: Noun, text: str) -> str:
    """The value of an attribute that takes any words, such as a name or a favourite."""
    if noun.head in WORDS["coded"] and (found := READERS["code"](text) or READERS["address"](text)):
        return found
    if noun.noun.startswith(("fav", "go-to", "preferred")):
        return name(text) or phrase(text)
    if noun.head in ("name", "surname", "nickname", "codename", "username", "hometown"):
        return proper(text)
    if noun.head == "branch" and text in ("main", "master", "develop", "trunk"):
        return text
    if noun.head == "stack" and len(parts := re.split(r",? and |, ", text)[:4]) > 1 and all(map(tool, parts)):
        return ", ".join(map(tool, parts))
    return _own_attribute_value(noun, text) if noun.article in ("my", "our") else ""


def _own_attribute_value(noun: Noun, text: str) -> str:
    if noun.head == "pronoun" or noun.noun == "blood type":
        return words(text)
    if noun.head in ("job", "role", "title", "occupation", "profession"):
        return job(re.sub(r"^(?:as )?an? ", "", text)) or READERS["trade"](text)
    if noun.head in ("major", "hobby") or (noun.head in WORDS["belonging"] and text.startswith(("a ", "an "))):
        return "" if phrase(text).islower() and noun.head in WORDS["belonging"] else phrase(text)
    return ""
