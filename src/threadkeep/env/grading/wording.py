"""Words in the form in which the grader compares them, so that "the 2nd of June" is "June 2"."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from threadkeep.extract.terms import terms

Words = frozenset[str]

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SAME = {
    **{month[:3]: month for month in _MONTHS},
    **{word: str(n) for n, word in enumerate(_UNITS)},
    **{word: str(20 + 10 * n) for n, word in enumerate(_TENS)},
    **{"sept": "september", "$": "dollar", "usd": "dollar", "€": "euro", "eur": "euro", "£": "pound", "gbp": "pound"},
    **{"km": "kilometre", "kilometer": "kilometre", "kilometers": "kilometre", "kg": "kilo", "kilograms": "kilo"},
    **{"min": "minute", "mins": "minute", "hr": "hour", "hrs": "hour", "cannot": "not", "no": "not", "never": "not"},
    **{"weekly": "week", "monthly": "month", "yearly": "year", "daily": "day", "per": "a"},
}
# Stop words that change what a value or a label means.
_MEANINGFUL = frozenset(("not", "or", "may", "might", "before", "after", "under", "over", "off", "when", "where"))
_ISO = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b")
_COMPOUND = re.compile(rf"\b({'|'.join(_TENS)})[- ]({'|'.join(_UNITS[1:10])})\b")
_TOKEN = re.compile(r"\d+(?:[,.:]\d+)*(?:(?:k|st|nd|rd|th)\b)?|[^\W\d_]+|[$€£]")
_NUMBER = re.compile(r"(\d{1,12}(?:\.\d{1,6})?)(?:(k)|st|nd|rd|th)?")
_NOT = re.compile(r"\b[a-z]+n['’]t\b")
_ROOT = 6


@lru_cache(maxsize=8192)
def words(text: str) -> Words:
    """The stems of the content words, with numbers as digits."""
    text = text.casefold()
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    if "-" in text:
        text = _ISO.sub(lambda day: f"{day[1]} {_MONTHS[int(day[2]) - 1]} {day[3]}", text)
    if "ty" in text:
        text = _COMPOUND.sub(lambda number: str(int(_SAME[number[1]]) + int(_SAME[number[2]])), text)
    if "'t" in text or "’t" in text:
        text = _NOT.sub("not", text)
    return frozenset(filter(None, map(_word, _TOKEN.findall(text))))


@lru_cache(maxsize=8192)
def _word(token: str) -> str:
    token = _SAME.get(token, token)
    if token[0].isdigit():
        number = _NUMBER.fullmatch(token.replace(",", ""))
        return f"{float(number[1]) * (1000 if number[2] else 1):.15g}" if number else token
    if token in _MEANINGFUL:
        return token
    stem = next(iter(terms(token)), "")
    return f"{stem}e" if stem in _MEANINGFUL else stem  # "Note" is not "not".


def roots(found: Iterable[str]) -> Words:
    """Labels are compared by how their words start, which makes "allergic" and "allergy" one."""
    return frozenset([word[:_ROOT] for word in found])


@lru_cache(maxsize=8192)
def label(text: str) -> Words:
    return roots(words(text))


@cache
def _groups() -> list[tuple[str, Words, Words]]:
    """Each line of synonyms.txt: its name, the words that bring it in, and all its words."""
    groups = []
    for line in files("threadkeep.env.grading").joinpath("synonyms.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, _, members = line.rpartition(": ")
            light = {word for word in members.split() if word in ("is", "has")}
            groups.append((name, label(members.partition("|")[0]), label(members) | light))
    return groups


@cache
def group(name: str) -> Words:
    return next(members for known, _, members in _groups() if known == name)


@lru_cache(maxsize=8192)
def synonyms(found: Words) -> Words:
    """These roots, and those of every unnamed group that one of them brings in."""
    return found.union(*(members for name, heads, members in _groups() if not name and heads & found))
