"""Where a history may be cut."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from threadkeep.wire.message import Message

Step = tuple[Message, ...]
"""Messages that stay or go together: one from the user, or a reply with its reasoning, calls and their results."""


def steps_of(messages: Sequence[Message]) -> list[Step]:
    """The messages of a valid history, grouped so that any choice of whole steps is valid too."""
    # Tools that the provider runs are opaque to us, but an id shows which pieces belong together.
    last_use = {
        part.id: n for n, message in enumerate(messages) for part in message.parts if part.kind == "other" and part.id
    }
    starts: list[int] = []
    open_calls: set[str | None] = set()
    tied_until = -1
    for n, message in enumerate(messages):
        same_reply = n and message.role == messages[n - 1].role == "assistant"
        if not (open_calls or same_reply or n <= tied_until):
            starts.append(n)
        for part in message.parts:
            if part.kind == "call":
                open_calls.add(part.id)
            elif part.kind == "other" and part.id:
                tied_until = max(tied_until, last_use[part.id])
        if open_calls:
            open_calls.discard(message.answers)
    whole = tuple(messages)
    return [whole[start:end] for start, end in pairwise([*starts, len(whole)])]
