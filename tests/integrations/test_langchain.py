"""LangChain through its adapter, against a provider that refuses what real ones do."""

import asyncio
import base64

import pytest
from integrations.loops import AWKWARD, CLAUDE, GPT, LONG, RULE, TASK, check_run, picture, read_file, source
from support import provider as seen
from support.strict import ANSWER, Strict

from threadkeep import BudgetError, Memory, compact

pytestmark = pytest.mark.heavy
APIS = ["chat", "responses", "anthropic"]


def chat_model(api, provider, **options):
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    if api == "anthropic":
        return ChatAnthropic(model=CLAUDE, base_url=provider.root, api_key="unused", max_tokens=1000, **options)
    return ChatOpenAI(model=GPT, base_url=provider.url, api_key="unused", use_responses_api=api != "chat", **options)


async def streamed(agent, *arguments):
    events = [each async for each in agent.astream(*arguments, stream_mode=["messages", "values"])]
    assert sum(mode == "messages" for mode, _ in events) > 100
    return events[-1][1]


@pytest.mark.parametrize(
    ("api", "script", "options"),
    [
        ("chat", LONG, {}),
        ("anthropic", LONG, {}),
        *((api, AWKWARD, {}) for api in APIS),
        *((api, AWKWARD, {"output_version": "v1"}) for api in APIS[1:]),
    ],
)
def test_the_middleware(api, script, options):
    from langchain.agents import create_agent

    from threadkeep.integrations.langchain import ThreadkeepMiddleware

    with Strict(limit=8000, **script) as provider, Memory(":memory:") as memory:
        middleware = ThreadkeepMiddleware(8000, memory=memory, thread="t")
        model = chat_model(api, provider, **options)
        agent = create_agent(model, [read_file], system_prompt="Be exact.", middleware=[middleware])
        arguments = {"messages": [("user", TASK)]}, {"recursion_limit": 1000}
        state = agent.invoke(*arguments) if script is LONG else asyncio.run(streamed(agent, *arguments))
        assert ANSWER in seen.text(memory.thread("t", 8000).history()[-1:])
    check_run(provider)
    assert (state["messages"][0].text, state["messages"][-1].text) == (TASK, ANSWER)
    assert middleware.report.sections_after["tools"] > 0


@pytest.mark.parametrize("api", APIS)
def test_the_fitter_in_a_chain_and_after_an_interrupted_call(api):
    from langchain_core.messages import HumanMessage
    from langchain_core.tools import tool

    from threadkeep.integrations.langchain import MessageFitter

    reader, history = tool(read_file), [HumanMessage(TASK)]
    with Strict(steps=25, limit=8000) as provider:
        chain = MessageFitter(8000, tools=[reader]) | chat_model(api, provider).bind_tools([reader])
        while calls := (reply := chain.invoke(history)).tool_calls:
            history += [reply, *map(reader.invoke, calls[:1])]  # every second call is left unanswered
    check_run(provider)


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
    history = [*langchain_history(30, GPT), HumanMessage([{"type": "text", "text": "And this?"}, image])]
    fit = MessageFitter(6000, tools=[read_file], target=1)  # room for the last step to stay unclipped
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


SEALED = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAA" * 10_000}


@pytest.mark.parametrize(
    "fields",
    [
        {"content": [SEALED, {"type": "text", "text": "Done."}]},
        {"content": [{"type": "reasoning", "extras": SEALED}, {"type": "text", "text": "Done."}]},
        {"content": "Done.", "additional_kwargs": {"reasoning": SEALED}},
    ],
    ids=["responses/v1", "v1", "v0"],
)
def test_encrypted_reasoning_counts_as_it_does_without_langchain(fields):
    from langchain_core.messages import AIMessage, HumanMessage

    from threadkeep.integrations.langchain import MessageFitter

    messages, fitter = (
        [HumanMessage(TASK), AIMessage(**fields), HumanMessage("Go on.")],
        MessageFitter(20_000, model=GPT),
    )
    assert fitter(messages) == messages
    direct = compact([SEALED, {"role": "assistant", "content": "Done."}], 20_000, model=GPT).report
    assert fitter.report.sections_after["thinking"] == direct.sections_after["thinking"] > 9000


def test_end_users_do_not_share_a_memory():
    from langchain.agents import create_agent

    from threadkeep.integrations.langchain import ThreadkeepMiddleware

    with Strict() as provider, Memory(":memory:", scope="shop") as memory:
        memory.scope("shop/ana").pin(RULE)
        middleware = ThreadkeepMiddleware(8000, memory=memory)
        for name in ("ana", "ben"):
            model = chat_model("chat", provider, model_kwargs={"user": name})
            create_agent(model, middleware=[middleware]).invoke({"messages": [("user", "Hello.")]})
    assert [RULE in seen.text(body) for body in provider.bodies] == [True, False]
