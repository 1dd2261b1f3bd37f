"""Cut a message into passages, the units that are ranked and shown."""

import re
from hashlib import blake2b

LONGEST = 700
"""Characters in a passage. Most of what people type stays whole; reports and tool output do not."""

_SHORTEST = 200
_NOT_SPACE = re.compile(r"\S")
# The last place to cut, by falling preference: a paragraph, a line, a sentence, a clause, a word, a symbol.
_CUTS = [
    re.compile(f".*{place}", re.DOTALL)
    for place in (r"\n\r?\n", r"\n", r"(?:[^\d\s][.!?]\s|[。！？])", r"(?:[,;]\s|[，、；])", r"\s", r"[^\w./-]")
]


def passage_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage. Together they hold all of `text` but the space between them."""
    spans = []
    # The same number of characters takes about three times the tokens in Chinese or Japanese.
    dense = not text.isascii() and len(text[:1000].encode("utf-8", "replace")) > 2.2 * len(text[:1000])
    longest, shortest = (LONGEST // 3, _SHORTEST // 3) if dense else (LONGEST, _SHORTEST)
    end = 0
    while opening := _NOT_SPACE.search(text, end):
        start = opening.start()
        end = len(text)
        if end - start > longest:
            end = _cut(text, start + shortest, min(start + longest, end - shortest // 2))
        spans.append((start, start + len(text[start:end].rstrip())))
    return spans


def _cut(text: str, earliest: int, latest: int) -> int:
    for place in _CUTS:
        if found := place.match(text, earliest, latest):
            return found.end()
    return latest


def key_of(text: str) -> int:
    """A signed 64-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest(), "little", signed=True)
