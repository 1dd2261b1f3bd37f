"""Passing the strict provider means something only if it refuses what it should."""

import json
from http.client import HTTPConnection

import pytest
from support.strict import ANSWER, Strict

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}
PATHS["gemini"] = "/v1beta/models/gemini-3:generateContent"
MARK = {"cache_control": {"type": "ephemeral"}}


def post(provider, format, body):
    connection = HTTPConnection(provider.root.removeprefix("http://"))
    try:
        connection.request("POST", PATHS[format], json.dumps(body))
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()


def played(provider, format, steps=3, **fields):
    """A valid request after some steps, and its list of messages."""
    history = [{"role": "user", "content": "Read the files."}]
    body = {"model": "gemini-3", "input" if format == "responses" else "messages": history} | fields
    if format == "gemini":
        body = {"contents": (history := [{"role": "user", "parts": [{"text": "Read the files."}]}])}
    for _ in range(steps):
        status, reply = post(provider, format, body)
        assert status == 200, reply
        if format == "chat":
            history.append(reply["choices"][0]["message"])
            history += [{"role": "tool", "tool_call_id": c["id"], "content": "ok"} for c in history[-1]["tool_calls"]]
        elif format == "gemini":
            response = {"functionResponse": {"name": "read_file", "response": {"output": "ok"}}}
            history += [reply["candidates"][0]["content"], {"role": "user", "parts": [response]}]
        elif format == "responses":
            outputs = [{"type": "function_call_output", "call_id": c["call_id"]} for c in reply["output"][1:]]
            history += reply["output"] + [output | {"output": "ok"} for output in outputs]
        else:
            results = [{"type": "tool_result", "tool_use_id": c["id"], "content": "ok"} for c in reply["content"][1:]]
            history += [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": results}]
    return body, history


def text(words):
    return {"type": "text", "text": words}


def system(*blocks):
    return {"role": "system", "content": list(blocks)}


UPDATE = {"type": "configuration_update", "reasoning": {"effort": "low"}}
REMOVAL = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "unheard_of"}}
FAULTS = [
    ("gemini", lambda body, h: h.pop(0), "after a user turn"),
    ("gemini", lambda body, h: h.pop(2), "one function response"),
    ("gemini", lambda body, h: h.pop(1), "one function response"),
    ("gemini", lambda body, h: h.append({"role": "user", "parts": []}), "must not be empty"),
    ("gemini", lambda body, h: h[2]["parts"][0]["functionResponse"].update(response="ok"), "must be an object"),
    ("gemini", lambda body, h: h[3]["parts"][1].pop("thoughtSignature"), "thought_signature"),
    ("gemini", lambda body, h: h[0]["parts"].append({"text": "word " * 600}), "exceeds the maximum"),
    ("chat", lambda body, h: (body.update(model="ministral-3"), h.append(h[0])), "must alternate"),
    ("responses", lambda body, h: h.extend([UPDATE, UPDATE]), "adjacent"),
    ("anthropic", lambda body, h: h.extend([system(text("Be brief.")), h[0]]), "a system message goes"),
    ("anthropic", lambda body, h: h.append(system()), "blank"),
    ("anthropic", lambda body, h: h.append(system(REMOVAL)), "is not defined"),
    ("chat", lambda body, h: h.clear(), "at least one"),
    ("chat", lambda body, h: h.pop(1), "must answer a call"),
    ("chat", lambda body, h: h.pop(2), "must be answered"),
    ("chat", lambda body, h: h.pop(), "must be answered"),
    ("chat", lambda body, h: h[1]["tool_calls"][0].pop("extra_content"), "thought_signature"),
    ("chat", lambda body, h: h[2].update(content=None), "must have content"),
    ("chat", lambda body, h: h.insert(2, h[0]), "must be answered"),
    ("chat", lambda body, h: h[0].pop("role"), "malformed"),
    ("chat", lambda body, h: h[0].update(content="word " * 600), "context window"),
    ("responses", lambda body, h: h.pop(3), "no tool output"),
    ("responses", lambda body, h: h.append(h[3]), "no tool call"),
    ("responses", lambda body, h: h[3].update(type="custom_tool_call_output"), "no tool call"),
    ("responses", lambda body, h: h.append({"type": "custom_tool_call", "call_id": "x"}), "no tool output"),
    ("responses", lambda body, h: h.pop(1), "without its reasoning"),
    ("responses", lambda body, h: h.pop(2), "required following item"),
    ("responses", lambda body, h: h[1].pop("summary"), "summary"),
    ("responses", lambda body, h: h[1].update(encrypted_content="x"), "could not be verified"),
    ("responses", lambda body, h: h.insert(2, {"id": "msg_1", "role": "assistant", "content": "x"}), "phase"),
    ("responses", lambda body, h: body.update(instructions="word " * 600), "context window"),
    ("anthropic", lambda body, h: h.pop(0), "first message"),
    ("anthropic", lambda body, h: h.append({"role": "assistant", "content": "So"}), "final message"),
    ("anthropic", lambda body, h: h[-1]["content"].insert(0, text("First.")), "needs its tool_result"),
    ("anthropic", lambda body, h: h[-1]["content"].append(h[-1]["content"][0]), "has no tool_use"),
    ("anthropic", lambda body, h: h[-1]["content"].append(text(" ")), "blank"),
    ("anthropic", lambda body, h: h[-1]["content"][0].update(content=[text("")]), "blank"),
    ("anthropic", lambda body, h: body.update(system=[text("")]), "blank"),
    ("anthropic", lambda body, h: h[-2]["content"].append({"type": "compaction", "content": ""}), "compaction"),
    ("anthropic", lambda body, h: h[-1]["content"].extend([text("x") | MARK] * 5), "at most 4"),
    ("anthropic", lambda body, h: h[1]["content"][0].update(thinking="Other."), "edited"),
    ("anthropic", lambda body, h: h[0].update(content="Other."), "bound to a different conversation"),
    ("anthropic", lambda body, h: body.update(system="Other."), "bound to a different conversation"),
    ("anthropic", lambda body, h: body.update(tools=[{"name": "other"}]), "bound to a different conversation"),
    ("anthropic", lambda body, h: h[3]["content"].pop(0), "bound to a different conversation"),
    ("anthropic", lambda body, h: h[-1]["content"].append(text("word " * 600)), "prompt is too long"),
]


@pytest.mark.parametrize(("format", "spoil", "reason"), FAULTS)
def test_it_refuses(format, spoil, reason):
    with Strict(steps=3, limit=500) as provider:
        body, history = played(provider, format)
        assert post(provider, format, body)[0] == 200
        spoil(body, history)
        status, reply = post(provider, format, body)
    assert status == 400
    assert reason in reply["error"]["message"]
    assert provider.rejections == [reply["error"]["message"]]


def test_thinking_may_go_oldest_first_and_breakpoints_may_move():
    with Strict(steps=5) as provider:
        body, history = played(provider, "anthropic", steps=5)
        history[1]["content"].pop(0)
        history[0]["content"] = [text(history[0]["content"]) | MARK]
        status, reply = post(provider, "anthropic", body)
    assert (status, reply["content"][-1]["text"]) == (200, ANSWER)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda h: h[3]["content"][0].update(thinking=" "), "edited"),
        (lambda h: h[3]["content"].pop(0), "bound to a different conversation"),
        (lambda h: h[5]["content"][0].update(data=h[5]["content"][0]["data"] + "x"), "edited"),
        (lambda h: h[5]["content"].pop(0), "bound to a different conversation"),
    ],
)
def test_empty_and_redacted_thinking_are_held_to_the_same_rules(spoil, reason):
    with Strict(steps=4, hidden=True) as provider:
        body, history = played(provider, "anthropic", steps=4)
        assert (history[3]["content"][0]["thinking"], history[5]["content"][0]["type"]) == ("", "redacted_thinking")
        assert post(provider, "anthropic", body)[0] == 200
        spoil(history)
        assert reason in post(provider, "anthropic", body)[1]["error"]["message"]


def test_an_older_model_wants_the_thinking_that_opened_the_loop():
    with Strict(steps=3, bound=False) as provider:
        body, history = played(provider, "anthropic", thinking={"type": "enabled"})
        history[0]["content"] = "Other."
        assert post(provider, "anthropic", body)[0] == 200
        history[1]["content"].pop(0)
        assert "must open with its thinking" in post(provider, "anthropic", body)[1]["error"]["message"]


@pytest.mark.parametrize("swapped", [False, True])
def test_an_older_model_wants_its_latest_message_to_have_its_own_thinking(swapped):
    with Strict(steps=3, bound=False) as provider:
        body, history = played(provider, "anthropic")
        history[-2]["content"][:1] = history[1]["content"][:1] * swapped
        assert "cannot be modified" in post(provider, "anthropic", body)[1]["error"]["message"]
