"""Turn a message into claims, clause by clause."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.facts import (
    activities,
    answers,
    idioms,
    languages,
    mentions,
    news,
    notes,
    people,
    spelling,
    statements,
    things,
)
from threadkeep.extract.facts.claim import IS, IT, PERSON, SELF, TEAM, THING, Claim
from threadkeep.extract.facts.clauses import clauses
from threadkeep.extract.facts.gate import is_aside, is_impersonal, rambles
from threadkeep.extract.facts.grammar import Clause
from threadkeep.extract.facts.markers import corrects
from threadkeep.extract.facts.nouns import Noun, noun_phrase
from threadkeep.extract.facts.readers import READERS
from threadkeep.extract.facts.settings import FIRST_PERSON, Talk, is_wanted
from threadkeep.extract.facts.speech import assertions
from threadkeep.extract.facts.topics import nouns
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.values import alike, kind_of, name, phrase, proper
from threadkeep.extract.facts.words import NOUNS, PEOPLE, WORDS, canonical, head, tokens

_MOST_CLAIMS = 64
_SHORT, _LONGEST_ANSWER = 100, 200  # Characters of a message.
_TO_THE_POINT = 250  # In a message up to this long, a statement is there for its own sake.
_PLAIN = 45  # The most words in a plain sentence.
_TOPICS = NOUNS - PEOPLE | WORDS["feature"] | WORDS["sum"]
_CHANGED = re.compile(r"\b(?:now|instead|these days|nowadays|any ?more|after all|from now on)\b")
_NO_CHANGE = re.compile(r"\b(?:right|for|while|(?:day|week|month|year)s?) now\b")
_ADDED = re.compile(r"\b(?:too|as well|also|on the side|another)\b")
_CHANGE_OR_DIGIT = re.compile(r"\d|now|instead|not |day")
_ANAPHORS = frozenset({"it", "that", "they", "this"})


def claims(turn: Turn) -> list[Claim]:
    """What the speaker asserts in `turn`, in order."""
    found = languages.claims(turn.text)
    if is_impersonal(turn.text):
        return found
    foreign = {claim.sentence for claim in found}
    short = bool(turn.previous) and len(turn.text) < _LONGEST_ANSWER
    text = answers.as_statement(turn.previous, turn.text) if short else turn.text
    talk = Talk(answers.question_in(turn.previous) if short and text is turn.text and not text.endswith("?") else None)
    long, correcting = len(text) > _SHORT, False
    talk.aside = long and is_aside(text)
    talk.asks = "?" in text or long
    manner = (f"seeks={talk.aside}", f"message={min(len(text) // 80, 4)}")
    pointed = len(text) <= _TO_THE_POINT and not talk.aside
    for sentence, said in assertions(text, sparing=long, pointed=pointed):
        if sentence in foreign:
            continue
        said, named = mentions.introductions(said)
        parsed = clauses(said)
        talk.sentence, words = said, tokens(said)
        idle = talk.aside and rambles(said, words)
        moves = news.changes(said, surely=idle)
        talk.plain = len(words) <= _PLAIN and (moves or not idle)
        speaks = not FIRST_PERSON.isdisjoint(words)
        talk.manner = (*manner, f"sentence={min(len(words) // 6, 5)}", f"speaks={speaks}", f"plain={talk.plain}")
        talk.changing = (talk.changing and len(text) < _LONGEST_ANSWER) or correcting or moves
        for clause in parsed:
            if clause.subject != "you":
                clause.corrects |= correcting
                told = _of_clause(clause, said, named, talk)
                named += _with_fallback(told, clause, talk) if pointed else told
        if pointed and (whole := list(statements.of_sentence(said, text))):
            named = [claim for claim in named if not claim.spotted] + whole
        correcting = not parsed and corrects(said)
        for claim in named:
            claim.sentence = sentence if text is turn.text else turn.text
            claim.aside = not talk.plain or (talk.aside and not (talk.changing or claim.spotted))
            claim.value = _as_typed(claim.value, claim.sentence)
        found += named
        if len(found) >= _MOST_CLAIMS:
            break
    for claim in found:
        olds = (old for old in talk.olds if alike(old, claim.value) and old != claim.value)
        claim.replaces = next(olds, claim.replaces)
    # "Scratch Rome, let's do Oslo" changes the trip and keeps its dates, where "Scratch Rome" alone ends it.
    swapped = {claim.replaces for claim in found if claim.predicate in ("destination", "chose") and not claim.tentative}
    kept = (claim for claim in found[:_MOST_CLAIMS] if not (claim.denied and claim.value and claim.value in swapped))
    return [claim for claim in kept if "secret:" not in claim.value]


def _of_clause(clause: Clause, sentence: str, named: list[Claim], talk: Talk) -> list[Claim]:
    """What frames find in a clause, then what it calls off or confirms, then the values that are left."""
    renames = clause.subject.lower() == "the name" and not sentence.startswith(clause.subject)  # Not the speaker's.
    told = [] if renames else _marked(list(_read(clause, sentence)), clause)
    talk.changing |= talk.plain and any(claim.denied and claim.value and not claim.former for claim in told)
    if talk.aside and not told:
        told = list(activities.recount(clause))
    talk.changing |= not talk.aside and (clause.changed or (clause.corrects and clause.text.count(" ") < 8))
    for piece in (clause, *clause.tails) if talk.plain or notes.may_schedule(clause) else ():
        settled = list(news.claims(piece, clause, talk.topic)) if talk.plain else []
        talk.changing |= any(claim.denied for claim in settled)
        firm = [c for c in (*named, *told, *settled) if not c.former and (c.denied or not c.needs_known)]
        noted = _marked(list(notes.claims(piece, clause, firm, talk)), clause)
        if talk.question and not (told or noted or clause.verb or named):
            noted = [replace(claim, tentative=clause.hedged) for claim in talk.question.answered_by(piece.text)]
        # Of two doubtful readings of one value, the frame's names its subject better.
        framed = {claim.value for claim in told if claim.subject != IT and not claim.denied}
        noted = [claim for claim in noted if not (claim.needs_known and claim.value in framed)]
        told = [c for c in told if c in firm or c.former or all(c.value != other.value for other in noted)]
        told += [claim for claim in settled if claim.denied] + noted + [claim for claim in settled if claim.confirms]
        talk.topic = _topic_after(piece, told, talk) or talk.topic if talk.plain else ""
    for claim in told:
        kind = kind_of(claim.value)
        if kind == "number" and canonical(head(claim.value)) == "people" and claim.subject in (SELF, TEAM):
            claim.subject, claim.predicate = TEAM, "number of people"
        claim.label = statements.label(claim, clause, talk) if claim.subject == "plan" else None
        if claim.predicate == "amount" and kind == "number" and head(claim.value) in WORDS["span"] - {"time"}:
            claim.predicate = "length"
        if claim.tentative and claim.subject != SELF and (kind in ("money", "number") or claim.subject == "deadline"):
            claim.tentative = not is_wanted(clause)  # A wanted limit is a limit.
        claim.changes |= talk.changing and talk.plain and not claim.many and kind not in ("name", "text")
        claim.changes &= not clause.adds or bool(claim.replaces) or news.changes(clause.text, surely=True)
    return told


def _with_fallback(told: list[Claim], clause: Clause, talk: Talk) -> list[Claim]:
    """Add the plain reading of a clause. Where a typed value has an empty label, it lends its own."""
    for plain in statements.of_clause(clause, talk):
        for claim in told:
            empty = claim.vague or claim.predicate in (IS, "chose") or claim.subject == "plan"
            if claim.value != plain.value or plain.subject in (THING, PERSON):
                continue
            if not claim.when and (empty or (claim.predicate == "place" and clause.verb in WORDS["describes"])):
                claim.label = plain
            elif empty or (claim.subject in plain.subject and SELF not in plain.subject):  # A compound noun, whole.
                claim.label = replace(claim, subject=plain.subject)
        # What a thing is or does was told already if the clause gave a firm value, but a plan is more than its date.
        if plain.value.startswith(("before ", "after ")) or not any(
            claim.denied or claim.confirms or (plain.type == "fact" and not claim.needs_known) for claim in told
        ):
            return [*told, plain]
    return told


def _topic_after(piece: Clause, told: list[Claim], talk: Talk) -> str:
    """What "it" means after this piece: the thing that it gave a value to, or an event or setting that it names."""
    for claim in reversed(told):
        if claim.subject != TEAM and "<" not in claim.subject and not (claim.vague or claim.needs_known):
            return claim.subject
    if (WORDS["event"] if talk.aside else _TOPICS).isdisjoint(tokens(piece.text)):
        return ""
    topics = (noun for noun in nouns(piece.text) if head(noun) in _TOPICS and noun[-1:].islower())
    return next((noun for noun in topics if not noun.rpartition(" ")[2].istitle()), "")


def _as_typed(value: str, sentence: str) -> str:
    """The value without the capitals that were put on its names."""
    return value.lower() if value not in sentence and value.lower() in sentence else value


def _marked(found: list[Claim], clause: Clause) -> list[Claim]:
    """Add what the wording says about earlier values."""
    if not found:
        return found
    adds = clause.adds or _ADDED.search(clause.rest)
    for claim in found:
        claim.corrects = not adds and (claim.corrects or clause.corrects)
        claim.changes |= not adds and (clause.changed or bool(_CHANGED.search(_NO_CHANGE.sub("", clause.rest))))
    return found


def _read(clause: Clause, sentence: str) -> Iterator[Claim]:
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
        and _CHANGED.search(clause.rest)
        and (gone := phrase(clause.rest.removeprefix("to ")))
    ):
        found.append(Claim(subject, "*", gone, denied=True))
    return iter(found)


def _of_noun(noun: Noun, clause: Clause) -> Iterator[Claim]:
    is_name = (
        not noun.article
        and not noun.owner
        and name(clause.subject) == clause.subject
        and noun.head not in NOUNS
        and (" " in clause.subject or spelling.is_name(clause.subject) or clause.verb in WORDS["human verb"])
    )
    if clause.subject.lower() in WORDS["kin"] - {"family", "baby", "ex"}:  # "Gran loves jazz."
        noun = replace(noun, article="my")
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
