"""The notes that stand where text was left out."""

import re
from collections import Counter

from threadkeep.plurals import counted

WIDTH = 36  # About what a short marker costs, in characters.

_ANY = r"\[threadkeep: [^\]\n]{0,600}+\]"
_MARKER_LINE = re.compile(rf'(?:"{_ANY}"(?:: ?null)?,?|{_ANY})')
_STRIPPED = re.compile(rf"^{_ANY}\r?(?:\n|\Z)|{_ANY}", re.MULTILINE)
_AMOUNT = r"(\d[\d,]{0,18}) (?:similar )?(line|character|item|key)s?"
_AMOUNTS = re.compile(_AMOUNT)
GAP = re.compile(rf"\[threadkeep: (?P<amount>{_AMOUNT}(?: and {_AMOUNT})?) left out[^\]\n]{{0,600}}+\]")


def is_marker(line: str) -> bool:
    """Whether the line is nothing but one of our markers, bare or as a JSON string."""
    return bool(_MARKER_LINE.fullmatch(line.strip()))


def strip_markers(text: str) -> str:
    """The text without our markers, and without the lines that they stood on alone."""
    return _STRIPPED.sub("", text) if "[threadkeep: " in text else text


def marker(amounts: Counter[str], *, similar: bool = False) -> str:
    """A short marker for a gap, from how many of each unit (line, character, item, key) are missing."""
    adjective = "similar " if similar else ""
    parts = [counted(n, adjective + unit) for unit, n in amounts.most_common() if n]
    return f"[threadkeep: {' and '.join(parts[:2])} left out]"


def amounts(gap: re.Match[str]) -> Counter[str]:
    """What an earlier marker stands for, so that a wider gap can absorb it."""
    return Counter({unit: int(n.replace(",", "")) for n, unit in _AMOUNTS.findall(gap["amount"])})


def explanation(hint: str) -> str:
    """The words that the first marker adds, made safe to stand inside a marker and inside a JSON string."""
    safe = " ".join(hint.translate(str.maketrans('[]"\\', "()'/")).split())[:500]
    return f" here to save context; the original is intact. {safe}".rstrip()


def explain(text: str, words: str) -> str:
    """Add `words` to the first gap marker and shorten all the others."""
    extra = iter([words])
    return GAP.sub(lambda gap: f"[threadkeep: {gap['amount']} left out{next(extra, '')}]", text)
