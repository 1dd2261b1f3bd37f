"""What kind of thing a passage says, whatever its subject. English only: elsewhere the cues stay off."""

import re
from array import array

from threadkeep.recall.words import OWN, Lexicon

ASKS, SELF, WHEN, NUMBER, NAME = (1 << bit for bit in range(5))

_SELF = frozenset("i i'm i’m i've i’ve i'd i’d i'll i’ll my we we've we’ve we're we’re our".encode().split())
_WHEN = frozenset(
    b"""
    yesterday today tonight tomorrow ago last next recently lately since week weeks weekend month months year years
    monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december
    """.split()
)
_NUMBERS = frozenset(b"two three four five six seven eight nine ten twelve twice second third".split())
_PUNCTUATION = bytes.maketrans(b'.,!?;:()"', b" " * 9)
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r' (?:(?<=[a-z] )[A-Z][a-z]|"\w)')


def cues_of(text: str) -> int:
    """Those that no single word shows."""
    return ASKS * text.endswith(("?", "？")) | NAME * bool(_NAME.search(text))


class CuedLexicon(Lexicon):
    """Also gives the cues of words, as negative numbers among theirs: a second pass would cost as much as the first."""

    def __missing__(self, chunk: str) -> bytes:
        packed = super().__missing__(chunk)
        said = chunk.encode(errors="replace").lower().translate(_PUNCTUATION).split()
        found = (
            SELF * (not _SELF.isdisjoint(said))
            | WHEN * (not _WHEN.isdisjoint(said))
            | NUMBER * bool(not _NUMBERS.isdisjoint(said) or _DIGIT.search(chunk))
        )
        if found and not chunk.startswith(OWN):
            self[chunk] = packed = packed + array("i", [-found]).tobytes()
        return packed
