"""Words as the index sees them: a term to match exactly, and a static vector to match by meaning."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import add

import numpy as np
from numpy.typing import NDArray

from threadkeep.embeddings import Vectors, static
from threadkeep.extract.terms import terms
from threadkeep.recall import prefixes
from threadkeep.recall.passages import key_of

TOKENS = 6
"""A word's vector is the sum of this many token vectors at most. Longer words have none."""

MIDDLING = 8.0
"""The strength of a word that has no vector."""

_INFLECTION = re.compile(r"[a-z]{0,5}(?![a-z])")
_KNOWN_SCRIPT = re.compile("[a-z\u00c0-\u024f\u0400-\u04ff\u1e00-\u1eff]")  # Latin and Cyrillic
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_HAN = re.compile("[\u3400-\u9fff]")
# Pronouns, particles and question words: the stop words of Chinese and Japanese.
_HAN_GRAMMAR = frozenset("我你您他她它们們的了是在吗嗎呢吧啊么麼什哪这這那个個和也都就有不一很请請谢謝私僕何里裡儿")
_ORDINARY, _LONGEST_CHUNK = 30, 2000
_SERIAL = re.compile(r"\d{3}")  # Ids and figures seldom come again, and would only push words out of the cache.
_BLOB = re.compile(r"[A-Za-z0-9+/]{200,}")  # Base64 would split into endless words that nobody asks for.
_OWNED = re.compile(
    r"(?:i(?<!\wi)|my(?<!\wmy)|we(?<!\wwe)|our(?<!\wour))"  # Unlike \b, a letter first lets the search skip ahead.
    r"(?:['’](?:m|ve|d|ll|re))?"
    r"(?: (?:am|are|was|were|have|had|been|do|did|also|just|still|now|currently|recently|really|usually|new))* ([a-z]+)"
)
OWN = "my "
"""Starts the extra term for a word that speakers use of themselves: "I live" says more than "live"."""


def chunks(text: str) -> list[str]:
    """The runs between spaces. A script without spaces comes as pairs of characters, which recur as words do."""
    if text.isascii():
        return text.split()
    found: list[str] = []
    parts = _UNSPACED.split(text)
    for spaced, run in zip(parts[::2], [*parts[1::2], ""], strict=True):
        found += spaced.split()
        characters = _HAN.findall(run)  # Many Chinese and Japanese words are one character long.
        found += [*map(add, run, run[1:]), *characters] or run
    return found


def words_of(chunk: str) -> list[tuple[str, str]]:
    """The (term, word as written) pairs of a chunk."""
    if chunk.startswith(OWN):
        return [(OWN + term, OWN + term) for term in terms(chunk)]
    if _UNSPACED.match(chunk):
        return [] if _is_grammar(chunk) else [(chunk, chunk)]
    found, lower = [], chunk.lower()
    for term in terms(chunk if chunk.isascii() else prefixes.unpointed(chunk)):
        if prefixes.apply_to(term):
            found += [(reading, reading) for reading in prefixes.readings(term)]
        else:
            rest = _INFLECTION.match(lower, lower.find(term) + len(term)) if term.isascii() and term.isalpha() else None
            found.append((term, term + rest[0] if rest else term))
    return found


def _is_grammar(term: str) -> bool:
    return all(char in _HAN_GRAMMAR or "\u3040" <= char <= "\u309f" for char in term)


@cache
def token_vectors() -> Vectors:
    """The static vectors in full precision, which is quicker to work with. Row 0 pads and is zero."""
    table = static().matrix.astype(np.float32)
    table[0] = 0
    return table


def word_vectors(tokens: NDArray[np.uint16]) -> Vectors:
    """One vector for each row of token ids. Its length says how telling the word is."""
    table = token_vectors()
    vectors: Vectors = table[tokens[:, 0]]
    for column in tokens.T[1:]:
        longer = np.flatnonzero(column)
        vectors[longer] += table[column[longer]]
    return vectors


def strengths(vectors: Vectors) -> Vectors:
    """How telling each word is in general. One without a vector counts as middling."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.where(lengths > 0, lengths, np.float32(MIDDLING))


@dataclass(frozen=True)
class Words:
    """Distinct words, one row each."""

    keys: NDArray[np.int64]
    terms: NDArray[np.int64]
    tokens: NDArray[np.uint16]


class Lexicon(dict[str, bytes]):
    """Numbers words as it meets them. Each distinct chunk is analysed once, which makes indexing quick."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers: dict[tuple[str, str], int] = {}
        self._rows: list[tuple[int, ...]] = []

    def read(self, text: str) -> list[int]:
        """The number of each word of `text`, in order."""
        return array("i", self.packed(chunks(text))).tolist()

    def read_own(self, text: str) -> list[int]:
        """The numbers of the extra terms for what the speaker of `text` does or has."""
        return array("i", self.packed(owned(text))).tolist()

    def packed(self, some: list[str]) -> bytes:
        """The numbers of some chunks' words as C ints, which are joined quicker than lists."""
        return b"".join(map(self.__getitem__, some))

    def words(self, numbers: list[int]) -> Words:
        rows = np.array([self._rows[number] for number in numbers], np.int64).reshape(-1, 2 + TOKENS)
        return Words(rows[:, 0].copy(), rows[:, 1].copy(), rows[:, 2:].astype(np.uint16))

    def __missing__(self, chunk: str) -> bytes:
        numbers = array("i")
        for word, row in analysed(chunk):
            numbers.append(number := self.numbers.setdefault(word, len(self.numbers)))
            if number == len(self._rows):
                self._rows.append(row)
        self[chunk] = found = numbers.tobytes()
        return found


def owned(text: str) -> list[str]:
    """A chunk for each thing that the speaker of `text` does or has."""
    return [OWN + word for word in _OWNED.findall(text.lower())]


def analysed(chunk: str) -> tuple[tuple[tuple[str, str], tuple[int, ...]], ...]:
    """Each word of a chunk, with its key, its term's key, and its tokens."""
    if len(chunk) < _ORDINARY and not _SERIAL.search(chunk):
        return _remembered(chunk)
    return _analysed(chunk if len(chunk) < 200 else _BLOB.sub(" ", chunk[:_LONGEST_CHUNK]))


def _analysed(chunk: str) -> tuple[tuple[tuple[str, str], tuple[int, ...]], ...]:
    return tuple([(word, (_word_row if word[1].isalpha() else _row)(*word)) for word in words_of(chunk)])


_remembered = lru_cache(maxsize=30_000)(_analysed)


def _row(term: str, written: str, tokens: Sequence[int] = ()) -> tuple[int, ...]:
    return key_of(f"{term} {written}"), key_of(term), *tokens, *(0,) * (TOKENS - len(tokens))


@lru_cache(maxsize=30_000)
def _word_row(term: str, written: str) -> tuple[int, ...]:
    """Only words of letters have tokens: the vectors of digits all look alike, as do those of other scripts."""
    tokens = static().token_ids(written) if _KNOWN_SCRIPT.match(written) else ()
    return _row(term, written, tokens if len(tokens) <= TOKENS else ())
