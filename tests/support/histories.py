"""One script of events, written out in any format."""

import base64
import io
import json
from dataclasses import dataclass
from functools import cache

from PIL import Image

FORMATS = ("chat", "responses", "anthropic")
ALL_FORMATS = (*FORMATS, "gemini")
"""Gemini's items have `parts` where the others have `content`."""
MODELS = {"gemini": "gemini-3-pro", "chat": "gpt-4o", "responses": "gpt-5", "anthropic": "claude-fable-5-1"}


@dataclass
class User:
    text: str


@dataclass
class Reply:
    text: str


@dataclass
class Work:
    """One batch of calls, each as (tool, arguments, result)."""

    calls: list
    text: str = ""
    thinking: str = ""


def shell(command, output, text=""):
    return Work([("shell", {"command": command}, output)], text)


def busywork(steps, parallel=1, start=0):
    return [
        Work(
            [
                ("read_file", {"path": f"src/part_{n}_{k}.py"}, f"def handler_{n}_{k}(event):\n    return event\n" * 12)
                for k in range(parallel)
            ],
            f"Looking at part {n}.",
        )
        for n in range(start, start + steps)
    ]


def small_talk(turns, start=0):
    return [
        event
        for n in range(start, start + turns)
        for event in (
            User(f"What is there to see in town number {n}?"),
            Reply(f"Town {n} has a river and a market. " * 12),
        )
    ]


def request(format, events, system="You are a careful assistant.", **fields):
    items = items_of(format, events)
    if format == "chat":
        body = {"messages": [{"role": "system", "content": system}, *items]}
    elif format == "responses":
        body = {"instructions": system, "input": items}
    elif format == "gemini":
        body = {"systemInstruction": {"parts": [{"text": system}]}, "contents": items}
    else:
        body = {"system": system, "max_tokens": 1024, "messages": items}
    return {"model": MODELS[format], **body, **fields}


def items_of(format, events, tag="a"):
    items = []
    for n, event in enumerate(events):
        if isinstance(event, Work):
            items += _WORK[format](event, [f"call_{tag}{n}_{k}" for k in range(len(event.calls))])
        elif format == "gemini":
            items.append({"role": "user" if isinstance(event, User) else "model", "parts": [{"text": event.text}]})
        else:
            items.append({"role": "user" if isinstance(event, User) else "assistant", "content": event.text})
    return alternating(items) if format == "anthropic" else items


def extended(body, format, events, tag):
    key = {"responses": "input", "gemini": "contents"}.get(format, "messages")
    items = body[key] + items_of(format, events, tag)
    return body | {key: alternating(items) if format == "anthropic" else items}


def alternating(items):
    merged = []
    for item in items:
        if merged and merged[-1]["role"] == item["role"]:
            merged[-1] = {"role": item["role"], "content": blocks(merged[-1]) + blocks(item)}
        else:
            merged.append(item)
    return merged


def blocks(item):
    content = item.get("content") or item.get("parts") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


@cache
def picture(width, height, kind="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (width, height), "white").save(file, kind)
    return base64.b64encode(file.getvalue()).decode()


def _chat(work, ids):
    calls = [
        {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for id, (tool, arguments, _) in zip(ids, work.calls, strict=True)
    ]
    results = [{"role": "tool", "tool_call_id": id, "content": c[2]} for id, c in zip(ids, work.calls, strict=True)]
    return [{"role": "assistant", "content": work.text or None, "tool_calls": calls}, *results]


def _responses(work, ids):
    items = [{"type": "reasoning", "id": f"rs_{ids[0]}", "summary": []}] if work.thinking else []
    if work.text:
        said = {"type": "output_text", "text": work.text, "annotations": []}
        items.append({"type": "message", "role": "assistant", "phase": "commentary", "content": [said]})
    pairs = list(zip(ids, work.calls, strict=True))
    items += [{"type": "function_call", "call_id": id, "name": c[0], "arguments": json.dumps(c[1])} for id, c in pairs]
    return items + [{"type": "function_call_output", "call_id": id, "output": c[2]} for id, c in pairs]


def _anthropic(work, ids):
    said = [{"type": "thinking", "thinking": work.thinking, "signature": f"signed-{ids[0]}"}] if work.thinking else []
    said += [{"type": "text", "text": work.text}] if work.text else []
    pairs = list(zip(ids, work.calls, strict=True))
    said += [{"type": "tool_use", "id": id, "name": call[0], "input": call[1]} for id, call in pairs]
    results = [{"type": "tool_result", "tool_use_id": id, "content": call[2]} for id, call in pairs]
    return [{"role": "assistant", "content": said}, {"role": "user", "content": results}]


def _gemini(work, ids):
    said = [{"text": work.thinking, "thought": True}] if work.thinking else []
    said += [{"text": work.text}] if work.text else []
    calls = [{"functionCall": {"name": tool, "args": arguments}} for tool, arguments, _ in work.calls]
    calls[0]["thoughtSignature"] = f"signed-{ids[0]}"
    results = [{"functionResponse": {"name": tool, "response": {"output": result}}} for tool, _, result in work.calls]
    return [{"role": "model", "parts": said + calls}, {"role": "user", "parts": results}]


_WORK = {"gemini": _gemini, "chat": _chat, "responses": _responses, "anthropic": _anthropic}


def said(text, reply="Okay."):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]


def ask(text):
    return [{"role": "user", "content": text}]
