"""Strings that cannot be guessed and must be copied: paths, symbols, ids, addresses and amounts."""

from __future__ import annotations

import re

# The look-behind lets a match start only where a word does, which keeps the search linear.
_CANDIDATE = re.compile(
    r"""(?<![\w./~@$-])
    (?: https?://[^\s<>"'`«»()\[\]{},\\]{3,200}
      | (?= [A-Za-z]?[a-z]*+ (?: [A-Z\d_] | [./@-]\w | [~.]*/ ) | [$€£]\d )   # not a plain word
        [\w./~@$€£-]{4,200}+ (?![\w./~@$-])
    )""",
    re.VERBOSE | re.ASCII,
)
_SPECIFIC = re.compile(
    r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_|_[^\W_]|\w[/@]\w|\w\.[A-Za-z_]|\d\D{0,200}[A-Za-z]|[A-Za-z]\D{0,200}\d"
)
_NUMBER = re.compile(r"[$€£]\d[\d.]*|\d{4}-\d\d-\d\d|\d+(?:\.\d+){2,}|\d{5,}")
_KEY = re.compile(r'"(\w{1,40})": ?"?([\w./@$-]{4,200})["\s,}]')


def literals(text: str) -> list[str]:
    """Each one once, in the order of first appearance."""
    words = dict.fromkeys(word.rstrip(".-:;") for word in dict.fromkeys(_CANDIDATE.findall(text)))
    return [word for word in words if len(word) >= 4 and (_SPECIFIC.search(word) or _NUMBER.fullmatch(word))]


def labelled(text: str) -> dict[str, str]:
    """The literals of a text, each as it is best shown. In JSON that is with its key: an id alone says little."""
    if text.lstrip()[:1] not in ("{", "["):
        return {word: word for word in literals(text)}
    pairs = _KEY.findall(text)
    keys = {key for key, _ in pairs}
    names = {value: key for key, value in reversed(pairs)}
    return {word: f"{names[word]}={word}" if word in names else word for word in literals(text) if word not in keys}
