"""Recalled sentences, and how much each bears on a question."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from threadkeep.embeddings import static
from threadkeep.embeddings.protocol import products
from threadkeep.extract.sentences import sentences
from threadkeep.extract.terms import terms
from threadkeep.recall import Hit

_SYNONYMS = 0.5
"""The cosine from which two words count as a match in part."""


@dataclass(frozen=True, order=True)
class Statement:
    """They sort in the order in which they were said."""

    message: int
    place: int
    text: str
    thread: str

    @property
    def ref(self) -> str:
        return f"m{self.message}"

    @property
    def terms(self) -> set[str]:
        return set(terms(self.text))


def statements_in(hits: Iterable[Hit]) -> list[Statement]:
    found = [(hit, text) for hit in hits for text in sentences(hit.text) if not text.endswith("?") and terms(text)]
    return sorted(Statement(int(hit.ref[1:]), n, text, hit.thread) for n, (hit, text) in enumerate(found))


class Matcher:
    """Compares texts by their words. One that few of the statements have counts for more."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._holders, self._size = Counter(term for each in statements for term in each.terms), len(statements)

    def weight(self, term: str) -> float:
        return log(2 + self._size / max(1, self._holders[term]))

    def coverage(self, wanted: str, text: str) -> dict[str, float]:
        """For each term of `wanted`, the share of its weight that `text` matches. Together they are at most 1."""
        ours, theirs = _written(wanted), _written(text)
        if not ours or not theirs:
            return {}
        cosines = products(static().embed(list(ours.values())), static().embed(list(theirs.values())))
        total, shares = sum(map(self.weight, ours)), {}
        for term, cosine in zip(ours, np.max(cosines, axis=1).tolist(), strict=True):
            match = 1.0 if term in theirs else cosine * (cosine >= _SYNONYMS and term.isalpha())
            shares[term] = match * self.weight(term) / total
        return shares


def _written(text: str) -> dict[str, str]:
    """Each term with the word that it is the stem of, which has the better vector."""
    lower = text.lower()
    found = ((term, re.search(rf"{re.escape(term)}[a-z]{{0,5}}\b", lower)) for term in terms(text))
    return {term: match[0] if match else term for term, match in found}
