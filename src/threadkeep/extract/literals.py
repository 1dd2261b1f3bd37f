"""Strings that cannot be guessed and must be copied: paths, symbols, ids, addresses and amounts."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache

# The look-behind lets a match start only where a word does, which keeps the search linear.
_CANDIDATE = re.compile(
    r"""(?<![\w./~@$-])
    (?: https?://[^\s<>"'`«»()\[\]{},\\]{3,200}
      | (?= -*+[A-Za-z]?[a-z]*+ (?: [A-Z\d_] | [./@-]\w | [~.]*/ ) | [$€£]\d )   # not a plain word
        [\w./~@$€£-]{4,200}+ (?![\w./~@$-])
    )""",
    re.VERBOSE | re.ASCII,
)
_SPECIFIC = re.compile(
    r"""[a-z][A-Z] | [A-Z]{2}[a-z]{2} | [^\W_]_ | _[^\W_] | \w[/@]\w | \w\.[A-Za-z_] | \d[A-Za-z] | [A-Za-z][-.]?\d
      | \A (?: [$€£]\d[\d.]* | \d{4}-\d\d-\d\d | \d+(?:\.\d+){2,} | \d{5,} ) \Z""",
    re.VERBOSE,
)
# Timings and sizes, line addresses, sed scripts, closing tags, "either/or", and hashes too short to name anything.
_NOISE = re.compile(
    r"[\d.]+(?:[a-zµ]{1,2}|[KMG]i?B?)|\d*s/.*|/[a-z_]+|[A-Za-z]+/[A-Z][a-z]+|and/or|(?=\d*[a-f])[\da-f]{4,6}"
)
_JOINT = re.compile(r"\\[nt]|[)\]]\.")  # what would otherwise stick to the front of a name
_KEY = re.compile(r'"(\w{1,40})": ?"?([\w./@$-]{4,200})["\s,}]')


def literals(text: str) -> Counter[str]:
    """Each with the number of times that it occurs, in the order of first appearance."""
    found = Counter[str]()
    for candidate, times in Counter(_CANDIDATE.findall(_JOINT.sub(" ", text))).items():
        if word := _literal(candidate):
            found[word] += times
    return found


def has_literal(text: str) -> bool:
    return any(map(_literal, _CANDIDATE.findall(_JOINT.sub(" ", text))))


def json_keys(text: str) -> dict[str, str]:
    """If the text is JSON, the key of each simple value: an id alone says little."""
    return {value: key for key, value in reversed(_KEY.findall(text))} if text.lstrip()[:1] in ("{", "[") else {}


@lru_cache(maxsize=50_000)
def _literal(candidate: str) -> str:
    word = candidate.rstrip(".-:;").lstrip("-")
    return word if len(word) >= 4 and _SPECIFIC.search(word) and not _NOISE.fullmatch(word) else ""
