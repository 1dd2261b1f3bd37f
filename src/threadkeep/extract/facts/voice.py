"""Which of a turn's statements a person makes in earnest, and not in a quotation or a game."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from threadkeep.extract.facts.filing import OF_THINGS
from threadkeep.extract.facts.turn import EARLIER, Turn
from threadkeep.extract.reader import Act, Mood, Reading, Statement, read, statements
from threadkeep.extract.sentences import sentences

_LONGEST_ANSWER = 60  # A longer sentence says what it is about without its question.
_SURE_TO_UNDO = 0.85
_PLAINLY = 0.9
_CHOICE = re.compile(r"\W*\w\W*")


class Said(NamedTuple):
    statements: list[tuple[Statement, Reading]]
    disowns_previous_turn: bool


def said_in_earnest(turn: Turn, *, expecting_facts: bool = False) -> Said:
    """`expecting_facts` lowers the bar, for a conversation that has been giving them."""
    kept: list[tuple[Statement, Reading]] = []
    pretending, quoting, disowns = None, False, False
    for n, statement in enumerate(statements(turn.text)):
        reading = read(statement.plain, "")
        if n == 0 and _needs_context(reading) and (question := _question(turn.previous, statement.plain)):
            answer = read(statement.plain, question)
            reading = answer if answer.claims else reading
        if expecting_facts and reading.possible_claims:
            reading = replace(reading, claims=reading.possible_claims)
        if statement.speaker:
            kept += [(statement, reading)] * bool(reading.claims)
        elif quoting:
            continue
        elif reading.does(Act.DISOWNING):
            disowns = disowns or (not kept and reading.chance(Act.DISOWNING) >= _SURE_TO_UNDO)
            kept = []
        elif reading.does(Act.QUOTATION):
            quoting = True
        elif reading.does(Act.PRETENCE):
            pretending = True
        else:
            pretending = False if reading.does(Act.END_OF_PRETENCE) else pretending
            if reading.claims or reading.does(Act.WITHDRAWAL):
                pretending = _was_pretending(turn) if pretending is None else pretending
                kept += [(statement, reading)] * (not pretending)
    return Said(kept, disowns)


def _needs_context(reading: Reading) -> bool:
    return not any(
        claim.subject or claim.attribute or (claim.relation not in OF_THINGS and claim.certainty > _PLAINLY)
        for claim in reading.claims
    ) or any(Mood.EARLIER in claim.moods for claim in reading.claims)


def _question(previous: str, answer: str) -> str:
    """What the assistant ended by asking, if `answer` is short enough to need it."""
    if len(answer) > _LONGEST_ANSWER or (_CHOICE.fullmatch(answer) and "1." in previous):
        return ""
    return next((each for each in reversed(sentences(previous[-400:])[-2:]) if each.endswith(("?", "？"))), "")


def _was_pretending(turn: Turn) -> bool:
    states = (_leaves_pretending(each.text) for each in reversed(turn.earlier[-EARLIER:]))
    return next((state for state in states if state is not None), False)


@lru_cache(maxsize=4 * EARLIER)
def _leaves_pretending(text: str) -> bool | None:
    """None if the message neither starts nor ends a game."""
    state = None
    for statement in statements(text):
        reading = read(statement.plain, "")
        if reading.does(Act.QUOTATION):
            break
        if reading.does(Act.PRETENCE) or reading.does(Act.END_OF_PRETENCE):
            state = reading.does(Act.PRETENCE)
    return state
