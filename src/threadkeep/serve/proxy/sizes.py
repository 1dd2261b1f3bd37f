"""The size of a history as the client sent it. A thread's own report starts from its last compaction."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from threadkeep.memory.threads.thread import ModelCall, Thread
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Item, Request
from threadkeep.wire.meter import Meter
from threadkeep.wire.request import take_apart


class _Counted(NamedTuple):
    length: int
    middle: object
    """One of the messages, to notice when a named thread is given another history."""
    tokens: int


class Sizes:
    """Counts only the messages that are new since the thread's previous request."""

    def __init__(self, tokenizer: str | None) -> None:
        self._tokenizer = tokenizer
        self._counted: WeakKeyDictionary[Thread, _Counted] = WeakKeyDictionary()

    def of(self, request: Item, format: str, model: str | None, turn: ModelCall | None) -> int:
        body, items = take_apart(request)
        known = turn and self._counted.get(turn.thread)
        if not (known and known.length <= len(items) and items[known.length // 2] == known.middle):
            known = _Counted(0, None, 0)
        unseen = list(enumerate(items[known.length :], known.length))
        new = Request.of(request, body, unseen, format=format, model=model)
        meter = Meter(new, tokenizer_for(self._tokenizer, new.model))
        tokens = known.tokens + meter.messages(new.messages)
        if turn:
            self._counted[turn.thread] = _Counted(len(items), items[len(items) // 2], tokens)
        return round((tokens + sum(meter.outside().values())) * ((turn and turn.factor) or 1))
