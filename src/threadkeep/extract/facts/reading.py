"""Turn a message into claims, clause by clause."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.dates import DATE
from threadkeep.extract.facts import activities, languages, mentions, people, things
from threadkeep.extract.facts.answers import as_statement
from threadkeep.extract.facts.claim import IT, PERSON, SELF, Claim
from threadkeep.extract.facts.clauses import clauses, corrects
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.speech import assertions
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.values import READERS, kind_of, name, phrase, proper, quantity
from threadkeep.extract.facts.words import NOUNS, PEOPLE, WORDS, head

_MOST_CLAIMS = 64
_OLD_VALUE = re.compile(r"\b(?:from|not|instead of|rather than|replacing) (?:on |at |in )?(?=\S)")
_CHANGED = re.compile(r"\b(?:now|instead|these days|nowadays|any ?more|after all|from now on)\b")
_ADDED = re.compile(r"\b(?:too|as well|also|on the side|another)\b")
_OBJECT_TO = re.compile(
    r"((?:\S+ ){1,6}?)(?:(?:back|up|down|forward|out|over) )?((?:from .+? )?(?:to|until|for|at) .+)"
)
_MEANT = re.compile(r"(?:to (?:say|type|write) )?(?:that |it )?")
_ANAPHORS = frozenset({"it", "that", "they", "this"})


def claims(turn: Turn) -> list[Claim]:
    """What the speaker asserts in `turn`, in order."""
    found = languages.claims(turn.text)
    text = as_statement(turn.previous, turn.text) if turn.previous and len(turn.text) < 120 else turn.text
    correcting = False
    for sentence, said in assertions(text):
        said, named = mentions.introductions(said)
        parsed = clauses(said)
        for clause in parsed:
            clause.corrects |= correcting
            named += _marked(list(_read(clause, said)), clause)
        correcting = not parsed and corrects(said)
        for claim in named:
            claim.sentence = sentence if text is turn.text else turn.text
        found += named
        if len(found) >= _MOST_CLAIMS:
            break
    return [claim for claim in found[:_MOST_CLAIMS] if "secret:" not in claim.value and claim.value != "secret"]


def _marked(found: list[Claim], clause: Clause) -> list[Claim]:
    """Add what the wording says about earlier values."""
    if not found:
        return found
    old = _OLD_VALUE.search(clause.rest)
    after = clause.rest[old.end() :] if old else ""
    adds = clause.adds or _ADDED.search(clause.rest)
    for claim in found:
        claim.corrects |= clause.corrects or (bool(old) and clause.rest.startswith("not", old.start() if old else 0))
        claim.changes |= not adds and (clause.changed or bool(_CHANGED.search(clause.rest)))
        if old and not after.startswith(claim.value) and (claim.changes or old[0][:4] != "from"):
            claim.replaces = READERS["date"](after) or READERS["money"](after) or quantity(after) or phrase(after)
        if adds:
            claim.corrects = False
    return found


def _read(clause: Clause, sentence: str) -> Iterator[Claim]:
    subject = clause.subject.lower()
    if not clause.verb:
        yield from _fragment(clause)
    elif (edit := _edit(clause)) is not None:
        yield from edit
    elif subject in ("i", "we") or (not subject and _is_own(clause)):
        yield from _of_person(SELF, clause)
        yield from activities.record(clause, sentence)
    elif subject in ("he", "she"):
        yield from _of_person(PERSON, clause)
    elif subject in _ANAPHORS or (not subject and clause.hedged):
        yield from things.about(None, clause)
    elif subject and subject not in ("you", "there") and (noun := things.noun_phrase(clause.subject)):
        yield from _of_noun(noun, clause)


def _is_own(clause: Clause) -> bool:
    """Whether a clause with no subject is clipped speech ("Moved to Lyon") and not an order ("Move to line 3")."""
    return (
        clause.tense in ("past", "perfect") or clause.progressive or clause.changed or clause.verb in ("love", "hate")
    )


def _of_person(subject: str, clause: Clause, *, stranger: bool = False) -> Iterator[Claim]:
    found = list(people.about(subject, clause, stranger=stranger))
    if clause.negated and re.match(r"(?:there|that|it|them)\b", clause.rest) and clause.verb in ("live", "work"):
        found.append(Claim(subject, "lives in" if clause.verb == "live" else "works at", "", denied=True))
    if not stranger:
        values = {claim.value for claim in found}
        found += (claim for claim in activities.about(subject, clause) if claim.value not in values)
    if not found and clause.subject.lower() != "we" and subject != PERSON:
        found += activities.responsibility(subject, clause)
    if (
        clause.negated
        and not found
        and _CHANGED.search(clause.rest)
        and (gone := phrase(clause.rest.removeprefix("to ")))
    ):
        found.append(Claim(subject, "*", gone, denied=True))
    return iter(found)


def _of_noun(noun: things.Noun, clause: Clause) -> Iterator[Claim]:
    is_name = not noun.article and not noun.owner and name(clause.subject) == clause.subject and noun.head not in NOUNS
    if noun.head in PEOPLE | WORDS["pet"] and noun.article in ("my", "our") and not noun.owner:
        yield from _of_relation(noun, clause)
        return
    if clause.verb == "be" and (turned := _turned_round(clause)):
        yield from _read(turned, "")
        return
    if is_name:
        told = list(activities.responsibility(clause.subject, clause))
        told = told or list(_of_person(clause.subject, clause, stranger=True))
        if told:
            yield from told
            return
    yield from things.about(noun, clause)


def _of_relation(noun: things.Noun, clause: Clause) -> Iterator[Claim]:
    relation = mentions.relation(noun.noun)
    text = re.sub(r"^(?:now|actually) ", "", clause.rest)
    who = READERS["person"](text.removesuffix(" now")) if clause.verb == "be" else ""
    who = proper(text) if clause.verb in ("call", "name") and clause.passive else who
    if who and clause.tense != "past" and not clause.bygone:
        claim = mentions.naming(relation, who)
        yield replace(claim, tentative=clause.hedged, denied=clause.negated, changes=noun.renewed)
    elif noun.head in WORDS["pet"] and clause.verb == "be" and (breed := READERS["pet"](text)) and not clause.negated:
        yield Claim(f"{SELF}'s {relation}", "breed", breed, tentative=clause.hedged)
    elif clause.verb in ("die", "pass"):
        yield from things.about(noun, clause)
    else:
        yield from _of_person(f"{SELF}'s {relation}", clause)


def _turned_round(clause: Clause) -> Clause | None:
    """ "Ana is my manager" says what "my manager is Ana" says."""
    found = re.match(
        r"(?:now )?((?:my|our|the) (?:\S+ ){0,2}?\S+?)(?: now| these days)?(?:,.*| of all time)?$", clause.rest
    )
    if not found or clause.subject.lower().startswith(("my ", "our ", "the ")):
        return None
    last = head(found[1])
    if last in ("favourite", "favorite", "go-to"):
        return replace(clause, subject="I", verb="like", rest=clause.subject)
    if last in PEOPLE | WORDS["pet"] | {"deadline", "home", "name"} or " fav" in found[1]:
        return replace(clause, subject=found[1], rest=clause.subject, changed=clause.changed or "now" in clause.rest)
    return None


def _edit(clause: Clause) -> list[Claim] | None:
    """Someone changes a value: "they moved the review to Friday", "make that 40", "I meant June"."""
    if clause.passive or clause.negated or clause.unreal:
        return None
    meant = _MEANT.match(clause.rest)
    if meant and (clause.verb == "mean" or (clause.verb == "make" and clause.rest.startswith(("that ", "it ")))):
        return list(_fragment(replace(clause, rest=clause.rest[meant.end() :], corrects=True)))
    if clause.verb not in WORDS["shifts"] | {"schedule", "book", "cap"} or clause.verb in ("go", "come", "make"):
        return None
    found = _OBJECT_TO.fullmatch(clause.rest)
    target = found[1].strip() if found else ""
    if not found or not (target in ("it", "that") or target.startswith(("the ", "my ", "our "))):
        return None
    noun = things.noun_phrase(target) if " " in target else None
    if " " in target and noun is None:
        return []
    rest = found[2].replace("at ", "to ", 1) if found[2].startswith("at ") else found[2]
    told = list(things.about(noun, replace(clause, verb="move", rest=rest)))
    for claim in told:
        claim.needs_known |= (
            not clause.subject and clause.tense == "present"
        )  # An order is no fact until it amends one.
    return told


def _fragment(clause: Clause) -> Iterator[Claim]:
    """A piece with no verb: a bare new value, or a note such as "Deadline Friday"."""
    text = clause.rest
    yield from mentions.fragment(text)
    if not (clause.corrects or clause.changed or re.search(r", not |\binstead\b", text)) or text.endswith("?"):
        return
    text = re.sub(r"^not [^,]+, ", "", text)
    values = things.readings(text)
    if (
        not values
        and (found := name(text) or READERS["code"](text))
        and re.fullmatch(r"(?:, not .*| instead.*)?", text[len(found) :])
    ):
        values = [("value", found)]
    if text.split(", not ")[0].count(" ") < 6:
        for predicate, value in values:
            when = value if kind_of(value) == "date" and DATE.search(f"on the {value}") else ""
            yield Claim(IT, predicate, value, tentative=clause.hedged, corrects=True, needs_known=True, when=when)
