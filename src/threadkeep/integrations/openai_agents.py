"""The OpenAI Agents SDK: a filter for `RunConfig(call_model_input_filter=...)`."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import Any

from threadkeep.compaction.report import Report
from threadkeep.extras import needs
from threadkeep.integrations.bridge import Block, Bridged, BridgedRequest, Tool, call, text
from threadkeep.integrations.keeper import Keeper
from threadkeep.models.sdk import arguments_of
from threadkeep.wire import Item
from threadkeep.wire.blocks import as_json
from threadkeep.wire.end_user import end_user
from threadkeep.wire.plain import plain
from threadkeep.wire.request import ON_SERVER

with needs("openai-agents", "The OpenAI Agents SDK adapter"):
    from agents import Agent, FunctionTool, Handoff, RunContextWrapper, handoff
    from agents.run import CallModelData, ModelInputData


class InputFilter:
    """Fits what the model is sent, and leaves the run's items and its session whole.

    It takes the options of `threadkeep.wrap`.
    """

    def __init__(self, budget: int, **options: Any) -> None:
        self._keeper = Keeper(budget, **options)

    @property
    def report(self) -> Report | None:
        return self._keeper.report

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        given, agent = data.model_data, data.agent
        if not given.input:
            return given
        if _continues_on_server(given.input):
            self._keeper.pass_on("responses", ON_SERVER)
            return given
        tools = [*await agent.get_all_tools(RunContextWrapper(data.context)), *agent.handoffs]
        model = getattr(agent.model, "model", agent.model)
        user = end_user(agent.model_settings.extra_args, vars(agent.model_settings))
        items = await asyncio.to_thread(
            self._fit, given, list(map(_tool, tools)), model if type(model) is str else "", user
        )
        return ModelInputData(items, given.instructions)

    def _fit(self, given: ModelInputData, tools: Sequence[Tool], model: str, user: str) -> list[Any]:
        if self._keeper.is_claude(model):  # its thinking travels as reasoning items, but under Anthropic's rules
            fitted = BridgedRequest(self._keeper, list(_pieces(given.input)), given.instructions, tools, model, user)
            return [item for piece in fitted.pieces for item in _items(piece)]
        described = [{"type": "function"} | tool._asdict() for tool in tools]
        body = {"model": model, "instructions": given.instructions, "tools": described, "input": given.input}
        return list(self._keeper.fit(body, "responses", user=user).result.request["input"])


def _continues_on_server(items: Sequence[Any]) -> bool:
    """With `previous_response_id`, a filter sees only the new items: results without their calls."""
    opening = takewhile(lambda item: item.get("role") != "assistant", map(plain, items))
    first: Item = next((item for item in opening if "role" not in item), {})
    is_event = first.get("type") == "function_call_output" and not first.get("call_id")
    return str(first.get("type")).endswith(("_output", "_approval_response")) and not is_event


def _tool(tool: Any) -> Tool:
    tool = handoff(tool) if isinstance(tool, Agent) else tool
    if isinstance(tool, Handoff):
        return Tool(tool.tool_name, tool.tool_description, tool.input_json_schema)
    if isinstance(tool, FunctionTool):
        return Tool(tool.name, tool.description, tool.params_json_schema, tool.defer_loading)
    return Tool(tool.name, "", {})


def _pieces(items: Sequence[Any]) -> Iterator[Bridged]:
    """A piece's source is its items. Those of one reply make one piece."""
    for replied, run in groupby(map(plain, items), _is_reply):
        group = list(run)
        if replied:
            yield Bridged("assistant", list(map(_reply_block, group)), None, group)
            continue
        for item in group:
            role = {"developer": "system"}.get(item.get("role"), item.get("role", "tool"))
            content = item.get("output" if role == "tool" else "content")
            parts = [{"type": "input_text", "text": content}] if isinstance(content, str) else content or []
            yield Bridged(role, [_block(part) for part in parts if part.get("text") != ""], item.get("call_id"), [item])


def _is_reply(item: Item) -> bool:
    return item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call")


def _reply_block(item: Item) -> Block:
    if item.get("type") == "function_call":
        arguments = arguments_of(item["arguments"])
        return call(
            item["call_id"], item["name"], {"invalid": item["arguments"]} if arguments is None else arguments, item
        )
    content = item.get("content") or item.get("summary") or ""
    said = content if isinstance(content, str) else "".join(p.get("text") or p.get("refusal", "") for p in content)
    if item.get("type") == "reasoning":
        return Block({"type": "thinking", "thinking": said, "signature": item.get("encrypted_content") or ""}, item)
    return text(said, item)


def _block(part: Item) -> Block:
    if "text" in part:
        return text(part["text"], part)
    source = part.get("image_url") or part.get("file_data") or ""
    kind = "image" if part.get("type") == "input_image" else "document"
    return Block(
        {"type": kind, "source": {"data": source.partition(",")[2]} if "," in source else {"url": source}}, part
    )


def _items(piece: Bridged) -> list[Item]:
    if not piece.edited:
        return list(piece.source)
    if piece.role == "assistant":
        return [_reply_item(block) if block.edited else block.part for block in piece.blocks]
    parts = [
        {"type": "input_text", "text": data.get("text") or as_json(data)} if edited else part
        for data, part, edited in piece.blocks
    ]
    content = parts[0]["text"] if len(parts) == 1 and "text" in parts[0] else parts or ""
    if piece.role == "tool":
        return [{"type": "function_call_output", "call_id": piece.call_id, "output": content}]
    return [{"role": piece.role, "content": content}]


def _reply_item(block: Block) -> Item:
    data = block.data
    if data["type"] == "tool_use":
        made = {"type": "function_call", "call_id": data["id"], "name": data["name"]}
        return (block.part or made) | {"arguments": as_json(data["input"])}
    return {"role": "assistant", "content": data.get("text") or as_json(data)}
