"""Recognises a forgotten message when a client sends it again."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import blake2b

from threadkeep.extract.chatter import is_chatter
from threadkeep.memory.citations import cited, generation_of, our_results
from threadkeep.memory.incoming import Incoming
from threadkeep.store import Entry, Session
from threadkeep.store.records import Tombstone

_TELLING = 24  # bytes from which the same text is no coincidence


def is_telling(text: str) -> bool:
    return len(text.encode(errors="replace")) >= _TELLING and not is_chatter(text)


def tombstones_for(session: Session, entry: Entry, text: str, *, final: bool, singled_out: bool) -> list[Tombstone]:
    thread = _hashed(session, entry.thread)
    stones = [Tombstone(entry.chain, thread, final)]
    if is_telling(text) or (entry.role == "user" and not is_chatter(text)):
        stones.append(Tombstone(entry.content, thread, singled_out and is_telling(text)))
    return stones


def resent(
    session: Session, thread: str, messages: Sequence[Incoming], chains: Sequence[bytes], *, live: bool
) -> set[int]:
    """Which of these new messages were forgotten. With `live`, the last of them are being said right now."""
    if not session.scope.generation or not messages:
        return set()
    found, name = (
        session.tombstones.matching([*chains, *(each.content for each in messages)]),
        _hashed(session, thread),
    )
    anywhere = {stone.hash for stone in found}
    here = {stone.hash for stone in found if stone.thread == name}
    final = {stone.hash for stone in found if stone.final}
    erased = {
        n for n, each in enumerate(messages) if chains[n] in here or each.content in here or each.content in final
    }
    # In another thread, a history is a copy if it follows a forgotten one to its end, or to its own.
    ends = (n + 1 for n, chain in enumerate(chains) if chain in final or (n + 1 == len(chains) and not live))
    erased |= {
        n for n in range(max((end for end in ends if chains[end - 1] in anywhere), default=0)) if chains[n] in anywhere
    }
    now = len(messages) if live else 0
    while now and (pieces := messages[now - 1].pieces)[0].role != "assistant":
        now -= 1
        # It is said afresh, unless it is more than a greeting and stands in the very place that was erased.
        if chains[now] not in here or is_chatter(pieces[0].text):
            erased.discard(now)
    return erased | {n for n, each in enumerate(messages) if _quotes_the_erased(session, each)}


def _quotes_the_erased(session: Session, message: Incoming) -> bool:
    """A result of our own tools may have been made before an erasure, and sent after it."""
    for result in our_results(message.pieces):
        if generation_of(result) != session.scope.generation:
            numbers = cited(result)
            if sum(not entry.redacted for entry in session.messages.numbered(numbers)) < len(numbers):
                return True
    return False


def _hashed(session: Session, thread: str) -> str:
    """A thread's name may say as much as its messages."""
    return blake2b(thread.encode(), key=session.scope.key, digest_size=8).hexdigest()
