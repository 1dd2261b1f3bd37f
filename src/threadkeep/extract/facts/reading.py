"""Turn a message into claims, clause by clause."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.facts import activities, amendments, idioms, languages, mentions, people, things
from threadkeep.extract.facts.answers import as_statement
from threadkeep.extract.facts.claim import IT, PERSON, SELF, Claim
from threadkeep.extract.facts.clauses import clauses
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.markers import corrects
from threadkeep.extract.facts.nouns import Noun, noun_phrase
from threadkeep.extract.facts.readers import READERS
from threadkeep.extract.facts.speech import assertions
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.values import kind_of, name, phrase, proper, quantity
from threadkeep.extract.facts.words import NOUNS, PEOPLE, WORDS, head

_MOST_CLAIMS = 64
_OLD_VALUE = re.compile(r"\b(?:from|not|instead of|rather than|replacing) (?:on |at |in )?(?=\S)")
_CHANGED = re.compile(r"\b(?:now|instead|these days|nowadays|any ?more|after all|from now on)\b")
_NO_CHANGE = re.compile(r"\b(?:right|for|while|(?:day|week|month|year)s?) now\b")
_ADDED = re.compile(r"\b(?:too|as well|also|on the side|another)\b")
_CHANGE_OR_DIGIT = re.compile(r"\d|now|instead|not |day")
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
            if clause.subject == "you":
                continue
            clause.corrects |= correcting
            told = list(_read(clause, said))
            if all(claim.denied or (claim.needs_known and claim.subject != IT) for claim in told):
                told[:0] = amendments.stray_value(clause)
            named += _marked(told, clause)
        correcting = not parsed and corrects(said)
        for claim in named:
            claim.sentence = sentence if text is turn.text else turn.text
        found += named
        if len(found) >= _MOST_CLAIMS:
            break
    return _paired([claim for claim in found[:_MOST_CLAIMS] if "secret:" not in claim.value])


def _paired(found: list[Claim]) -> list[Claim]:
    """ "It's not the 12th, it's the 14th" is one correction, not a denial and a statement."""
    kept: list[Claim] = []
    for claim in found:
        last = kept[-1] if kept else None
        if (
            last
            and last.denied
            and last.value
            and claim.subject == IT
            and not claim.denied
            and kind_of(last.value) == kind_of(claim.value)
            and last.predicate != "*"
        ):
            kept.pop()
            claim = replace(claim, subject=last.subject, predicate=last.predicate, needs_known=last.needs_known)
            claim.replaces, claim.corrects = last.value, True
        kept.append(claim)
    return kept


def _marked(found: list[Claim], clause: Clause) -> list[Claim]:
    """Add what the wording says about earlier values."""
    if not found:
        return found
    old = _OLD_VALUE.search(clause.rest)
    after = clause.rest[old.end() :] if old else ""
    adds = clause.adds or _ADDED.search(clause.rest)
    for claim in found:
        claim.corrects |= clause.corrects or (bool(old) and clause.rest.startswith("not", old.start() if old else 0))
        claim.changes |= not adds and (clause.changed or bool(_CHANGED.search(_NO_CHANGE.sub("", clause.rest))))
        if old and not after.startswith(claim.value) and (claim.changes or old[0][:4] != "from"):
            claim.replaces = READERS["date"](after) or READERS["money"](after) or quantity(after) or phrase(after)
        if adds:
            claim.corrects = False
    return found


def _read(clause: Clause, sentence: str) -> Iterator[Claim]:
    subject = clause.subject.lower()
    if not clause.verb:
        yield from amendments.fragment(clause)
    elif told := list(idioms.claims(clause)):
        yield from told
    elif (edit := amendments.edit(clause)) is not None:
        yield from edit
    elif clause.rest.partition(" ")[0] in ("me", "us") and subject not in ("", "you"):
        yield from people.about(SELF, _done_to_me(clause))
    elif subject in ("i", "we") or (not subject and _is_own(clause)):
        yield from _of_person(SELF, clause)
        yield from activities.record(clause, sentence)
    elif subject in ("he", "she"):
        yield from _of_person(PERSON, clause)
    elif subject in _ANAPHORS:
        may_change = clause.corrects or clause.changed or clause.verb != "be" or not clause.rest.islower()
        if may_change or _CHANGE_OR_DIGIT.search(clause.rest):
            yield from things.about(None, clause)
    elif subject and subject not in ("you", "there") and (noun := noun_phrase(clause.subject)):
        yield from _of_noun(noun, clause)


def _done_to_me(clause: Clause) -> Clause:
    """ "Acme hired me" says what "I was hired by Acme" says."""
    return replace(clause, subject="I", passive=True, rest=f"{clause.rest[3:]} by {clause.subject}".strip())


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


def _of_noun(noun: Noun, clause: Clause) -> Iterator[Claim]:
    is_name = not noun.article and not noun.owner and name(clause.subject) == clause.subject and noun.head not in NOUNS
    if clause.verb in ("want", "need") and noun.head in WORDS["role"]:
        yield from (claim for claim in people.about(SELF, clause) if claim.subject == "deadline")
        return
    if noun.head in PEOPLE | WORDS["pet"] and noun.article in ("my", "our") and not noun.owner and not noun.of:
        yield from _of_relation(noun, clause)
        return
    if clause.verb in ("replace", "take") and (role := re.search(r"\bas ((?:my|our|the) .+)", clause.rest)):
        clause = replace(clause, verb="be", rest=role[1], tense="present", changed=True)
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


def _of_relation(noun: Noun, clause: Clause) -> Iterator[Claim]:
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
        r"(?:now )?(home|(?:my|our|the) (?:\S+ ){0,2}?\S+?)(?: now| these days)?(?:,.*| of all time)?$", clause.rest
    )
    if not found or clause.subject.lower().startswith(("my ", "our ", "the ")):
        return None
    last = head(found[1])
    if last in ("favourite", "favorite", "go-to"):
        return replace(clause, subject="I", verb="like", rest=clause.subject)
    if last in PEOPLE | WORDS["pet"] | {"deadline", "home", "name"} or " fav" in found[1]:
        return replace(clause, subject=found[1], rest=clause.subject, changed=clause.changed or "now" in clause.rest)
    return None
