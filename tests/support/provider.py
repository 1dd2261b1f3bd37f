"""What a provider would check. It shares no code with the product."""

import json
import re

import splintr

from support.histories import blocks

_O200K = splintr.Tokenizer.from_pretrained("o200k_base")
_UNSEEN = ("type", "id", "call_id", "tool_call_id", "tool_use_id", "signature", "model", "phase", "cache_control")


def tokens(text):
    return len(_O200K.encode_ordinary(text))


def items(body):
    return body if isinstance(body, list) else body["input" if "input" in body else "messages"]


def texts(value):
    if isinstance(value, dict):
        return [text for key, inner in value.items() if key not in _UNSEEN for text in texts(inner)]
    if isinstance(value, list):
        return [text for inner in value for text in texts(inner)]
    return [value] if isinstance(value, str) else []


def text(body):
    return "\n".join(texts(body))


def size(body):
    """No provider counts fewer tokens than this."""
    return sum(map(tokens, texts(body))) + 3 * len(items(body))


def checkpoint(body):
    [found] = re.findall(r"<threadkeep-checkpoint .*?</threadkeep-checkpoint>", text(body), re.DOTALL)
    return found


def section(body, heading):
    """The text under a heading of the checkpoint, or None if it has no such section."""
    found = re.search(rf"^## {heading}(?: \(h.*\))?\n(.*?)\n(?:\n|</)", checkpoint(body), re.DOTALL | re.MULTILINE)
    return found and found[1]


def check(body, format):
    assert items(body)
    {"chat": _check_chat, "responses": _check_responses, "anthropic": _check_anthropic}[format](items(body))
    assert json.dumps(body).count('"cache_control"') <= 4


def _check_chat(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            assert message["content"] is not None
            continue
        assert not waiting, "the conversation went on before every call was answered"
        assert message.get("tool_calls") != []
        assert message.get("content") or message.get("tool_calls")
        for call in message.get("tool_calls") or []:
            json.loads(call["function"]["arguments"])
            waiting.add(call["id"])
    assert not waiting


def _check_responses(entries):
    waiting = set()
    for entry, following in zip(entries, [*entries[1:], {"role": "user"}], strict=True):
        kind = entry.get("type", "message")
        if kind == "reasoning":
            assert isinstance(entry["summary"], list)
            assert following.get("role") != "user"
            assert not following.get("type", "").endswith("_output")
        elif kind.endswith("_output"):
            waiting.remove(entry["call_id"])
        elif "call_id" in entry:
            waiting.add(entry["call_id"])
        assert not (waiting and entry.get("role") == "user")
    assert not waiting


def _check_anthropic(messages):
    assert [message["role"] for message in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
    waiting, used = [], []
    for message in messages:
        content = blocks(message)
        assert content
        assert all(block["text"].strip() for block in content if block["type"] == "text")
        assert sorted(block.get("tool_use_id", "") for block in content[: len(waiting)]) == sorted(waiting)
        assert not any(block["type"] == "tool_result" for block in content[len(waiting) :])
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
        used += waiting
    assert len(used) == len(set(used))


def prompt(body):
    """The request as a cache sees it: block by block, whatever the breakpoints and the grouping."""
    seen = []
    for item in items(body):
        rest = {key: value for key, value in item.items() if key != "content"}
        seen += [(rest, {k: v for k, v in block.items() if k != "cache_control"}) for block in blocks(item)] or [rest]
    return seen


def only_grew(before, after):
    return prompt(after)[: len(prompt(before))] == prompt(before)
