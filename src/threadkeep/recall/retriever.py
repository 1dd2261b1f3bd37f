"""The entry point of recall: index what is new, rank, fetch and pack."""

import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, islice

import numpy as np

from threadkeep.embeddings import Embedder, StaticEmbedder
from threadkeep.recall import clarity
from threadkeep.recall.candidates import candidates
from threadkeep.recall.corpus import Corpus, Document
from threadkeep.recall.index import Index
from threadkeep.recall.packing import Found, Packer
from threadkeep.recall.query import Query, clipped, parse
from threadkeep.recall.ranking import WEIGHTS, weigh
from threadkeep.recall.result import Recall
from threadkeep.recall.segment import Array, embedded, passage_key

_FEWEST, _MOST = 250, 10_000
_FOR_CLEAR_ONES = 32  # A clear match stands out in the first pass too.
_FETCH = 24
_ENTRY_TOKENS = 30  # More than a reference and a name take, so that "Sure!" is not a bargain.
_LEADERS = 2


@dataclass(frozen=True)
class _Ranked:
    """A copy of what is needed from the index, so that fetching and packing need no lock."""

    query: Query
    holders: Array
    passages: int
    places: Array
    """The number, start, end and key of each passage, in order of preference."""
    shares: Array
    """What each feature adds to the score of each."""


class Retriever:
    """Recall over one corpus. Creating it loads nothing; `embedder=None` means static embeddings."""

    def __init__(self, corpus: Corpus, embedder: Embedder | None = None) -> None:
        embedder = None if type(embedder) is StaticEmbedder else embedder  # The index has a quicker way to those.
        self._corpus, self._embedder = corpus, embedder
        self._index = Index(corpus, embedder)
        self._lock = threading.Lock()
        self.kind = self._index.kind
        """Names the index's version and the embedder. Stored segments of another kind are of no use."""

    def recall(
        self,
        query: str,
        budget: int,
        count: Callable[[str], int],
        *,
        now: datetime | None = None,
        exclude: Collection[int] = (),
        remark: Callable[[Document, str], str] | None = None,
        only_clear: bool = False,
    ) -> Recall:
        """The passages that best answer `query`, in at most `budget` tokens as `count` counts them. Thread-safe.

        `now` is what "last week" is counted from, and `exclude` holds the numbers of messages to leave out.
        `remark` gives a note to print beside a passage, or "". With `only_clear`, doubt means leaving out.
        """
        query = clarity.point_of(clipped(query)) if only_clear else clipped(query)
        if not query or budget <= 0 or (only_clear and clarity.is_chatter(query)):
            return Recall()
        wanted = _FOR_CLEAR_ONES if only_clear else min(max(_FEWEST, budget // 10), _MOST)
        ranked = self._rank(query, now or datetime.now(UTC), wanted, exclude, by_worth=not only_clear)
        if ranked is None:
            return Recall()
        offers = self._fetch(ranked, clarity.TRIED if only_clear else _FETCH)
        best, packer = list(islice(offers, clarity.TRIED)), Packer(budget, count, remark)
        if only_clear:
            found = packer.pack(clarity.clear_ones(best, ranked.query, ranked.holders, ranked.passages), query)
            return replace(found, is_close=bool(found.hits))
        found = packer.pack(chain(best, offers), query)
        shown = [offer for offer in best if any(hit.ref == f"m{offer.document.number}" for hit in found.hits)]
        return replace(found, is_close=clarity.is_close(shown, ranked.query, ranked.holders, ranked.passages))

    def _rank(self, text: str, now: datetime, wanted: int, exclude: Collection[int], by_worth: bool) -> _Ranked | None:
        vector = embedded(self._embedder, [text])[0] if self._embedder else None
        with self._lock:
            self._index.refresh(exclude)
            table = self._index.table
            if not len(table):
                return None
            if vector is not None:
                self._index.check_width(len(vector))
            query = parse(text, table.authors, now)
            pool = candidates(self._index, query, vector, wanted, exclude)
            if not len(pool.rows):
                return None
            evidence = weigh(self._index, query, pool)
            shares = np.array([evidence.features[name] * weight for name, weight in WEIGHTS.items()], float).T
            order = _preference(shares.sum(axis=1), table["bytes"][pool.rows], evidence.related, by_worth)
            order = order[np.sort(np.unique(table["key"][pool.rows[order]], return_index=True)[1])]
            places = np.stack([table[name][pool.rows[order]] for name in ("number", "start", "end", "key")], axis=1)
            return _Ranked(query, pool.holders, len(table), places, shares[order])

    def _fetch(self, ranked: _Ranked, batch: int) -> Iterator[Found]:
        documents: dict[int, list[Document]] = {}
        for first in range(0, len(ranked.places), batch):
            places, shares = (array[first : first + batch].tolist() for array in (ranked.places, ranked.shares))
            if missing := sorted({place[0] for place in places} - documents.keys()):
                for document in self._corpus.fetch(missing):
                    documents.setdefault(document.number, []).append(document)
            for (number, start, end, key), share in zip(places, shares, strict=True):
                for document in documents.get(number, ()):
                    # It may have been erased or rewritten since it was ranked.
                    if passage_key(document, text := document.text[start:end]) == key:
                        reasons = {name: value for name, value in zip(WEIGHTS, share, strict=True) if value}
                        yield Found(document, start, text, sum(share), reasons)


def _preference(scores: Array, sizes: Array, related: Array, by_worth: bool) -> Array:
    """The best few whatever they cost, then the rest by odds for each token. Among equals the newest wins."""
    order = np.flatnonzero(related)[::-1]
    order = order[np.argsort(-scores[order].round(4), kind="stable")]
    if by_worth:
        rest = order[_LEADERS:]
        worth = scores[rest] - np.log(sizes[rest] / 4 + _ENTRY_TOKENS)
        order[_LEADERS:] = rest[np.argsort(-worth.round(4), kind="stable")]
    return order
