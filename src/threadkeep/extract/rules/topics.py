"""What a sentence is about, so that a withdrawal can be matched with its rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

import numpy as np

from threadkeep.embeddings import Vectors, static
from threadkeep.embeddings.protocol import products, unit_rows
from threadkeep.extract.rules.words import lexicon, words

# Classes whose words say how a rule is put, and not what it is about.
_FRAME = """not dont never always every onward only must should may fine ban avoid keep like dislike please i me we you
    this a the is will maybe question when but so now retract rule instead earlier thanks filler"""
_MORE_FRAME = """do does have has go ahead back mind feel take make get thing things stuff told asked second thought
    plan one way s t most least under over no longer next point rest turns fair game done able yes well"""
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ments?|ers?|ing|ies|ed|es|e|s|y)$")
_NUMBER = re.compile(
    r"\d[\d./]*[a-z]{0,3}|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|hundred|thousand"
)
_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^\s'"`’”]{1,30}+)['"`’”](?!\w)""")
# Words of one of these classes stand for each other: "approval" withdraws "ask me first". See subjects.txt too.
_KINDRED = frozenset(["consult", "limit", "tongue"])
_KINDRED_WEIGHT = 6.0


@dataclass(frozen=True, eq=False)
class Topic:
    stems: tuple[str, ...]
    vectors: Vectors
    weights: Vectors
    """How much each word says: the length of its static vector."""
    values: frozenset[str]
    """Numbers and quoted words: what a changed rule gives anew."""
    kinds: frozenset[str]
    """The classes of all the sentence's words, frame included."""
    kindred: frozenset[str]

    @property
    def bans(self) -> bool:
        return not self.kinds.isdisjoint(("not", "never", "avoid", "ban", "dislike"))


class Match(NamedTuple):
    of_sentence: float
    """How much of the sentence's subject is in the rule."""
    of_rule: float
    """How much of the rule's subject is in the sentence."""

    @property
    def strength(self) -> float:
        return 0.65 * self.of_sentence + 0.35 * self.of_rule


@lru_cache(maxsize=1024)
def topic(sentence: str) -> Topic:
    said = words(sentence)
    kinds = frozenset(name for name, members in lexicon().items() if not members.isdisjoint(said))
    numbers = frozenset(filter(_NUMBER.fullmatch, said))
    quoted = frozenset(match[1] for match in _QUOTED.finditer(sentence))
    skipped = _frame()
    content = [w for w in dict.fromkeys(said) if w[0].isalnum() and w not in skipped and w not in numbers]
    content = content or [""]  # A blank word is like no other, and spares the arithmetic a special case.
    sums = static().sums(content)
    weights = np.linalg.norm(sums, axis=1).clip(1, 15)
    stems = tuple(map(_stem, content))
    subjects = {name for name, members in _subjects().items() if not members.isdisjoint(said)}
    kindred = kinds & _KINDRED | subjects | ({"number"} if numbers else set())
    return Topic(stems, unit_rows(sums), weights, numbers | quoted, kinds, kindred)


@lru_cache(maxsize=1024)
def subject_stems(sentence: str) -> frozenset[str]:
    """The stems of a sentence's topic, at a small part of the cost of the whole."""
    return frozenset(_stem(word) for word in set(words(sentence)) - _frame() if word[0].isalpha())


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """From 0 for no stem in common to 1 for the same stems."""
    return 0.0 if ours.isdisjoint(theirs) else 2 * len(ours & theirs) / (len(ours) + len(theirs))


def likeness(later: Topic, rules: Sequence[Topic]) -> list[Match]:
    """How well a later sentence matches each rule."""
    shared = _KINDRED_WEIGHT * np.array([len(later.kindred & rule.kindred) for rule in rules])
    starts = np.cumsum([0] + [len(rule.weights) for rule in rules[:-1]])
    weights = np.concatenate([rule.weights for rule in rules])
    cosines = products(later.vectors, np.concatenate([rule.vectors for rule in rules]))
    near = ((cosines - 0.12) / 0.55).clip(0, 1)  # Unrelated words reach a cosine of 0.12.
    for column, stem in enumerate(chain.from_iterable(rule.stems for rule in rules)):
        if stem and stem in later.stems:
            near[later.stems.index(stem), column] = 1
    forward = (np.vecdot(np.maximum.reduceat(near, starts, axis=1).T, later.weights) + shared) / (
        later.weights.sum() + shared
    )
    covered = np.add.reduceat(near.max(axis=0) * weights, starts)
    backward = (covered + shared) / (np.add.reduceat(weights, starts) + shared)
    return list(map(Match, forward.tolist(), backward.tolist()))


def both_name_the_user(one: Topic, other: Topic) -> bool:
    return "naming" in one.kindred & other.kindred and "me" in one.kinds & other.kinds


def rivals(new: Topic, old: Topic) -> bool:
    """Whether two rules seem to give one setting different values: two word limits, two languages to reply in."""
    if both_name_the_user(new, old):
        return not (new.bans or old.bans)
    if new.values and old.values:
        if new.values == old.values or (new.bans and old.bans and "number" not in new.kindred):
            return False
        return len(set(new.stems).intersection(old.stems)) >= 0.5 * min(len(new.stems), len(old.stems))
    if len(new.stems) != len(old.stems):
        return False
    ours, theirs = set(new.stems).difference(old.stems), set(old.stems).difference(new.stems)
    if not ours and not theirs:
        return any(new.stems) and new.bans != old.bans
    if len(ours) != 1 or len(theirs) != 1 or new.bans or old.bans:  # Two bans can always both hold.
        return False
    return float(np.vecdot(new.vectors[new.stems.index(ours.pop())], old.vectors[old.stems.index(theirs.pop())])) > 0.2


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)[:6]


@cache
def _frame() -> frozenset[str]:
    return frozenset(_MORE_FRAME.split()).union(*(lexicon()[name] for name in _FRAME.split()))


@cache
def _subjects() -> dict[str, frozenset[str]]:
    lines = files(__package__).joinpath("subjects.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.partition(": ") for line in lines if line and not line.startswith("#"))
    return {name: frozenset(members.split()) for name, _, members in entries}
