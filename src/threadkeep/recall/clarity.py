"""Whether a passage is so clearly relevant that it may enter a prompt unasked.

Ranking is relative: some passage always comes first. These tests are absolute, and the same for every embedder.
"""

import re

import numpy as np

from threadkeep.embeddings.protocol import unit_rows
from threadkeep.extract.sentences import sentences
from threadkeep.extract.terms import terms
from threadkeep.recall.packing import Found
from threadkeep.recall.query import Query
from threadkeep.recall.segment import Array
from threadkeep.recall.words import Lexicon, strengths, word_vectors, words_of

TRIED, SHOWN = 12, 5

# What steers a conversation or frames a question without giving it a subject.
_CHATTER = frozenset(
    terms(
        """
        thx ty cheers appreciate appreciated welcome sorry bye goodbye morning evening night later lol haha hmm oh ah wow
        yeah yep yup nope sure fine good great nice cool awesome perfect excellent amazing wonderful brilliant lovely
        right alright correct exactly agreed understood interesting helpful useful lot much really well still already
        continue proceed go going ahead keep carry next stop wait retry try redo undo done finish resume repeat start
        sound look seem make sense got get see work fix run check need want like love know think mean understand
        tell say said give show help explain elaborate remind remember recall mention mentioned wonder wondering
        something anything everything nothing thing things one way bit little many kind sort
        idea tip advice suggest suggestion recommend recommendation question answer example detail shorter longer
        gracias merci danke obrigado obrigada grazie спасибо
        """
    )
)
_CJK_CHATTER = re.compile(
    "谢谢|謝謝|多谢|感谢|继续|繼續|好的|你好|您好|明白|知道|可以|没问题|再见|太好了|告诉|记得"
    "|続けて|続き|了解|お願い|大丈夫|教えて|覚えて|下さい|承知"
)
_IDENTIFIER = re.compile(r"[^\W\d]\w*(?:[_/]\w|\.[^\W\d]{2}|[-.]?\d\d)")
_SYNONYM = 0.55


def is_chatter(query: str) -> bool:
    """Whether `query` names no subject, as "thanks, go on" does not."""
    chunks = _CJK_CHATTER.sub(" ", query).split()
    return all(term in _CHATTER or term.isdigit() for chunk in chunks for term, _ in words_of(chunk))


class Judge:
    def __init__(self, query: Query, holders: Array, passages: int) -> None:
        self._query, self._lexicon = query, Lexicon()
        subject = np.array([not is_chatter(word) or word.isdigit() for word in query.words], bool)
        subject &= ~query.is_speaker & ~query.is_date
        # As if a thousand other passages came with the scope, so that a small one does not make every word common.
        self._rarity = np.log((passages + 1000) / (holders + 1))
        # Most pairs of Chinese characters straddle two words, so one that nobody has used says little.
        straddles = (holders == 0) & np.array([word >= "\u0e00" and len(word) == 2 for word in query.words], bool)
        self._scale = subject * np.where(straddles, 0.2, 1)
        self._weights = self._scale * np.sqrt(query.strengths * self._rarity)
        self._identifiers = np.array([bool(_IDENTIFIER.search(word)) for word in query.words], bool)
        self._passages = passages

    def measure(self, found: Found) -> tuple[float, ...]:
        q = self._query
        pieces = [piece for piece in map(self._lexicon.read, sentences(found.text)) if piece]
        if not pieces or not self._weights.any():
            return (0,) * 7
        words = self._lexicon.words([number for piece in pieces for number in piece])
        vectors = word_vectors(words.tokens)
        same = words.terms[:, None] == q.terms
        like = np.where(same, 1, unit_rows(vectors) @ unit_rows(q.vectors).T)
        like = np.where(like >= _SYNONYM, like, 0)
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        by_sentence = np.maximum.reduceat(like, starts)
        shares = self._weights / self._weights.sum()
        # A word without a vector is given a direction of its own.
        bare, bare_q = ~vectors.any(axis=1), ~q.vectors.any(axis=1) * self._scale * q.strengths
        sums, asked = np.add.reduceat(vectors, starts), self._scale @ q.vectors
        dots = sums @ asked + np.maximum.reduceat(same, starts) @ (bare_q * q.strengths)
        sizes = (sums**2).sum(axis=1) + np.add.reduceat(bare * strengths(vectors) ** 2, starts)
        cos = dots / np.sqrt(np.maximum(sizes * (asked @ asked + bare_q @ bare_q), 1e-9))
        cover = like.max(axis=0)
        return (
            cover @ shares,
            (by_sentence @ shares).max(),
            cos.max(),
            cover @ (self._rarity * self._scale),
            (cover * self._scale > 0).sum(),
            (self._scale > 0).sum(),
            cover @ (self._scale * q.strengths),
        )

    def is_clear(self, found: Found) -> bool:
        return self.measure(found)[0] > 0.6
