"""A side request that repeats a conversation goes out with the prefix that the provider has cached."""

import json
import threading
from collections import OrderedDict
from collections.abc import Hashable

from threadkeep.wire import Item, Request
from threadkeep.wire.breakpoints import has_breakpoint, without_breakpoints
from threadkeep.wire.request import system_length

_CONVERSATIONS = 32


class LatestRequests:
    """The last request of each recent conversation, as it came and as it was sent."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pairs: OrderedDict[Hashable, tuple[Item, bytes]] = OrderedDict()

    def note(self, conversation: Hashable, given: Item, sent: bytes | None) -> None:
        with self._lock:
            self._pairs.pop(conversation, None)
            if sent:
                self._pairs[conversation] = given, sent
            if len(self._pairs) > _CONVERSATIONS:
                self._pairs.popitem(last=False)

    def continued(self, conversation: Hashable, side: Item, format: str) -> Item:
        """`side` with the history that it repeats as we last sent that. The same object if it repeats none."""
        with self._lock:
            pair = self._pairs.get(conversation)
        key = "input" if format == "responses" else "messages"
        sent = json.loads(pair[1]) if pair else {}
        if not (pair and all(isinstance(each.get(key), list) for each in (pair[0], sent, side))):
            return side
        before, fitted, now = (each[key][system_length(each[key]) :] for each in (pair[0], sent, side))
        if _said(now[: len(before)], format) != _said(before, format):
            return side
        added = now[len(before) :]
        fitted = list(map(without_breakpoints, fitted)) if any(map(has_breakpoint, added)) else fitted
        return side | {key: [*side[key][: system_length(side[key])], *fitted, *added]}


def _said(items: list[Item], format: str) -> list[tuple[str, str]]:
    """Clients move breakpoints, and write the same text now as a string and now as a block."""
    messages = Request.read(items, format=format).messages
    return [(message.role, part.text) for message in messages for part in message.parts if part.kind != "thinking"]
