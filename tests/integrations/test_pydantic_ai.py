"""Pydantic AI through its adapter, against a provider that refuses what real ones do."""

import asyncio
import json

import anthropic
import openai
import pytest
from integrations.loops import AWKWARD, CLAUDE, GPT, LONG, RULE, TASK, check_run, picture, read_file, source
from support import provider as seen
from support.strict import ANSWER, Strict

from threadkeep import Memory

pytestmark = pytest.mark.heavy
APIS = ["chat", "responses", "anthropic"]


async def run(provider, api, capability, prompt=TASK, **options):
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    if api == "anthropic":
        client = anthropic.AsyncAnthropic(base_url=provider.root, api_key="unused")
        model = AnthropicModel(CLAUDE, provider=AnthropicProvider(anthropic_client=client))
    else:
        client = openai.AsyncOpenAI(base_url=provider.url, api_key="unused")
        reasons = {"openai_supports_encrypted_reasoning_content": True} if api == "responses" else None
        kind = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
        model = kind(GPT, provider=OpenAIProvider(openai_client=client), profile=reasons)
    agent = Agent(
        model, instructions="Be exact.", system_prompt="Be brief.", tools=[read_file], capabilities=[capability]
    )
    async with client:
        return await agent.run(prompt, usage_limits=UsageLimits(request_limit=1000), **options)


async def drained(context, events):
    async for _ in events:  # with a handler, every request is streamed
        pass


@pytest.mark.parametrize(("api", "script"), [("anthropic", LONG), *((api, AWKWARD) for api in APIS)])
@pytest.mark.parametrize("processor", [False, True])
def test_the_capability_and_the_processor(script, api, processor):
    from pydantic_ai.capabilities import ProcessHistory

    from threadkeep.integrations.pydantic_ai import Threadkeep, history_processor

    capability = ProcessHistory(history_processor(8000)) if processor else Threadkeep(8000)
    with Strict(limit=8000, **script) as provider:
        result = asyncio.run(
            run(provider, api, capability, event_stream_handler=drained if script is AWKWARD else None)
        )
    check_run(provider)
    assert result.output == ANSWER
    if script is AWKWARD:  # the framework may choose to stream the others too
        assert all(body.get("stream") for body in provider.bodies)
    assert all(
        seen.text(body).count("Be exact.") == seen.text(body).count("Be brief.") == 1 for body in provider.bodies
    )
    assert (len(result.all_messages()) == 2 * provider.steps + 2) != processor


@pytest.mark.parametrize("api", ["chat", "anthropic"])
def test_it_keeps_an_image_beside_clipped_text_and_records_the_reply(api):
    from pydantic_ai import BinaryContent

    from threadkeep.integrations.pydantic_ai import Threadkeep

    image = BinaryContent(picture(), media_type="image/png")
    with Strict() as provider, Memory(":memory:") as memory:
        memory.pin(RULE)
        capability = Threadkeep(4000, memory=memory, thread="t")
        asyncio.run(run(provider, api, capability, [source("module_12.py"), image]))
        assert ANSWER in seen.text(memory.thread("t", 4000).history()[-1:])
    [sent] = map(seen.text, provider.bodies)
    assert all(each in sent for each in (RULE, "Be exact.", image.base64))
    assert seen.tokens(sent.replace(image.base64, "")) < 4000


@pytest.mark.parametrize("api", ["responses", "anthropic"])
def test_a_providers_compaction_does_not_hide_the_checkpoint(api):
    from pydantic_ai import messages as ai

    from threadkeep.integrations.pydantic_ai import Threadkeep

    said = {"encrypted_content": "sealed-summary"} if api == "responses" else {"content": "sealed-summary"}
    compaction = ai.CompactionPart(**said, provider_name="openai" if api == "responses" else api)
    history = [ai.ModelRequest([ai.UserPromptPart(TASK)])]
    for n in range(30):
        call = ai.ToolCallPart("read_file", {"path": f"{n}.py"}, f"own_{n}")
        history.append(
            ai.ModelResponse([compaction, call] if n == 28 else [call], provider_name=compaction.provider_name)
        )
        history.append(ai.ModelRequest([ai.ToolReturnPart("read_file", source(f"{n}.py"), f"own_{n}")]))
    # Claude reads only what follows its compaction, so that must be what is too large.
    history[-1].parts[0].content = source("module_12.py")
    with Strict(steps=2, limit=4000) as provider:
        asyncio.run(run(provider, api, Threadkeep(4000), "Go on.", message_history=history))
    for sent in map(json.dumps, provider.bodies):
        assert RULE in sent
        assert "sealed-summary" in sent
        assert sent.rfind('"compaction"') < sent.index("<threadkeep-checkpoint")


@pytest.mark.parametrize(
    ("api", "named"),
    [
        ("chat", lambda name: {"openai_user": name}),
        ("anthropic", lambda name: {"anthropic_metadata": {"user_id": name}}),
    ],
)
@pytest.mark.parametrize("processor", [False, True])
def test_end_users_do_not_share_a_memory(api, named, processor):
    from pydantic_ai.capabilities import ProcessHistory

    from threadkeep.integrations.pydantic_ai import Threadkeep, history_processor

    with Strict() as provider, Memory(":memory:", scope="shop") as memory:
        memory.scope("shop/ana").pin(RULE)
        fits = ProcessHistory(history_processor(4000, memory=memory)) if processor else Threadkeep(4000, memory=memory)
        for name in ("ana", "ben"):
            asyncio.run(run(provider, api, fits, "Hello.", model_settings=named(name)))
    assert [RULE in seen.text(body) for body in provider.bodies] == [True, False]
