"""Anthropic Messages."""

from collections.abc import Collection, Sequence

from threadkeep.tokens import Model
from threadkeep.wire.blocks import (
    as_json,
    hidden_tokens,
    opaque,
    read_block,
    read_content,
    read_result,
    string,
    strings,
)
from threadkeep.wire.chat import role_of
from threadkeep.wire.format import Format
from threadkeep.wire.message import DEFINES, REMOVE, Item, Message, Part, Path, Role

SERVER_SUMMARY = "[threadkeep: the provider's summary of the turns before this]"


class Anthropic(Format):
    name = "anthropic"
    system_key = "system"
    call_tokens = 40

    def read(self, item: Item) -> Message:
        role: Role = role_of(item)
        content = item.get("content")
        settings = _settings(item) if role == "system" else []
        if not isinstance(content, list):
            return Message(role, (*read_content(content, ("content",)), *settings), item)
        parts = [part for n, block in enumerate(content) for part in _read_block(block, ("content", n))]
        return Message("tool" if content and _is_result(content[0]) else role, (*parts, *settings), item)

    def split(self, item: Item) -> list[Item]:
        content = item.get("content")
        if not isinstance(content, list) or len(content) < 2 or not any(map(_is_result, content)):
            return [item]
        pieces: list[list[Item]] = []
        for block in content:
            if not pieces or _is_result(block) or _is_result(pieces[-1][-1]):
                pieces.append([])
            pieces[-1].append(block)
        return [item | {"content": piece} for piece in pieces]

    def result(self, call: Part, caller: Message, text: str) -> Item:
        block = {"type": "tool_result", "tool_use_id": call.id, "content": text}
        return {"role": "user", "content": [block]}

    def hollow(self, pieces: Sequence[Message], text: str) -> Item:
        content: list[Item] = []
        for piece in pieces:
            result = {"type": "tool_result", "tool_use_id": piece.answers, "content": text}
            result |= {"status": "running"} if piece.role == "tool" and piece.parts[0].is_open else {}
            content.append(result if piece.role == "tool" else {"type": "text", "text": text})
            content += [{"type": "tool_use", "id": call.id, "name": call.name, "input": {}} for call in piece.calls]
        return {"role": pieces[0].item["role"], "content": content}

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        return {"name": name, "description": description, "input_schema": parameters}

    def seen(self, messages: Sequence[Message]) -> Sequence[Message]:
        """It ignores all before its latest compaction, unless that one failed."""
        starts = (n for n, each in enumerate(messages) for part in each.parts if part.kind == "summary" and part.text)
        return messages[max(starts, default=0) :]

    def only(self, message: Message, ids: Collection[str | None]) -> Message:
        def is_needed(part: Part) -> bool:
            return part.kind == "thinking" or (part.id in ids if part.id else bool(part.sets))

        blocks = [block for block in self.blocks(message) if any(map(is_needed, _read_block(block, ("content",))))]
        return self.edit(message, {("content",): blocks, ("clear_at",): REMOVE})

    def joins(self, before: Message, message: Message, model: Model, *, is_cut: bool) -> bool:
        """The API joins messages of one role itself, so those that the caller sent apart stay so until a cut."""
        return before.item["role"] == message.item["role"] != "system" and (is_cut or not message.follows(before))


def _settings(item: Item) -> list[Part]:
    config = item.get("output_config")
    keys = tuple(key for key, value in config.items() if value is not None) if isinstance(config, dict) else ()
    return [Part("other", as_json(config), name="output_config", sets=keys)] if keys else []


def _is_result(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result"


def _read_block(block: object, path: Path) -> list[Part]:
    if not isinstance(block, dict):
        return read_block(block, path)
    kind = string(block, "type")
    if kind == "tool_use":
        return [
            Part("call", as_json(block.get("input", {})), (*path, "input"), string(block, "id"), string(block, "name"))
        ]
    if kind == "tool_result":
        status = block.get("status")
        error = block.get("is_error") is True or status == "failed"
        parts = read_result(block.get("content"), (*path, "content"), string(block, "tool_use_id"), error=error)
        parts[0] = parts[0]._replace(is_open=True) if status == "running" else parts[0]
        return [_loading(part) if part.name == "tool_reference" else part for part in parts]
    if kind in ("thinking", "redacted_thinking"):
        # The text may be a summary or empty; the signature holds what the model will read.
        hidden = hidden_tokens(block.get("signature") or block.get("data"))
        return [Part("thinking", string(block, "thinking"), path, hidden=hidden)]
    if kind == "compaction":
        return [Part("summary", string(block, "content"), path)]
    if kind.endswith(("_tool_use", "_tool_result")):
        part = opaque(block, path)._replace(id=string(block, "tool_use_id") or string(block, "id"))
        return [_loading(part) if kind == "tool_search_tool_result" else part]
    if kind in ("tool_addition", "tool_removal"):
        part, tool = opaque(block, path), block.get("tool")
        tool = tool if isinstance(tool, dict) else {}
        loads = (string(tool, "name"),) if kind == "tool_addition" else ()
        return [part._replace(sets=(f"{DEFINES * ('definition' in tool)}{kind} {part.text}",), loads=loads)]
    return read_block(block, path)


def _loading(part: Part) -> Part:
    names = tuple(name for path, name in strings(part.arguments) if path[-1:] == ("tool_name",))
    return part._replace(sets=tuple(f"loads {name}" for name in names), loads=names)
