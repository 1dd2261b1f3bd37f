"""The budget for a request, when the user gave none."""

from __future__ import annotations

from typing import NamedTuple

from threadkeep.prices import context_window
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Item, Meter, Request
from threadkeep.wire.request import system_length, take_apart

_ASSUMED_WINDOW = 128_000
_ROOM = 48_000  # with twice that, a session costs about what the client's own compaction does
_ROOM_TO_WORK_AT_ALL = 8_000
_STEP = 4_000  # so that the budget stands while the client's prompt varies a little


class Automatic(NamedTuple):
    model: str
    listed_window: int | None
    fixed: int
    """Tokens of the client's own prompt and tools."""

    @classmethod
    def of(cls, request: Item, format: str, model: str, tokenizer: str | None) -> Automatic:
        body, items = take_apart(request)
        head = Request.of(request, body, list(enumerate(items[: system_length(items)])), format=format, model=model)
        fixed = sum(Meter(head, tokenizer_for(tokenizer, head.model)).sections(head.messages).values())
        return cls(model, context_window(model), fixed)

    @property
    def window(self) -> int:
        return self.listed_window or _ASSUMED_WINDOW

    @property
    def budget(self) -> int:
        """The last quarter of the window is left for the reply."""
        fixed = -(-self.fixed // _STEP) * _STEP
        return max(min(fixed + _ROOM, self.window * 3 // 4), fixed + _ROOM_TO_WORK_AT_ALL)

    def __str__(self) -> str:
        window = f"its window is {'' if self.listed_window else 'unknown, and taken as '}{self.window:,}"
        return (
            f"The budget for {self.model[:80] or 'this model'} is {self.budget:,} tokens: {window}, "
            f"and the client's prompt and tools take {self.fixed:,}. --budget sets another."
        )
