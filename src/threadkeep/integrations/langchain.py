"""LangChain: middleware for `create_agent`, and a function for plain lists of messages."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from threadkeep.compaction.report import Report
from threadkeep.extras import needs
from threadkeep.integrations.bridge import THINKING, Block, Bridged, BridgedRequest, Tool, call, text
from threadkeep.integrations.keeper import Keeper
from threadkeep.wire import Item
from threadkeep.wire.blocks import as_json
from threadkeep.wire.end_user import end_user

with needs("langchain", "The LangChain adapter"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import (
        AIMessage,
        BaseMessage,
        HumanMessage,
        SystemMessage,
        ToolMessage,
        convert_to_messages,
    )
    from langchain_core.prompt_values import PromptValue
    from langchain_core.utils.function_calling import convert_to_openai_tool

# Blocks that repeat a call in a message's content, and the key of its arguments there.
_CALL_BLOCKS = {"tool_use": "input", "tool_call": "args", "function_call": "arguments"}
_APART = object()
"""Stands for reasoning that a message holds outside its content."""


class ThreadkeepMiddleware(AgentMiddleware[Any, Any]):
    """Fits what the model is sent, and leaves the agent's state whole. List it last, so that it sees the final request.

    It takes the options of `threadkeep.wrap`.
    """

    def __init__(self, budget: int, **options: Any) -> None:
        super().__init__()
        self._keeper = Keeper(budget, **options)

    @property
    def report(self) -> Report | None:
        return self._keeper.report

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        fitted, request = self._fit(request)
        response = handler(request)
        _record(fitted, response)
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        fitted, request = await asyncio.to_thread(self._fit, request)
        response = await handler(request)
        await asyncio.to_thread(_record, fitted, response)
        return response

    def _fit(self, request: ModelRequest[Any]) -> tuple[BridgedRequest, ModelRequest[Any]]:
        names = (getattr(request.model, key, None) for key in ("model_name", "model", "model_id"))
        model = next((name for name in names if isinstance(name, str)), None)
        system = request.system_message.text if request.system_message else None
        settings = (getattr(request.model, key, None) for key in ("kwargs", "model_kwargs", "extra_body"))
        user = end_user(request.model_settings, *settings)
        fitted = BridgedRequest(
            self._keeper, _pieces(request.messages), system, list(map(_tool, request.tools)), model, user
        )
        return fitted, request.override(messages=list(map(_message, fitted.pieces)))


class MessageFitter:
    """A function from the whole history to the messages to send. It can stand in a chain: `fitter | model`.

    `tools` are those bound to the model, which count against the budget. It takes the options of `threadkeep.wrap`.
    """

    def __init__(self, budget: int, *, tools: Sequence[Any] = (), **options: Any) -> None:
        self._keeper, self._tools = Keeper(budget, **options), list(map(_tool, tools))

    @property
    def report(self) -> Report | None:
        return self._keeper.report

    def __call__(self, messages: Sequence[Any] | PromptValue) -> list[BaseMessage]:
        given = convert_to_messages(messages)
        model = next(filter(None, (each.response_metadata.get("model_name") for each in reversed(given))), None)
        return list(map(_message, BridgedRequest(self._keeper, _pieces(given), None, self._tools, model).pieces))


def _record(fitted: BridgedRequest, response: ModelResponse[Any]) -> None:
    for reply in response.result[:1]:
        if isinstance(reply, AIMessage):
            fitted.record(_piece(reply), reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0)


def _tool(tool: Any) -> Tool:
    described = convert_to_openai_tool(tool)
    function = described.get("function") or {"name": described.get("type", ""), "parameters": described}
    extras = tool if isinstance(tool, dict) else getattr(tool, "extras", None) or {}
    deferred = bool(extras.get("defer_loading"))
    return Tool(function["name"], function.get("description", ""), function.get("parameters", {}), deferred)


def _pieces(messages: Sequence[BaseMessage]) -> list[Bridged]:
    return list(map(_piece, messages))


def _piece(message: BaseMessage) -> Bridged:
    content = [message.content] if isinstance(message.content, str) else message.content
    if isinstance(message, AIMessage):
        calls = {each["id"]: (each["name"], each["args"]) for each in message.tool_calls}
        calls |= {each["id"]: (each["name"] or "", {"invalid": each["args"]}) for each in message.invalid_tool_calls}
        apart = message.additional_kwargs.get("reasoning")
        blocks = [_block(apart | {"type": "reasoning"})._replace(part=_APART)] if isinstance(apart, dict) else []
        for part in filter(None, content):
            id = part.get("call_id", part.get("id")) if isinstance(part, dict) else None
            blocks.append(call(id, *calls.pop(id), part) if id and id in calls else _block(part))
        return Bridged("assistant", blocks + [call(id, *each, None) for id, each in calls.items()], None, message)
    blocks = [_block(part) for part in content if part]
    if isinstance(message, ToolMessage):
        return Bridged("tool", blocks, message.tool_call_id, message)
    role = "system" if isinstance(message, SystemMessage) else getattr(message, "role", "user")
    return Bridged(role if role in ("system", "assistant") else "user", blocks, None, message)


def _block(part: str | Item) -> Block:
    if isinstance(part, str):
        return text(part, part)
    kind = part.get("type", "text" if "text" in part else "other")
    if kind == "text":
        return text(part["text"], part)
    if kind == "non_standard" and part["value"].get("type") in THINKING:
        return Block(part["value"], part)
    if kind == "reasoning":
        said = part.get("reasoning") or "\n".join(each.get("text", "") for each in part.get("summary") or [])
        fields = part | (part.get("extras") or {})
        signature = fields.get("signature") or fields.get("encrypted_content") or ""
        return Block({"type": "thinking", "thinking": said, "signature": signature}, part)
    if kind in ("image", "file", "audio") and "base64" in part:
        media = {"type": "input_audio" if kind == "audio" else kind, "source": {"data": part["base64"]}}
        return Block(media, part)
    return Block({"type": kind} | part, part)


def _message(piece: Bridged) -> Any:
    if not piece.edited:
        return piece.source
    blocks = [block for block in piece.blocks if block.part is not _APART]
    parts = [_part(block) for block in blocks if block.part is not None or block.data["type"] != "tool_use"]
    plain = all(isinstance(part, str) for part in parts)
    changes: Item = {"content": "\n\n".join(parts) if plain else [text(p).data if type(p) is str else p for p in parts]}
    if piece.role == "assistant" and piece.source:
        given = {block.data["id"]: block.data["input"] for block in piece.blocks if block.data["type"] == "tool_use"}
        changes["tool_calls"] = [each | {"args": given[each["id"]]} for each in piece.source.tool_calls]
    if piece.source:
        return piece.source.model_copy(update=changes)
    if piece.role == "tool":
        return ToolMessage(tool_call_id=piece.call_id, **changes)
    if piece.role == "assistant":
        calls = [block.data for block in piece.blocks if block.data["type"] == "tool_use"]
        changes["tool_calls"] = [{"id": each["id"], "name": each["name"], "args": each["input"]} for each in calls]
    return {"assistant": AIMessage, "system": SystemMessage}.get(piece.role, HumanMessage)(**changes)


def _part(block: Block) -> Any:
    data, part = block.data, block.part
    if not block.edited or data["type"] in THINKING:
        return data if part is None else part
    if data["type"] == "text":
        return part | {"text": data["text"]} if isinstance(part, dict) else data["text"]
    if part and (key := _CALL_BLOCKS.get(part.get("type"))):
        return part | {key: as_json(data["input"]) if key == "arguments" else data["input"]}
    return data if part is None else part
