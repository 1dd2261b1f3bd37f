"""Skim a very long history for the messages that are worth reading closely."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import NamedTuple

import numpy as np

from threadkeep.extract.goals import SIGNS, goal_change
from threadkeep.extract.rules.words import english, foreign
from threadkeep.extract.skim.features import BUCKETS, Features, Numbers, features

# For each model, the share of the distinct sentences that it chooses.
_SHARES = {"rules": 0.025, "revisions": 0.015, "facts": 0.012, "corrections": 0.01}
_AS_IF = 9000  # sentences; of fewer, a larger share is chosen
_FOR_LENGTH = 48  # What a fact's score loses as its message grows by a factor of e: the extractor doubts it too.
_SOON, _BARE = 3, 100  # messages, and characters of one
_TAIL = 20  # characters by which a sentence is known again


class Sentence(NamedTuple):
    text: int
    tail: str


class Choice(NamedTuple):
    """What to read for each purpose: sentences, or else the numbers of whole texts."""

    rules: set[Sentence]
    facts: set[int]
    goals: set[int]


def skim(texts: Sequence[str], typed: Callable[[int], str]) -> Choice:
    """`typed` gives the part of a text that the user typed. It is asked only about the promising ones."""
    found = features(texts)
    scores = dict(zip(_SHARES, map(found.sums, _weights()), strict=True))
    # Sentences that all the models score alike are nearly always the same sentence.
    distinct = len(np.unique(sum(each.astype(np.int64) << 14 * n for n, each in enumerate(scores.values()))))
    wordy = _FOR_LENGTH * np.log(np.maximum([len(text) for text in texts], 100))[found.text]

    def best(name: str, handicap: Numbers | int = 0) -> set[Sentence]:
        # Short numbers sort quickest. Of equals, the latest comes first.
        ranked = np.argsort((scores[name] - handicap).clip(-9999, 9999).astype(np.int16), kind="stable")[::-1]
        return set(islice(_typed_once(ranked, found, texts, typed), int(_SHARES[name] * max(_AS_IF, distinct))))

    # The models know little but English.
    is_foreign = (found.sums(_foreign()) > 0) | (found.foreign_characters * 3 > found.end - found.start)
    unfamiliar = set(_typed_once(np.flatnonzero(is_foreign)[::-1], found, texts, typed))
    facts = {each.text for each in best("facts", wordy) | best("corrections", wordy) | unfamiliar}
    # A correction that comes soon may be too bare to stand out.
    facts |= {n for at in facts for n in range(at, min(at + _SOON + 1, len(texts))) if len(texts[n]) <= _BARE}
    signed = np.flatnonzero(found.sums(_signs())).tolist()
    goals = {int(found.text[n]) for n in signed if goal_change(found.quote(n, texts))}
    return Choice(best("rules") | best("revisions") | unfamiliar, facts, goals)


def _typed_once(
    ranked: Numbers, found: Features, texts: Sequence[str], typed: Callable[[int], str]
) -> Iterator[Sentence]:
    """These sentences, less repeats and those that were pasted."""
    seen = set()
    for n in ranked:
        text, sentence = int(found.text[n]), found.quote(n, texts)
        if sentence not in seen and sentence[-_TAIL:] in typed(text):
            seen.add(sentence)
            yield Sentence(text, sentence[-_TAIL:])


@cache
def _weights() -> Numbers:
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as saved:
        weights: Numbers = saved["weights"]
    return weights


@cache
def _foreign() -> Numbers:
    weights = np.zeros(BUCKETS, np.int8)
    for words, weight in ((foreign(), 2), (english(), -1)):
        weights[features([word for word in words if word.isalpha() and min(word) <= "z"]).words] = weight
    return weights


@cache
def _signs() -> Numbers:
    found, weights = features(SIGNS), np.zeros(BUCKETS, np.int8)
    for first, sign in zip(found.first_word, SIGNS, strict=True):
        weights[found.pairs[first + 1] if " " in sign else found.words[first]] = 1
    return weights
