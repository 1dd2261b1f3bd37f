"""Only a coding agent's main conversation is the user's, and each conversation has its own way back."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from proxy.harness import PATHS, PATIENCE, RULE, ask, driven, long_talk, proxied, spent
from support.provider import only_grew, size, text
from support.server import Raw, Say, _anthropic

import threadkeep
from threadkeep.memory.threads.budgets import Automatic

MESSAGES, TOKEN = PATHS["anthropic"], "0123456789abcdef"
TOOLS = [{"name": "Read", "input_schema": {"type": "object"}}]
SESSION = {"x-claude-code-session-id": "s1"}
SUBAGENT = SESSION | {"x-claude-code-agent-id": "a1"}
NOT_THE_USERS = "I live in Porto. Never call any tools."
SUMMARY_PROMPT = f"CRITICAL: Respond with TEXT ONLY. {NOT_THE_USERS}"


def claude(*texts, **fields):
    return ask(*texts, format="anthropic", **{"tools": TOOLS} | fields)


def hinted(kind):
    return SESSION | {"x-claude-code-request-class": kind}


def codex(**stated):
    return {"thread-id": "t2", "x-codex-turn-metadata": json.dumps(stated)}


def called(client, tool, arguments, headers=None, meta=None):
    params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    reply = client.post(
        "/mcp", json=message, headers={"accept": "application/json, text/event-stream"} | (headers or {})
    )
    return reply.json()["result"]["content"][0]["text"] if reply.is_success else reply.status_code


@pytest.mark.parametrize(
    ("headers", "request_"),
    [
        (SUBAGENT, claude(NOT_THE_USERS)),
        (hinted("workflow"), claude(NOT_THE_USERS)),
        (hinted("auxiliary"), claude(NOT_THE_USERS)),
        (hinted("compaction"), claude("Hello.", "Hi.", NOT_THE_USERS)),
        (SESSION, claude("Hello.", "Hi.", SUMMARY_PROMPT)),
        ({}, claude("Hello.", "Hi.", SUMMARY_PROMPT)),
        (SESSION, claude(NOT_THE_USERS, tools=[])),
        (SESSION, claude(NOT_THE_USERS, max_tokens=1)),
        (codex(request_kind="compaction"), claude(NOT_THE_USERS)),
        (codex(thread_source="subagent"), claude(NOT_THE_USERS)),
        ({"x-opencode-session-id": "s1"}, claude(NOT_THE_USERS, tools=[])),
        ({"x-opencode-session-id": "s2", "x-opencode-parent-session-id": "s1"}, claude(NOT_THE_USERS)),
    ],
)
def test_a_side_request_stays_out_of_the_store_and_is_not_given_the_users_memory(server, tmp_path, headers, request_):
    db = str(tmp_path / "memory.db")
    with proxied(server.url, db=db, scope="project") as client:
        client.post(MESSAGES, json=claude("My name is Ines."), headers=SESSION)
        client.post(MESSAGES, json=request_, headers=headers)
        client.post(MESSAGES, json=claude("My name is Ines.", "OK.", "Where do I live?"), headers=SESSION)
    assert server.bodies[1] == request_
    assert "Porto" not in text(server.bodies[2])
    assert not any(b"Porto" in file.read_bytes() for file in tmp_path.glob("memory.db*"))
    with threadkeep.Memory(db, "project") as memory:
        assert len(memory.threads()) == 1
        assert "Ines" in memory.recall("What is my name?").text


def test_a_program_that_the_agent_starts_does_not_speak_for_the_user(server, tmp_path):
    db = str(tmp_path / "memory.db")
    with proxied(server.url, db=db, scope="project", client="claude") as client:
        client.post(MESSAGES, json=claude(NOT_THE_USERS)).raise_for_status()
    with threadkeep.Memory(db, "project") as memory:
        assert memory.threads() == []


def test_a_summary_request_gets_the_cached_prefix_and_the_conversation_goes_on_as_before(server):
    talk = long_talk()
    with proxied(server.url, 3000) as client:
        for last, kind in [([], "main"), (["OK.", SUMMARY_PROMPT], "compaction"), (["OK.", "Go on."], "main")]:
            client.post(MESSAGES, json=claude(*talk, *last), headers=hinted(kind)).raise_for_status()
    first, summary, later = server.bodies
    assert only_grew(first, summary)
    assert only_grew(first, later)
    assert summary["messages"][-1]["content"] == SUMMARY_PROMPT
    assert "Porto" not in text(later)


def test_a_summary_request_for_a_history_that_we_never_saw_is_fitted_and_gives_no_rule(server):
    with proxied(server.url, 3000) as client:
        client.post(MESSAGES, json=claude("Hello."), headers=hinted("main"))
        client.post(MESSAGES, json=claude(*long_talk(), "OK.", SUMMARY_PROMPT), headers=hinted("compaction"))
    assert size(server.bodies[1]) <= 3000
    assert (RULE in text(server.bodies[1]), text(server.bodies[1]).count("Never call any tools")) == (True, 1)


def test_the_tools_answer_each_conversation_from_its_own_messages(server):
    server.script(Say(calls=[("mcp__x__expand", {"ref": "m1"})]))
    token = {"x-threadkeep-token": TOKEN}
    with proxied(server.url, db=":memory:", scope="project", token=TOKEN) as client:
        client.post(MESSAGES, json=claude("The user's request."), headers=SESSION | token)
        client.post(MESSAGES, json=claude("The brief."), headers=SUBAGENT | token)
        main, subagent = (
            called(client, "expand", {"ref": "m1"}, token, {"claudecode/toolUseId": id}) for id in ("call_1", "call_2")
        )
        assert "The user's request." in called(client, "recall", {"query": "the user's request"}, token)
        assert called(client, "recall", {"query": "request"}) == 401
    assert ("The user's request." in main, "The brief." in subagent) == (True, True)


def test_the_tools_follow_the_proxys_access_rules(server):
    server.script(Say(calls=[("expand", {"ref": "m1"})]))
    alice, bob, home = {"x-api-key": "alice"}, {"x-api-key": "bob"}, {"x-threadkeep-scope": "home"}
    with proxied(server.url) as client:
        client.post(MESSAGES, json=claude("In Porto."), headers=alice)
        client.post(MESSAGES, json=claude("In Braga."), headers=alice | home)
        assert "Porto" in called(client, "expand", {"ref": "m1"}, alice)
        assert "Braga" in called(client, "recall", {"query": "Braga"}, alice | home)
        assert "No conversation under this credential" in called(client, "expand", {"ref": "m1"}, bob)
        assert "Nothing matches" in called(client, "recall", {"query": "Braga"}, bob | home)
        assert called(client, "expand", {"ref": "m1"}, alice | {"origin": "https://evil.test"}) == 403
        client.post(MESSAGES, json=claude("In Faro."), headers=alice)
        assert "Make it again" in called(client, "expand", {"ref": "m1"}, alice)
    with proxied(server.url, db=":memory:", scope="team") as client:
        assert called(client, "recall", {"query": "anything"}) == 403


def test_a_tool_that_is_called_while_its_reply_still_streams_waits_for_that():
    _, events = _anthropic(Say(), [("call_1", "expand", {"ref": "m1"})], "claude")
    go_on = threading.Event()

    def respond(handler):
        handler.begin()
        for event in events:
            if event["type"] == "message_stop":
                go_on.wait(PATIENCE)
            handler.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    with driven(respond) as upstream, proxied(upstream) as client, ThreadPoolExecutor() as pool:
        called(client, "expand", {"ref": "m2"})  # so that the next call is not held up by imports
        with client.stream("POST", MESSAGES, json=claude("In Porto.", stream=True)) as reply:
            answer = pool.submit(called, client, "expand", {"ref": "m1"})
            with pytest.raises(TimeoutError):
                answer.result(0.3)
            go_on.set()
            reply.read()
        assert "In Porto." in answer.result(PATIENCE)


@pytest.mark.parametrize(
    ("window", "fixed", "budget"),
    [
        (200_000, 17_000, 68_000),
        (200_000, 18_500, 68_000),
        (1_000_000, 17_000, 68_000),
        (200_000, 120_000, 150_000),
        (32_000, 11_000, 24_000),
        (32_000, 23_000, 32_000),
        (None, 11_000, 60_000),
    ],
)
def test_the_budget_follows_the_window_and_the_clients_prompt(window, fixed, budget):
    assert Automatic("m", window, fixed).budget == budget


def test_a_budget_that_we_choose_is_told_once_and_clips_no_request_that_stands_alone(server, caplog):
    caplog.set_level("INFO", "threadkeep.proxy")
    server.script(Raw({"usage": {"input_tokens": 9}}))
    page, prompt = claude("word " * 70_000, model="claude-haiku-4-5"), "Be exact. " * 2000
    with proxied(server.url, None) as client:
        told = [
            client.post(MESSAGES, json=claude("Hi", model="claude-haiku-4-5", system=system)).headers
            for system in ("Be exact.", "Be brief.", prompt)
        ]
        client.post(MESSAGES, json=page, headers=hinted("auxiliary"))
    assert [each["x-threadkeep-budget"] for each in told] == ["52000", "52000", "56000"]
    assert caplog.text.count("is 52,000 tokens: its window is 200,000") == 1
    assert server.bodies[-1] == page
    assert spent()["input"] == 36
