"""Where the messages that a client sent belong in its thread's log."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.memory.threads.identity import ROOT, chains, common_start, content_hash
from threadkeep.memory.threads.incoming import ClientHistory, Incoming
from threadkeep.store import LogEntry, Session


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
    last_known: LogEntry | None = None
    """The deepest message that the log has. Everything after it is new."""

    @property
    def first_new(self) -> int:
        return self.last_known.position + 1 - self.shift if self.last_known else 0


def place(session: Session, thread: str, history: ClientHistory) -> Placement:
    messages = history.messages
    if returned := _returned(session, thread, history):
        skip, start, entry = returned
        shift = (entry.position + 1 if entry else 0) - skip
        own = chains(_contents(session, thread, messages, shift)[skip:], entry.chain if entry else ROOT)
        return Placement(own, skip, shift, start, deepest(session, thread, own) or entry)
    erased = session.scope.generation and session.messages.has_redacted(thread)
    sent = chains(_contents(session, thread, messages, 0)) if erased else history.chains
    if (known := deepest(session, thread, sent)) or len(messages) < 2:
        return Placement(sent, last_known=known)
    # A client with a window of its own sends a history that begins in the middle of ours.
    for entry in session.positions_of(thread, messages[0].content):
        own = [entry.chain, *chains((message.content for message in messages[1:]), entry.chain)]
        if (known := deepest(session, thread, own)) and known.position > entry.position:
            return Placement(own, 0, entry.position, entry.position, known)
    return Placement(sent)


def _returned(session: Session, thread: str, history: ClientHistory) -> tuple[int, int, LogEntry | None] | None:
    """If the messages begin like a view of ours: how many match it, its start, and the entry that they reach."""
    # A view that only clipped has no checkpoint to name it.
    best = None
    for trail, anchor, start in session.views.trails(thread, history.view):
        same = common_start(
            [content for content, _ in trail], [each.content.hex() for each in history.messages[: len(trail)]]
        )
        if (same or history.view) and (best is None or same > best[0]):
            best = same, start, session.entry(trail[same][1] if same < len(trail) else anchor)
    # The originals begin like such a view too, and the log then knows more of them than the view does.
    beyond = history.chains[best[0] : best[0] + 1] if best and not history.view else []
    return None if beyond and session.entry_by_chain(thread, beyond[0]) else best


def _contents(session: Session, thread: str, messages: Sequence[Incoming], shift: int) -> list[bytes]:
    """A forgotten message that comes back as we sent it, with our marker, still stands for the original."""
    contents = [message.content for message in messages]
    for entry in session.messages.redacted(thread, shift, len(messages) + shift) if session.scope.generation else ():
        if entry.item and contents[entry.position - shift] == content_hash(session.scope.key, pieces_of(entry)):
            contents[entry.position - shift] = entry.content
    return contents


def deepest(session: Session, thread: str, own: Sequence[bytes]) -> LogEntry | None:
    """What is known is a prefix, and mostly all but the last few."""
    entry = cache(partial(session.entry_by_chain, thread))
    low, step = len(own), 1
    while low and not entry(own[low - 1]):
        low, step = max(0, low - step), step * 4
    known = bisect_left(own, True, low, min(len(own), low + step // 4), key=lambda chain: not entry(chain))
    return entry(own[known - 1]) if known else None
