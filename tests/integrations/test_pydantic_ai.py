"""Pydantic AI through its adapter, against a provider that refuses what real ones do."""

import asyncio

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
