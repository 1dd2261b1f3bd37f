"""The entry point of recall."""

from collections.abc import Callable, Collection
from datetime import datetime

from threadkeep.embeddings import Embedder
from threadkeep.extract.terms import terms
from threadkeep.recall.corpus import Corpus, Document
from threadkeep.recall.layout import render
from threadkeep.recall.passages import passage_spans
from threadkeep.recall.result import Hit, Recall


class Retriever:
    """Recall over one corpus."""

    def __init__(self, corpus: Corpus, embedder: Embedder | None = None) -> None:
        self._corpus = corpus
        self.kind = f"v1:{embedder.name if embedder else 'static'}"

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
        """The passages that best answer `query`, within `budget` tokens."""
        wanted, found = set(terms(query[:4000])), []
        for doc in self._corpus.documents(0, self._corpus.state()[0]):
            for start, end in passage_spans(doc.text) if doc.number not in exclude else ():
                text = doc.text[start:end]
                share = len(wanted.intersection(terms(text))) / max(1, len(wanted))
                if share > 0.5 * only_clear:
                    note = remark(doc, text) if remark else ""
                    found.append(Hit(f"m{doc.number}", doc.thread, doc.role, doc.author, doc.at, text, share, {}, note))
        result = Recall()
        for hit in sorted(found, key=lambda hit: -hit.score)[:60]:
            hits = (*result.hits, hit)
            text = render(sorted(hits, key=lambda hit: (hit.at, int(hit.ref[1:]))))
            if (tokens := count(text)) <= budget:
                result = Recall(text, hits, tokens)
        return result
