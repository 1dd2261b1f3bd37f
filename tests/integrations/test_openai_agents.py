"""The OpenAI Agents SDK through its adapter, against a provider that refuses what real ones do."""

import asyncio
import base64

import openai
import pytest
from integrations.loops import AWKWARD, CLAUDE, GPT, LONG, RULE, TASK, check_run, picture, read_file, source
from support import provider as seen
from support.strict import ANSWER, Strict

from threadkeep import Memory

# LiteLLM's own types draw a warning from Pydantic.
pytestmark = [pytest.mark.heavy, pytest.mark.filterwarnings("ignore:.*`ReadOnly` qualifier")]
APIS = ["chat", "responses", "anthropic"]


async def run(provider, api, prompt, input_filter, stream=False):
    import agents

    async with openai.AsyncOpenAI(base_url=provider.url, api_key="unused") as client:
        if api == "anthropic":
            pytest.importorskip("litellm", reason="the SDK reaches Claude through LiteLLM")
            from agents.extensions.models.litellm_model import LitellmModel

            model = LitellmModel(f"anthropic/{CLAUDE}", provider.root, "unused")
        else:
            model = (agents.OpenAIChatCompletionsModel if api == "chat" else agents.OpenAIResponsesModel)(GPT, client)
        # The SDK sends Claude's thinking back only if reasoning is asked for.
        asked = {"reasoning": {"effort": "low"}, "extra_args": {"allowed_openai_params": ["reasoning_effort"]}}
        agent = agents.Agent(
            "Reader",
            instructions="Be exact.",
            model=model,
            model_settings=agents.ModelSettings(**asked if api == "anthropic" else {}),
            tools=[agents.function_tool(read_file)],
            handoffs=[agents.Agent("Reviewer")],
        )
        config = agents.RunConfig(call_model_input_filter=input_filter, tracing_disabled=True)
        if not stream:
            return await agents.Runner.run(agent, prompt, run_config=config, max_turns=1000)
        result = agents.Runner.run_streamed(agent, prompt, run_config=config, max_turns=1000)
        assert [event async for event in result.stream_events()]
        return result


@pytest.mark.parametrize(("api", "script"), [("responses", LONG), ("anthropic", LONG), *((a, AWKWARD) for a in APIS)])
def test_the_filter(api, script):
    from threadkeep.integrations.openai_agents import InputFilter

    with Strict(limit=8000, **script) as provider:
        result = asyncio.run(run(provider, api, TASK, InputFilter(8000), stream=script is AWKWARD))
    check_run(provider)
    assert (result.to_input_list()[0]["content"], result.final_output) == (TASK, ANSWER)


@pytest.mark.parametrize("api", ["responses", "anthropic"])
def test_an_image_stays_beside_clipped_text(api):
    from threadkeep.integrations.openai_agents import InputFilter

    image = base64.b64encode(picture()).decode()
    content = [
        {"type": "input_text", "text": source("module_12.py")},
        {"type": "input_image", "image_url": f"data:image/png;base64,{image}", "detail": "auto"},
    ]
    with Strict() as provider:
        asyncio.run(run(provider, api, [{"role": "user", "content": content}], InputFilter(4000, rules=[RULE])))
    [sent] = map(seen.text, provider.bodies)
    assert all(each in sent for each in (RULE, "Be exact.", image))
    assert seen.tokens(sent.replace(image, "")) < 4000


def test_claudes_thinking_goes_at_a_cut_and_stays_after_it():
    from agents import Agent
    from agents.run import CallModelData, ModelInputData

    from threadkeep.integrations.openai_agents import InputFilter

    def fit(items):
        data = CallModelData(
            ModelInputData(items, "Be exact."), Agent("Reader", model=f"litellm/anthropic/{CLAUDE}"), None
        )
        return asyncio.run(input_filter(data)).input

    input_filter, history = InputFilter(8000), [{"role": "user", "content": TASK}]
    for n in range(31):
        history += [
            {"type": "reasoning", "summary": [], "encrypted_content": f"signed {n}"},
            {"type": "function_call", "call_id": f"call_{n}", "name": "read_file", "arguments": '{"path": "a.py"}'},
            {"type": "function_call_output", "call_id": f"call_{n}", "output": source(f"file_{n}.py")},
        ]
    cut = fit(history[:-3])
    assert RULE in cut[0]["content"]
    assert "signed" not in str(cut)
    assert cut[-2:] == history[-5:-3]
    assert fit(history) == cut + history[-3:]


OUTPUT = {"type": "function_call_output", "call_id": "call_1", "output": "ok"}
FOUND = {"type": "tool_search_output", "call_id": "call_0", "tools": []}


@pytest.mark.parametrize("new", [[OUTPUT], [FOUND, OUTPUT], [{"role": "user", "content": "Hurry."}, OUTPUT]])
def test_the_filter_leaves_a_history_on_the_server_alone(new):
    from agents import Agent
    from agents.run import CallModelData, ModelInputData

    from threadkeep.integrations.openai_agents import InputFilter

    given, input_filter = ModelInputData(new, None), InputFilter(8000)
    assert asyncio.run(input_filter(CallModelData(given, Agent("Reader"), None))) is given
    assert "provider's server" in input_filter.report.unfitted


def test_end_users_do_not_share_a_memory():
    from agents import Agent, ModelSettings
    from agents.run import CallModelData, ModelInputData

    from threadkeep.integrations.openai_agents import InputFilter

    def sent(name):
        agent = Agent("Reader", model_settings=ModelSettings(extra_args={"safety_identifier": name}))
        given = ModelInputData([{"role": "user", "content": "Hello."}], None)
        return seen.text(asyncio.run(InputFilter(8000, memory=memory)(CallModelData(given, agent, None))).input)

    with Memory(":memory:", scope="shop") as memory:
        memory.scope("shop/ana").pin(RULE)
        assert [RULE in sent("ana"), RULE in sent("ben")] == [True, False]
