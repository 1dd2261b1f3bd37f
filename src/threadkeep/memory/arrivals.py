"""The messages that a client sends, recognised without reading again those that it sent before."""

from __future__ import annotations

import copy
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

from threadkeep.memory.identity import ROOT, chains, content_hash
from threadkeep.wire import REMOVE, Format, Item, Message, Path, Request
from threadkeep.wire.breakpoints import breakpoints
from threadkeep.wire.message import edited
from threadkeep.wire.request import plain_item

NOTE_OPEN, NOTE_CLOSE = "<threadkeep-memory>", "</threadkeep-memory>"
# A note holds no tag of ours, so the search for its end stops at the next one.
_NOTE = re.compile(rf"{NOTE_OPEN}(?:[^<]++|<(?!/?threadkeep))*+{NOTE_CLOSE}\n*")


@dataclass(slots=True)
class Arrival:
    """`item` is the message as plain JSON, less any note of ours that came back in it."""

    item: Item
    format: Format
    content: bytes
    stripped: bool
    marked: bool
    """Whether it has a cache breakpoint."""

    @property
    def pieces(self) -> list[Message]:
        return self.format.pieces(self.item)


def arrivals_of(request: Request, key: bytes, originals: Sequence[Any]) -> dict[int, Arrival | None]:
    """By index, for the messages of `request`. A message that was nothing but a note is None."""
    found: dict[int, Arrival | None] = {}
    for index, run in groupby(request.messages, lambda message: message.index or 0):
        pieces = list(run)
        item = pieces[0].item if len(pieces) == 1 else plain_item(originals[index], index)
        stripped = any(piece.role == "user" and NOTE_OPEN in piece.text for piece in pieces)
        if stripped:
            item = _without_notes(request.format.made(item))
            pieces = request.format.pieces(item)
        if stripped and not any(piece.parts for piece in pieces):
            found[index] = None
        else:
            found[index] = Arrival(item, request.format, content_hash(key, pieces), stripped, any(breakpoints(item)))
    return found


class Arrivals:
    """What one client sent last. Comparing with a copy of it costs far less than hashing it again."""

    def __init__(self, format: str | None, model: str | None) -> None:
        self._format, self._model = format, model
        self._key = b""
        self._copies: list[Any] = []
        self._all: list[Arrival | None] = []
        self.messages: list[Arrival] = []
        self.places: list[int] = []
        """Where each of `messages` stood after the system prompt."""
        self.chains: list[bytes] = []
        self.marked: list[int] = []
        """Which of `messages` have a cache breakpoint."""

    def update(self, given: Any, body: Item | None, originals: Sequence[Any], head: int, key: bytes) -> None:
        """Takes in a request whose first `head` messages are its system prompt."""
        if key != self._key:
            self._reset(key)
        sent, known = list(originals[head:]), min(len(originals) - head, len(self._copies))
        changed = (
            [] if sent[:known] == self._copies[:known] else [n for n in range(known) if sent[n] != self._copies[n]]
        )
        changed += range(known, len(sent))
        copies = [_snapshot(sent[n], n + head) for n in changed]
        numbered = [(n + head, sent[n]) for n in changed]
        fresh = arrivals_of(Request.of(given, body, numbered, format=self._format, model=self._model), key, originals)
        del self._copies[len(sent) :], self._all[len(sent) :]
        for n, snapshot in zip(changed, copies, strict=True):
            arrival = fresh[n + head]
            if arrival:  # the caller may change its own object later
                arrival.item = (
                    snapshot if isinstance(snapshot, dict) and arrival.item is sent[n] else _copy(arrival.item)
                )
            self._copies[n : n + 1], self._all[n : n + 1] = [snapshot], [arrival]
        self._list(changed[0] if changed else len(sent))

    def _list(self, first: int) -> None:
        """Brings the public lists up to date from the `first` message that changed."""
        kept = bisect_left(self.places, first)
        before = self.messages[kept:]
        self.places[kept:] = [n for n in range(first, len(self._all)) if self._all[n]]
        self.messages[kept:] = [arrival for arrival in self._all[first:] if arrival]
        self.marked = [n for n in self.marked if n < kept] + [
            n for n in range(kept, len(self.messages)) if self.messages[n].marked
        ]
        # Moving a breakpoint changes a message but not its hash.
        kept += sum(
            1
            for _ in takewhile(
                bool, (a.content == b.content for a, b in zip(before, self.messages[kept:], strict=False))
            )
        )
        self.chains[kept:] = chains(
            (each.content for each in self.messages[kept:]), self.chains[kept - 1] if kept else ROOT
        )

    def _reset(self, key: bytes) -> None:
        self._key = key
        for each in (self._copies, self._all, self.messages, self.places, self.chains, self.marked):
            each.clear()


def _snapshot(original: Any, index: int) -> Any:
    plain_item(original, index)  # refuses what is too deep to copy
    return _copy(original)


def _copy(value: Any) -> Any:
    """Like deepcopy, and several times quicker on JSON."""
    if isinstance(value, dict):
        return {key: inner if type(inner) is str else _copy(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_copy(inner) for inner in value]
    return value if isinstance(value, str | int | float | None) else copy.deepcopy(value)


def _without_notes(message: Message) -> Item:
    changes: dict[Path, object] = {}
    for part in message.parts:
        if part.kind == "text" and part.path and (rest := _NOTE.sub("", part.text)) != part.text:
            changes |= {part.path: rest} if rest.strip() else {part.path[:2]: REMOVE}
    item: Item = edited(message.item, changes)
    return item
