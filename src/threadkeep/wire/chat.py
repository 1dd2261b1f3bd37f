"""OpenAI Chat Completions, and the many servers that copy it."""

from __future__ import annotations

from collections.abc import Sequence

from threadkeep.errors import FormatError
from threadkeep.tokens import Model
from threadkeep.wire.blocks import as_json, json_type, opaque, read_content, read_result, string
from threadkeep.wire.format import Format
from threadkeep.wire.message import REMOVE, Item, Message, Part, Path, Role

ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


def role_of(item: Item) -> Role:
    role = item.get("role")
    if not isinstance(role, str) or role not in ROLES:
        raise FormatError("it has no role" if role is None else f"its role {str(role)[:40]!r} is unknown")
    return ROLES[role]


class Chat(Format):
    name = "chat"
    one_message_a_reply = True

    def read(self, item: Item) -> Message:
        if item.get("role") in ("tool", "function"):
            call_id = string(item, "tool_call_id" if item["role"] == "tool" else "name")
            return Message("tool", tuple(read_result(item.get("content"), ("content",), call_id)), item)
        parts = read_content(item.get("content"), ("content",))
        if len(item) > 2 or "content" not in item:
            parts += _beside_content(item)
        return Message(role_of(item), tuple(parts), item)

    def result(self, call: Part, caller: Message, text: str) -> Item:
        if call.path and call.path[0] == "function_call":
            return {"role": "function", "name": call.name, "content": text}
        return {"role": "tool", "tool_call_id": call.id, "content": text}

    def hollow(self, pieces: Sequence[Message], text: str) -> Item:
        [message] = pieces
        kept = ("role", "tool_call_id", "name") if message.role == "tool" else ("role",)
        item = {key: message.item[key] for key in kept if key in message.item} | {"content": text}
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": "{}"}} for c in message.calls
        ]
        if message.item.get("function_call"):
            return item | {"function_call": calls[-1]["function"]}
        return item | {"tool_calls": calls} if calls else item

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}

    def mend(self, messages: list[Message], model: Model, repairs: list[str]) -> list[Message]:
        mended = []
        for message in messages:
            if message.item.get("tool_calls") == []:
                repairs.append(f"Removed an empty list of tool calls from message {message.index}.")
                message = self.edit(message, {("tool_calls",): REMOVE})
            if message.role == "tool" and message.item.get("content") in (None, []):
                repairs.append(f"Gave the tool result in message {message.index} an empty text.")
                message = self.edit(message, {("content",): ""})
            mended.append(message)
        return mended

    def write(self, messages: Sequence[Message], model: Model) -> list[Message]:
        """The chat templates of open models often refuse two user messages in a row, so ours joins the next."""
        if model.family != "other" or not model.name:
            return list(messages)
        written: list[Message] = []
        for message in messages:
            if written and written[-1].index is None and written[-1].role == message.role == "user":
                pair = [written.pop(), message]
                if all(isinstance(each.item["content"], str) for each in pair):
                    message = self.edit(message, {("content",): f"{pair[0].text}\n\n{message.text}"})
                else:
                    message = self.joined(pair)
            written.append(message)
        return written


def _beside_content(item: Item) -> list[Part]:
    calls = item.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise FormatError("its tool_calls are not a list of objects")
    parts = []
    for n, call in enumerate(calls):
        key = "custom" if call.get("type") == "custom" else "function"
        parts.append(_call(call.get(key, {}), ("tool_calls", n, key), string(call, "id")))
    if legacy := item.get("function_call"):
        parts.append(_call(legacy, ("function_call",), None))
    for key in ("reasoning_content", "reasoning"):
        if item.get(key):
            parts.append(Part("thinking", as_json(item[key])))
    return parts + [opaque({key: item[key]}) for key in ("refusal", "audio") if item.get(key)]


def _call(function: object, path: Path, call_id: str | None) -> Part:
    if not isinstance(function, dict):
        raise FormatError(f"the function of one of its calls is {json_type(function)}, not an object")
    key, name = "input" if "input" in function else "arguments", string(function, "name")
    return Part("call", as_json(function.get(key, "")), (*path, key), name if call_id is None else call_id, name)
