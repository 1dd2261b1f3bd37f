"""A query, taken apart into words, speakers and dates."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from threadkeep.embeddings import Vectors
from threadkeep.extract.terms import STOP_WORDS, terms
from threadkeep.recall.dates import Days, periods
from threadkeep.recall.passages import key_of
from threadkeep.recall.segment import Array
from threadkeep.recall.words import Lexicon, strengths, word_vectors

MAX_CHARS = 4000
"""Of a longer query, the start and the end are read: that is where people put the question."""
MAX_TERMS = 48

_WORD = re.compile(r"[^\W_]+")
_NAME_IN_CODE = re.compile(r"\w[\w./:@-]{3,}\w|\b\d{4}\b", re.ASCII)
_CODE_LIKE = re.compile(
    r"[a-z][A-Z]|\w[_/]\w|\w\.[A-Za-z]|[A-Za-z]-?\d|\d{5}|^(?!19|20)\d{3}[1-9]$|\d\.\d+\.\d|^[A-Z]{6}"
)
_ABOUT_ASSISTANT = re.compile(
    r"\byou(?:'ve| have| had)? (?:said|told|gave|wrote|made|found|ran|(?!need|proceed)\w+ed)\b"
    r"|\bdid you\b|\byour (?:answer|advice|suggestion|recommendation|list)|\bwe (?:discussed|talked|decided)"
    r"|\b(?:our|the) (?:previous|earlier|last) (?:conversation|chat|discussion)|\bassistant\b|你(?:说|推荐|建议|提到)",
    re.IGNORECASE,
)
_ABOUT_USER = re.compile(r"\b(?:I|my|mine|user)\b|[我私僕]", re.IGNORECASE)
_ASKS_WHEN = re.compile(r"\bwhen\b|\bhow long\b|\b(?:what|which|many) (?:date|day|week|month|year)|\bago\b", re.I)
_ASKS_NUMBER = re.compile(r"\bhow (?:many|much|old|long|often|far)\b|\btotal\b", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    text: str
    words: list[tuple[str, str]]
    """Each distinct term, and how it was written. The arrays have a row for each."""
    terms: Array
    vectors: Vectors
    strengths: Array
    is_speaker: Array
    is_date: Array
    is_own: Array
    is_identifier: Array
    speakers: list[int]
    periods: list[Days]
    about_user: bool
    about_assistant: bool
    asks_when: bool
    asks_number: bool


def clipped(query: str) -> str:
    if len(query) > MAX_CHARS:
        query = f"{query[: MAX_CHARS // 2]}\n{query[-MAX_CHARS // 2 :]}"
    return query.encode("utf-8", "replace").decode().strip()


def parse(text: str, authors: Collection[str], now: datetime) -> Query:
    named, undated = periods(text, now)
    speakers = _named_in(text, authors)
    lexicon = Lexicon()
    own = lexicon.read_own(text)
    topical, names = {*lexicon.read(undated), *own}, set(lexicon.read(" ".join(speakers)))
    in_order, known = lexicon.read(text) + own, list(lexicon.numbers)
    numbers = list({known[number][0]: number for number in in_order}.values())
    if len(numbers) > MAX_TERMS:
        numbers = numbers[: MAX_TERMS // 2] + numbers[-MAX_TERMS // 2 :]
    words = lexicon.words(numbers)
    vectors = word_vectors(words.tokens)
    identifiers = {
        term for name in _NAME_IN_CODE.findall(undated) if _CODE_LIKE.search(name) for term in terms(name)[:1]
    }
    about_assistant = bool(_ABOUT_ASSISTANT.search(text))
    return Query(
        text=text,
        words=[known[number] for number in numbers],
        terms=words.terms,
        vectors=vectors,
        strengths=strengths(vectors),
        is_speaker=np.array([number in names for number in numbers], bool),
        is_date=np.array([number not in topical for number in numbers], bool),
        is_own=np.array([number in own for number in numbers], bool),
        is_identifier=np.array([known[number][0] in identifiers for number in numbers], bool),
        speakers=[key_of(speaker) for speaker in speakers],
        periods=named,
        about_user=bool(_ABOUT_USER.search(text)) and not about_assistant,
        about_assistant=about_assistant,
        asks_when=bool(_ASKS_WHEN.search(text)),
        asks_number=bool(_ASKS_NUMBER.search(text)),
    )


def _named_in(text: str, authors: Collection[str]) -> list[str]:
    """The authors whose first name is in `text`."""
    lower = text.lower()
    # "will" is a word and "Will" a name.
    said = {word.lower() for word in _WORD.findall(text) if word not in STOP_WORDS}
    firsts = ((author, first[0]) for author in authors if (first := _WORD.search(author.lower())))
    return sorted(author for author, first in firsts if first in said or (first[0] > "\u3040" and first in lower))
