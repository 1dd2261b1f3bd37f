"""Cheap tests that spare most pieces of a clause, and most plain words, from being weighed as values."""

import re

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.news import changes
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.talk import Talk
from threadkeep.extract.facts.topics import is_empty
from threadkeep.extract.facts.values import MAX_WORDS, NOT_NAMES
from threadkeep.extract.facts.words import WORDS, head, tokens

_LONGEST = 20  # Words. In a longer clause the nearest noun is too often the wrong one.
_WORDY = 15  # Words of a clause past which plain words are seldom the point.
_SCHEDULED = WORDS["event"] | WORDS["sum"] | {"due", "by"}
_MEASURES = WORDS["calendar"] | WORDS["number"] - {"one"}
_DIGIT, _CAPITAL = re.compile(r"\d"), re.compile(r" [A-HJ-Z]|^(?!The |It |I )[A-Z]\w+ (?:is|will|has) ")
_PERSONAL = re.compile(r"\d|\b(?:me|my|us|our|for the)\b")
_ORDERS = frozenset({"write", "give", "tell", "explain", "show", "list", "create", "thank"})
_NO_VALUES = NOT_NAMES - WORDS["diet"] | WORDS["passing value"] - WORDS["drink"]


def is_worth_reading(piece: Clause, clause: Clause, talk: Talk) -> bool:
    text = piece.text
    if text.count(" ") >= _LONGEST or text.endswith("?") or clause.verb == "spell":
        return False
    if talk.answer or (talk.changing and (not talk.aside or clause.follows or piece is not clause or changes(text))):
        return not talk.aside or _is_measured(text) or bool(_CAPITAL.search(text))
    if not (talk.question.asks or clause.follows) and _is_order(clause, text):
        return False
    feels = clause.verb == "be" and clause.subject == "I" and clause.rest.partition(" ")[0] in WORDS["muses"]
    if talk.asks and (feels or (clause.needed and clause.subject == "I")) and not _is_measured(text):
        return False
    if talk.curt:
        return True
    settles = clause.verb in WORDS["arranges"]
    if not settles and (clause.tense == "past" or clause.verb in WORDS["muses"] or (clause.unreal and talk.aside)):
        return False
    if "\n" in talk.message and not (clause.verb or talk.speaks):  # An item of a list.
        return False
    may_name = talk.plain and (clause.subject != "I" or settles or not talk.aside)
    return _is_measured(text) or bool(may_name and _CAPITAL.search(text))


def may_schedule(clause: Clause) -> bool:
    """Even a rambling sentence can date an event, or put a figure on a budget."""
    words = tokens(clause.rest)
    valued = not WORDS["calendar"].isdisjoint(words) or "$" in clause.rest or "€" in clause.rest or "£" in clause.rest
    return valued and clause.tense != "past" and not _SCHEDULED.isdisjoint(tokens(clause.text))


def may_be_value(noun: Spot, piece: Clause, talk: Talk) -> bool:
    """Whether plain words could be a value."""
    if not talk.pointed or noun.text.count(" ") >= MAX_WORDS:
        return False
    if talk.answer:
        return noun.text.lower() in talk.answer.lower() or (not piece.verb and noun.link in ("in", "at"))
    recalls = piece.tense == "past" and piece.verb not in WORDS["arranges"] and not talk.changing
    if recalls or piece.text.count(" ") >= _WORDY or not talk.curt:
        return False
    telling = head(noun.text) in ("morning", "evening") or (noun.link in ("by", "via") and " " in noun.text)
    if is_empty(noun) and not telling:
        return False
    return noun.article in ("", "a", "an", "some", "the") and noun.text not in _NO_VALUES


def _is_measured(text: str) -> bool:
    return bool(_DIGIT.search(text)) or not _MEASURES.isdisjoint(tokens(text))


def _is_order(clause: Clause, text: str) -> bool:
    """Whether it is an order that tells nothing of the one who gives it."""
    if clause.subject or not clause.verb:
        return False
    bare = clause.verbs.lower() == clause.verb and clause.tense == "present"
    return clause.verb in _ORDERS or (bare and not _PERSONAL.search(text))
