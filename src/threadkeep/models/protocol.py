"""What a client does, and what it returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from threadkeep.wire import Item


@runtime_checkable
class Client(Protocol):
    """All that a helper model has to do."""

    name: str

    def ask(self, prompt: str, *, system: str = "", max_tokens: int, timeout: float) -> str:
        """The reply, also if it was cut off at `max_tokens`.

        `timeout` is in seconds, for the whole call with its retries. Any failure, an empty reply included, is a
        `ModelError`.
        """
        ...


class ToolCall(NamedTuple):
    """A tool call. `arguments` is None if the model's were no JSON object; `item` is the call in the wire format."""

    id: str
    name: str
    arguments: Item | None
    item: Item


class TokenCounts(NamedTuple):
    """As the server reported it, and zero if it did not. The input includes what was cached."""

    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: TokenCounts) -> TokenCounts:
        return TokenCounts(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class Completion:
    message: Item
    """The assistant's message, to append to the history."""
    response: Item
    """For `Thread.record`."""
    text: str
    calls: list[ToolCall]
    usage: TokenCounts
    cut_off: bool
