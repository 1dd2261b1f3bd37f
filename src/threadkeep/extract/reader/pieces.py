"""Cut a sentence into the encoder's word pieces. Tokenizer libraries give no offsets here, or load too slowly."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

START, SEPARATOR, UNKNOWN = 0, 2, 3
MOST_PIECES = 96
_MOST_OF_QUESTION = 24
_LONGEST_PIECE = 16
_UNKNOWN_SCORE = -30.0
_WORD = re.compile(r"\S{1,120}")


class Piece(NamedTuple):
    id: int
    start: int
    end: int


class Vocabulary:
    """A unigram model: a word is cut into the pieces whose log probabilities have the highest sum."""

    def __init__(self, pieces: Sequence[str], scores: Sequence[float]) -> None:
        self.ids = dict(zip(pieces[UNKNOWN + 1 :], range(UNKNOWN + 1, len(pieces)), strict=True))
        self.scores = scores

    def encode(self, sentence: str, question: str = "") -> list[Piece]:
        """The encoder's input. Offsets are in `question + sentence`."""
        asked = [*self.cut(question)[-_MOST_OF_QUESTION:], Piece(SEPARATOR, 0, 0)] if question else []
        return [Piece(START, 0, 0), *asked, *self.cut(sentence, len(question))[:MOST_PIECES], Piece(SEPARATOR, 0, 0)]

    def cut(self, text: str, offset: int = 0) -> list[Piece]:
        return [
            Piece(piece, at + start, at + end)
            for word in _WORD.finditer(text)
            for at in [offset + word.start()]
            for piece, start, end in _best_cut(self, word[0])
        ]


@lru_cache(maxsize=50_000)
def _best_cut(vocabulary: Vocabulary, word: str) -> tuple[tuple[int, int, int], ...]:
    marked = "▁" + (word if word.isascii() else "".join(map(_plain, word)))
    best = [(0.0, 0, UNKNOWN)]  # For each length of prefix: its score, and its last piece's start and id.
    for end in range(1, len(marked) + 1):
        choice = (best[end - 1][0] + _UNKNOWN_SCORE, end - 1, UNKNOWN)
        for start in range(max(0, end - _LONGEST_PIECE), end):
            if piece := vocabulary.ids.get(marked[start:end]):
                choice = max(choice, (best[start][0] + vocabulary.scores[piece], start, piece))
        best.append(choice)
    cut, end = [], len(marked)
    while end:
        _, start, piece = best[end]
        cut.append((piece, max(0, start - 1), end - 1))
        end = start
    return tuple(reversed(cut))


def _plain(char: str) -> str:
    """One character for one, so that offsets hold."""
    plain = "'" if char == "’" else unicodedata.normalize("NFKC", char)
    return plain if len(plain) == 1 else char
