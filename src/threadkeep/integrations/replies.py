"""A whole response, put together from the bytes that the caller reads."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from threadkeep.wire import Item

_RESPONSES_ENDS = ("response.completed", "response.incomplete")


class Collector:
    """`feed` and `end` return the response once between them, when it is whole. A broken reply gives nothing."""

    def __init__(self, format: str, *, streamed: bool) -> None:
        self._assemble, self._streamed = _ASSEMBLERS[format], streamed
        self._pending = bytearray()
        self._events: list[bytes] = []
        self._over = False

    def feed(self, chunk: bytes) -> Item | None:
        self._pending += chunk
        if self._over or not self._streamed or b"\n" not in chunk:
            return None
        *lines, self._pending = self._pending.split(b"\n")
        events = [bytes(line[5:].strip()) for line in lines if line.startswith(b"data:")]
        self._events += events
        # An SDK may stop reading at the last event, so the end of the bytes might never be seen.
        return self.end() if any(map(_is_last, events)) else None

    def end(self) -> Item | None:
        if self._over:
            return None
        self._over = True
        try:
            if self._streamed:
                return self._assemble([json.loads(event) for event in self._events if event.startswith(b"{")])
            return dict(json.loads(self._pending))
        except (ValueError, LookupError, TypeError, AttributeError):
            return None  # the SDK reads the same bytes, and reports what is wrong with them


def _is_last(event: bytes) -> bool:
    return event == b"[DONE]" or any(f'"{end}"'.encode() in event[:60] for end in ("message_stop", *_RESPONSES_ENDS))


def _chat(events: list[Item]) -> Item | None:
    message: Item = {"role": "assistant", "content": None}
    calls: dict[object, Item] = {}
    choices = [choice for event in events for choice in event.get("choices") or [] if not choice.get("index")]
    for delta in (choice.get("delta") or {} for choice in choices):
        _extend(message, delta, "content", "refusal", "reasoning", "reasoning_content")
        for piece in delta.get("tool_calls") or []:
            # Some servers send whole calls, with no index.
            call = calls.setdefault(piece.get("index", piece.get("id")), {"type": "function"})
            for key, value in piece.items():
                if key in ("function", "custom") and value:
                    _extend(call.setdefault(key, {}), value, "name", "arguments", "input")
                elif key != "index" and value:
                    call[key] = value
    if not any(choice.get("finish_reason") for choice in choices):
        return None
    usage = next((event["usage"] for event in reversed(events) if event.get("usage")), None)
    return {"choices": [{"message": message | ({"tool_calls": list(calls.values())} if calls else {})}], "usage": usage}


def _responses(events: list[Item]) -> Item | None:
    whole: Item | None = next((event["response"] for event in events if event.get("type") in _RESPONSES_ENDS), None)
    done = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return whole and whole | {"output": whole.get("output") or done}


def _anthropic(events: list[Item]) -> Item | None:
    blocks: dict[int, Item] = {}
    usage: Item = {}
    for event in events:
        kind = event.get("type")
        if kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block, delta = blocks[event["index"]], event["delta"]
            _extend(block, delta, "text", "thinking", "signature", "partial_json", "content")
            if "citation" in delta:
                block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        elif kind in ("message_start", "message_delta"):
            counts = event.get("message", event).get("usage") or {}
            usage |= {key: count for key, count in counts.items() if count is not None}
        elif kind == "message_stop":
            for block in blocks.values():
                if arguments := block.pop("partial_json", None):
                    block["input"] = json.loads(arguments)
            return {"role": "assistant", "content": list(blocks.values()), "usage": usage}
    return None


def _extend(whole: Item, piece: Any, *keys: str) -> None:
    for key in keys:
        if isinstance(piece.get(key), str):
            whole[key] = (whole.get(key) or "") + piece[key]


_ASSEMBLERS: dict[str, Callable[[list[Item]], Item | None]] = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
}
