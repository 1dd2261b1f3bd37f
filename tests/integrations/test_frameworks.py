"""Each real framework through its adapter, against a provider that refuses what real ones do."""

import asyncio
import base64
import io

import openai
import pytest
from integrations.loops import RULE, TASK, check_run, source
from PIL import Image
from support import provider as seen
from support.strict import ANSWER, Strict

from threadkeep import BudgetError, Memory

pytestmark = pytest.mark.heavy
STEPS = 200
MODEL = "gpt-6-test"  # a real name would one day draw a deprecation warning


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")


def read_file(path: str, note: str = "") -> str:
    """Returns the text of a file."""
    return source(path)


def wordy(step, body):
    """One call has arguments that must be clipped."""
    return [("read_file", {"path": f"src/module_{step}.py", "note": source("module_12.py") if step == 3 else ""})]


RUNS = pytest.mark.parametrize("script", [{"steps": STEPS}, {"steps": 30, "calls": wordy}], ids=["long", "wordy"])


def picture():
    file = io.BytesIO()
    Image.effect_noise((200, 200), 50).save(file, "PNG")
    return file.getvalue()


@RUNS
@pytest.mark.parametrize("responses", [False, True])
def test_langchain_middleware(script, responses):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from threadkeep.integrations.langchain import ThreadkeepMiddleware

    with Strict(limit=8000, **script) as provider, Memory(":memory:") as memory:
        middleware = ThreadkeepMiddleware(8000, memory=memory, thread="t")
        chat = ChatOpenAI(model=MODEL, base_url=provider.url, api_key="unused", use_responses_api=responses)
        agent = create_agent(chat, [read_file], system_prompt="Be exact.", middleware=[middleware])
        arguments = {"messages": [("user", TASK)]}, {"recursion_limit": 1000}
        state = asyncio.run(agent.ainvoke(*arguments)) if responses else agent.invoke(*arguments)
        assert ANSWER in seen.text(memory.thread("t", 8000).history()[-1:])
    check_run(provider)
    assert (state["messages"][0].text, state["messages"][-1].text) == (TASK, ANSWER)
    assert middleware.report.sections_after["tools"] > 0


def langchain_history(steps, model):
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

    history = [SystemMessage("Be exact."), HumanMessage(TASK)]
    for n in range(steps):
        call = {"id": f"call_{n}", "name": "read_file", "args": {"path": f"file_{n}.py"}}
        content = [{"type": "thinking", "thinking": "Next.", "signature": f"signed {n}"}]
        history.append(AIMessage(content, tool_calls=[call], response_metadata={"model_name": model}))
        history.append(ToolMessage(source(f"file_{n}.py"), tool_call_id=f"call_{n}", artifact=n))
    return history


def test_a_langchain_list_comes_back_as_its_own_objects():
    from langchain_core.messages import HumanMessage

    from threadkeep.integrations.langchain import MessageFitter

    image = {"type": "image", "base64": base64.b64encode(picture()).decode(), "mime_type": "image/png"}
    history = [*langchain_history(30, MODEL), HumanMessage([{"type": "text", "text": "And this?"}, image])]
    fit = MessageFitter(6000, tools=[read_file])
    assert list(map(id, fit(history[:6]))) == list(map(id, history[:6]))
    system, checkpoint, *recent = fit(history)
    assert system is history[0]
    assert RULE in checkpoint.text
    assert list(map(id, recent[-3:])) == list(map(id, history[-3:]))
    with pytest.raises(BudgetError):
        MessageFitter(10)(history)


def test_claudes_thinking_goes_at_a_cut_and_stays_after_it():
    from threadkeep.integrations.langchain import MessageFitter

    history, fit = langchain_history(31, "claude-fable-5-1"), MessageFitter(8000)
    cut = fit(history[:-2])
    assert "signed" not in str([message.content for message in cut])
    assert (cut[-2].tool_calls, cut[-1]) == (history[-4].tool_calls, history[-3])
    assert fit(history) == cut + history[-2:]
    assert history == langchain_history(31, "claude-fable-5-1")


@RUNS
@pytest.mark.parametrize("responses", [False, True])
def test_the_openai_agents_filter(script, responses):
    import agents

    from threadkeep.integrations.openai_agents import InputFilter

    async def run(provider):
        async with openai.AsyncOpenAI(base_url=provider.url, api_key="unused") as client:
            model = (agents.OpenAIResponsesModel if responses else agents.OpenAIChatCompletionsModel)(MODEL, client)
            tools, other = [agents.function_tool(read_file)], agents.Agent("Reviewer")
            agent = agents.Agent("Reader", instructions="Be exact.", model=model, tools=tools, handoffs=[other])
            config = agents.RunConfig(call_model_input_filter=InputFilter(8000), tracing_disabled=True)
            return await agents.Runner.run(agent, TASK, run_config=config, max_turns=1000)

    with Strict(limit=8000, **script) as provider:
        result = asyncio.run(run(provider))
    check_run(provider)
    assert (result.to_input_list()[0]["content"], result.final_output) == (TASK, ANSWER)


def test_the_filter_leaves_a_history_on_the_server_alone():
    from agents import Agent
    from agents.run import CallModelData, ModelInputData

    from threadkeep.integrations.openai_agents import InputFilter

    given = ModelInputData([{"type": "function_call_output", "call_id": "call_1", "output": "ok"}], None)
    assert asyncio.run(InputFilter(8000)(CallModelData(given, Agent("Reader"), None))) is given


async def run_pydantic_ai(provider, api, capability, prompt=TASK):
    import anthropic
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    if api == "anthropic":
        client = anthropic.AsyncAnthropic(base_url=provider.root, api_key="unused")
        model = AnthropicModel("claude-fable-5-1-test", provider=AnthropicProvider(anthropic_client=client))
    else:
        client = openai.AsyncOpenAI(base_url=provider.url, api_key="unused")
        kind = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
        model = kind(MODEL, provider=OpenAIProvider(openai_client=client))
    agent = Agent(
        model, instructions="Be exact.", system_prompt="Be brief.", tools=[read_file], capabilities=[capability]
    )
    async with client:
        return await agent.run(prompt, usage_limits=UsageLimits(request_limit=1000))


@RUNS
@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
@pytest.mark.parametrize("processor", [False, True])
def test_pydantic_ai(script, api, processor):
    from pydantic_ai.capabilities import ProcessHistory

    from threadkeep.integrations.pydantic_ai import Threadkeep, history_processor

    capability = ProcessHistory(history_processor(8000)) if processor else Threadkeep(8000)
    with Strict(limit=8000, **script) as provider:
        result = asyncio.run(run_pydantic_ai(provider, api, capability))
    check_run(provider)
    assert result.output == ANSWER
    assert all(
        seen.text(body).count("Be exact.") == seen.text(body).count("Be brief.") == 1 for body in provider.bodies
    )
    assert (len(result.all_messages()) == 2 * provider.steps + 2) != processor
    if api != "chat":
        assert sum("comes next" in seen.text(body) for body in provider.bodies) > provider.steps / 2


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_pydantic_ai_keeps_an_image_beside_clipped_text_and_records_the_reply(api):
    from pydantic_ai import BinaryContent

    from threadkeep.integrations.pydantic_ai import Threadkeep

    image = BinaryContent(picture(), media_type="image/png")
    with Strict() as provider, Memory(":memory:") as memory:
        memory.pin(RULE)
        capability = Threadkeep(4000, memory=memory, thread="t")
        asyncio.run(run_pydantic_ai(provider, api, capability, [source("module_12.py"), image]))
        assert ANSWER in seen.text(memory.thread("t", 4000).history()[-1:])
    [sent] = map(seen.text, provider.bodies)
    assert all(each in sent for each in (RULE, "Be exact.", image.base64))
    assert seen.tokens(sent.replace(image.base64, "")) < 4000
