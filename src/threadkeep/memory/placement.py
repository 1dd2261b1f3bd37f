"""Where the messages that a client sent belong in its thread's log."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from threadkeep.memory.arrivals import Arrival
from threadkeep.memory.identity import chains
from threadkeep.store import Entry, Session

_RECENT_VIEWS = 50


@dataclass(frozen=True)
class Placement:
    """Message n of those sent is at position n + `shift` of the thread.

    The first `skip` are a compaction of ours that came back. `chains` are the thread's own for the rest, and
    `start` is the position at which the client's history begins.
    """

    chains: Sequence[bytes]
    skip: int = 0
    shift: int = 0
    start: int = 0
    last_known: Entry | None = None
    """The deepest message that the log has. Everything after it is new."""

    @property
    def first_new(self) -> int:
        return self.last_known.position + 1 - self.shift if self.last_known else 0


def place(session: Session, thread: str, messages: Sequence[Arrival], sent: Sequence[bytes]) -> Placement:
    """`sent` are the chains of `messages` as they stand."""
    columns, order = "length, chain, anchor, start", f"ORDER BY number DESC LIMIT {_RECENT_VIEWS}"
    for length, chain, anchor, start in session.views.values(columns, "thread = ?", thread, then=order):
        if 0 < length <= len(sent) and sent[length - 1] == chain and (entry := session.entry(anchor)):
            own = chains((message.content for message in messages[length:]), entry.chain)
            return Placement(own, length, entry.position + 1 - length, start, deepest(session, thread, own) or entry)
    if (known := deepest(session, thread, sent)) or len(messages) < 2:
        return Placement(sent, last_known=known)
    # A client with a window of its own sends a history that begins in the middle of ours.
    for entry in session.positions_of(thread, messages[0].content):
        own = [entry.chain, *chains((message.content for message in messages[1:]), entry.chain)]
        if (known := deepest(session, thread, own)) and known.position > entry.position:
            return Placement(own, 0, entry.position, entry.position, known)
    return Placement(sent)


def deepest(session: Session, thread: str, own: Sequence[bytes]) -> Entry | None:
    """What is known is a prefix, and mostly all but the last few."""
    low, step = len(own), 1
    while low and not session.entry_by_chain(thread, own[low - 1]):
        low, step = max(0, low - step), step * 4
    known = bisect_left(
        own, True, low, min(len(own), low + step // 4), key=lambda chain: not session.entry_by_chain(thread, chain)
    )
    return session.entry_by_chain(thread, own[known - 1]) if known else None
