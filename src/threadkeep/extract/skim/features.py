"""Cut megabytes of text into sentences and hash their words, with no loop in Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 18

Numbers = NDArray[Any]

_SPACE, _MARK, _LETTER = range(3)
_OTHER = 0xFF  # stands for any character outside ASCII, and counts as a letter
_KINDS = bytes(
    _LETTER if chr(n).isalnum() or chr(n) == "'" else _MARK if chr(n) in ",:|?" else _SPACE for n in range(256)
)
_STOPS = bytes(chr(n) in ".!?\n" for n in range(256))
# Encoding turns all that is not ASCII into "?", so the real one steps aside until then.
_PLAINER = {"?": "\x01", "’": "'", "“": " ", "”": " ", "—": ",", "。": "\n"}
_RESTORED = bytes.maketrans(b"\x01?", bytes([ord("?"), _OTHER]))
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_LOWER_CASE = np.uint64(0x2020202020202020)
_OPENING, _NAME, _NUMBER = (np.uint64(n) for n in range(1, 4))
_MIX, _PAIR, _TO_BUCKET = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F), np.uint64(46)


@dataclass(frozen=True)
class Features:
    """The sentences of some texts. `words` and `pairs` have a value for each word, the rest for each sentence."""

    text: Numbers
    start: Numbers
    end: Numbers
    foreign_characters: Numbers
    first_word: Numbers
    words: Numbers
    pairs: Numbers
    """Of each word with the one before it. Here all names are alike."""

    def quote(self, n: int, texts: Sequence[str]) -> str:
        text: str = texts[self.text[n]]
        return text[self.start[n] : self.end[n]].strip()

    def sums(self, weights: Numbers) -> Numbers:
        """For each sentence, the sum of the weights of its words and pairs. `weights` has a value for each bucket."""
        if not len(self.words):
            return np.zeros(0, np.int32)
        each = weights.take(self.words).astype(np.int32) + weights.take(self.pairs)
        sums: Numbers = np.add.reduceat(each, self.first_word)
        return sums


def features(texts: Sequence[str]) -> Features:
    """A word is known by its first eight letters, and a sentence ends at a line break or at a stop before a space."""
    joined = b"\n".join([b"", *map(_a_byte_each, texts), b" " * 8])
    data, kinds = np.frombuffer(joined, np.uint8), np.frombuffer(joined.translate(_KINDS), np.uint8)
    changes = kinds[1:] != kinds[:-1]
    starts, ends = (np.flatnonzero(changes & (side != _SPACE)) + 1 for side in (kinds[1:], kinds[:-1]))

    stops = np.flatnonzero(np.frombuffer(joined.translate(_STOPS), bool))
    stops = stops[(data[stops] == ord("\n")) | (kinds[stops + 1] == _SPACE)]
    after = np.searchsorted(starts, stops, "right")
    opens = np.flatnonzero(np.diff(after))  # Other stops have no word between them and the next.
    first_word, start, end = after[opens], stops[opens] + 1, stops[opens + 1] + 1

    eight = np.ndarray((len(data) - 7,), "<u8", joined, strides=(1,))
    words = (eight[starts] | _LOWER_CASE) & _FIRST_BYTES.take(ends - starts, mode="clip")
    initial, second = data.take(starts), data[1:].take(starts)
    words[initial - ord("0") < 10] = _NUMBER
    shapes = np.where((initial - ord("A") < 26) & (second - ord("a") < 26), _NAME, words)
    shapes[first_word] = words[first_word]
    before = np.roll(shapes, 1)
    before[first_word] = _OPENING

    offsets = np.cumsum([1, *(len(text) + 1 for text in texts)])
    text = np.searchsorted(offsets, start, "right") - 1
    others = np.flatnonzero(data == _OTHER)
    return Features(
        text=text,
        start=start - offsets[text],
        end=end - offsets[text],
        foreign_characters=np.searchsorted(others, end) - np.searchsorted(others, start),
        first_word=first_word,
        words=_bucket(words),
        pairs=_bucket(before * _PAIR + shapes),
    )


def _a_byte_each(text: str) -> bytes:
    """So that a place in the bytes is the same place in the text."""
    if text.isascii():
        return text.encode()
    for mark, plainer in _PLAINER.items():
        text = text.replace(mark, plainer)
    return text.encode("ascii", "replace").translate(_RESTORED)


def _bucket(keys: Numbers) -> Numbers:
    buckets: Numbers = (keys * _MIX >> _TO_BUCKET).view(np.int64)
    return buckets
