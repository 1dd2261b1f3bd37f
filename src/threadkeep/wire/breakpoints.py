"""Cache breakpoints, which must outlive the messages that they were set on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from threadkeep.wire.format import Format
from threadkeep.wire.message import REMOVE, Item, Message, Path, edited

if TYPE_CHECKING:
    from threadkeep.wire.request import Request

KEYS = ("cache_control", "prompt_cache_breakpoint")
_MOST = 4  # of Anthropic's, in a whole request


def breakpoints(holder: object, path: Path = ()) -> Iterator[tuple[Path, object]]:
    """Each breakpoint on a message, on its blocks or on theirs, in prompt order."""
    if isinstance(holder, list):
        for n, inner in enumerate(holder):
            yield from breakpoints(inner, (*path, n))
    elif isinstance(holder, dict):
        for key in ("content", "output"):
            if isinstance(holder.get(key), list):
                yield from breakpoints(holder[key], (*path, key))
        for key in KEYS:
            if holder.get(key):
                yield (*path, key), holder[key]


def has_breakpoint(item: Item) -> bool:
    is_bare = len(item) == 2 and "role" in item and type(item.get("content")) is str
    return not is_bare and any(breakpoints(item))


def has_expired(request: Request, pause: timedelta) -> bool:
    """Whether the provider's cache is surely gone. Only Anthropic says when; OpenAI's may last for a day."""
    if request.model.family != "claude" or pause <= timedelta(minutes=5):
        return False
    holders = [request.body, request.field("system"), *request.tools, *(message.item for message in request.messages)]
    is_long = any(isinstance(mark, dict) and mark.get("ttl") == "1h" for _, mark in breakpoints(holders))
    return not is_long or pause > timedelta(hours=1)


def without_breakpoints(item: Item) -> Item:
    stripped: Item = edited(item, {path: REMOVE for path, _ in breakpoints(item)})
    return stripped


def carry_breakpoints(given: Sequence[Message], kept: Sequence[Message], format: Format) -> list[Message]:
    """A breakpoint that was cut moves to the last kept message before it, or else to the one that replaces it."""
    result, given = list(kept), [message for message in given if has_breakpoint(message.item)]
    if not given:
        return result
    marked = {message.index for message in kept if has_breakpoint(message.item)}
    open_to_it = [n for n, message in enumerate(kept) if message.role != "system" and "content" in message.item]
    moved: dict[int, Item] = {}
    at = 0
    for message in sorted(given, key=lambda message: message.index or 0) if open_to_it else ():
        while at + 1 < len(open_to_it) and _not_after(kept[open_to_it[at + 1]], message):
            at += 1
        if message.index not in marked:
            for path, value in breakpoints(message.item):
                moved[open_to_it[at]] = {str(path[-1]): value}
    for n, mark in moved.items():
        blocks = format.blocks(kept[n])
        if blocks and isinstance(blocks[-1], dict) and "thinking" not in str(blocks[-1].get("type")):
            result[n] = format.edit(kept[n], {("content",): [*blocks[:-1], mark | blocks[-1]]})
    return result


def _not_after(kept: Message, cut: Message) -> bool:
    return kept.index is not None and cut.index is not None and kept.index <= cut.index


def limit_breakpoints(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """The oldest go first, since the newest covers the most."""
    fields, messages = request.body or {}, list(messages)
    outside = len([*breakpoints([fields.get("tools"), fields.get("system")])]) + bool(fields.get("cache_control"))
    found = [(n, path) for n, message in enumerate(messages) for path, _ in breakpoints(message.item)]
    for n, path in found[: max(0, len(found) + outside - _MOST)]:
        repairs.append(f"Removed a cache breakpoint from message {messages[n].index}; {_MOST} is the most allowed.")
        messages[n] = request.format.edit(messages[n], {path: REMOVE})
    return messages
