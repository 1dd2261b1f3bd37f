"""Cut a sentence into words, and describe each word: its classes, its shape and its static vector."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from threadkeep.embeddings import Vectors, static

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Kana, Han and Hangul, which are read a character at a time unless the lexicon knows a longer word."""

_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0900-\u097f])"  # Devanagari vowel signs are not letters to `re`.
_ASCII_WORD = re.compile(r"\w++(?:[./]\w++)*+/?|\S", re.ASCII)
_ELISION = re.compile(r"\b([cdjlmnst]|qu)'(?=[aeiouhéèêà]\w)")
_HYPHEN = re.compile(r"-(?<=\w-)(?=\w)")
_SHAPES = re.compile(
    r"""(?P<number> \d.* )
      | (?P<code>   .*\w[./_].* )
      | (?P<past>   \w{2,}ed )
      | (?P<gerund> \w{2,}ing )
      | (?P<adverb> \w{3,}ly )
      | (?P<plural> \w{2,}[^s\W]s )
      | (?P<asks>   [?？¿؟] )
      | (?P<pause>  [,;:，、；：—–-] )
      | (?P<quote>  ["“”«»「」] )
      | (?P<symbol> [{}\[\]<>=|\\()*#] )""",
    re.VERBOSE,
)


@cache
def lexicon() -> dict[str, frozenset[str]]:
    """Each word class by name, in all languages."""
    return {name: frozenset(members.replace("|", " ").split()) for name, members in _entries()}


@cache
def english(classes: str = "") -> frozenset[str]:
    """The English words of the named classes, or of all."""
    chosen = (members for name, members in _entries() if not classes or name in classes.split())
    return frozenset(word for members in chosen for word in members.partition("|")[0].split())


@cache
def foreign() -> frozenset[str]:
    """The words of all classes that are not English."""
    return frozenset().union(*lexicon().values()) - english()


@cache
def _entries() -> list[tuple[str, str]]:
    text = files(__package__).joinpath("lexicon.txt").read_text("utf-8")
    return [paragraph.partition(":")[::2] for paragraph in text.split("\n\n") if not paragraph.startswith("#")]


def words(sentence: str) -> list[str]:
    """Lower-case words and marks. Apostrophes, hyphens and a final stop go, since people type them or not at will."""
    text = sentence.lower().rstrip(".。 ").replace("’", "'")
    if "-" in text:
        text = _HYPHEN.sub(" ", text)
    if text.isascii():
        return _ASCII_WORD.findall((_ELISION.sub(r"\1 ", text) if "'" in text else text).replace("'", ""))
    return _any_word().findall(_ELISION.sub(r"\1 ", text).replace("'", ""))


def having(said: Sequence[str], *classes: str) -> bool:
    """Whether any of the words is in any of the named classes."""
    return any(not lexicon()[name].isdisjoint(said) for name in classes)


def describe(vocabulary: Sequence[str]) -> Vectors:
    """A row for each word: its direction in the static embeddings, its weight there, its classes and its shape."""
    return np.array([_described(word) if len(word) < 30 else _description(word) for word in vocabulary])


def _description(word: str) -> Vectors:
    total, width = static().matrix[static().token_ids(word)].sum(axis=0, dtype=np.float32), len(lexicon())
    length = math.sqrt(np.vecdot(total, total))
    row = np.zeros(len(total) + 1 + width + _SHAPES.groups, np.float32)
    row[: len(total)], row[len(total)] = total / max(length, 1e-12), math.log1p(length) - 2
    marks = row[len(total) + 1 :]
    if word in _class_columns():
        marks[_class_columns()[word]] = 1
    if (shape := _SHAPES.fullmatch(word)) and shape.lastindex:
        marks[width + shape.lastindex - 1] = 1
    return row


_described = lru_cache(maxsize=8192)(_description)


@cache
def _class_columns() -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, members in enumerate(lexicon().values()):
        for word in members:
            columns.setdefault(word, []).append(column)
    return columns


@cache
def _any_word() -> re.Pattern[str]:
    known = [word for word in _class_columns() if len(word) > 1 and word[0] >= "\u3040"]
    longest_first = "|".join(sorted(known, key=lambda word: (-len(word), word)))
    return re.compile(rf"{_LETTER}++(?:[./]{_LETTER}++)*+/?|(?=[\u3040-\ud7af])(?:{longest_first})|\S")
