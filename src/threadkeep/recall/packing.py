"""Choose the passages that are worth most for their tokens, and never pass the budget."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from threadkeep.extract.sentences import spans
from threadkeep.extract.terms import terms
from threadkeep.recall import layout
from threadkeep.recall.corpus import Document
from threadkeep.recall.result import Hit, Recall

_MISSES = 12
_SMALLEST_ENTRY = 6


class Found(NamedTuple):
    document: Document
    start: int
    text: str
    score: float
    reasons: dict[str, float]

    @property
    def place(self) -> tuple[datetime, int, bool, int]:
        """In time. Within a message, what the user says follows the tools' results."""
        return self.document.at, self.document.number, self.document.role == "user", self.start


class Packer:
    def __init__(self, budget: int, count: Callable[[str], int], remark: Callable[[Document, str], str] | None) -> None:
        self._budget, self._count, self._remark = budget, count, remark

    def pack(self, offers: Iterable[Found], query: str) -> Recall:
        """`offers` come in order of preference. If the first alone is too long, its best sentence stands in."""
        room, misses = self._budget - self._count(layout.INTRO), 0
        chosen: list[Found] = []
        headings: set[str] = set()
        for n, found in enumerate(offers):
            hit = self._hit(found)
            heading = layout.heading(hit)
            dating = 0 if heading in headings else self._count(f"{heading}\n")
            cost = dating + self._count(f"{layout.entry(hit)}\n")
            if cost > room and not n:
                hit = self._hit(found := _best_sentence(found, query))
                cost = dating + self._count(f"{layout.entry(hit)}\n")
            if cost <= room:
                chosen.append(found)
                headings.add(heading)
                room -= cost
            elif (misses := misses + 1) > _MISSES or room < _SMALLEST_ENTRY:
                break
        return self._within_budget(chosen)

    def _hit(self, found: Found) -> Hit:
        doc, text = found.document, found.text
        note = self._remark(doc, text) if self._remark else ""
        return Hit(f"m{doc.number}", doc.thread, doc.role, doc.author, doc.at, text, found.score, found.reasons, note)

    def _within_budget(self, chosen: list[Found]) -> Recall:
        """Counts of lines need not add up to the count of the whole, so the whole has the last word."""
        while chosen:
            hits = [self._hit(found) for found in _joined(chosen)]
            text = layout.render(hits)
            tokens = self._count(text)
            if tokens <= self._budget:
                return Recall(text, tuple(sorted(hits, key=lambda hit: hit.score)[::-1]), tokens)
            del chosen[min(len(chosen) - 1, len(chosen) * max(0, self._budget) // max(1, tokens) + 1) :]
        return Recall()


def _joined(chosen: list[Found]) -> list[Found]:
    """In time order. Passages that follow each other in a message become one, with the score of the best."""
    joined: list[Found] = []
    for found in sorted(chosen, key=lambda found: found.place):
        last, text = joined[-1] if joined else None, found.document.text
        if last and last.document is found.document and not text[last.start + len(last.text) : found.start].strip():
            best = max(last, found, key=lambda each: each.score)
            joined[-1] = best._replace(start=last.start, text=text[last.start : found.start + len(found.text)])
        else:
            joined.append(found)
    return joined


def _best_sentence(found: Found, query: str) -> Found:
    wanted = set(terms(query))
    start, end = max(
        spans(found.text) or [(0, len(found.text))],
        key=lambda span: len(wanted.intersection(terms(found.text[span[0] : span[1]]))),
    )
    return found._replace(start=found.start + start, text=found.text[start:end])
