"""OpenAI Chat Completions, and the many servers that copy it."""

from collections.abc import Sequence
from itertools import pairwise

from threadkeep.errors import FormatError
from threadkeep.tokens import Model
from threadkeep.wire.blocks import as_json, hidden_tokens, json_type, opaque, read_content, read_result, string
from threadkeep.wire.format import Format
from threadkeep.wire.gemini import UNSIGNED
from threadkeep.wire.message import Item, Message, Part, Path, Role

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
        calls: list[Item] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": "{}"}} for c in message.calls
        ]
        if calls and any("extra_content" in call for call in message.item.get("tool_calls") or ()):
            calls[0]["extra_content"] = {"google": {"thought_signature": UNSIGNED}}
        if message.item.get("function_call"):
            return item | {"function_call": calls[-1]["function"]}
        return item | {"tool_calls": calls} if calls else item

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}

    def joins(self, before: Message, message: Message, model: Model, *, is_cut: bool) -> bool:
        """The chat templates of open models often refuse two user messages in a row."""
        return before.role == message.role == "user" and model.has_template and not message.follows(before)

    def joined(self, messages: Sequence[Message]) -> Message:
        """As one string if they are strings, since some templates take nothing else."""
        if all(isinstance(each.item.get("content"), str) for each in messages):
            text = messages[0].text
            for before, each in pairwise(messages):
                # Taking a note out again must leave the caller's text as it was.
                text += each.text if each.index is None and before.index is not None else f"\n\n{each.text}"
            return self.edit(
                next((each for each in messages if each.index is not None), messages[0]), {("content",): text}
            )
        return super().joined(messages)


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
    return parts + _thinking(item) + [opaque({key: item[key]}) for key in ("refusal", "audio") if item.get(key)]


def _thinking(item: Item) -> list[Part]:
    """Gateways send it twice: plain, and as its vendor signed it. Claude's has a path, since it may have to go."""
    parts = []
    for key in ("reasoning_details", "thinking_blocks"):
        blocks = [each for each in item[key] if isinstance(each, dict)] if isinstance(item.get(key), list) else []
        said = "\n".join(
            as_json(each.get("text") or each.get("thinking") or each.get("summary") or "") for each in blocks
        )
        hidden = sum(hidden_tokens(each.get("signature") or each.get("data")) for each in blocks)
        is_claudes = key == "thinking_blocks" or any(str(each.get("format")).startswith("anthropic") for each in blocks)
        parts += [Part("thinking", said, (key,) if is_claudes else None, hidden=hidden)] if blocks else []
    is_claudes = any(part.path for part in parts)
    for key in filter(item.get, ("reasoning_content", "reasoning")):
        parts.append(Part("thinking", "", (key,)) if is_claudes else Part("thinking", as_json(item[key])))
    return parts


def _call(function: object, path: Path, call_id: str | None) -> Part:
    if not isinstance(function, dict):
        raise FormatError(f"the function of one of its calls is {json_type(function)}, not an object")
    key, name = "input" if "input" in function else "arguments", string(function, "name")
    return Part("call", as_json(function.get(key, "")), (*path, key), name if call_id is None else call_id, name)
