"""Anthropic Messages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from threadkeep.tokens import Model
from threadkeep.wire.blocks import as_json, hidden_tokens, opaque, read_block, read_content, read_result, string
from threadkeep.wire.chat import role_of
from threadkeep.wire.format import Format
from threadkeep.wire.message import REMOVE, Item, Message, Part, Path, Role, value_at

SERVER_SUMMARY = "[threadkeep: the provider's summary of the turns before this]"
_NO_OPENING = "[threadkeep: the start of this conversation is not available.]"


class Anthropic(Format):
    name = "anthropic"
    system_key = "system"
    call_tokens = 40

    def read(self, item: Item) -> Message:
        role: Role = role_of(item)
        content = item.get("content")
        if not isinstance(content, list):
            return Message(role, tuple(read_content(content, ("content",))), item)
        parts = tuple(part for n, block in enumerate(content) for part in _read_block(block, ("content", n)))
        return Message("tool" if content and _is_result(content[0]) else role, parts, item)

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
            content.append(result if piece.role == "tool" else {"type": "text", "text": text})
            content += [{"type": "tool_use", "id": call.id, "name": call.name, "input": {}} for call in piece.calls]
        return {"role": pieces[0].item["role"], "content": content}

    def tool(self, name: str, description: str, parameters: Item) -> Item:
        return {"name": name, "description": description, "input_schema": parameters}

    def mend(self, messages: list[Message], model: Model, repairs: list[str]) -> list[Message]:
        messages = self._with_unique_ids(messages, repairs)
        first = next((n for n, message in enumerate(messages) if message.role != "system"), None)
        # A compaction block stands for everything before it, so a history may open with one.
        if first is not None and messages[first].role != "user" and not messages[first].has("summary"):
            repairs.append("Added an opening user message, since the history began with the assistant's.")
            messages.insert(first, self.made(self.user_item(_NO_OPENING)))
        for before, after in pairwise(messages):
            apart = before.index != after.index and None not in (before.index, after.index)
            if apart and before.item["role"] == after.item["role"] != "system":
                repairs.append(f"Joined messages {before.index} and {after.index}, which have the same role.")
        return messages

    def unbind(self, messages: Sequence[Message]) -> list[Message]:
        unbound = (self.edit(message, dict(_bound(message))) for message in messages)
        kept = [message for message in unbound if message.parts]
        if kept and kept[-1].role == "assistant":
            # If thinking ended the request, a text now does, and that may not end in white space.
            end = kept[-1].parts[-1]
            if end.kind == "text" and end.path and end.text != end.text.rstrip():
                kept[-1] = self.edit(kept[-1], {end.path: end.text.rstrip()})
        return kept

    def loop_thinking(self, messages: Sequence[Message], model: Model, body: Item | None) -> Message | None:
        # A bare list of messages does not say whether thinking is on, so we assume that it is.
        setting = {"type": "enabled"} if body is None else body.get("thinking")
        manual = isinstance(setting, dict) and setting.get("type") == "enabled" and not model.binds_thinking
        opening = _loop_opening(messages) if manual else None
        if opening is None or not opening.has("thinking"):
            return None
        return self.made(
            {"role": "assistant", "content": [value_at(opening.item, path) for path in _thinking(opening)]}
        )

    def reopen(self, messages: Sequence[Message], thinking: Message) -> list[Message]:
        opening = _loop_opening(messages)
        return [self.joined([thinking, message]) if message is opening else message for message in messages]

    def write(self, messages: Sequence[Message], model: Model) -> list[Message]:
        runs = groupby(messages, lambda message: id(message) if message.role == "system" else message.item["role"])
        return [self.joined(list(run)) for _, run in runs]

    def _with_unique_ids(self, messages: list[Message], repairs: list[str]) -> list[Message]:
        """Other providers let a later call reuse an id. Anthropic does not."""
        seen: set[str | None] = set()
        renamed: dict[str | None, str] = {}
        mended: list[Message] = []
        for message in messages:
            changes: dict[Path, object] = {}
            for call in message.calls:
                if call.id in seen and call.path:
                    renamed[call.id] = changes[*call.path[:-1], "id"] = f"{call.id}_{len(mended)}"
                    repairs.append(f"Gave call {call.id} in message {message.index} an id of its own.")
                seen.add(call.id)
            if message.answers in renamed:
                changes["content", 0, "tool_use_id"] = renamed.pop(message.answers)
            mended.append(self.edit(message, changes))
        return mended


def _bound(message: Message) -> Iterator[tuple[Path, object]]:
    """The edits that free a message from what came before it."""
    for part in message.parts:
        if part.kind == "thinking" and part.path:
            yield part.path, REMOVE
        elif part.kind == "summary" and part.path:
            # The server ignores everything before a compaction block, which would include our checkpoint.
            yield part.path, {"type": "text", "text": f"{SERVER_SUMMARY}\n{part.text}"} if part.text.strip() else REMOVE
        elif part.kind == "text" and part.path and part.path[-1] == "text":
            # Citations number the documents of the whole request.
            citations = as_json(value_at(message.item, part.path[:-1]).get("citations") or "")
            if "document_index" in citations or "search_result_index" in citations:
                yield (*part.path[:-1], "citations"), REMOVE


def _thinking(message: Message) -> list[Path]:
    return [part.path for part in message.parts if part.kind == "thinking" and part.path]


def _loop_opening(messages: Sequence[Message]) -> Message | None:
    """The first assistant message of the tool loop that the history ends in."""
    opening, answered = None, False
    for message in reversed(messages):
        if message.role == "assistant":
            if not answered:
                break
            opening, answered = message, False
        answered |= message.role == "tool"
    return opening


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
        error = block.get("is_error") is True
        return read_result(block.get("content"), (*path, "content"), string(block, "tool_use_id"), error=error)
    if kind in ("thinking", "redacted_thinking"):
        # The text may be a summary or empty; the signature holds what the model will read.
        hidden = hidden_tokens(block.get("signature") or block.get("data"))
        return [Part("thinking", string(block, "thinking"), path, hidden=hidden)]
    if kind == "compaction":
        return [Part("summary", string(block, "content"), path)]
    if kind.endswith(("_tool_use", "_tool_result")):
        return [opaque(block, path)._replace(id=string(block, "tool_use_id") or string(block, "id"))]
    return read_block(block, path)
