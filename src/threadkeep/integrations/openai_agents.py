"""The OpenAI Agents SDK: a filter for `RunConfig(call_model_input_filter=...)`."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import Any

from threadkeep.compaction.report import Report
from threadkeep.extras import needs
from threadkeep.integrations.keeper import Keeper
from threadkeep.wire import Item
from threadkeep.wire.plain import plain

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
        if not given.input or _continues_on_server(given.input):
            return given
        tools = [*await agent.get_all_tools(RunContextWrapper(data.context)), *agent.handoffs]
        model = getattr(agent.model, "model", agent.model)
        body = {
            "model": model if isinstance(model, str) else "",
            "instructions": given.instructions,
            "tools": list(map(_definition, tools)),
            "input": given.input,
        }
        turn = await asyncio.to_thread(self._keeper.fit, body, "responses")
        return ModelInputData(turn.result.request["input"], given.instructions)


def _continues_on_server(items: Sequence[Any]) -> bool:
    """With `previous_response_id`, a filter sees only the new items: results without their calls."""
    return str(plain(items[0]).get("type")).endswith(("_call_output", "_approval_response"))


def _definition(tool: Any) -> Item:
    tool = handoff(tool) if isinstance(tool, Agent) else tool
    if isinstance(tool, Handoff):
        name, description, parameters = tool.tool_name, tool.tool_description, tool.input_json_schema
    elif isinstance(tool, FunctionTool):
        name, description, parameters = tool.name, tool.description, tool.params_json_schema
    else:
        return {"type": tool.name}
    return {"type": "function", "name": name, "description": description, "parameters": parameters}
