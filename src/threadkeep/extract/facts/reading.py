"""Turn a message into claims, sentence by sentence and clause by clause."""

import re

from threadkeep.extract.facts import (
    activities,
    answers,
    constructions,
    fallbacks,
    languages,
    mentions,
    news,
    notes,
    subjects,
)
from threadkeep.extract.facts.claim import IS, IT, SELF, TEAM, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.clauses import clauses
from threadkeep.extract.facts.errands import without_errands
from threadkeep.extract.facts.gate import is_aside, is_impersonal, rambles
from threadkeep.extract.facts.glance import may_schedule
from threadkeep.extract.facts.markers import corrects, doubts, is_wanted
from threadkeep.extract.facts.speech import assertions
from threadkeep.extract.facts.talk import FIRST_PERSON, Talk
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.values import WORDY, alike, kind_of
from threadkeep.extract.facts.words import WORDS, canonical, category, head, tokens

_MOST_CLAIMS = 64
_SHORT, _LONGEST_ANSWER = 100, 200  # Characters of a message.
_TO_THE_POINT = 250  # In a message up to this long, a statement is there for its own sake.
_PLAIN = 45  # The most words in a plain sentence.
_OWN_QUESTION = re.compile(r"(?:[Mm]y|[Oo]ur) (\w+(?: \w+)?)\?")  # "My trade? Thatcher."
_SPANS = WORDS["span"] - {"time"}
_NO_CHANGE = re.compile(r"\b(?:right|for|while|(?:day|week|month|year)s?) now\b")
_ADDED = re.compile(r"\b(?:too|as well|also|on the side|another)\b")


def claims(turn: Turn) -> list[Claim]:
    """What the speaker asserts in `turn`, in order."""
    text, found = turn.text, languages.claims(turn.text)
    if is_impersonal(text):
        return found
    foreign, long = {claim.sentence for claim in found}, len(text) > _SHORT
    aside = long and is_aside(text)
    answering = len(text) < _LONGEST_ANSWER and not aside
    question = answers.question_in(turn.previous) if answering else answers.UNASKED
    talk = Talk(text, question, len(text) <= _TO_THE_POINT and not aside, aside, asks="?" in text or long)
    for sentence, said in assertions(text, sparing=long, pointed=talk.pointed):
        if sentence in foreign:
            continue
        told = _of_sentence(sentence, said, talk)
        if found and not told and talk.pointed and said.count(" ") < 8 and doubts(said):  # "Not agreed yet."
            for claim in found:
                claim.tentative |= claim.sentence == found[-1].sentence
        found += told
        if talk.olds:
            _name_olds(told, talk)
        if len(found) >= _MOST_CLAIMS:
            break
    if not found:
        return []
    _name_olds([claim for claim in found if not claim.replaces], talk)  # "It's Tuesday. Not Monday."
    return without_errands(_without_olds(found[:_MOST_CLAIMS], talk.olds))


def _name_olds(found: list[Claim], talk: Talk) -> None:
    """Tell each claim which value was named as giving way to it. Once taken, that is no other sentence's."""
    free = [old for old in talk.olds if old not in talk.replaced]
    for claim in found:
        claim.replaces = next((old for old in free if alike(old, claim.value) and old != claim.value), claim.replaces)
    talk.replaced.update(claim.replaces for claim in found if not (claim.denied or claim.needs_known))


def _without_olds(found: list[Claim], olds: list[str]) -> list[Claim]:
    found = [claim for claim in found if not (claim.spotted and not claim.denied and claim.value in olds)]
    # "Scratch Rome, let's do Oslo" changes the trip and keeps its dates, where "Scratch Rome" alone ends it.
    swapped = {claim.replaces for claim in found if claim.predicate in ("destination", "chose") and not claim.tentative}
    kept = (claim for claim in found if not (claim.denied and claim.value and claim.value in swapped))
    return [claim for claim in kept if "secret:" not in claim.value]


def _of_sentence(sentence: str, said: str, talk: Talk) -> list[Claim]:
    """The claims of one `sentence`, whose asserting part is `said`."""
    if own := _OWN_QUESTION.fullmatch(talk.lead_in):
        talk.question = answers.question_in(f"What is your {own[1]}?")
    said, talk.answer = talk.question.answered(said) if talk.question.asks else (said, "")
    said, named = mentions.introductions(constructions.plain(said) if talk.pointed and len(said) < _SHORT else said)
    parsed = clauses(said)
    _begin(said, talk)
    if talk.pointed:
        constructions.fill_gaps(parsed, talk.lead_in)
    for clause in parsed:
        if clause.subject != "you":
            clause.corrects |= talk.correcting
            told = _of_clause(clause, named, talk)
            named += fallbacks.added(told, clause, talk) if talk.pointed else told
    named = fallbacks.added_to_sentence(named, talk) if talk.pointed else named
    if talk.answer and not any(claim.value and not claim.needs_known for claim in named):
        named += talk.question.claims(talk.answer, tentative=any(clause.hedged for clause in parsed))
    for claim in named:
        claim.sentence, claim.value = sentence, _as_typed(claim.value, sentence)
        claim.vague &= not (claim.confirms and any(other.value for other in named))  # "That" is the value beside it.
        if claim.predicate in (IS, "will be") and _is_colour(claim.value) and "colo" not in claim.subject:
            claim.predicate, claim.label = "colour", None
        claim.aside = not talk.plain or (talk.aside and not (talk.changing or claim.spotted))
    talk.lead_in = "" if named else said
    talk.correcting = not parsed and corrects(said)
    # A change that has found its value says nothing of the next sentence, and only the first thing said can answer.
    talk.changing &= all(claim.denied or claim.confirms or claim.needs_known for claim in named)
    if talk.answer or any(claim.value for claim in named):
        talk.question = answers.UNASKED
    return named


def _begin(said: str, talk: Talk) -> None:
    words = tokens(said)
    idle = talk.aside and rambles(said, words)
    moves = news.changes(said, surely=idle)
    talk.sentence, talk.plain = said, len(words) <= _PLAIN and (moves or not idle)
    talk.changing = (talk.changing and len(talk.message) < _LONGEST_ANSWER) or talk.correcting or moves
    talk.speaks = not FIRST_PERSON.isdisjoint(words)


def _of_clause(clause: Clause, named: list[Claim], talk: Talk) -> list[Claim]:
    """What frames find in a clause, then what it calls off or confirms, then the values that are left."""
    renames = clause.subject.lower() == "the name" and not talk.sentence.startswith(
        clause.subject
    )  # Not the speaker's.
    told = [] if renames else _marked(list(subjects.claims(clause, talk.sentence)), clause)
    talk.changing |= talk.plain and any(claim.denied and claim.value and not claim.former for claim in told)
    if talk.aside and not told:
        told = list(activities.recount(clause))
    talk.changing |= not talk.aside and (clause.changed or (clause.corrects and clause.text.count(" ") < 8))
    clause.corrects &= not (talk.aside and clause.tense == "past")  # "I actually went" puts nothing right.
    for piece in (clause, *clause.tails) if talk.plain or may_schedule(clause) else ():
        settled = list(news.claims(piece, clause, talk.topic)) if talk.plain else []
        talk.changing |= any(claim.denied for claim in settled)
        firm = [c for c in (*named, *told, *settled) if not c.former and (c.denied or not c.needs_known)]
        noted = _marked(list(notes.claims(piece, clause, firm, talk)), clause)
        if not (told or settled or noted):
            talk.topic = talk.topic if talk.plain else ""
            continue
        # Of two doubtful readings of one value, the frame's names its subject better.
        framed = {claim.value for claim in told if claim.subject != IT and not claim.denied}
        noted = [claim for claim in noted if not (claim.needs_known and claim.value in framed)]
        told = [c for c in told if c in firm or c.former or all(c.value != other.value for other in noted)]
        told += [claim for claim in settled if claim.denied] + noted + [claim for claim in settled if claim.confirms]
        talk.topic = _topic_after(told) or talk.topic if talk.plain else ""
    for claim in told:
        _finish(claim, clause, talk)
    return told


def _finish(claim: Claim, clause: Clause, talk: Talk) -> None:
    """What the kind of its value says of a claim, whichever reader gave it."""
    kind, unit = kind_of(claim.value), head(claim.value)
    if (
        kind == "number"
        and canonical(unit) == "people"
        and (claim.subject in (SELF, TEAM) or claim.predicate == "amount")
    ):
        claim.subject, claim.predicate = TEAM if claim.subject == SELF else claim.subject, "number of people"
    if kind == "number" and claim.predicate == "amount" and unit in _SPANS and head(claim.subject) not in WORDS["sum"]:
        claim.predicate = "length"
    # After "so", what moved is more often what has just gone wrong than the speaker's home.
    claim.vague |= claim.predicate == "lives in" and claim.switches and clause.follows
    claim.vague |= claim.predicate == "uses" and claim.switches and not category(claim.value)
    if (
        claim.tentative
        and claim.subject != SELF
        and (kind in ("money", "number") or claim.subject == "deadline" or f"by {claim.when or '#'}" in clause.text)
    ):
        claim.tentative = not is_wanted(clause)  # A wanted limit is a limit.
    claim.changes |= talk.changing and (talk.pointed or (talk.plain and not claim.many and kind not in WORDY))
    claim.changes &= not clause.adds or bool(claim.replaces) or news.changes(clause.text, surely=True)


def _is_colour(value: str) -> bool:
    return head(value) in WORDS["colour"] and value[1:].islower()


def _topic_after(told: list[Claim]) -> str:
    """What "it" means after a piece: the thing that it gave a value to."""
    titled = (
        c for c in reversed(told) if c.subject != TEAM and "<" not in c.subject and not (c.vague or c.needs_known)
    )
    return next((claim.subject for claim in titled), "")


def _as_typed(value: str, sentence: str) -> str:
    """The value without the capitals that were put on its names."""
    value = value if "&" in sentence else value.replace(" & ", " and ")
    if value not in sentence and any(map(str.isdigit, value)) and value.upper() in sentence:
        return value.upper()  # A code that opened its sentence was taken for a plain word.
    return value.lower() if value not in sentence and value.lower() in sentence else value


def _marked(found: list[Claim], clause: Clause) -> list[Claim]:
    """Add what the wording says about earlier values."""
    if not found:
        return found
    adds = clause.adds or _ADDED.search(clause.rest)
    for claim in found:
        claim.corrects = not adds and (claim.corrects or clause.corrects)
        claim.changes |= not adds and (clause.changed or bool(subjects.CHANGED.search(_NO_CHANGE.sub("", clause.rest))))
    return found
