"""The content words of a text, for matching a request against it."""

import re
from functools import lru_cache

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are aren as at be because been before being below between both
    but by can cannot could couldn did didn do does doesn doing don during each else for from further had hadn has
    hasn have haven having he hello her here hers hey hi him his how i if in into is isn it its itself just let lets
    ll may me might more most much must my no nor not now of off ok okay on once only onto or other our ours out over
    own please re same shall she should shouldn so some such than thank thanks that the their theirs them then there
    these they this those through to too under until up upon us ve very was wasn we were weren what when where
    whether which while who whom whose why will with won would wouldn yes yet you your yours
    """.split()  # noqa: SIM905
)

_LONGEST = 200  # Beyond this a run of characters is a blob, and only its start is a term.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"  # Thai, kana, Han, Hangul
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])++"  # `\w` lacks accents and Devanagari vowels.
_WORD = re.compile(rf"([{_UNSPACED}]++)|({_LETTERS}(?:[./\\:@-]{{1,2}}{_LETTERS})*+)")
_ASCII_WORD = re.compile(r"()(\w++(?:[./\\:@-]{1,2}\w++)*+)", re.ASCII)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SEPARATORS = [re.compile(pattern) for pattern in (r"[/\\:@]+", r"\.+", r"[-_]+")]
_NUMBER = re.compile(r"v?\d+(?:\.\d+)+")
_VOWEL = re.compile(r"[aeiouy]")


def terms(text: str) -> list[str]:
    """Lower-cased, stemmed content words in order, repeats included.

    Identifiers and paths appear whole and then in parts; scripts without spaces appear as bigrams.
    Each term is a substring of `text.lower()`, so a plain search finds it again.
    """
    found: list[str] = []
    for unspaced, word in (_ASCII_WORD if text.isascii() else _WORD).findall(text):
        if word:
            found += _word_terms(word[:_LONGEST])
        else:
            found += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
    return found


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    lower = word.lower()
    simple = word.isalnum() and word[1:] == lower[1:]
    if not simple and _NUMBER.fullmatch(lower):
        return (lower,)
    for separator in () if simple else (*_SEPARATORS, _HUMP):
        parts = separator.split(word)
        if len(parts) > 1:
            inner = [term for part in parts if part for term in _word_terms(part)]
            return tuple(dict.fromkeys([lower, *inner])) if inner else ()
    if lower in STOP_WORDS or (len(lower) == 1 and not lower.isdigit()):
        return ()
    return (_stem(lower),)


def _stem(word: str) -> str:
    """Drop English inflections, and only by cutting: "query" and "queries" both give "quer"."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix in ("ing", "ed"):
        stem = word.removesuffix(suffix)
        if stem != word and len(stem) > 2 and _VOWEL.search(stem) and not word.endswith("eed"):
            doubled = len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] not in "flsz"
            word = stem[:-1] if doubled else stem
            break
    for ending in "eiy":
        if len(word) > 3:
            word = word.removesuffix(ending)
    return word
