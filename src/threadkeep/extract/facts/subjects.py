"""Pick the frames for a clause by what its subject is: the speaker, someone else, or a thing."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.facts import activities, idioms, mentions, people, spelling, things
from threadkeep.extract.facts.claim import PERSON, SELF, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.nouns import Noun, noun_phrase
from threadkeep.extract.facts.phrases import phrases
from threadkeep.extract.facts.readers import READERS
from threadkeep.extract.facts.values import name, phrase, proper
from threadkeep.extract.facts.words import LISTED, NOUNS, RELATIONS, WORDS, head

CHANGED = re.compile(r"\b(?:now|instead|these days|nowadays|any ?more|after all|from now on)\b")
_CHANGE_OR_DIGIT = re.compile(r"\d|now|instead|not |day")
_ANAPHORS = frozenset({"it", "that", "they", "this"})
_OWN_KIN = WORDS["kin"] - {"family", "baby", "ex"}
_OWNED = RELATIONS | {"deadline", "home", "name"}


def claims(clause: Clause, sentence: str) -> Iterator[Claim]:
    subject = clause.subject.lower()
    if not clause.verb:
        yield from mentions.fragment(clause.rest)
    elif told := list(idioms.claims(clause)):
        yield from told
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
        and CHANGED.search(clause.rest)
        and (gone := phrase(clause.rest.removeprefix("to ")))
    ):
        found.append(Claim(subject, "*", gone, denied=True))
    return iter(found)


def _of_noun(noun: Noun, clause: Clause) -> Iterator[Claim]:
    bare = not (noun.article or noun.owner) and noun.head not in NOUNS
    named = name(clause.subject) == clause.subject and (" " in clause.subject or spelling.may_be_name(clause.subject))
    acts = clause.subject.istitle() and clause.verb in WORDS["human verb"] and noun.head not in LISTED
    is_name = bare and (named or acts or [s.kind for s in phrases(clause) if s.subject] == ["name"])
    if clause.subject.lower() in _OWN_KIN:  # "Gran loves jazz."
        noun = replace(noun, article="my")
    if clause.verb in ("want", "need") and noun.head in WORDS["role"]:
        yield from (claim for claim in people.about(SELF, clause) if claim.subject == "deadline")
        return
    if noun.head in RELATIONS and noun.article in ("my", "our") and not noun.owner and not noun.of:
        yield from _of_relation(noun, clause)
        return
    if clause.verb in ("replace", "take") and (role := re.search(r"\bas ((?:my|our|the) .+)", clause.rest)):
        clause = replace(clause, verb="be", rest=role[1], tense="present", changed=True)
    if clause.verb == "be" and (turned := _turned_round(clause)):
        yield from claims(turned, "")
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
    who = name(text[3:]) if clause.verb == "go" and text.startswith("by ") else who
    if who and clause.tense != "past" and not clause.bygone:
        claim = mentions.naming(relation, who)
        yield replace(claim, tentative=clause.hedged, denied=clause.negated, changes=noun.renewed)
    elif clause.verb in ("die", "pass"):
        yield from things.about(noun, clause)
    else:
        yield from _of_person(f"{SELF}'s {relation}", clause)


def _turned_round(clause: Clause) -> Clause | None:
    """ "Ana is my manager" says what "my manager is Ana" says."""
    found = re.match(
        r"(?:now )?(home|(?:my|our|the) (?:\S+ ){0,2}?\S+?)"
        r"(?: now| these days| for \w+(?: \w+)?| since .*)?(?:,.*| of all time)?$",
        clause.rest,
    )
    if not found or clause.subject.lower().startswith(("my ", "our ", "the ")):
        return None
    last = head(found[1])
    if last in ("favourite", "favorite", "go-to"):
        return replace(clause, subject="I", verb="like", rest=clause.subject)
    if last in _OWNED or " fav" in found[1]:
        return replace(clause, subject=found[1], rest=clause.subject, changed=clause.changed or "now" in clause.rest)
    return None
