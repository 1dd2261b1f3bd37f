"""OpenAI Responses."""

from __future__ import annotations

from collections.abc import Sequence

from threadkeep.tokens import Media, Model
from threadkeep.wire.blocks import as_json, hidden_tokens, opaque, read_content, read_result, string, strings
from threadkeep.wire.chat import role_of
from threadkeep.wire.format import Format
from threadkeep.wire.message import Item, Message, Part, Role

# Calls that the client answers, and the field that holds their arguments.
_CALLS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "computer_call": "action",
    "local_shell_call": "action",
    "shell_call": "action",
    "apply_patch_call": "operation",
}
_ANSWERED_IN_TEXT = ("function_call", "custom_tool_call")


class Responses(Format):
    name = "responses"
    system_key = "instructions"

    def read(self, item: Item) -> Message:
        kind = string(item, "type") or ("item_reference" if set(item) <= {"id", "type"} and item else "message")
        if kind == "message":
            return Message(role_of(item), tuple(read_content(item.get("content"), ("content",))), item)
        if kind.removesuffix("_output") in _CALLS and kind not in _CALLS:
            return Message("tool", tuple(_output(kind, item)), item)
        # Such as Codex's further tool definitions, which belong with the system prompt.
        is_reply = kind == "reasoning" or kind in _CALLS
        role: Role = "system" if item.get("role") in ("system", "developer") and not is_reply else "assistant"
        return Message(role, (_action(kind, item),), item)

    def result(self, call: Part, caller: Message, text: str) -> Item | None:
        kind = caller.item["type"]
        return {"type": f"{kind}_output", "call_id": call.id, "output": text} if kind in _ANSWERED_IN_TEXT else None

    def hollow(self, pieces: Sequence[Message], text: str) -> Item | None:
        [message] = pieces
        kind = message.item.get("type") or "message"
        if kind == "message":
            return {"role": message.item["role"], "content": text}
        if kind.removesuffix("_output") not in _ANSWERED_IN_TEXT:
            return None
        paired = {key: message.item[key] for key in ("type", "call_id", "name") if key in message.item}
        return paired | ({_CALLS[kind]: "{}"} if kind in _CALLS else {"output": text})

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        return {"type": "function", "name": name, "description": description, "parameters": parameters, "strict": False}

    def text_block(self, text: str, message: Message) -> Item:
        if message.role == "assistant":
            return {"type": "output_text", "text": text, "annotations": []}
        return {"type": "input_text", "text": text}

    def mend(self, messages: list[Message], model: Model, repairs: list[str]) -> list[Message]:
        mended: list[Message] = []
        for message in reversed(messages):
            if message.has("thinking"):
                if not mended or mended[-1].role != "assistant":
                    repairs.append(f"Removed the reasoning in item {message.index}, which nothing followed.")
                    continue
                if message.item.get("summary") is None:
                    repairs.append(f"Gave the reasoning in item {message.index} its required summary, empty.")
                    message = self.edit(message, {("summary",): []})
            mended.append(message)
        return mended[::-1]


def _action(kind: str, item: Item) -> Part:
    if key := _CALLS.get(kind):
        path = (key,) if key in item and kind != "computer_call" else None
        return Part("call", as_json(item.get(key, "")), path, string(item, "call_id"), string(item, "name") or kind)
    hidden = hidden_tokens(item.get("encrypted_content"))
    if kind == "reasoning":
        said = (text for path, text in strings([item.get("summary"), item.get("content")]) if path[-1] == "text")
        return Part("thinking", "\n".join(said), hidden=hidden)
    if kind == "compaction":
        return Part("summary", hidden=hidden)
    if kind == "image_generation_call":
        return Part("media", media=Media("image", string(item, "result")))
    # Other pairs, such as an approval and its request, share an id that keeps them together.
    link = item.get("call_id") or item.get("approval_request_id") or item.get("id")
    return opaque(item)._replace(id=link if isinstance(link, str) else None)


def _output(kind: str, item: Item) -> list[Part]:
    call_id, output = string(item, "call_id") or string(item, "id"), item.get("output")
    if kind == "shell_call_output":
        streams = [(path, text) for path, text in strings(output, ("output",)) if path[-1] in ("stdout", "stderr")]
        return [Part("result", text, path, call_id) for path, text in streams] or [Part("result", id=call_id)]
    return read_result(output, ("output",), call_id)
