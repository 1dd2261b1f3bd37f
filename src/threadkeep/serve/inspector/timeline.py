"""A thread's requests, worked out again from its log and its stored compactions."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from threadkeep.errors import NotFoundError
from threadkeep.memory.draw import Placed, with_notes
from threadkeep.memory.entries import pieces_of
from threadkeep.prices import CachePrices, cache_prices
from threadkeep.store import Note, Session, View
from threadkeep.tokens import tokenizer_for
from threadkeep.tokens.text import BUNDLED
from threadkeep.wire import Item, Message, Meter, Request
from threadkeep.wire.detect import format_named


def request_ends(roles: Sequence[str]) -> list[int]:
    """The places of the messages that a model was asked to answer."""
    following = [*roles[1:], "assistant"]
    return [n for n, role in enumerate(roles) if role != "assistant" and following[n] == "assistant"]


class Timeline:
    """A store holds neither system prompts nor tool definitions, so only messages are counted."""

    def __init__(self, session: Session, thread: str, tokenizer: object) -> None:
        self.entries = session.path(thread)
        if not self.entries:
            raise NotFoundError(f"There is no thread {thread!r:.60}.")
        current = {entry.number for entry in self.entries}
        views = session.views.of_thread(thread)
        notes = session.notes.of_thread(thread)
        self._views = [view for view in views if view.anchor in current and view.items is not None]
        self._notes = [note for note in notes if note.anchor in current and note.text]
        self._row = row = session.thread(thread)
        request = Request.read([], format=self.entries[-1].format, model=row.model)
        # Any other name might start a download.
        tokenizer = tokenizer or (row.tokenizer if row.tokenizer in BUNDLED else None)
        self.meter = Meter(request, tokenizer_for(tokenizer, request.model).scaled(row.calibration))
        self.sizes = [self.meter.messages(pieces_of(entry)) for entry in self.entries]
        self.ends = request_ends([entry.role for entry in self.entries]) or [len(self.entries) - 1]

    def sent(self, end: int) -> list[Placed]:
        """The request whose last message is at position `end`."""
        view = self._view(end)
        later = [(entry.position, entry.item) for entry in self.entries[view.covers if view else 0 : end + 1]]
        history = [(at, item) for at, item in [*((view and view.items) or ()), *later] if item is not None]
        return with_notes(history, self._told(view, end), self.entries[-1].format)

    def pieces(self, position: int | None, item: Item) -> list[Message]:
        return format_named(self.entries[-1 if position is None else position].format).pieces(item)

    def chart(self) -> dict[str, Any]:
        totals, of_view = [0, *accumulate(self.sizes)], {view.number: self._size(view.items) for view in self._views}
        of_note = {note.number: self._size(with_notes([], [note], self.entries[-1].format)) for note in self._notes}
        full, sent, cuts, standing = [], [], [], None
        for n, end in enumerate(self.ends):
            view = self._view(end)
            kept = of_view[view.number] - totals[view.covers] if view else 0
            full.append(totals[end + 1])
            sent.append(totals[end + 1] + kept + sum(of_note[note.number] for note in self._told(view, end)))
            cuts += [n] if view is not standing else []
            standing = view
        prices = cache_prices(self.meter.request.model.name)
        return {
            "full": full,
            "sent": sent,
            "compactions": cuts,
            "budget": self._row.budget,
            "saved": 1 - _cost(sent, cuts, prices) / max(1, _cost(full, [], prices)),
            "prices": prices._asdict(),
            "tokenizer": self.meter.tokenizer.name,
        }

    def _view(self, end: int) -> View | None:
        place = bisect_right(self._views, end + 1, key=lambda view: view.covers)
        return self._views[place - 1] if place else None

    def _told(self, view: View | None, end: int) -> list[Note]:
        first = bisect_right(self._notes, view.last_note if view else 0, key=lambda note: note.number)
        return self._notes[first : bisect_right(self._notes, end, key=lambda note: note.position)]

    def _size(self, placed: Sequence[Placed] | None) -> int:
        return sum(self.meter.messages(self.pieces(*each)) for each in placed or ())


def _cost(tokens: Sequence[int], cuts: Sequence[int], prices: CachePrices) -> float:
    """A request reads the one before it from the cache, unless a compaction came between."""
    cut = set(cuts)
    cached = [0 if n in cut else before for n, before in enumerate([0, *tokens[:-1]])]
    return sum(cached) * prices.read + (sum(tokens) - sum(cached)) * prices.write
