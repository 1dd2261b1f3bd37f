"""What the proxy does when the provider, the store or the budget says no."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from proxy.harness import FORMATS, PATHS, PATIENCE, RULE, ask, listing, long_talk, metric, proxied
from support.provider import size, text
from support.server import OVERFLOW, Fail, Raw, Say
from support.strict import Strict

from threadkeep.memory.threads.conversations import Conversations

CHAT = PATHS["chat"]
FAILED = {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}}
COMPLETED = {"type": "response.completed", "response": {"output": []}}


@pytest.mark.parametrize("format", FORMATS)
def test_an_overflow_is_compacted_further_and_the_cut_stands(format):
    talk = long_talk()
    with Strict(limit=4000) as provider, proxied(provider.url, 100_000) as client:
        first = client.post(PATHS[format], json=ask(*talk, format=format))
        second = client.post(PATHS[format], json=ask(*talk, "Little.", "Go on.", format=format))
        assert metric(client, 'retries_total{cause="overflow"}') == 1
    assert (first.status_code, second.status_code, len(provider.rejections)) == (200, 200, 1)
    assert int(first.headers["x-threadkeep-tokens-before"]) > 4000 > int(first.headers["x-threadkeep-tokens-after"])
    assert all(RULE in json.dumps(body) for body in provider.bodies)


def test_there_is_one_retry_and_its_error_reaches_the_client(server):
    server.script(OVERFLOW)
    with proxied(server.url) as client:
        reply = client.post(CHAT, json=ask(*long_talk()))
        assert len(server.requests) == 2
        short = client.post(CHAT, json=ask("Hi"))
        assert len(server.requests) == 3  # nothing smaller could be sent
    assert {(each.status_code, each.json()["error"]["code"]) for each in (reply, short)} == {
        (400, "context_length_exceeded")
    }


@pytest.mark.parametrize("answer", [Fail(400, "Unknown model."), Fail(429, "maximum context length per minute")])
def test_other_errors_are_not_retried(server, answer):
    server.script(answer)
    with proxied(server.url) as client:
        assert client.post(CHAT, json=ask(*long_talk())).json()["error"]["message"] == answer.body
    assert len(server.requests) == 1


def test_an_overflow_at_the_start_of_a_stream_is_retried(server, monkeypatch):
    monkeypatch.setattr("threadkeep.serve.proxy.reply._SECONDS_HELD", PATIENCE)
    server.script(Raw([{"type": "response.created"}, FAILED]), Raw([COMPLETED]))
    with proxied(server.url) as client:
        reply = client.post(PATHS["responses"], json=ask(*long_talk(), format="responses", stream=True))
    assert reply.text == f"event: response.completed\ndata: {json.dumps(COMPLETED)}\n\n"
    assert size(server.bodies[1]) < size(server.bodies[0]) / 2


def test_after_an_overflow_late_in_a_stream_the_clients_own_retry_is_smaller(server, monkeypatch):
    monkeypatch.setattr("threadkeep.serve.proxy.workers._SECONDS_FOR_LOGGING", PATIENCE)
    server.script(Raw([{"type": "response.output_item.added"}, FAILED]), Raw([COMPLETED]))
    request = ask(*long_talk(), format="responses", stream=True)
    with proxied(server.url, 20_000) as client:
        assert "context_length_exceeded" in client.post(PATHS["responses"], json=request).text
        client.post(PATHS["responses"], json=request)
    assert size(server.bodies[1]) < size(server.bodies[0]) / 2


def test_thinking_that_is_bound_to_another_conversation_is_removed():
    with Strict() as provider, proxied(provider.url) as client:
        said = client.post(PATHS["anthropic"], json=ask("Hello.", format="anthropic")).json()["content"]
        reply = client.post(PATHS["anthropic"], json=ask("Good day.", said, "Go on.", format="anthropic"))
        assert metric(client, 'retries_total{cause="thinking"}') == 1
    assert reply.status_code == 200
    assert "signature" not in json.dumps(provider.bodies[-1])
    assert "Good day." in json.dumps(provider.bodies[-1])


@pytest.mark.parametrize("stream", [False, True])
def test_counts_follow_the_reported_usage(server, stream, monkeypatch):
    monkeypatch.setattr("threadkeep.serve.proxy.workers._SECONDS_FOR_LOGGING", PATIENCE)
    server.script(lambda body: Say("OK.", prompt_tokens=int(1.5 * size(body))))
    talk = long_talk(5)
    with proxied(server.url) as client:
        replies = [client.post(CHAT, json=ask(*each, stream=stream)) for each in (talk, [*talk, "OK.", "And?"])]
    first, second = (int(reply.headers["x-threadkeep-tokens-after"]) for reply in replies)
    assert second == pytest.approx(1.5 * first, rel=0.1)


def test_a_broken_store_costs_only_the_memory(server, tmp_path, caplog):
    db = tmp_path / "memory.db"
    with proxied(server.url, 1500, db=str(db)) as client:
        with closing(sqlite3.connect(db)) as store:
            store.execute("DROP TABLE routes")
        reply = client.post(CHAT, json=ask(*long_talk()))
        assert metric(client, 'fallbacks_total{mode="stateless"}') == 1
    assert (reply.status_code, reply.headers["x-threadkeep-mode"]) == (200, "stateless")
    assert size(server.bodies[0]) <= 1500
    assert RULE in json.dumps(server.bodies[0])
    assert "The store failed" in caplog.text


def test_a_budget_error_is_a_400_in_the_providers_shape(server):
    prompt = "Be exact. " * 500
    with proxied(server.url, 300) as client:
        ours = client.post(PATHS["responses"], json=ask("Hi", format="responses", instructions=prompt))
        theirs = client.post(PATHS["anthropic"], json=ask("Hi", format="anthropic", system=prompt))
    assert (ours.status_code, theirs.status_code, server.requests) == (400, 400, [])
    assert set(ours.json()["error"]) == {"message", "type", "param", "code"}
    assert (theirs.json()["type"], theirs.json()["error"]["type"]) == ("error", "invalid_request_error")
    assert "Raise the budget" in theirs.json()["error"]["message"]


def test_a_request_that_we_cannot_read_goes_untouched(server):
    server.script(Fail(400, "No."))
    bodies = [{"model": "m"}, {"messages": 3}, {"messages": [7]}, {"messages": []}, [1]]
    with proxied(server.url) as client:
        replies = [client.post(CHAT, json=body) for body in bodies]
    assert server.bodies == bodies
    assert {(r.headers["x-threadkeep-mode"], r.json()["error"]["message"]) for r in replies} == {("untouched", "No.")}


def test_tools_and_project_instructions_among_the_input_are_counted_and_never_cut(server):
    def defining(name):
        tool = {"type": "function", "name": name, "description": listing(name, 20)}
        return {"type": "additional_tools", "role": "developer", "tools": [tool]}

    server.script(Raw({"output": []}))
    request, prompt = ask(*long_talk(), format="responses"), {"role": "developer", "content": "Be exact."}
    *older, latest = request["input"]
    project = listing("x", 40)
    notes = {
        "role": "user",
        "content": [
            {
                "type": "input_text",
                "text": f"# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\n{project}\n</INSTRUCTIONS>",
            }
        ],
    }
    request["input"] = [defining("a"), prompt, notes, *older[:2], defining("b"), *older[2:], latest, defining("c")]
    with proxied(server.url, 2500) as client:
        assert client.post(PATHS["responses"], json=request).headers["x-threadkeep-mode"] == "thread"
    [sent] = server.bodies
    assert sent["input"][:2] == [defining("a"), prompt]
    assert defining("b") in sent["input"]
    assert project in text(sent)
    assert sent["input"][-2:] == [latest, defining("c")]
    assert "tools" not in sent
    assert size(sent) <= 2500


def test_a_helper_model_writes_the_summary(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.script("The notes were read one by one.")
    with Strict() as provider, proxied(provider.url, 2000, helper="openai:gpt-4o-mini", strategy="summary") as client:
        client.post(CHAT, json=ask(*long_talk())).raise_for_status()
    assert "The notes were read one by one." in json.dumps(provider.bodies[0])


def test_a_slow_compaction_holds_up_nobody_else(server, monkeypatch):
    entered, go_on, fit = threading.Event(), threading.Event(), Conversations.fit

    def slow(self, request, **options):
        if options["thread"]:
            entered.set()
            go_on.wait(2 * PATIENCE)
        return fit(self, request, **options)

    monkeypatch.setattr(Conversations, "fit", slow)
    with proxied(server.url) as client, ThreadPoolExecutor() as pool:
        held = pool.submit(client.post, CHAT, json=ask("Hi"), headers={"x-threadkeep-thread": "slow"})
        try:
            assert entered.wait(PATIENCE)
            assert client.get("/health").json() == {"status": "ok"}
            assert client.post(CHAT, json=ask("Hello")).status_code == 200
        finally:
            go_on.set()
        assert held.result().status_code == 200
