"""Puts a streamed reply together again, for the log. The client gets the stream itself."""

import json
import re
from collections.abc import Callable
from typing import Any

from threadkeep.wire.message import Item

_ANTHROPIC_DELTAS = ("text", "thinking", "signature", "partial_json", "content")
_CHAT_PIECES = ("content", "refusal", "arguments", "input", "reasoning", "reasoning_content")
_RESPONSES_ENDS = ("response.completed", "response.incomplete")
LAST_EVENT = re.compile(
    rb'data: ?(?:\[DONE\]|\{"(?:type": ?")?error"|.{0,40}"(?:message_stop|response\.(?:completed|incomplete|failed))"'
    rb'|\{ ?"candidates".*"finishReason")'
)


class Collector:
    """`feed` and `end` return the response once between them, when it is whole. A broken reply gives nothing."""

    def __init__(self, format: str, *, streamed: bool) -> None:
        self._format, self._streamed = format, streamed
        self._bytes, self._searched, self._over = bytearray(), 0, False

    def feed(self, chunk: bytes) -> Item | None:
        self._bytes += chunk
        if self._over or not self._streamed or b"\n" not in chunk:
            return None
        start, self._searched = self._searched, self._bytes.rfind(b"\n")
        # An SDK may stop reading at the last event, so the end of the bytes might never be seen.
        return self.end() if LAST_EVENT.search(self._bytes, start, self._searched) else None

    def end(self) -> Item | None:
        if self._over:
            return None
        self._over = True
        try:
            if self._streamed:
                return collected(events_in(bytes(self._bytes) + b"\n\n"), self._format)
            return dict(json.loads(self._bytes))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None  # the SDK reads the same bytes, and reports what is wrong with them


def events_in(stream: bytes) -> list[Item]:
    """The JSON objects in the server-sent events that are complete."""
    events = []
    for block in re.sub(rb"\r\n?", b"\n", stream).split(b"\n\n")[:-1]:
        data = b"\n".join(line[5:] for line in block.split(b"\n") if line.startswith(b"data:"))
        try:
            events.append(json.loads(data))
        except (ValueError, RecursionError):
            continue  # a comment, or [DONE]
    return [event for event in events if isinstance(event, dict)]


def errors_in(events: list[Item]) -> str:
    """Only the errors themselves: a failed response also repeats the caller's instructions."""
    found = []
    for event in events:
        response = event.get("response")
        found.append(event if event.get("type") == "error" else event.get("error"))
        found.append(response.get("error") if isinstance(response, dict) else None)
    return "".join(json.dumps(error) for error in found if error)


def collected(events: list[Item], format: str) -> Item | None:
    """The whole response, or None if the stream did not reach its end."""
    return _COLLECTORS[format](events)


def _chat(events: list[Item]) -> Item | None:
    message: Item = {"role": "assistant", "content": None}
    calls: dict[object, Item] = {}
    thinking: list[Item] = []
    finished, usage = False, None
    for event in events:
        usage = event.get("usage") or usage
        for choice in (choice for choice in event.get("choices") or () if not choice.get("index")):
            delta = dict(choice.get("delta") or {})
            for call in map(dict, delta.pop("tool_calls", None) or ()):
                # Some servers send whole calls, with no index.
                _merge(calls.setdefault(call.pop("index", call.get("id")), {"type": "function"}), call)
            if isinstance(chunks := delta.get("content"), list):  # Mistral's
                thinking += [each for chunk in chunks for each in chunk.get("thinking") or ()]
                delta["content"] = "".join(chunk.get("text") or "" for chunk in chunks)
            _merge(message, delta)
            finished = finished or bool(choice.get("finish_reason"))
    if thinking:
        said = [{"type": "text", "text": message["content"]}] if message["content"] else []
        message["content"] = [{"type": "thinking", "thinking": thinking}, *said]
    message |= {"tool_calls": list(calls.values())} if calls else {}
    return {"choices": [{"message": message}], "usage": usage} if finished else None


def _merge(whole: Item, delta: Item) -> None:
    for key, value in delta.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif value and key in _CHAT_PIECES and isinstance(value, str):
            whole[key] = (whole.get(key) or "") + value
        elif value and isinstance(value, list):  # such as the pieces of signed thinking
            whole[key] = [*(whole.get(key) or ()), *value]
        elif value or (key == "arguments" and key not in whole):
            whole[key] = value


def _responses(events: list[Item]) -> Item | None:
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    for event in events:
        if event.get("type") in _RESPONSES_ENDS:
            # Some servers leave the output out of the last event.
            return {**event["response"], "output": event["response"].get("output") or items}
    return None


def _anthropic(events: list[Item]) -> Item | None:
    blocks: dict[int, Item] = {}
    usage: dict[str, Any] = {}
    for event in events:
        match event.get("type"):
            case "message_start" | "message_delta":
                counts = event.get("message", event).get("usage") or {}
                usage |= {name: count for name, count in counts.items() if count}
            case "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                _extend(blocks[event["index"]], event["delta"])
            case "message_stop":
                return {"role": "assistant", "content": list(map(_with_input, blocks.values())), "usage": usage}
    return None


def _extend(block: Item, delta: Item) -> None:
    for key in _ANTHROPIC_DELTAS:
        if isinstance(delta.get(key), str):
            block[key] = (block.get(key) or "") + delta[key]
    if "citation" in delta:
        block["citations"] = [*(block.get("citations") or ()), delta["citation"]]


def _with_input(block: Item) -> Item:
    text = block.pop("partial_json", "")
    try:
        return block | {"input": json.loads(text)} if text else block
    except ValueError:
        return block  # cut off by max_tokens


def _gemini(events: list[Item]) -> Item | None:
    parts: list[Item] = []
    finished, usage = False, None
    for event in events:
        usage = event.get("usageMetadata") or usage
        for candidate in (each for each in event.get("candidates") or () if not each.get("index")):
            finished = finished or bool(candidate.get("finishReason"))
            for part in (candidate.get("content") or {}).get("parts") or ():
                last = parts[-1] if parts else {}
                # A signature stays on the part that it came with, and ends a run of text.
                is_text = "text" in part and "text" in last and "thoughtSignature" not in last
                if is_text and last.get("thought") == part.get("thought"):
                    parts[-1] = last | part | {"text": last["text"] + part["text"]}
                elif part != {"text": ""}:
                    parts.append(part)
    return (
        {"candidates": [{"content": {"role": "model", "parts": parts}}], "usageMetadata": usage} if finished else None
    )


_COLLECTORS: dict[str, Callable[[list[Item]], Item | None]] = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}
