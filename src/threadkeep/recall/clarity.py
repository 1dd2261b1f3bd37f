"""Whether a passage is so clearly relevant that it may enter a prompt unasked.

Ranking is relative: some passage always comes first. These tests are absolute, and the same for every embedder.
"""

import math
import re
from collections.abc import Sequence, Sized
from itertools import chain

import numpy as np

from threadkeep.embeddings.protocol import products, unit_rows
from threadkeep.extract.sentences import sentences
from threadkeep.extract.terms import terms
from threadkeep.recall import prefixes
from threadkeep.recall.matching import dot
from threadkeep.recall.packing import Found
from threadkeep.recall.query import Query
from threadkeep.recall.segment import Array
from threadkeep.recall.words import MIDDLING, OWN, Lexicon, analysed, chunks, word_vectors

TRIED, _SHOWN = 6, 5
_BEHIND = 2.5  # How far a score may trail that of the first clear passage.
_BRIEF = 14  # distinct terms
_SYNONYM = 0.55
_LEAST_COVERED = 0.3
_FEW_HOLDERS = 20
_OWNED, _NOT_OWNED = 0.1, -0.4

# What steers a conversation or frames a question without giving it a subject.
_CHATTER = frozenset(
    terms(
        """
        thx ty cheers appreciate welcome sorry bye goodbye morning evening night later lol haha hmm oh ah wow
        yeah yep yup nope sure fine good great nice cool awesome perfect excellent amazing wonderful brilliant lovely
        right alright correct exactly agreed understood interesting helpful useful lot really well still already
        continue proceed go going ahead keep carry next stop wait retry try redo undo done finish resume repeat start
        sound look seem make sense got get see work fix run check need want like love know think mean understand
        tell say said give show help explain elaborate remind remember recall mention wonder
        something anything everything nothing thing one way bit little many kind sort
        idea tip advice suggest suggestion recommend recommendation question answer example detail shorter longer
        gracias merci danke obrigado obrigada grazie спасибо شكر תודה
        """
    )
)
_CJK_CHATTER = re.compile(
    "谢谢|謝謝|多谢|感谢|继续|繼續|好的|你好|您好|明白|知道|可以|没问题|再见|太好了|告诉|记得"
    "|続けて|続き|了解|お願い|大丈夫|教えて|覚えて|下さい|承知"
)
# "Where do I work?" has a subject, though "that works" has none.
_ASKED_OF_SELF = re.compile(r"\b(?:wh\w+|how) [^.?!]{0,30}?\b(?:I|we) (work|run|like|love|want)", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:it|its|that|this|these|those|them|they|their|there|he|she|him|her|one|ones)\b", re.I)
_IDENTIFIER = re.compile(r"[a-z]\w*(?:_[a-z]|/\w+[./]\w|[a-z]\.[a-z]{2}|-\d{3})")


def is_close(offers: list[Found], query: Query, holders: Array, passages: int) -> bool:
    """Whether any of the best passages really matches what was asked for, and is not merely the least far."""
    subject = _subject(query.text) or {term for term, _ in query.words}
    return bool(_Judge(query, subject, holders, passages).clear(offers))


def is_chatter(query: str) -> bool:
    """Whether `query` names no subject, as "thanks, go on" does not."""
    return all(term.isdigit() for term in _subject(query))


def point_of(turn: str) -> str:
    """No passage covers a long turn. What it asks last stands for it, with the identifiers that it names."""
    if len(set(terms(turn))) <= _BRIEF:
        return turn
    said = sentences(turn)
    last = next((n for n in reversed(range(len(said))) if said[n].endswith(("?", "？"))), len(said) - 1)
    first = last
    while first > 0 and last - first < 2 and (_POINTS_BACK.search(said[first]) or is_chatter(said[first])):
        first -= 1
    point = " ".join(said[first : last + 1])
    named = [word for word in turn.split() if not word.isalpha() and word not in point and _IDENTIFIER.search(word)]
    return " ".join([point, *named[-_BRIEF:]])


def clear_ones(offers: list[Found], query: Query, holders: Array, passages: int) -> list[Found]:
    """`offers` come best first. Of all `passages` in the scope, `holders` hold each term of the query."""
    clear = _Judge(query, _subject(query.text), holders, passages).clear(offers)
    return [found for found in clear[:_SHOWN] if found.score >= clear[0].score - _BEHIND]


def _subject(query: str) -> set[str]:
    said = {term for chunk in chunks(_CJK_CHATTER.sub(" ", query)) for (term, _), _ in analysed(chunk)}
    return (said - _CHATTER).union(terms(" ".join(_ASKED_OF_SELF.findall(query))))


class _Judge:
    def __init__(self, query: Query, subject: set[str], holders: Array, passages: int) -> None:
        self._query, self._lexicon = query, Lexicon()
        self._directions = unit_rows(query.vectors)
        counted = np.array([term in subject for term, _ in query.words], bool) & ~query.is_speaker & ~query.is_date
        self._own = query.is_own & np.array([term.removeprefix(OWN) in subject for term, _ in query.words], bool)
        # Most pairs of Chinese characters straddle two words, so one that nobody has used says little.
        # The same goes for the several readings of an Arabic word.
        guesses = [(term >= "\u0e00" and len(term) == 2) or prefixes.may_be_prefixed(term) for term, _ in query.words]
        self._counted = counted * np.where(np.array(guesses, bool) & (holders == 0), 0.2, 1)
        # As if a thousand other passages came with the scope, so that a small one does not make every word common.
        self._rarity = np.log((passages + 1000) / (holders + 1))
        weights = self._counted * np.sqrt(query.strengths * self._rarity)
        self._shares = weights / max(weights.sum(), 1e-9)
        identifiers = np.array([bool(_IDENTIFIER.search(term)) for term, _ in query.words], bool)
        self._decisive = identifiers & (holders <= _FEW_HOLDERS)
        self._asked = dot(query.vectors.T, self._counted)
        self._bare_asked = ~query.vectors.any(axis=1) * self._counted * query.strengths
        self._asked_size = dot(self._asked, self._asked) + dot(self._bare_asked, self._bare_asked)
        # The more passages there are, the better the best one matches by chance.
        self._bar = 1 + 0.1 * math.log10(passages)

    def clear(self, offers: list[Found]) -> list[Found]:
        """The evidence is the share of the query that is covered, the closest sentence, and how rare the match is."""
        read = [(found, [*filter(None, map(self._lexicon.read, sentences(found.text)))]) for found in offers]
        read = [(found, pieces) for found, pieces in read if pieces]
        if not read or not self._counted.any():
            return []
        pieces = [piece for _, some in read for piece in some]
        firsts = _starts([some for _, some in read])
        by_sentence, same, cosines = self._matches(pieces)
        anywhere = np.maximum.reduceat(by_sentence, firsts)
        covered = (dot(anywhere, self._shares) + np.maximum.reduceat(dot(by_sentence, self._shares), firsts)) / 2
        surprise = np.minimum(dot(anywhere, self._rarity * self._counted), 30) / 50
        evidence = covered + np.maximum.reduceat(cosines, firsts) + surprise
        decided = np.logical_or.reduceat(same[:, self._decisive].any(axis=1), firsts)
        return [
            found
            for n, (found, _) in enumerate(read)
            if decided[n] or (covered[n] >= _LEAST_COVERED and evidence[n] + self._ownership(found) >= self._bar)
        ]

    def _matches(self, pieces: list[list[int]]) -> tuple[Array, Array, Array]:
        """For each sentence: its closest likeness to each query word, whether it has that very term, and its cosine."""
        words = self._lexicon.words(list(self._lexicon.numbers.values()))
        vectors, same = word_vectors(words.tokens), words.terms[:, None] == self._query.terms
        lengths = np.sqrt(np.einsum("wd,wd->w", vectors, vectors))
        likeness = np.where(same, 1, products(vectors, self._directions) / np.maximum(lengths, 1e-12)[:, None])
        text, starts = np.fromiter(chain.from_iterable(pieces), np.intp), _starts(pieces)
        closest = np.maximum.reduceat(np.where(likeness >= _SYNONYM, likeness, 0)[text], starts)
        same = np.logical_or.reduceat(same[text], starts)
        # Not `reduceat`, which is several times slower on rows this wide.
        sums = np.array([vectors.take(piece, 0).sum(axis=0) for piece in pieces])
        # A word that has no vector counts as a direction of its own.
        dots = dot(sums, self._asked) + dot(same, self._bare_asked * self._query.strengths)
        sizes = (sums**2).sum(axis=1) + np.add.reduceat((lengths == 0)[text] * MIDDLING**2, starts)
        return closest, same, dots / np.sqrt(np.maximum(sizes * self._asked_size, 1e-9))

    def _ownership(self, found: Found) -> float:
        """Asked "where do I live?", "I live in Porto" is clear and "live music" is not."""
        if not self._own.any():
            return 0
        owned = self._lexicon.words(self._lexicon.read_own(found.text) if found.document.role == "user" else []).terms
        is_shared = not set(self._query.terms[self._own].tolist()).isdisjoint(owned.tolist())
        return _OWNED if is_shared else _NOT_OWNED * float(self._shares.max()) ** 2


def _starts(runs: Sequence[Sized]) -> Array:
    return np.cumsum([0, *map(len, runs[:-1])])
