"""The messages that a client sends, recognised without reading again those that it sent before."""

from __future__ import annotations

import copy
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from threadkeep.memory.threads.identity import ROOT, chains, common_start, content_hash
from threadkeep.memory.threads.signing import Signer, ViewId
from threadkeep.store import LogEntry
from threadkeep.wire import REMOVE, Format, Item, Message, Path, Request
from threadkeep.wire.breakpoints import has_breakpoint
from threadkeep.wire.detect import format_named
from threadkeep.wire.message import edited
from threadkeep.wire.request import plain_item
from threadkeep.wire.rules.alternation import PAUSE


@dataclass(slots=True)
class Incoming:
    """`item` is the message as plain JSON, less any note or checkpoint of ours that came back in it."""

    item: Item
    format: Format
    content: bytes
    stripped: bool
    marked: bool
    """Whether it has a cache breakpoint."""

    @property
    def pieces(self) -> list[Message]:
        return self.format.pieces(self.item)

    @property
    def role(self) -> str:
        return self.pieces[0].role

    @classmethod
    def logged(cls, entry: LogEntry) -> Incoming:
        return cls(entry.item or {}, format_named(entry.format), entry.content, stripped=False, marked=False)


def incoming_of(request: Request, signer: Signer, originals: Sequence[Any]) -> dict[int, Incoming | None]:
    """By index, for the messages of `request`. A message that was all ours is None."""
    found: dict[int, Incoming | None] = {}
    for index, run in groupby(request.messages, lambda message: message.index or 0):
        pieces = list(run)
        item = pieces[0].item if len(pieces) == 1 else plain_item(originals[index], index)
        found[index] = incoming(item, pieces, request.format, signer)
    return found


def incoming(item: Item, pieces: list[Message], format: Format, signer: Signer) -> Incoming | None:
    if pieces[0].text == PAUSE:
        return None
    ours = any(piece.role == "user" and signer.opened(piece.text)[0] != piece.text for piece in pieces)
    if ours:
        item = _without_ours(format.made(item), signer)
        pieces = format.pieces(item)
        if not any(piece.parts for piece in pieces):
            return None
    return Incoming(item, format, content_hash(signer.key, pieces), ours, has_breakpoint(item))


class ClientHistory:
    """What one client sent last. Comparing with a copy of it costs far less than hashing it again."""

    def __init__(self, format: str | None, model: str | None) -> None:
        self._format, self._model = format, model
        self._signer = Signer(b"")
        self.view: ViewId | None = None
        """The view whose checkpoint the messages begin with."""
        self.format = format
        """As stated, or else as any of the messages shows. Those that outlast a cut may show none."""
        self._copies: list[Any] = []
        self._all: list[Incoming | None] = []
        self.messages: list[Incoming] = []
        self.places: list[int] = []
        """Where each of `messages` stood after the system prompt."""
        self.chains: list[bytes] = []
        self.marked: list[int] = []
        """Which of `messages` have a cache breakpoint."""

    def update(self, given: Any, body: Item | None, originals: Sequence[Any], head: int, signer: Signer) -> None:
        """Takes in a request whose first `head` messages are its system prompt."""
        if signer != self._signer:
            self._reset(signer)
        # On a long history even a slice shows in the time, so there is one, and the new messages join it later.
        sent, changed = originals[head : head + len(self._copies)], []
        sent = sent if isinstance(sent, list) else list(sent)
        if sent != self._copies:
            changed = [n for n, (now, before) in enumerate(zip(sent, self._copies, strict=False)) if now != before]
        changed += range(len(sent), len(originals) - head)
        sent += originals[head + len(sent) :]
        copies = [_snapshot(sent[n], n + head) for n in changed]
        numbered = [(n + head, sent[n]) for n in changed]
        request = Request.of(given, body, numbered, format=self._format, model=self._model)
        fresh = incoming_of(request, signer, originals)
        shown = None if request.format_is_guess or not changed else request.format.name
        if changed[:1] == [0]:
            self.view = signer.opened(request.messages[0].text)[1] if request.messages[0].role == "user" else None
        is_another = changed[:1] == [0] and len(changed) == len(sent) and not self.view
        self.format = shown if is_another else shown or self.format
        del self._copies[len(sent) :], self._all[len(sent) :]
        for n, snapshot in zip(changed, copies, strict=True):
            if new := fresh[n + head]:  # the caller may change its own object later
                new.item = snapshot if isinstance(snapshot, dict) and new.item is sent[n] else _copy(new.item)
            self._copies[n : n + 1], self._all[n : n + 1] = [snapshot], [new]
        self._list(changed[0] if changed else len(sent))

    def _list(self, first: int) -> None:
        """Brings the public lists up to date from the `first` message that changed."""
        kept = bisect_left(self.places, first)
        before = self.messages[kept:]
        self.places[kept:] = [n for n in range(first, len(self._all)) if self._all[n]]
        self.messages[kept:] = filter(None, self._all[first:])
        self.marked = [n for n in self.marked if n < kept] + [
            n for n in range(kept, len(self.messages)) if self.messages[n].marked
        ]
        # Moving a breakpoint changes a message but not its hash.
        kept += common_start([each.content for each in before], [each.content for each in self.messages[kept:]])
        self.chains[kept:] = chains(
            (each.content for each in self.messages[kept:]), self.chains[kept - 1] if kept else ROOT
        )

    def _reset(self, signer: Signer) -> None:
        self._signer = signer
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


def _without_ours(message: Message, signer: Signer) -> Item:
    changes: dict[Path, object] = {}
    for part in message.parts:
        if part.kind == "text" and part.path and (rest := signer.opened(part.text)[0]) != part.text:
            changes |= {part.path: rest} if rest.strip() else {part.path[:2]: REMOVE}
    item: Item = edited(message.item, changes)
    return item
