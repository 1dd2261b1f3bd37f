"""OpenAI Responses."""

from collections.abc import Collection, Sequence

from threadkeep.tokens import Media
from threadkeep.wire.blocks import as_json, hidden_tokens, opaque, read_content, read_result, string, strings
from threadkeep.wire.chat import role_of
from threadkeep.wire.format import Format
from threadkeep.wire.message import DEFINES, REMOVE, Item, Message, Part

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
_OF_THE_CLIENT = ("configuration_update", "reasoning_deadline", "current_time_reminder")


class Responses(Format):
    name = "responses"
    history_key = "input"
    system_key = "instructions"
    results_stand_anywhere = True

    def read(self, item: Item) -> Message:
        kind = string(item, "type") or ("item_reference" if set(item) <= {"id", "type"} and item else "message")
        if kind == "message":
            return Message(role_of(item), tuple(read_content(item.get("content"), ("content",))), item)
        if kind.removesuffix("_output") in _CALLS and kind not in _CALLS:
            return Message("tool", tuple(_output(kind, item)), item)
        if kind == "agent_message":
            # Another agent wrote it, so like a document it is never taken for the words of a person.
            return Message("user", tuple(read_content(item.get("content"), ("content",), "document")), item)
        is_reply = kind == "reasoning" or kind in _CALLS
        is_system = kind in _OF_THE_CLIENT or (item.get("role") in ("system", "developer") and not is_reply)
        return Message("system" if is_system else "assistant", (_action(kind, item),), item)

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
        paired = {key: message.item[key] for key in ("type", "call_id", "name", "async") if key in message.item}
        return paired | ({_CALLS[kind]: "{}"} if kind in _CALLS else {"output": text})

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        return {"type": "function", "name": name, "description": description, "parameters": parameters, "strict": False}

    def text_block(self, text: str, message: Message) -> Item:
        if message.role == "assistant":
            return {"type": "output_text", "text": text, "annotations": []}
        return {"type": "input_text", "text": text}

    def only(self, message: Message, ids: Collection[str | None]) -> Message:
        """With its id, what the model wrote is refused unless the reasoning before it comes too."""
        is_optional = message.role == "assistant" and "id" in message.item
        return self.edit(message, {("id",): REMOVE} if is_optional else {})


def _action(kind: str, item: Item) -> Part:
    if key := _CALLS.get(kind):
        path = (key,) if key in item and kind != "computer_call" else None
        id, name = string(item, "call_id"), string(item, "name") or kind
        return Part("call", as_json(item.get(key, "")), path, id, name, is_open=item.get("async") is True)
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
    return opaque(item)._replace(id=link if isinstance(link, str) else None, name=kind, sets=_sets(kind, item))


def _sets(kind: str, item: Item) -> tuple[str, ...]:
    if kind in ("tool_search_output", "additional_tools"):
        tools = item.get("tools")
        return tuple(f"{DEFINES}{as_json(tool)}" for tool in tools) if isinstance(tools, list) else ()
    if kind == "configuration_update":
        settings = {key: value for key, value in item.items() if key not in ("type", "id") and value is not None}
        tools = [f"{DEFINES}{as_json(settings.pop('tools'))}"] if "tools" in settings else []
        inner = (
            (key, name) for key, value in settings.items() for name in (value if isinstance(value, dict) else [""])
        )
        return (*tools, *(f"{key}.{name}" for key, name in inner))
    return (kind,) if kind in ("reasoning_deadline", "compaction_trigger") else ()


def _output(kind: str, item: Item) -> list[Part]:
    is_by_id = kind == "local_shell_call_output" and not item.get("call_id")
    call_id, output = string(item, "id" if is_by_id else "call_id"), item.get("output")
    if kind == "shell_call_output":
        streams = [(path, text) for path, text in strings(output, ("output",)) if path[-1] in ("stdout", "stderr")]
        return [Part("result", text, path, call_id) for path, text in streams] or [Part("result", id=call_id)]
    return read_result(output, ("output",), call_id)
