"""A helper model may improve a checkpoint, and can never spoil one. These go through the real SDKs."""

import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import provider
from support.histories import Reply, User, Work, blocks, busywork, extended, request, small_talk
from support.server import DRIP, HANG, OVERFLOW, Fail, Raw

import threadkeep
from threadkeep import Helper

TASK, RULE = "Migrate the handlers to the new event API.", "Never touch the vendor folder."
KEY = "ghp_" + "a1B2c3D4" * 4 + "a1B2"
BODY = request("chat", [User(f"{TASK} {RULE} The token is {KEY}."), *busywork(60)])
WRITTEN = "Sixty handlers were read and none is changed yet."
sdks = pytest.mark.parametrize("sdk", ["chat", "anthropic"])


def compact(body=BODY, **options):
    return threadkeep.compact(body, 2500, tokenizer="o200k_base", **options)


def answering(facts="[]", summary=WRITTEN):
    return lambda asked: facts if "JSON list" in str(asked) else summary


@sdks
def test_the_model_condenses_the_agents_part_and_nothing_else(server, sdk):
    server.script(answering())
    result, plain = compact(helper=server.client(sdk)), compact()
    first, *_, last = provider.section(result.request, "Conversation").splitlines()
    assert last == f"- Summary: «{WRITTEN}»"
    assert first == f"- User (first request): {TASK} {RULE} The token is [secret: github token]."
    assert provider.section(result.request, "Rules") == provider.section(plain.request, "Rules")
    assert "part_40_0.py" in provider.section(result.request, "State of the work")
    assert "in the language that it is in" in provider.text(server.bodies[-1])
    assert (result.report.notes, result.report.helper_failed) == ((), False)
    assert KEY[4:] not in json.dumps(server.bodies)


@sdks
@pytest.mark.parametrize("strategy", ["keep", "checkpoint"])
@pytest.mark.parametrize(
    "answer",
    [Fail(429, "Slow down."), Fail(500), "", "On and on. " * 9000, HANG, DRIP, Raw(b"<html>"), OVERFLOW],
    ids=range(8),
)
def test_a_failing_summariser_costs_quality_only(server, sdk, strategy, answer):
    server.script(answer)
    result = compact(
        strategy=strategy, helper=Helper(server.client(sdk), timeout=0.5 if answer in (HANG, DRIP) else 20)
    )
    assert any("model-free path" in note for note in result.report.notes)
    assert result.report.helper_failed
    assert provider.section(result.request, "Conversation").count("- Tools: read") >= 1
    assert not any(text in provider.text(result.request) for text in ("Slow down", "Scripted", "On and on"))
    assert len(server.requests) <= 8


@settings(max_examples=25)
@given(st.text() | st.none() | st.just(RuntimeError("boom")) | st.just('[{"operation": 7}, [], {"memory_items": {}}]'))
def test_no_reply_can_break_a_promise(reply):
    def model(prompt):
        if isinstance(reply, Exception):
            raise reply
        return reply

    result = compact(helper=model)
    provider.check(result.request, "chat")
    assert provider.size(result.request) <= 2500
    assert (result.report.rules, TASK in provider.section(result.request, "Conversation")) == ((RULE,), True)


@sdks
def test_a_history_beyond_the_summarisers_window_is_summed_up_in_pieces(server, sdk):
    server.script(lambda body: OVERFLOW if len(json.dumps(body)) > 7000 else answering()(body))
    result = compact(helper=server.client(sdk), strategy="checkpoint")
    read = [provider.text(body) for body in server.bodies if len(json.dumps(body)) <= 7000]
    assert provider.section(result.request, "Conversation") == f"- Summary: «{WRITTEN}»"
    assert 2 < len(read) <= 12
    assert all(f"came before: {WRITTEN}" in text for text in read[1:])


def test_no_text_leaves_unless_a_model_was_chosen(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("DEFAULT_LLM_MODEL", "gpt-4o-mini")
    assert compact(strategy="summary").report.compacted
    assert server.requests == []


def proposal(operation, turn, **fact):
    return {"operation": operation, "memory_items": [{"source_turn_ids": [turn], **fact}]}


def test_code_decides_which_proposed_facts_stand():
    said = ["I live in Porto.", "Row a skiff, I do.", "I keep dreaming about Paris."]
    body = request(
        "chat", [*(event for text in said for event in (User(text), Reply("My boat is the Dolphin."))), *small_talk(30)]
    )
    proposed = [
        proposal("append_memory", "m3", predicate="rows", object="a skiff"),
        proposal("update_memory", "m5", memory_id="f1", object="Paris"),
        proposal("append_memory", "m3", predicate="owns", object="a yacht"),
        proposal("append_memory", "m2", predicate="boat", object="the Dolphin"),
        proposal("delete_memory", "m3", memory_id="f1"),
    ]
    with threadkeep.Memory(":memory:") as memory:
        result = memory.thread("t", 2500, helper=answering(f"Sure:\n```json\n{json.dumps(proposed)}\n```")).fit(body)
        assert {fact.object: fact.requires_confirmation for fact in memory.facts()} == {
            "Porto": False,
            "a skiff": False,
            "Paris": True,
        }
        assert memory.why(memory.facts()[1]).sources == {"m3": said[1]}
    assert "Paris (tentative)" in provider.section(result.request, "Facts")
    assert "3 of the helper model's 5" in result.report.notes[0]


@pytest.mark.parametrize("in_time", [True, False])
def test_in_the_background_no_turn_waits_for_the_model(in_time):
    go, callers = threading.Event(), set()

    def slow(prompt):
        callers.add(threading.current_thread())
        go.wait(60)
        return answering()(prompt)

    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 4000, helper=slow, background=True, tokenizer="o200k_base")
        body, result, n = request("anthropic", [User(TASK)]), None, 0
        while not (result and result.report.compacted):
            n += 1
            body = extended(body, "anthropic", [Work(busywork(1, start=n)[0].calls, thinking="Hmm.")], f"r{n}")
            before, result = result, thread.fit(body)
            if in_time and result.report.tokens_after > 3300:
                go.set()
                thread.wait(60)
        sent = result.request
        provider.check(sent, "anthropic")
        assert before.report.tokens_after > 3300
        assert callers
        assert (WRITTEN in provider.checkpoint(sent)) == in_time
        assert ("not ready" in str(result.report)) != in_time
        assert sent["messages"][-1] == body["messages"][-1]
        assert not any(block["type"] == "thinking" for message in sent["messages"] for block in blocks(message))
        go.set()
        thread.wait(60)


def test_a_thread_can_be_made_to_cut_and_gives_its_history_back():
    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 100_000)
        result = thread.fit(BODY, compact=True)
        assert result.report.tokens_after < result.report.tokens_before / 2
        assert thread.fit(BODY).request == result.request
        assert thread.history() == BODY["messages"][1:]
