"""Derives what a thread sends from what it has stored: the standing compaction, later messages, and our notes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from typing import Any

from threadkeep.memory.threads.incoming import ClientHistory
from threadkeep.memory.threads.placement import Placement
from threadkeep.store import Note, Session, View
from threadkeep.wire import Item, Request
from threadkeep.wire.detect import format_named

Placed = tuple[int | None, Any]
"""A message with its position in the thread, or with None if it is ours."""


@dataclass(frozen=True)
class Sent:
    """A request as a client sent it, whose first `head` messages are the system prompt."""

    given: Any
    body: Item | None
    originals: Sequence[Any]
    head: int
    format: str | None
    model: str | None
    times: Sequence[datetime] = ()
    """Of each of `originals`, if they are not being said now."""


@dataclass(frozen=True)
class Outgoing:
    """`history` is the view's messages and then the later ones. `covered` are those with breakpoints that it hides."""

    sent: Sent
    start: int
    view: View | None
    history: list[Placed]
    covered: list[Placed]
    notes: list[Note]
    numbers: dict[int, int]
    """In the log, by position, of the messages from the view's last one on."""
    generation: int

    @property
    def end(self) -> int:
        return max(self.numbers) + 1

    @property
    def anchor(self) -> int:
        """The number of its last message."""
        return self.numbers[self.end - 1]

    def request(self, notes: Sequence[Note]) -> Request:
        """With these notes in their places."""
        placed = with_notes(self.history, notes, self.sent.format)
        request = self._read([*enumerate(self.sent.originals[: self.sent.head]), *self._numbered(placed)])
        return replace(request, covered=self._read(self._numbered(self.covered)).messages) if self.covered else request

    def position(self, index: int | None) -> int | None:
        """Of the message that has this index in `request`."""
        return None if index is None else index - self.sent.head + self.start

    def _numbered(self, placed: Sequence[Placed]) -> list[Placed]:
        return [(None if at is None else at - self.start + self.sent.head, item) for at, item in placed]

    def _read(self, numbered: Sequence[Placed]) -> Request:
        sent = self.sent
        return Request.of(sent.given, sent.body, numbered, format=sent.format, model=sent.model)


def with_notes(history: Sequence[Placed], notes: Sequence[Note], format: str | None) -> list[Placed]:
    placed, user_item = list(history), format_named(format or "chat").user_item
    positions = list(accumulate((-1 if position is None else position for position, _ in placed), max))
    # From the last place backwards, so that earlier places hold still.
    places = [
        ((bisect_left if note.ahead else bisect_right)(positions, note.position), not note.ahead, note)
        for note in notes
        if note.text
    ]
    for place, _, note in sorted(places, key=lambda each: (each[0], not each[1], each[2].number), reverse=True):
        placed.insert(place, (None, user_item(note.text)))
    return placed


def derive(
    session: Session,
    thread: str,
    sent: Sent,
    client_history: ClientHistory,
    placement: Placement,
    view: View | None,
    notes: list[Note],
) -> Outgoing:
    start, shift = placement.start, placement.shift
    first, end = view.covers if view else start, len(client_history.messages) + shift
    own = max(first, placement.skip + shift)
    # The client's own objects go back to it, unless they are ones that the client lacks or must not send.
    later: dict[int, Any] = {entry.position: entry.item for entry in session.path(thread, first, own)}
    for n in range(own - shift, len(client_history.messages)):
        message = client_history.messages[n]
        later[n + shift] = message.item if message.stripped else sent.originals[sent.head + client_history.places[n]]
    if session.scope.generation:
        later |= {entry.position: entry.item for entry in session.messages.redacted(thread, own, end)}
    history = [(at, item) for at, item in [*((view and view.items) or ()), *later.items()] if item is not None]
    covered: list[Placed] = [
        (max(start, n + shift), client_history.messages[n].item) for n in client_history.marked if n + shift < own
    ]
    return Outgoing(
        sent,
        start,
        view,
        history,
        covered,
        notes,
        session.numbers(thread, first - 1),
        session.scope.generation,
    )
