"""A framework's messages as a provider request, and the fitted request as that framework's objects again.

An adapter describes each message as a `Piece` of blocks in Anthropic's shapes. Claude's requests are written in its own
format, whose rules say when signed thinking must go; all others as Chat Completions, where thinking stays with its
message. What comes back is matched by content, since a thread also replays messages from its store.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from threadkeep.integrations.keeper import Keeper, record
from threadkeep.wire import Item
from threadkeep.wire.blocks import as_json

THINKING = ("thinking", "redacted_thinking")


class Block(NamedTuple):
    data: Item
    part: Any = None
    """The framework's object for it, if it has one."""
    edited: bool = False
    """Whether `data` now says something other than `part`."""


@dataclass(eq=False)
class Bridged:
    role: str
    blocks: list[Block]
    call_id: str | None = None
    """The call that a tool's result answers."""
    source: Any = None
    """The framework's object, or None for what we wrote."""
    edited: bool = False


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Item
    defer_loading: bool = False


def text(words: str, part: Any = None) -> Block:
    return Block({"type": "text", "text": words}, part)


def call(id: str | None, name: str, arguments: Item, part: Any) -> Block:
    return Block({"type": "tool_use", "id": id, "name": name, "input": json.loads(as_json(arguments))}, part)


class BridgedRequest:
    """One request. `pieces` is what to send: those given where they are unchanged, and otherwise `edited` ones."""

    def __init__(
        self,
        keeper: Keeper,
        given: Sequence[Bridged],
        system: str | None,
        tools: Sequence[Tool],
        model: str | None,
        user: str = "",
    ) -> None:
        self._claude = keeper.is_claude(model)
        self._given = given
        # The framework loads a deferred tool in its own way. One that has been called was loaded.
        called = {block.data["name"] for piece in given for block in piece.blocks if block.data["type"] == "tool_use"}
        tools = [tool._replace(defer_loading=False) if tool.name in called else tool for tool in tools]
        prompt = Bridged("system", [text(system or "")])
        pieces = [prompt] * bool(system) + (_system_last(given) if self._claude else list(given))
        body: Item = {"model": model or "", "messages": self._items(pieces), "tools": list(map(self._tool, tools))}
        if self._claude:
            body["thinking"] = {"type": "enabled"}  # it matters only if there is thinking, and then it is so
        self._turn = keeper.fit(body, "anthropic" if self._claude else "chat", user=user)
        # Latest first: of several messages that say the same, a cut keeps the later ones.
        unused = [(piece, self._visible(piece)) for piece in reversed(pieces)]
        said = [each for item in self._turn.result.request["messages"] for each in _read(item)]
        found = [piece for each in reversed(said) for piece in self._match(each, unused)]
        self.pieces = [piece for piece in reversed(found) if piece is not prompt]

    def record(self, reply: Bridged, prompt_tokens: int) -> None:
        [item], usage = self._items([reply]), {"input_tokens": prompt_tokens}
        whole = item if self._claude else {"choices": [{"message": item}]}
        record(self._turn, (whole if reply.blocks else {}) | {"usage": usage})

    def _tool(self, tool: Tool) -> Item:
        function = {"name": tool.name, "description": tool.description}
        if self._claude:
            return function | {"input_schema": tool.parameters, "defer_loading": tool.defer_loading}
        function_of = {"type": "function", "function": function | {"parameters": tool.parameters}}
        return function_of | {"defer_loading": tool.defer_loading}

    def _items(self, pieces: Sequence[Bridged]) -> list[Item]:
        if not self._claude:
            return [_chat_item(piece) for piece in pieces]
        turns = groupby(pieces, lambda each: id(each) if each.role == "system" else each.role == "assistant")
        return [_anthropic_item(list(turn)) for _, turn in turns]

    def _visible(self, piece: Bridged) -> list[Item]:
        """Its blocks as `_read` would give them."""
        return [block.data for block in piece.blocks] if self._claude else next(_read(_chat_item(piece))).blocks

    def _match(self, said: _Said, unused: list[tuple[Bridged, list[Item]]]) -> Iterator[Bridged]:
        """Last first. In Anthropic's format, one message may be several pieces and a note of ours joined."""
        rest: list[Item] = list(said.blocks)
        changed: list[Item] = []
        while True:
            for n, (piece, blocks) in enumerate(unused):
                end = rest[-len(blocks) :] if self._claude and said.role == "user" else rest
                if (piece.role, piece.call_id, blocks) == (said.role, said.call_id, end):
                    yield from [self._edited(said, changed), piece] if changed else [piece]
                    del unused[n], rest[len(rest) - len(blocks) :]
                    changed = []
                    break
            else:
                taken = 1 if self._claude and said.role == "user" else len(rest)
                changed, rest = rest[-taken:] + changed, rest[:-taken]
            if not rest:
                break
        if changed:
            yield self._edited(said, changed)

    def _edited(self, said: _Said, blocks: list[Item]) -> Bridged:
        ids = _ids(said.call_id, blocks)
        kin = (each for each in reversed(self._given) if ids and each.role == said.role)
        source = next((each for each in kin if ids == _ids(each.call_id, [b.data for b in each.blocks])), None)
        spare = dict(enumerate(source.blocks if source else []))
        placed = [self._placed(data, spare) for data in blocks]
        if not self._claude and said.role == "assistant":  # a reasoning item must stay before the item that it led to
            placed += [(n, block) for n, block in spare.items() if block.data["type"] in THINKING]
            placed.sort(key=lambda each: each[0])
        return Bridged(said.role, [block for _, block in placed], said.call_id, source and source.source, edited=True)

    def _placed(self, data: Item, spare: dict[int, Block]) -> tuple[int, Block]:
        """The block that this one was, and where it stood in its message."""
        kind = data.get("type"), data.get("id")
        for n, block in spare.items():
            alike = kind[0] in ("text", "tool_use") and kind == (block.data["type"], block.data.get("id"))
            if alike or block.data == data:
                return n, Block(data, spare.pop(n).part, edited=block.data != data)
        elsewhere = (block for piece in self._given for block in piece.blocks if kind[0] != "text")
        return -1, next((block for block in elsewhere if block.data == data), Block(data, edited=True))


class _Said(NamedTuple):
    role: str
    call_id: str | None
    blocks: list[Item]


def _system_last(pieces: Sequence[Bridged]) -> list[Bridged]:
    """Claude takes a later system message only at the end of the user's turn. Frameworks leave its place open."""
    turns = [list(turn) for _, turn in groupby(pieces, lambda piece: piece.role == "assistant")]
    later = (piece for turn in turns[1:] for piece in sorted(turn, key=lambda piece: piece.role == "system"))
    return [*(piece for turn in turns[:1] for piece in turn), *later]


def _ids(call_id: str | None, blocks: Sequence[Item]) -> list[str]:
    return [call_id] if call_id else [block["id"] for block in blocks if block.get("type") == "tool_use"]


def _chat_item(piece: Bridged) -> Item:
    blocks = [block.data for block in piece.blocks]
    content = [block for block in blocks if block["type"] not in ("tool_use", *THINKING)]
    calls = [
        {"id": each["id"], "type": "function", "function": {"name": each["name"], "arguments": as_json(each["input"])}}
        for each in blocks
        if each["type"] == "tool_use"
    ]
    extras = {
        "tool_call_id": piece.call_id,
        "tool_calls": calls,
        "reasoning_details": [
            {"type": "reasoning.text", "text": each["thinking"], "signature": each.get("signature")}
            for each in blocks
            if each["type"] == "thinking"
        ],
    }
    return {"role": piece.role, "content": content or ""} | {key: value for key, value in extras.items() if value}


def _anthropic_item(pieces: Sequence[Bridged]) -> Item:
    content: list[Item] = []
    for piece in pieces:
        blocks = [block.data for block in piece.blocks]
        result = {"type": "tool_result", "tool_use_id": piece.call_id, "content": blocks}
        content += [result] if piece.role == "tool" else blocks
    return {"role": "user" if pieces[0].role == "tool" else pieces[0].role, "content": content}


def _read(item: Item) -> Iterator[_Said]:
    """An item of either format, with each tool result apart."""
    blocks = _blocks(item.get("content"))
    while blocks and blocks[0].get("type") == "tool_result":
        result = blocks.pop(0)
        yield _Said("tool", result["tool_use_id"], _blocks(result.get("content")))
        if not blocks:
            return
    for each in item.get("tool_calls") or []:
        blocks.append(call(each["id"], each["function"]["name"], json.loads(each["function"]["arguments"]), None).data)
    yield _Said(item["role"], item.get("tool_call_id"), blocks)


def _blocks(content: Any) -> list[Item]:
    return [text(content).data] if content and isinstance(content, str) else list(content or [])
