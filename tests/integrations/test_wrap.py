"""The real SDKs through `wrap`, against a provider that refuses what real ones do."""

import asyncio
import inspect
import json
from contextlib import AsyncExitStack

import anthropic
import openai
import pytest
from integrations.loops import RULE, TASK, check_run, source
from support import provider as seen
from support.server import Raw, Say
from support.strict import ANSWER, Strict

from threadkeep import BudgetError, Memory, StoreError, Thread, UsageError, wrap
from threadkeep.integrations.wrap import last_report

FORMATS = ["chat", "responses", "anthropic"]
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TOOL = {"name": "read_file", "parameters": SCHEMA | {"additionalProperties": False}, "strict": True}
FIELDS = {
    "chat": {"model": "gpt-5", "tools": [{"type": "function", "function": TOOL}]},
    "responses": {"model": "gpt-5", "instructions": "Be exact.", "tools": [{"type": "function"} | TOOL]},
    "anthropic": {
        "model": "claude-fable-5-1",
        "max_tokens": 1000,
        "system": "Be exact.",
        "tools": [{"name": "read_file", "input_schema": SCHEMA}],
    },
}


def sdk(format, provider, asynchronous=False):
    if format == "anthropic":
        kind, url = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic, provider.root
    else:
        kind, url = openai.AsyncOpenAI if asynchronous else openai.OpenAI, provider.url
    return kind(base_url=url, api_key="unused", max_retries=0)


def resource(client, format):
    return (
        client.chat.completions if format == "chat" else client.responses if format == "responses" else client.messages
    )


def fields(format, history):
    return FIELDS[format] | {"input" if format == "responses" else "messages": history}


def user(text):
    return {"role": "user", "content": text}


def continuation(format, reply):
    """The reply as the SDK's own objects, and the results of its calls."""
    if format == "chat":
        message = reply.choices[0].message
        calls = [(call.id, json.loads(call.function.arguments)) for call in message.tool_calls or []]
        return [message], [{"role": "tool", "tool_call_id": id, "content": source(**given)} for id, given in calls]
    if format == "responses":
        calls = [(item.call_id, json.loads(item.arguments)) for item in reply.output if item.type == "function_call"]
        return reply.output, [{"type": "function_call_output", "call_id": id, "output": source(**a)} for id, a in calls]
    calls = [block for block in reply.content if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": source(**call.input)} for call in calls]
    return [{"role": "assistant", "content": reply.content}], [user(results)] if results else []


# Each way of calling is written once, for both the blocking and the async clients.
async def done(value):
    return await value if inspect.isawaitable(value) else value


async def entered(stack, manager):
    return await stack.enter_async_context(manager) if hasattr(manager, "__aenter__") else stack.enter_context(manager)


async def drained(stream):
    return [event async for event in stream] if hasattr(stream, "__aiter__") else list(stream)


async def create(client, format, request):
    return await done(resource(client, format).create(**request))


async def parse(client, format, request):
    return await done(resource(client, format).parse(**request))


async def stream_helper(client, format, request):
    final = {"chat": "get_final_completion", "responses": "get_final_response", "anthropic": "get_final_message"}
    async with AsyncExitStack() as stack:
        stream = await entered(stack, resource(client, format).stream(**request))
        return await done(getattr(stream, final[format])())


async def stream(client, format, request):
    assert await drained(await create(client, format, request | {"stream": True}))


async def raw(client, format, request):
    await done((await done(resource(client.with_raw_response, format).create(**request))).parse())


async def raw_stream(client, format, request):
    response = await done(resource(client, format).with_raw_response.create(**request, stream=True))
    assert await drained(await done(response.parse()))


async def unread(client, format, request):
    async with AsyncExitStack() as stack:
        response = await entered(stack, resource(client, format).with_streaming_response.create(**request))
        assert await drained(response.iter_lines())


async def with_options(client, format, request):
    await create(client.with_options(timeout=60).copy(max_retries=0), format, request)


async def beta(client, format, request):
    await stream_helper(client.beta if format == "anthropic" else client, format, request)


async def loop(client, format, call):
    history = [user(TASK)]
    async with AsyncExitStack() as stack:
        await entered(stack, client)
        while True:
            said, results = continuation(format, await call(client, format, fields(format, history)))
            history += [*said, *results]
            if not results:
                return history


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("steps", "asynchronous", "call"),
    [
        (30, False, stream_helper),
        pytest.param(200, False, create, marks=pytest.mark.heavy),
        pytest.param(200, True, stream_helper, marks=pytest.mark.heavy),
    ],
)
def test_a_long_tool_loop(format, steps, asynchronous, call):
    with Strict(steps, limit=8000, hidden=asynchronous) as provider:
        history = asyncio.run(loop(wrap(sdk(format, provider, asynchronous), budget=8000), format, call))
    check_run(provider)
    assert history[0] == user(TASK)
    assert len(history) > 2 * steps


def test_anthropics_own_tool_runner_with_an_older_model():
    @anthropic.beta_tool
    def read_file(path: str) -> str:
        """Returns the text of a file."""
        return source(path)

    request = {"model": "claude-haiku-4-5", "max_tokens": 2000, "thinking": {"type": "enabled", "budget_tokens": 1024}}
    with Strict(30, limit=8000, bound=False) as provider, wrap(sdk("anthropic", provider), budget=8000) as client:
        runner = client.beta.messages.tool_runner(**request, tools=[read_file], messages=[user(TASK)], thread=False)
        last = runner.until_done()
    check_run(provider)
    assert last.content[-1].text == ANSWER


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_every_way_of_calling_is_fitted_and_recorded(format, asynchronous):
    async def each(provider, memory):
        async with AsyncExitStack() as stack:
            client = await entered(stack, sdk(format, provider, asynchronous))
            for call in (create, parse, stream_helper, stream, raw, raw_stream, unread, with_options, beta):
                wrapped = wrap(client, budget=1500, memory=memory, thread=call.__name__, recall=False)
                await call(wrapped, format, fields(format, [user(source("big.py") * 8)]))
                assert last_report(wrapped).compacted, call
                logged = memory.thread(call.__name__, 1500).history()[1:]
                assert f"src/module_{len(provider.bodies)}.py" in seen.text(logged), call

    with Strict(steps=9, limit=1500) as provider, Memory(":memory:") as memory:
        asyncio.run(each(provider, memory))
    assert len(provider.bodies) == 9


@pytest.mark.parametrize("format", FORMATS)
def test_the_original_client_is_unchanged_and_a_small_request_goes_as_it_came(format):
    request = fields(format, [user(TASK)]) | {"extra_body": {"custom": 1}, "extra_headers": {"x-mine": "yes"}}
    with Strict() as provider, sdk(format, provider) as client:
        wrapped = wrap(client, budget=1500)
        assert (type(wrapped), last_report(wrapped)) == (type(client), None)
        for each in (client, wrapped):
            resource(each, format).create(**request)
        resource(client, format).create(**fields(format, [user(source("big.py") * 8)]))
        with pytest.raises(UsageError, match="wrap returned"):
            last_report(client)
    assert provider.bodies[0] == provider.bodies[1]
    assert provider.headers[1]["x-mine"] == "yes"
    assert source("big.py") * 8 in seen.text(provider.bodies[2])


@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_messages_may_be_an_iterator_and_tools_in_extra_body_count(format):
    with Strict() as provider, wrap(sdk(format, provider), budget=1500) as client:
        resource(client, format).create(**fields(format, iter([user(TASK)])))
        huge = [{"name": "read_file", "description": "word " * 3000}]
        with pytest.raises(BudgetError, match="tools"):
            resource(client, format).create(**fields(format, [user(TASK)]), extra_body={"tools": huge})
    assert [seen.items(body) for body in provider.bodies] == [[user(TASK)]]


def test_a_budget_error_reaches_an_async_caller_as_itself():
    with Strict() as provider, pytest.raises(BudgetError):
        asyncio.run(loop(wrap(sdk("anthropic", provider, True), budget=20), "anthropic", stream_helper))


def test_other_routes_and_histories_on_the_server_pass_through(server, caplog):
    results = [user([{"type": "tool_result", "tool_use_id": "call_1", "content": "ok"}])]
    with wrap(sdk("anthropic", server), budget=20) as client:
        client.messages.count_tokens(model="claude-fable-5-1", messages=[user(TASK)])
        client.messages.create(**fields("anthropic", results), extra_body={"thread": {"previous_message_id": "msg_1"}})
    assert [body["messages"] for body in server.bodies] == [[user(TASK)], results]
    outputs = [{"type": "function_call_output", "call_id": "call_1", "output": "ok"}]
    with Strict() as provider, wrap(sdk("responses", provider), budget=1500) as client:
        assert client.responses.create(model="gpt-5", input="Hello.").output_text == ANSWER
        for _ in range(2):
            client.responses.create(model="gpt-5", input=outputs, previous_response_id="resp_1")
    assert [body["input"] for body in provider.bodies] == ["Hello.", outputs, outputs]
    assert caplog.text.count("the budget is not kept") == 2  # once for each client


@pytest.mark.parametrize(("options", "shared"), [({}, False), ({"scope": "alice"}, True)])
def test_conversations_share_facts_only_in_a_scope(server, options, shared):
    with wrap(sdk("chat", server), budget=2000, **options) as client:
        for text in ("I live in Porto.", "Plan a weekend away for me."):
            client.chat.completions.create(model="gpt-5", messages=[user(text)])
    assert ("Porto" in seen.text(server.bodies[1])) == shared


def test_a_memory_brings_its_scope_and_wrapping_again_replaces_the_options(server):
    with Memory(":memory:", scope="alice") as memory, sdk("chat", server) as client:
        memory.pin(RULE)
        twice = wrap(wrap(client, budget=5), budget=2000, memory=memory)
        twice.chat.completions.create(model="gpt-5", messages=[user("Hello.")])
    assert RULE in seen.text(server.bodies[0])


@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_streamed_usage_calibrates_and_a_broken_stream_is_not_logged(server, format):
    history = [user(source("big.py") * 2)]  # calibration corrects the count of text, and not a provider's framing
    request = fields(format, history) | {"stream": True, "tools": []}
    with Memory(":memory:") as memory, wrap(sdk(format, server), 4000, memory=memory, thread="t") as client:
        server.script(Say("Half a rep", then="close"))
        try:
            list(resource(client, format).create(**request))
        except (openai.APIError, anthropic.APIError):
            assert server.bodies  # whether an early end is an error is for the SDK to say
        assert memory.thread("t", 4000).history() == history
        counted = last_report(client).tokens_after
        server.script(Say("A whole reply, in several pieces.", prompt_tokens=counted * 2))
        list(resource(client, format).create(**request))
        assert "A whole reply, in several pieces." in seen.texts(memory.thread("t", 4000).history())
        list(resource(client, format).create(**request))
        assert last_report(client).tokens_after > counted * 1.5


def test_a_reply_that_cannot_be_logged_still_arrives(server, monkeypatch, caplog):
    def full(*arguments):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Thread, "record", full)
    with wrap(sdk("chat", server), budget=2000) as client:
        assert client.chat.completions.create(model="gpt-5", messages=[user(TASK)]).choices[0].message.content == "OK."
    assert "The disk is full." in caplog.text


@pytest.mark.parametrize("options", [{"budget": 0}, {"memory": "memory.db"}, {"scope": ""}, {"strategy": "unknown"}])
def test_a_wrong_option_fails_at_once(server, options):
    with sdk("chat", server) as client, pytest.raises(UsageError):
        wrap(client, **{"budget": 2000} | options)


@pytest.mark.parametrize(
    ("format", "named"),
    [
        ("chat", lambda name: {"user": name}),
        ("chat", lambda name: {"safety_identifier": name}),
        ("chat", lambda name: {"extra_body": {"user": f"{name}\n" * 99}}),
        ("anthropic", lambda name: {"metadata": {"user_id": name}}),
    ],
)
def test_end_users_do_not_share_a_memory(server, format, named):
    said = [("ana", "I live in Porto."), ("ben", "Plan a weekend away for me."), ("ana", "Plan a weekend away.")]
    with Memory(":memory:") as memory, wrap(sdk(format, server), budget=4000, memory=memory) as client:
        for name, text in said:
            resource(client, format).create(**fields(format, [user(text)]), **named(name))
        assert memory.facts() == []
    assert ["Porto" in seen.text(body) for body in server.bodies] == [True, False, True]


def test_an_end_users_scope_has_their_name_unless_one_scope_is_named_for_all(server):
    with Memory(":memory:", scope="shop") as memory, sdk("chat", server) as client:
        memory.scope("shop/ana").pin(RULE)
        for name, options in [("ana", {}), ("ben", {}), ("ben", {"scope": "shop/ana"})]:
            wrapped = wrap(client, budget=2000, memory=memory, **options)
            wrapped.chat.completions.create(model="gpt-5", messages=[user("Hello.")], user=name)
    assert [RULE in seen.text(body) for body in server.bodies] == [True, False, True]


def test_a_call_that_is_not_fitted_goes_out_and_says_why(server, caplog):
    odd = [{"role": "critic", "content": "Hm."}]
    with wrap(sdk("chat", server), budget=2000) as client:
        client.chat.completions.create(model="gpt-5", messages=odd)
        assert "'critic' is unknown" in last_report(client).unfitted
        client.post("/completions", body={"model": "instruct", "prompt": "Once"}, cast_to=object)
        assert "/completions" in last_report(client).unfitted
        client.chat.completions.create(model="gpt-5", messages=[user("Hello.")])
        assert last_report(client).unfitted is None
    with wrap(sdk("chat", server), budget=20, strategy="none") as client:
        client.chat.completions.create(model="gpt-5", messages=[user(TASK)])
        assert "strategy" in last_report(client).unfitted
        client.responses.create(model="gpt-5", previous_response_id="resp_1")
        assert "provider's server" in last_report(client).unfitted
    assert server.bodies[0]["messages"] == odd
    assert server.bodies[-1] == {"model": "gpt-5", "previous_response_id": "resp_1"}
    assert caplog.text.count("the budget is not kept") == 4


@pytest.mark.parametrize(
    ("format", "made"),
    [
        ("chat", lambda url: openai.AzureOpenAI(azure_endpoint=url, api_key="unused", api_version="2026-01-01")),
        ("anthropic", lambda url: anthropic.AnthropicFoundry(base_url=url, api_key="unused")),
        ("anthropic", lambda url: anthropic.AnthropicBedrock(base_url=url, api_key="unused", aws_region="eu-west-1")),
        (
            "anthropic",
            lambda url: anthropic.AnthropicVertex(base_url=url, access_token="a", project_id="p", region="r"),
        ),
    ],
    ids=["Azure", "Foundry", "Bedrock", "Vertex"],
)
def test_the_clouds_clients_are_fitted_too(server, format, made):
    server.script(Raw({"role": "assistant", "content": []}))
    with wrap(made(server.root), budget=1500) as client:
        resource(client, format).create(**fields(format, [user(source("big.py") * 8)]))
    assert seen.size(server.bodies[0]) <= 1500 < last_report(client).tokens_before


def test_only_a_client_can_be_wrapped():
    with pytest.raises(UsageError, match="not type"):
        wrap(openai.OpenAI, budget=2000)
