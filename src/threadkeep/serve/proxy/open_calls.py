"""Which conversation a call of `recall` or `expand` comes from. An MCP client does not say, but the reply showed."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from threadkeep.errors import UsageError
from threadkeep.memory.memory import Memory
from threadkeep.wire import Part

_CONVERSATIONS = 1024
_SECONDS_FOR_REPLY = 30


@dataclass(eq=False)
class _Open:
    tenant: str
    memory: Memory
    calls: list[Part] | None = None
    """None while the reply is on its way."""


class OpenCalls:
    """For conversations that have a memory of their own, whose references mean nothing in another."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._by_scope: OrderedDict[str, _Open] = OrderedDict()

    @contextmanager
    def awaiting_reply(self, tenant: str, memory: Memory) -> Iterator[None]:
        with self._changed:
            self._by_scope.pop(memory.name, None)
            self._by_scope[memory.name] = waiting = _Open(tenant, memory)
            if len(self._by_scope) > _CONVERSATIONS:
                self._by_scope.popitem(last=False)
        try:
            yield
        finally:
            with self._changed:
                if not waiting.calls and self._by_scope.get(memory.name) is waiting:
                    del self._by_scope[memory.name]
                self._changed.notify_all()

    def replied(self, memory: Memory, calls: Iterable[Part]) -> None:
        with self._changed:
            if waiting := self._by_scope.get(memory.name):
                waiting.calls = [call for call in calls if call.name.endswith(("recall", "expand"))]
                self._changed.notify_all()

    def memory_for(self, tenant: str, call_id: str | None, argument: str) -> Memory | None:
        """Clients run a tool while the reply is still streaming, so this waits for the replies under way."""

        def is_it(call: Part) -> bool:
            if call_id:
                return call.id == call_id
            return isinstance(call.arguments, dict) and argument in call.arguments.values()

        def own() -> list[_Open]:
            return [each for each in self._by_scope.values() if each.tenant == tenant]

        def found() -> list[Memory]:
            return [each.memory for each in own() if any(map(is_it, each.calls or ()))]

        def under_way() -> set[_Open]:
            return {each for each in own() if each.calls is None}

        with self._changed:
            earlier = under_way()
            self._changed.wait_for(lambda: found() or earlier.isdisjoint(under_way()), _SECONDS_FOR_REPLY)
            memories = found()
        if len(memories) > 1:
            raise UsageError("Two conversations made this call at once. Make it again.")
        return memories[0] if memories else None
