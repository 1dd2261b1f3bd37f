"""Both clients, through the real SDKs."""

import asyncio
import sys
import threading
import traceback

import anthropic
import openai
import pytest
from support.server import DRIP, HANG, OVERFLOW, Fail, Raw, Say

from threadkeep import UsageError
from threadkeep.models import AnthropicClient, ContextOverflow, ModelError, OpenAIClient, TokenCounts, client_for

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(params=["chat", "anthropic"])
def client(request, server):
    return server.client(request.param)


def ask(client, timeout=30):
    return client.ask("Hello", system="Be brief.", max_tokens=50, timeout=timeout)


def stream(client, shown=None, timeout=30):
    return client.complete(client.request(HELLO), timeout=timeout, on_text=([] if shown is None else shown).append)


def test_ask_sends_the_prompt_and_returns_a_reply_that_was_cut_off(client, server):
    server.script(Say("<think>Hm.</think> Half a sen", cut_off=True))
    assert ask(client) == "Half a sen"
    system = {"role": "system", "content": "Be brief."}
    rest = {"messages": [system, *HELLO]} if client.format == "chat" else {"messages": HELLO, "system": "Be brief."}
    assert server.bodies == [{"model": client.model, "max_tokens": 50, **rest}]


def test_a_reasoning_model_gets_the_limit_under_its_newer_name(server):
    ask(OpenAIClient("gpt-5-mini", base_url=server.url))
    assert server.bodies[0]["max_completion_tokens"] == 50
    assert "max_tokens" not in server.bodies[0]


def test_passing_failures_are_retried(client, server):
    server.script(Fail(429), Fail(500), "Third time.")
    assert ask(client) == "Third time."


@pytest.mark.parametrize(
    ("answer", "message", "tries"),
    [
        (Fail(429, "Slow down."), "answered 429: Slow down.", 3),
        (Fail(500), "answered 500", 3),
        (Fail(429, headers={"retry-after": "3600"}), "answered 429", 1),
        (Fail(429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}), "No credit", 1),
        (Fail(401, "Bad key."), "answered 401: Bad key.", 1),
        ("", "empty reply", 1),
        (Say("<think>And then", cut_off=True), "50 tokens on thinking", 1),
        (Raw(b"<html>"), "did not answer in JSON", 1),
        (Raw({"error": {"message": "Upstream is down."}}), "Upstream is down", 1),
        (Raw({"choices": [3], "content": [3]}), "failed", 1),
        (lambda body: Raw(b" " * 17 * 2**20), "oversized", 1),
    ],
)
def test_a_failure_says_its_cause(client, server, answer, message, tries):
    server.script(answer)
    with pytest.raises(ModelError, match=message) as caught:
        ask(client)
    assert type(caught.value) is ModelError
    assert len(server.requests) == tries


@pytest.mark.parametrize("answer", [HANG, DRIP], ids=["hang", "drip"])
@pytest.mark.parametrize("call", [ask, stream])
def test_the_deadline_holds(client, server, answer, call):
    server.script(answer)
    with pytest.raises(ModelError, match="timed out"):
        call(client, timeout=0.2)


@pytest.mark.parametrize(
    "answer",
    [
        OVERFLOW,
        Fail(400, "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000"),
        Fail(413, {"type": "error", "error": {"type": "request_too_large", "message": "Too large."}}),
        Fail(400, [{"error": {"message": "The input token count (12) exceeds the maximum number allowed (9)."}}]),
        Fail(400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        Fail(400, {"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 9, "n_ctx": 8}}),
    ],
)
def test_every_shape_of_overflow_is_recognised_and_not_retried(client, server, answer):
    server.script(answer)
    with pytest.raises(ContextOverflow):
        ask(client)
    assert len(server.requests) == 1


def test_an_overflow_inside_a_stream(client, server):
    server.script(Raw([{"type": "error", "error": {"code": "context_length_exceeded", "message": "Too long."}}]))
    with pytest.raises(ContextOverflow):
        stream(client)


def test_an_error_never_holds_the_key(server):
    key = "opaque-" + "value-1234"
    server.script(Fail(401, f"Incorrect key {key}."))
    with pytest.raises(ModelError, match=r"Incorrect key \[key\]") as caught:
        ask(OpenAIClient("any", base_url=server.url, api_key=key))
    assert key not in "".join(traceback.format_exception(caught.value))


def test_a_stream_gives_text_calls_and_usage(client, server):
    calls = [("shell", {"command": "ls -l"}), ("read", '{"path": "a'), ("list", {})]
    server.script(Say("Let me look at that.", calls, prompt_tokens=40))
    reply = stream(client, shown := [])
    assert shown == ["Let me ", "look at", " that."]
    assert reply.text == "Let me look at that."
    assert [(call.name, call.arguments) for call in reply.calls] == [calls[0], ("read", None), calls[2]]
    assert reply.usage == TokenCounts(40, 0, 5)


def test_a_stream_that_breaks_off_is_an_error_and_is_not_said_twice(client, server):
    server.script(Say("Half", then="close"))
    with pytest.raises(ModelError, match="broke off"):
        stream(client, shown := [])
    assert (shown, len(server.requests)) == (["Half"], 1)


def test_calls_without_index_or_id_are_told_apart_and_keep_their_signature(server):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    pieces = [
        {"id": "a", "function": {"name": "one", "arguments": "{}"}, **signed},
        {"id": "b", "function": {"name": "two", "arguments": '{"x"'}},
        {"function": {"arguments": ": 1}"}},
        {"index": 2, "function": {"name": "three"}},
    ]
    server.script(Raw([{"choices": [{"delta": {"tool_calls": pieces}, "finish_reason": "stop"}]}]))
    one, two, three = stream(server.client()).calls
    assert one.item == {"id": "a", "type": "function", "function": {"name": "one", "arguments": "{}"}, **signed}
    assert (two.arguments, three.arguments) == ({"x": 1}, {})
    assert three.id.startswith("call_")


def test_streamed_thinking_is_kept_with_its_signature(server):
    deltas = [{"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": "sig"}]
    events = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    ]
    server.script(Raw(events))
    reply = stream(server.client("anthropic"))
    assert reply.message["content"] == [{"type": "thinking", "thinking": "Hm.", "signature": "sig"}]


def test_half_a_surrogate_pair_is_sent_as_a_question_mark(client, server):
    client.ask("a\udc80b", max_tokens=5, timeout=30)
    assert server.bodies[0]["messages"][0]["content"] == "a?b"


def test_your_own_sdk_client_is_used_without_its_retries(server):
    server.script(Fail(500))
    with openai.OpenAI(base_url=server.url, api_key="mine") as one:
        with pytest.raises(ModelError):
            ask(client_for(OpenAIClient("any", client=one)))
        with pytest.raises(UsageError, match="OpenAIClient"):
            client_for(one)
        with pytest.raises(UsageError, match="Anthropic client"):
            AnthropicClient("any", client=one)
    assert [seen.headers["authorization"] for seen in server.requests] == ["Bearer mine"] * 3
    server.script("Hi.")
    with anthropic.Anthropic(base_url=server.root, api_key="mine") as other:
        assert ask(AnthropicClient("any", client=other)) == "Hi."
    with pytest.raises(UsageError, match="synchronous"):
        OpenAIClient("any", client=openai.AsyncOpenAI(base_url=server.url, api_key="mine"))


def test_a_function_gets_one_string():
    async def shout(prompt):
        return prompt.upper()

    async def inside_a_loop():
        return ask(client_for(shout))

    assert ask(client_for(lambda prompt: prompt)) == "Be brief.\n\nHello"
    assert asyncio.run(inside_a_loop()) == "BE BRIEF.\n\nHELLO"
    assert client_for(shout).name == "shout"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: None, "NoneType"),
        (lambda _: " ", "empty"),
        (sys.exit, "Exit"),
    ],
)
def test_a_function_that_fails(function, message):
    with pytest.raises(ModelError, match=message):
        ask(client_for(function))


def test_the_deadline_holds_for_a_function():
    release = threading.Event()
    for function in (lambda _: release.wait(), lambda _: asyncio.sleep(3600)):
        with pytest.raises(ModelError, match="timed out"):
            ask(client_for(function), timeout=0.05)
    release.set()
