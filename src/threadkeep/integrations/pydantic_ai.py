"""Pydantic AI: a capability that fits each request, and a history processor that shortens the history itself."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from threadkeep.compaction.report import Report
from threadkeep.extras import needs
from threadkeep.integrations.bridge import Block, Bridged, BridgedRequest, Tool, call, text
from threadkeep.integrations.keeper import Keeper
from threadkeep.wire.blocks import as_json
from threadkeep.wire.end_user import end_user

with needs("pydantic-ai", "The Pydantic AI adapter"):
    from pydantic_ai import RunContext
    from pydantic_ai import messages as ai
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.tools import ToolDefinition

History = list[ai.ModelMessage]


class Threadkeep(AbstractCapability[Any]):
    """Fits what the model is sent, and leaves the run's history whole. It takes the options of `threadkeep.wrap`."""

    def __init__(self, budget: int, **options: Any) -> None:
        self._keeper = Keeper(budget, **options)
        self._pending: dict[str | None, BridgedRequest] = {}  # by run: one agent may have many under way

    @property
    def report(self) -> Report | None:
        return self._keeper.report

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def wrap_model_request(
        self,
        ctx: RunContext[Any],
        *,
        request_context: ModelRequestContext,
        handler: Callable[[ModelRequestContext], Awaitable[ai.ModelResponse]],
    ) -> ai.ModelResponse:
        try:
            response = await handler(request_context)
        finally:
            fitted = self._pending.pop(ctx.run_id, None)
        if fitted:
            await asyncio.to_thread(fitted.record, _reply(response, 0), response.usage.input_tokens)
        return response

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        given, asked = request_context.messages, request_context.model_request_parameters
        system = ai.InstructionPart.join(asked.instruction_parts or [])
        tools, model = [*asked.function_tools, *asked.output_tools], request_context.model.model_name
        user = _user(request_context.model_settings, request_context.model.settings)
        self._pending[ctx.run_id], messages = await asyncio.to_thread(
            _fit, self._keeper, given, system, tools, model, user
        )
        return replace(request_context, messages=messages)


def history_processor(budget: int, **options: Any) -> Callable[[RunContext[Any], History], History]:
    """For `ProcessHistory`, which keeps the result as the run's history. It takes the options of `threadkeep.wrap`."""
    keeper = Keeper(budget, **options)

    def process(ctx: RunContext[Any], messages: History) -> History:
        system = next(filter(None, (getattr(each, "instructions", None) for each in reversed(messages))), None)
        tools = ctx.tool_manager.tool_defs if ctx.tool_manager else []
        return _fit(keeper, messages, system, tools, ctx.model.model_name, _user(ctx.model_settings))[1]

    return process


def _user(*settings: Any) -> str:
    """Each provider's settings begin with its name."""
    own = (
        {key.removeprefix("openai_").removeprefix("anthropic_"): each[key] for key in each} for each in settings if each
    )
    return end_user(*own)


def _fit(
    keeper: Keeper, history: History, system: str | None, tools: Sequence[ToolDefinition], model: str, user: str
) -> tuple[BridgedRequest, History]:
    messages = [each for message in history for each in _with_compaction_apart(message)]
    given = [piece for n, message in enumerate(messages) for piece in _pieces(message, n)]
    described = [
        Tool(tool.name, tool.description or "", tool.parameters_json_schema, tool.defer_loading) for tool in tools
    ]
    fitted = BridgedRequest(keeper, given, system, described, model, user)
    return fitted, list(history if fitted.pieces == given else _messages(messages, given, fitted.pieces))


def _with_compaction_apart(message: ai.ModelMessage) -> History:
    """Nothing before an encrypted compaction is sent, so at a cut it alone must move ahead of our checkpoint."""
    runs = [list(run) for _, run in groupby(message.parts, _is_encrypted_compaction)]
    return [replace(message, parts=run) for run in runs] if len(runs) > 1 else [message]  # type: ignore[arg-type]


def _is_encrypted_compaction(part: object) -> bool:
    return isinstance(part, ai.CompactionPart) and not part.content and bool(part.encrypted_content)


def _pieces(message: ai.ModelMessage, n: int) -> Iterator[Bridged]:
    """A piece's source is the place of its message, and for a request its part."""
    if isinstance(message, ai.ModelResponse):
        yield _reply(message, n)
        return
    for part in message.parts:
        if isinstance(part, ai.SystemPromptPart | ai.CompactionPart):
            yield Bridged("system", [text(part.content or "")], None, (n, part))
        elif isinstance(part, ai.UserPromptPart):
            content = [part.content] if isinstance(part.content, str) else part.content
            yield Bridged(
                "user", [_block(each) for each in content if not isinstance(each, ai.CachePoint)], None, (n, part)
            )
        elif isinstance(part, ai.ToolReturnPart):
            said = [each for each in (part.model_response_str(), *part.files) if each]
            yield Bridged("tool", list(map(_block, said)), part.tool_call_id, (n, part))
        elif part.part_kind in ("retry-prompt", "retry-feedback"):
            id = getattr(part, "tool_call_id", None) if getattr(part, "tool_name", None) else None
            yield Bridged("tool" if id else "user", [text(part.model_response())], id, (n, part))
        elif isinstance(part, ai.DataCapabilityPart) and part.scope == "conversation":
            yield Bridged("user", [Block({"type": "data", "data": as_json(part.model_content())})], None, (n, part))


def _reply(response: ai.ModelResponse, n: int) -> Bridged:
    return Bridged("assistant", [_block(part) for part in response.parts], None, (n, None))


def _block(part: Any) -> Block:
    if isinstance(part, str):
        return text(part, part)
    if isinstance(part, ai.TextPart | ai.TextContent):
        return text(part.content, part)
    if isinstance(part, ai.ThinkingPart):
        return Block({"type": "thinking", "thinking": part.content, "signature": part.signature or ""}, part)
    if isinstance(part, ai.CompactionPart):
        return Block({"type": "compaction", "content": part.content, "encrypted_content": part.encrypted_content}, part)
    if isinstance(part, ai.ToolCallPart):
        return call(part.tool_call_id, part.tool_name, part.args_as_dict(), part)
    file = part.content if isinstance(part, ai.FilePart) else part
    if isinstance(file, ai.BinaryContent):
        kind = "image" if file.is_image else "input_audio" if file.is_audio else "document"
        return Block({"type": kind, "source": {"data": file.base64}}, part)
    if isinstance(file, ai.FileUrl):
        return Block({"type": "image" if isinstance(file, ai.ImageUrl) else "file", "source": {"url": file.url}}, part)
    return Block({"type": "other", "data": as_json(getattr(part, "content", getattr(part, "args", part)))}, part)


def _messages(messages: History, given: Sequence[Bridged], pieces: Sequence[Bridged]) -> Iterator[ai.ModelMessage]:
    spoken = {id(piece.source[1]) for piece in given}

    def state(n: int) -> list[Any]:
        """Parts that set the run's instructions, tools or settings. They outlive a cut of their message."""
        return [part for part in messages[n].parts if messages[n].kind == "request" and id(part) not in spoken]

    following = 0
    for (n, reply), run in groupby(pieces, lambda each: (each.source and each.source[0], each.role == "assistant")):
        kept = list(run)
        if n is not None:
            if orphans := [part for earlier in range(following, n) for part in state(earlier)]:
                yield ai.ModelRequest(orphans)
            stays, following = {id(part) for part in state(n)} if n >= following else set(), max(following, n + 1)
        if reply:
            yield from (_response(piece, None if n is None else messages[n]) for piece in kept)
        elif n is None:
            # The last request carries the instructions in force.
            template = (
                messages[-1] if kept[-1] is pieces[-1] and messages[-1].kind == "request" else ai.ModelRequest([])
            )
            yield replace(template, parts=list(map(_request_part, kept)))
        else:
            now = {id(piece.source[1]): _request_part(piece) for piece in kept}
            parts = [now.get(id(part), part) for part in messages[n].parts if id(part) in now or id(part) in stays]
            same = list(map(id, parts)) == list(map(id, messages[n].parts))
            yield messages[n] if same else replace(messages[n], parts=parts)
    if orphans := [part for later in range(following, len(messages)) for part in state(later)]:
        yield replace(messages[-1], parts=orphans) if messages[-1].kind == "request" else ai.ModelRequest(orphans)


def _response(piece: Bridged, original: Any) -> Any:
    if not piece.edited:
        return original
    parts = []
    for data, part, edited in piece.blocks:
        if not edited:
            parts.append(part)
        elif data["type"] == "tool_use":
            parts.append(replace(part or ai.ToolCallPart(data["name"], None, data["id"]), args=data["input"]))
        else:
            parts.append(replace(part or ai.TextPart(""), content=data.get("text") or as_json(data)))
    return replace(original or ai.ModelResponse([]), parts=parts)


def _request_part(piece: Bridged) -> Any:
    original = piece.source and piece.source[1]
    if not piece.edited:
        return original
    said = [
        data.get("text") or as_json(data) if edited or part is None else part for data, part, edited in piece.blocks
    ]
    content = said[0] if len(said) == 1 and isinstance(said[0], str) else said
    if piece.role != "tool" and not isinstance(original, ai.CompactionPart):
        return ai.SystemPromptPart(as_json(content)) if piece.role == "system" else ai.UserPromptPart(content)
    return (
        replace(original, content=content) if original else ai.ToolReturnPart("unknown", content, piece.call_id or "")
    )
