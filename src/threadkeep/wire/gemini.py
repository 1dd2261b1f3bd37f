"""Gemini's generateContent. The API takes each key in camel case or in snake case."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from threadkeep.errors import FormatError
from threadkeep.tokens import Media, Model
from threadkeep.wire.blocks import as_json, either_case, hidden_tokens, json_type, opaque, string
from threadkeep.wire.format import Format
from threadkeep.wire.message import Item, Kind, Message, Part, Path, Role

SIGNATURE_KEYS = ("thoughtSignature", "thought_signature")
UNSIGNED = "skip_thought_signature_validator"
_ROLES: dict[str, Role] = {"": "user", "user": "user", "function": "user", "tool": "user", "model": "assistant"}


class Gemini(Format):
    name = "gemini"
    history_key = "contents"
    content_key = "parts"

    def read(self, item: Item) -> Message:
        if string(item, "role") not in _ROLES:
            raise FormatError(f"its role {item['role'][:40]!r} is unknown")
        blocks, role = _blocks(item), _ROLES[string(item, "role")]
        # Clients put what a tool fetched beside its response, so all of such a turn is the tool's.
        kind: Kind = "result" if any(map(_response, blocks)) else "text"
        parts = [part for n, block in enumerate(blocks) for part in _read_block(block, ("parts", n), kind)]
        if kind == "text":
            return Message(role, tuple(parts), item)
        parts.sort(key=lambda part: not part.id)
        return Message("tool", tuple(parts), item).answering(parts[0].id)

    def system(self, body: Item) -> list[Part]:
        given = body.get(either_case(body, "systemInstruction")) or {"parts": []}
        return list(
            self.read({"parts": given.get("parts")} if isinstance(given, dict) else self.user_item(given)).parts
        )

    def tools(self, body: Item) -> list[Item]:
        declared = (tool.get(either_case(tool, "functionDeclarations"), [tool]) for tool in super().tools(body))
        return [tool for tools in declared if isinstance(tools, list) for tool in tools if isinstance(tool, dict)]

    def split(self, item: Item) -> list[Item]:
        blocks = _blocks(item)
        starts = [n for n, block in enumerate(blocks) if _response(block)][1:]
        spans = zip([0, *starts], [*starts, len(blocks)], strict=True)
        return [item | {"parts": blocks[start:end]} for start, end in spans] if starts else [item]

    def result(self, call: Part, caller: Message, text: str) -> Item:
        block = caller.item["parts"][(call.path or ())[1]]
        named = _named(block[either_case(block, "functionCall")])
        return {"role": "user", "parts": [{"functionResponse": named | {"response": {"output": text}}}]}

    def hollow(self, pieces: Sequence[Message], text: str) -> Item:
        blocks: list[Item] = [] if pieces[0].role == "tool" else [{"text": text}]
        for block in (block for piece in pieces for block in _blocks(piece.item)):
            if response := _response(block):
                blocks.append({"functionResponse": _named(response) | {"response": {"output": text}}})
            elif call := block.get(either_case(block, "functionCall")):
                # The signature holds the thinking that led to the call.
                blocks.append({"functionCall": _named(call) | {"args": {}}, SIGNATURE_KEYS[0]: UNSIGNED})
        return {"role": pieces[0].item.get("role") or "user", "parts": blocks}

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        declaration = {"name": name, "description": description, "parametersJsonSchema": parameters}
        return {"functionDeclarations": [declaration]}

    def text_block(self, text: str, message: Message) -> Item:
        return {"text": text}

    def user_item(self, text: str) -> Item:
        return {"role": "user", "parts": [{"text": text}]}

    def edit(self, message: Message, changes: Mapping[Path, object]) -> Message:
        """A response must stay an object, and the ids from `with_ids` are not in the item."""
        if not changes:
            return message
        wrapped = {
            path: {"output": new} if len(path) == 4 and path[-1] == "response" and isinstance(new, str) else new
            for path, new in changes.items()
        }
        edited = super().edit(message, wrapped)
        if message.role == "tool":
            return edited.answering(message.answers)
        return _with_call_ids(edited, [call.id for call in message.calls])

    def joins(self, before: Message, message: Message, model: Model, *, is_cut: bool) -> bool:
        """All the responses to a step's calls go in one turn."""
        return before.role == message.role and (is_cut or message.role == "tool" or not message.follows(before))


def with_ids(messages: list[Message], request: object, repairs: list[str]) -> list[Message]:
    """Ids are optional, and may be on one side only. Else a response answers the first open call of its name."""
    linked: list[Message] = []
    waiting: dict[str | None, str] = {}
    for before, message in zip([None, *messages], messages, strict=False):
        if message.role == "tool":
            name = message.parts[0].name
            by_name = next((id for id, called in waiting.items() if called == name), message.answers)
            message = message.answering(message.answers if message.answers in waiting else by_name)
            waiting.pop(message.answers, None)
        elif message.role == "assistant" and message.calls:
            waiting = waiting if before and before.role == "assistant" else {}
            for call in message.calls:
                waiting[f"{call.id} {len(waiting)}" if call.id in waiting else call.id] = call.name
            message = _with_call_ids(message, list(waiting)[-len(message.calls) :])
        linked.append(message)
    return linked


def _with_call_ids(message: Message, ids: Sequence[str | None]) -> Message:
    if [call.id for call in message.calls] == ids:
        return message
    new = iter(ids)
    parts = (part._replace(id=next(new, part.id)) if part.kind == "call" else part for part in message.parts)
    return replace(message, parts=tuple(parts))


def _blocks(item: Item) -> list[Item]:
    blocks = item.get("parts") or []
    if "parts" not in item and "content" in item:
        raise FormatError("it has content, not parts")
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        raise FormatError("its parts are not a list of objects")
    return blocks


def _response(block: Item) -> Any:
    return block.get("functionResponse") or block.get("function_response")


def _named(function: Item) -> Item:
    return {key: function[key] for key in ("id", "name") if function.get(key)}


def _read_block(block: Item, path: Path, kind: Kind) -> list[Part]:
    hidden = hidden_tokens(block.get(SIGNATURE_KEYS[0]) or block.get(SIGNATURE_KEYS[1]))
    thought = [Part("thinking", hidden=hidden)] if hidden else []
    if block.get("text") is not None:
        text = string(block, "text")
        return [Part("thinking", text) if block.get("thought") else Part(kind, text, (*path, "text")), *thought]
    for name in ("functionCall", "functionResponse", "inlineData", "fileData"):
        if inner := block.get(key := either_case(block, name)):
            if not isinstance(inner, dict):
                raise FormatError(f"its {key} is {json_type(inner)}, not an object")
            return [*(_media(inner, path) if name.endswith("Data") else _function(name, inner, (*path, key))), *thought]
    return [opaque({key: value for key, value in block.items() if key not in SIGNATURE_KEYS}, path), *thought]


def _function(kind: str, function: Item, path: Path) -> list[Part]:
    name = string(function, "name")
    id = string(function, "id") or name or "unnamed"
    if kind == "functionCall":
        return [Part("call", as_json(function.get("args") or {}), (*path, "args"), id, name)]
    response, at = function.get("response") or {}, (*path, "response")
    error = isinstance(response, dict) and bool(response.get("error"))
    if isinstance(response, dict) and len(response) == 1 and isinstance(text := next(iter(response.values())), str):
        response, at = text, (*at, *response)
    # A part in here cannot be replaced by a text.
    shown = [part._replace(path=None) for block in _blocks(function) for part in _read_block(block, path, "result")]
    return [Part("result", as_json(response), at, id, name, error), *shown]


def _media(holder: Item, path: Path) -> list[Part]:
    kind: Any = string(holder, either_case(holder, "mimeType")).partition("/")[0]
    address = string(holder, either_case(holder, "fileUri"))
    kind = kind if kind in ("image", "audio", "video") else "document" if kind else "video"  # a bare link is YouTube's
    return [Part("media", path=path, media=Media(kind, string(holder, "data"), address=address))]
