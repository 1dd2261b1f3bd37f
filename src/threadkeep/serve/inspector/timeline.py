"""A thread's requests, worked out again from its log and its stored compactions."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Literal

from threadkeep.compaction.checkpoint import Checkpoint
from threadkeep.errors import NotFoundError
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact
from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.memory.threads.outgoing import Placed, with_notes
from threadkeep.store import Note, Session, View
from threadkeep.tokens import tokenizer_for
from threadkeep.tokens.text import BUNDLED
from threadkeep.wire import Item, Message, Meter, Request
from threadkeep.wire.detect import format_named

Record = Literal["whole", "erased", "none"]
"""What the store has of a request: all that it takes to show it, or less since a `forget`, or it never saw it sent."""


def request_ends(roles: Sequence[str]) -> list[int]:
    """The places of the messages that a model was asked to answer."""
    following = [*roles[1:], "assistant"]
    return [n for n, role in enumerate(roles) if role != "assistant" and following[n] == "assistant"]


class Timeline:
    """A store holds neither system prompts nor tool definitions, so only messages are counted."""

    def __init__(self, session: Session, thread: str, tokenizer: object) -> None:
        self.name, self.entries = thread, session.path(thread)
        if not self.entries:
            raise NotFoundError(f"There is no thread {thread!r:.60}.")
        self._positions = {entry.number: entry.position for entry in self.entries}
        views = [view for view in session.views.of_thread(thread) if view.anchor in self._positions]
        notes = [note for note in session.notes.of_thread(thread) if note.anchor in self._positions]
        self._views = [view for view in views if view.items is not None]
        self._notes = [note for note in notes if note.text]
        self._row = row = session.thread(thread)
        # The first request that a thread fits, and the first after a `forget`, leave a note, if only an empty one.
        self._first_recorded = min((self._positions[each.anchor] for each in notes), default=len(self.entries))
        self._was_erased = bool(row.budget and session.scope.generation)
        self.secrets, self._pins = list(session.secrets.first_given()), session.pinned()
        self._facts = [Fact.from_dict(row.fact) for row in session.facts.all()]
        request = Request.read([], format=self.entries[-1].format, model=row.model)
        # Any other name might start a download.
        tokenizer = tokenizer or (row.tokenizer if row.tokenizer in BUNDLED else None)
        self.meter = Meter(request, tokenizer_for(tokenizer, request.model).scaled(row.calibration))
        self.sizes = [self.meter.messages(pieces_of(entry)) for entry in self.entries]
        self.ends = request_ends([entry.role for entry in self.entries]) or [len(self.entries) - 1]

    def masked(self, text: str) -> str:
        return mask(text, self.secrets)

    def record_of(self, end: int) -> Record:
        return "whole" if end >= self._first_recorded else "erased" if self._was_erased else "none"

    def sent(self, end: int) -> list[Placed]:
        """The request whose last message is at position `end`."""
        view = self._view(end)
        later = [(entry.position, entry.item) for entry in self.entries[view.covers if view else 0 : end + 1]]
        history = [(at, item) for at, item in [*((view and view.items) or ()), *later] if item is not None]
        return with_notes(history, self._told(view, end), self.entries[-1].format)

    def stated(self, end: int) -> tuple[str | None, list[str]]:
        """The goal, and the rules and pins, at a request. They are its checkpoint's, or else the latest given."""
        view = self._view(end) or next(iter(self._views), None)
        texts = (
            piece.text for at, item in (view and view.items) or () if at is None for piece in self.pieces(at, item)
        )
        goal, *given = json.loads(self._row.stated or "[]") or [""]
        parsed = (found[0] for text in texts if (found := Checkpoint.parse(text)))
        checkpoint = next(parsed, Checkpoint(goal=goal, pinned=given))
        told = {ref for note in self._notes if self._positions[note.anchor] <= end for ref in note.refs}
        told |= set(view.refs if view and view.covers <= end + 1 else ())
        is_last = end == self.ends[-1] or self.record_of(end) != "whole"
        pins = {self.masked(pin.text): is_last or pin.ref in told for pin in self._pins}
        rules = [*(rule for rule in checkpoint.pinned if rule not in pins), *filter(pins.get, pins)]
        return checkpoint.goal or None, rules

    def facts(self, end: int) -> list[Fact]:
        """Those that had been stated by a request."""
        last = self.entries[end].number
        return [fact for fact in self._facts if min((int(ref[1:]) for ref in fact.source_turn_ids), default=0) <= last]

    def pieces(self, position: int | None, item: Item) -> list[Message]:
        return format_named(self.entries[-1 if position is None else position].format).pieces(item)

    def chart(self) -> dict[str, Any]:
        totals, of_view = [0, *accumulate(self.sizes)], {view.number: self._size(view.items) for view in self._views}
        of_note = {note.number: self._size(with_notes([], [note], self.entries[-1].format)) for note in self._notes}
        full, sent, cuts, standing = [], list[int | None](), [], None
        for n, end in enumerate(self.ends):
            view = self._view(end)
            kept = of_view[view.number] - totals[view.covers] if view else 0
            full.append(totals[end + 1])
            tokens = totals[end + 1] + kept + sum(of_note[note.number] for note in self._told(view, end))
            sent.append(tokens if self.record_of(end) == "whole" else None)
            cuts += [n] if view is not standing else []
            standing = view
        about = {"budget": self._row.budget, "tokenizer": self.meter.tokenizer.name}
        return {"full": full, "sent": sent, "compactions": cuts, **about}

    def _view(self, end: int) -> View | None:
        place = bisect_right(self._views, end + 1, key=lambda view: view.covers)
        return self._views[place - 1] if place else None

    def _told(self, view: View | None, end: int) -> list[Note]:
        first = bisect_right(self._notes, view.last_note if view else 0, key=lambda note: note.number)
        return self._notes[first : bisect_right(self._notes, end, key=lambda note: self._positions[note.anchor])]

    def _size(self, placed: Sequence[Placed] | None) -> int:
        return sum(self.meter.messages(self.pieces(*each)) for each in placed or ())
