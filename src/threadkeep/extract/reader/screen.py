"""A linear model over a sentence's words and word pairs, a hundred times cheaper than the encoder.

It spares the encoder the sentences that plainly hold nothing, and is a second opinion on the rest.
"""

import re
from itertools import pairwise
from zlib import crc32

from threadkeep.extract.reader.labels import Act

BUCKETS = 1 << 17
JUDGED = (Act.FACT, Act.RULE)
"""The acts that it scores. A last score is for doing anything at all."""

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d\u3040-\u9fff]{1,7}|\d|[?？:,$€£]")
_LONG_WORD_END = re.compile(r"(?<=[a-z]{7})[a-z]+|(?<=\d)\d+|['’]")


def features(sentence: str) -> list[int]:
    """Rows of the table of weights, the bias among them."""
    words = _WORD.findall(_LONG_WORD_END.sub("", sentence.lower()))
    names = {"", f"#{min(len(words), 30) // 3}", *words, *map(" ".join, pairwise(["^", *words, "^"]))}
    return sorted(crc32(name.encode("utf-8", "replace")) % BUCKETS for name in names)
