"""What Codex sends among its input although it must never be cut: tool definitions, AGENTS.md and its environment."""

from __future__ import annotations

from threadkeep.wire import Item
from threadkeep.wire.request import system_length

_CONTEXT = ("# AGENTS.md instructions", "<user_instructions>", "<environment_context>")


def lifted(request: Item) -> Item:
    """With those under `tools` and in the system prompt. The same object if there are none."""
    given, tools = request.get("input"), request.get("tools") or []
    if not (isinstance(given, list) and isinstance(tools, list)):
        return request
    items = [item for item in given if not _defines(item)]
    more = [tool for item in given if _defines(item) for tool in item["tools"]]
    while (head := system_length(items)) < len(items) and _is_context(items[head]):
        items[head] = _promoted(items[head])
    return request if items == given else request | {"input": items, "tools": tools + more}


def restored(fitted: Item, original: Item) -> Item:
    """A definition is back after the item that it followed or, if that was cut, after the system prompt."""
    given, items = original["input"], list(fitted["input"])
    head, contexts = system_length(items), list(filter(_is_context, given))
    items[:head] = [next((each for each in contexts if _promoted(each) == item), item) for item in items[:head]]
    for n, item in enumerate(given):
        if _defines(item):
            after = (place + 1 for place in reversed(range(len(items))) if items[place] == given[n - 1])
            place = next(after, head) if n else 0
            items.insert(place, item)
            head += place <= head
    return original | {"input": items}


def _defines(item: object) -> bool:
    return isinstance(item, dict) and item.get("type") == "additional_tools" and isinstance(item.get("tools"), list)


def _is_context(item: object) -> bool:
    match item:
        case {"role": "user", "content": [{"text": str(text)}, *_]}:
            return text.startswith(_CONTEXT)
    return False


def _promoted(item: Item) -> Item:
    return item | {"role": "developer"}
