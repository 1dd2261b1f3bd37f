"""What a sentence is about, so that a withdrawal can be matched with its rule."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from threadkeep.embeddings import Vectors, static
from threadkeep.embeddings.protocol import unit_rows
from threadkeep.extract.rules.words import lexicon, words

# Classes whose words say how a rule is put, and not what it is about.
_FRAME = """not dont never always every onward only must should may fine ban avoid keep like dislike please i me we you
    this a the is will maybe question when but so now retract rule instead earlier thanks filler"""
_MORE_FRAME = """do does have has go ahead back mind feel take make get thing things stuff told asked second thought
    plan one way s t most least under over no longer next point rest turns fair game done able yes well"""
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ments?|ing|ies|ed|es|e|s|y)$")
_NUMBER = re.compile(r"\d.*|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|hundred|thousand")
# Words of one of these classes stand for each other: "approval" withdraws "ask me first".
_KINDRED = ("consult", "limit")
_KINDRED_WEIGHT = 6.0


@dataclass(frozen=True, eq=False)
class Topic:
    stems: tuple[str, ...]
    vectors: Vectors
    weights: Vectors
    """How much each word says: the length of its static vector."""
    numbers: frozenset[str]
    kinds: frozenset[str]
    """The classes of all the sentence's words, frame included."""


@lru_cache(maxsize=1024)
def topic(sentence: str) -> Topic:
    said = words(sentence)
    kinds = frozenset(name for name, members in lexicon().items() if not members.isdisjoint(said))
    numbers = frozenset(filter(_NUMBER.fullmatch, said))
    skipped = _frame()
    content = [w for w in dict.fromkeys(said) if w[0].isalnum() and w not in skipped and w not in numbers]
    sums = static().sums(content)
    weights = np.linalg.norm(sums, axis=1).clip(1, 15)
    return Topic(tuple(_ENDING.sub("", word)[:6] for word in content), unit_rows(sums), weights, numbers, kinds)


def likeness(later: Topic, rule: Topic) -> tuple[float, float]:
    """How much of the later sentence's subject is in the rule, and how much of the rule's is in it; each 0 to 1."""
    shared = _KINDRED_WEIGHT * sum(kind in later.kinds and kind in rule.kinds for kind in _KINDRED)
    shared += _KINDRED_WEIGHT * bool(later.numbers and rule.numbers)
    if not later.stems or not rule.stems:
        return (0.3, 0.0) if shared else (0.0, 0.0)
    near = ((later.vectors @ rule.vectors.T - 0.12) / 0.55).clip(0, 1)  # Unrelated words reach a cosine of 0.12.
    near[np.equal.outer(later.stems, rule.stems)] = 1
    forward = (near.max(axis=1) @ later.weights + shared) / (later.weights.sum() + shared)
    backward = (near.max(axis=0) @ rule.weights + shared) / (rule.weights.sum() + shared)
    return float(forward), float(backward)


def rivals(new: Topic, old: Topic) -> bool:
    """Whether two rules seem to give one setting different values: two word limits, two languages to reply in."""
    if new.numbers and old.numbers:
        return new.numbers != old.numbers and min(likeness(new, old)) > 0.6
    ours = [n for n, stem in enumerate(new.stems) if stem not in old.stems]
    theirs = [n for n, stem in enumerate(old.stems) if stem not in new.stems]
    bans = [not t.kinds.isdisjoint(("not", "never", "avoid", "ban", "dislike")) for t in (new, old)]
    if not ours and not theirs:
        return bool(new.stems) and bans[0] != bans[1]
    if any(bans) or len(ours) != 1 or len(theirs) != 1:  # Two bans can always both hold.
        return False
    return len(new.stems) > 1 or float(new.vectors[ours[0]] @ old.vectors[theirs[0]]) > 0.25


@cache
def _frame() -> frozenset[str]:
    return frozenset(_MORE_FRAME.split()).union(*(lexicon()[name] for name in _FRAME.split()))
