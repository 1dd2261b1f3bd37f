"""Weigh each statement's form, the classifier's score and its place in the message into one verdict."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from threadkeep.extract.rules.classifier import shipped, tagged
from threadkeep.extract.rules.form import Form, form_of, phrases
from threadkeep.extract.rules.statements import Place, Statement
from threadkeep.extract.rules.words import english, having, words

RULE = 0.5
"""The least `Verdict.rule` at which a statement is kept."""

HINTED, CUED = 0.14, 0.3
"""The least `Verdict.revises` of a sentence with a word, or a whole phrase, that withdrawals use.

The classifier misses unfamiliar wording. Such a sentence still counts if it closely matches a rule's subject.
"""

# The classifier's score at which each form is as likely a rule as not. A lost rule costs more than a false one.
_BARS = {
    Form.ABSOLUTE: 0.15,
    Form.BINDING: 0.2,
    Form.RECURRING: 0.3,
    Form.DUTY: 0.25,
    Form.MANNER: 0.33,
    Form.WISH: 0.4,
    Form.ELLIPSIS: 0.35,
    Form.CONVENTION: 0.5,
    Form.ORDER: 0.7,
    Form.STATEMENT: 0.7,
    Form.FOREIGN_MARKED: 0.35,
    Form.FOREIGN: 0.5,
}
_ODDS = {Place.TYPED: 1.0, Place.BURIED: 0.15, Place.STEP: 0.01, Place.LISTED: 30.0}
_SHORT = 14  # words; a longer sentence has more room for a cue that is there by accident

_TAKES_BACK = phrases(r"""
      any_?more | (?:no|any)_longer | after_all | changed_my_mind | second_thoughts? | take_(?:\w+_)?back | never_mind
    | what_i_(?:said|told|asked) | no_need | (?:skip|stop|drop)_(?:\w+_){1,5}from_(?:now|here)
    | back_(?:on|to) | fair_game | free_to | go_ahead_and | can_(?:stop|drop|skip) | now_(?:\w+_)?(?:can|may)
    | (?:fine|ok|okay|alright|allowed|welcome|optional|can|may)_(?:\w+_){0,6}(?:now|again)""")
_REVISING = "now retract instead earlier fine rule may turn"  # A remark with no word of these classes revises nothing.
_BRIEF = 22  # words; a longer sentence has one of those words by accident

# Most of a chat is news that opens like this, and it is not worth parsing unless it has a word of these classes.
_NEWS = re.compile(
    r"""(?:(?:By\sthe\sway|Also|Anyway|Yeah|Yes|Oh|Wow|And|But),?\s)?
        (?: I(?:['’](?:m|ve|ll)|\s(?:was|had|did|just|think|recently|also|got|\w++(?<=[^e]ed)))
          | (?:[Tt]hat|[Ii]t)['’]s | [Tt]hanks? | S?[Hh]e | [Tt]hey ) \b""",
    re.VERBOSE,
)
_CUES = "dont never always onward only must should ban avoid dislike please none you output style speak consult"
_MARKS = re.compile(r"[;:—–]|\s-\s|,\s(?:so|but|[a-z]++\s(?:it|them|things|me)\b)")  # A second clause may follow.
_PLAIN = str.maketrans(",.!", "   ", "'’")


class Verdict(NamedTuple):
    rule: float
    """The chance that the statement is a standing rule."""
    revises: float
    """The chance that it takes back or changes an earlier one."""


_REMEMBERED = 5000
_judged: dict[str, Verdict] = {}


def verdicts(statements: Iterable[Statement]) -> dict[Statement, Verdict]:
    """The verdict on each statement. Those whose form rules out both a rule and a revision are left out."""
    hopeful = []
    for statement in dict.fromkeys(statements):
        if _is_news(statement.scored):
            continue
        said = words(statement.scored)
        form = form_of(said)
        if form is not Form.REMARK or not english(_REVISING).isdisjoint(said):
            hopeful.append((statement, said, form))
    if not hopeful:
        return {}
    scores = shipped().score([tagged(said, form) for _, said, form in hopeful]).tolist()
    return {
        statement: Verdict(
            _rule_chance(rule, form, statement.place, len(said)), _revision_chance(revises, statement.place, said)
        )
        for (statement, said, form), (rule, revises) in zip(hopeful, scores, strict=True)
    }


def judged(sentences: Sequence[str]) -> dict[str, Verdict]:
    """The verdict on each sentence, out of any context. Each compaction asks again for the rules of the last."""
    known = {sentence: verdict for sentence in sentences if (verdict := _judged.get(sentence))}
    alone = [Statement(sentence, sentence) for sentence in sentences if sentence not in known]
    found = verdicts(alone)
    known |= {statement.text: found.get(statement, Verdict(0, 0)) for statement in alone}
    if len(_judged) > _REMEMBERED:
        _judged.clear()
    _judged.update(known)
    return known


def _is_news(sentence: str) -> bool:
    if not _NEWS.match(sentence) or not _cues().isdisjoint(sentence.lower().translate(_PLAIN).split()):
        return False
    return not _MARKS.search(sentence)


@cache
def _cues() -> frozenset[str]:
    return english(f"{_CUES} {_REVISING}") | {"keep", "use", "stick", "leave", "no", "not"}


def _rule_chance(score: float, form: Form, place: Place, length: int) -> float:
    if form is Form.REMARK:
        return 0.0
    weight = (1 - _BARS[form]) / _BARS[form] * _ODDS[place]
    if form not in (Form.ABSOLUTE, Form.BINDING, Form.FOREIGN_MARKED):
        weight *= min(1, _SHORT / length) ** 3
    elif place is not Place.LISTED:
        weight /= _ODDS[place] ** 0.5  # A ban is a ban even in the middle of a plan.
    return weight * score / (weight * score + 1 - score)


def _revision_chance(score: float, place: Place, said: list[str]) -> float:
    if place in (Place.BURIED, Place.STEP) or not english("when finite").isdisjoint(said[:1]):
        return score  # In pasted text, conditions and questions, such words seldom grant anything.
    if score >= CUED or len(said) > _BRIEF or not having(said, *_REVISING.split()):
        return score
    return CUED if score > 0.01 and _TAKES_BACK.search(" ".join(said)) else max(score, HINTED)
