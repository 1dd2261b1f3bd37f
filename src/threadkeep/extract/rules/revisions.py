"""Find the rules that a later sentence takes back or changes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from threadkeep.extract.rules.topics import Topic, both_name_the_user, likeness, rivals, topic
from threadkeep.extract.rules.verdicts import HINTED

POSSIBLE, LIKELY, CERTAIN = 0.15, 0.6, 0.85
"""Chances of a revision: to seek a rule with no word in common, to drop a rule, to note the slightest match."""

_RELATED = 0.07  # A note needs this much from the chance of a revision times the strength of the match.
_FAINT = 0.06  # the slightest match
_WORDY, _BY_ACCIDENT = 12, 0.3  # A sentence of more words reaches this strength with many a rule.
_SAME = 0.5  # A drop needs this much of the sentence's subject to be in the rule.
_RIVAL = 0.3

_NARROWS = re.compile(
    r"\b(?:only|except|unless|as\slong\sas|this\s(?:once|time|one)|just\sfor|for\stoday|if)\b", re.IGNORECASE
)
_SEVERAL = re.compile(r"\b(?:and|or|nor|but)\b|;", re.IGNORECASE)
_AMENDS = re.compile(r"\b(?:make|change|raise|lower|bump)\s(?:that|it)\b", re.IGNORECASE)
_NO_SUBJECT = frozenset(["", "last", "latest", "gave", "given", "far", "sai", "say", "mention"])  # stems


class Revision(NamedTuple):
    """Positions among the rules that were given."""

    dropped: Sequence[int] = ()
    noted: Sequence[int] = ()


def revision(sentence: str, chance: float, rules: Sequence[str]) -> Revision:
    """What `sentence` does to `rules`, oldest first, given the chance that it revises any.

    Dropping the wrong rule does harm and a needless note does little, so every doubt ends in a note.
    """
    if not rules or chance < HINTED:
        return Revision()
    about = topic(sentence)
    if not about.values and _NO_SUBJECT.issuperset(about.stems):
        return _of_latest(about, len(rules)) if chance >= LIKELY else Revision()
    matches = likeness(about, [topic(rule) for rule in rules])
    ranked = sorted(((match.strength, n) for n, match in enumerate(matches)), reverse=True)[:3]
    best, first = ranked[0]
    least = max(_RELATED / chance, _BY_ACCIDENT * (len(sentence.split()) > _WORDY))
    if best < (least if chance < CERTAIN else _FAINT):
        return Revision()
    close = [n for strength, n in ranked if strength >= max(best - 0.2, best * 0.6)]  # too close to tell apart
    whole = matches[first].of_rule >= (0.9 if _SEVERAL.search(rules[first]) else 0.45)
    plain = not (_NARROWS.search(sentence) or amends(sentence))
    if chance >= LIKELY and matches[first].of_sentence >= _SAME and len(close) == 1 and whole and plain:
        return Revision(dropped=close)
    return Revision(noted=close)


def rivalry(new: str, rules: Sequence[str]) -> Revision:
    """Note a new rule on the old one, if any, that gives the same setting another value."""
    about = topic(new)
    rivalling = [n for n, rule in enumerate(rules) if rivals(about, topic(rule))]
    if not rivalling:
        return Revision()
    matches = likeness(about, [topic(rules[n]) for n in rivalling])
    strength, best = max((match.strength, n) for match, n in zip(matches, rivalling, strict=True))
    # Names outweigh the other words of a sentence, so two of them make it look unlike its rival.
    return Revision(noted=[best] if strength >= _RIVAL or both_name_the_user(about, topic(rules[best])) else [])


def amends(sentence: str) -> bool:
    """Whether it means something only beside its rule, as "Make that 200" does."""
    return bool(_AMENDS.search(sentence))


def sets_a_value(sentence: str) -> bool:
    """Whether a revision puts something in its rule's place, and does not only lift it."""
    about = topic(sentence)
    lifts = not about.kinds.isdisjoint(("fine", "may", "retract", "not"))
    return not lifts and ("instead" in about.kinds or bool(about.values))


@lru_cache(maxsize=1024)
def weight(sentence: str, chance: float, rule: str) -> float:
    """How seriously to take `sentence` as a revision of `rule`, given the chance that it revises any."""
    return (chance + 0.1) * (likeness(topic(sentence), [topic(rule)])[0].strength + 0.2)


def _of_latest(about: Topic, count: int) -> Revision:
    """Apply "Ignore my last rule" or "Forget all my rules"."""
    if "retract" not in about.kinds and not {"rule", "not"} <= about.kinds:
        return Revision()
    if "rule" not in about.kinds:
        return Revision(noted=[count - 1])  # "Scratch that" may be about anything.
    return Revision(dropped=range(count) if "every" in about.kinds else [count - 1])
