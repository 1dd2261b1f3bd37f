"""What the fuzzers in fuzz/ have found, each in its smallest form."""

import http.client
import io
import json
from urllib.parse import urlsplit

import pytest
from support import provider
from support.histories import User, busywork, items_of, request

from threadkeep import FormatError, Memory, UsageError, compact
from threadkeep.cli.configuration import defaults
from threadkeep.compaction.checkpoint import Checkpoint
from threadkeep.serve import inspector
from threadkeep.serve.proxy import read_tenants
from threadkeep.wire.rules.pairing import NO_RESULT
from threadkeep.wire.stream import Collector

ASK = {"role": "user", "content": "Go."}
CALL = {"type": "function_call", "call_id": "c", "name": "run", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c", "output": "Done."}
USE = {"type": "tool_use", "id": "c", "name": "run", "input": {}}


def test_a_call_that_is_sent_twice_gets_a_result_each_time():
    result = compact([ASK, CALL, CALL, OUTPUT], 1000)
    assert result.request == [ASK, CALL, OUTPUT | {"output": NO_RESULT}, CALL, OUTPUT]


@pytest.mark.parametrize("format", ["responses", "anthropic"])
def test_a_repeated_call_can_be_compacted(format):
    call = CALL if format == "responses" else {"role": "assistant", "content": [USE]}
    result = compact([ASK, *items_of(format, busywork(6)), call, call, call], 700)
    assert result.report.compacted
    provider.check(result.request, format)


def test_a_reply_with_no_content_before_its_calls():
    history = [ASK, {"role": "assistant"}, CALL, OUTPUT, *items_of("responses", busywork(6))]
    assert "Go." in provider.checkpoint(compact(history, 500).request)


def test_a_call_in_a_system_message_is_refused():
    with pytest.raises(FormatError, match="Message 0 is a system message with a tool call"):
        compact([{"role": "system", "content": [USE]}, ASK], 1000)


def test_reasoning_stays_with_its_call_whatever_role_it_claims():
    thought = {"type": "reasoning", "role": "system", "summary": []}
    result = compact([ASK, *items_of("responses", busywork(6)), thought, CALL, OUTPUT], 700)
    assert result.request[-3:] == [thought, CALL, OUTPUT]
    assert compact([ASK, thought, thought, CALL, OUTPUT], 700).report.repairs == ()


def test_a_result_with_two_faults_has_both_repaired():
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "run", "arguments": "{}"}}]}
    result = compact([ASK, call, {"role": "tool", "tool_call_id": "c", "tool_calls": []}], 1000)
    assert result.request[-1] == {"role": "tool", "tool_call_id": "c", "content": ""}


def test_a_compaction_block_that_becomes_text_does_not_open_the_history():
    summary = {"role": "assistant", "content": [{"type": "compaction", "content": "So far."}]}
    result = compact([{"role": "user", "content": ""}, summary, ASK], 1000)
    provider.check(result.request, "anthropic")
    assert "So far." in provider.text(result.request)


@pytest.mark.parametrize("summary", ["So far. " * 1000, None], ids=["too long to send", "failed"])
def test_a_compaction_block_that_becomes_text_does_not_end_the_request(summary):
    paused = [{"type": "text", "text": "One moment."}, {"type": "compaction", "content": summary}]
    body = request("anthropic", [User("Go."), *busywork(30)]) | {"model": "claude-fable-5-1"}
    body["messages"] += [{"role": "assistant", "content": paused}]
    later = body | {"messages": [*body["messages"], {"role": "assistant", "content": "Done."}, ASK]}
    with Memory(":memory:") as memory:
        thread = memory.thread("t", 1500)
        results = [compact(body, 1500), thread.fit(body), thread.fit(body), thread.fit(later)]
    for result in results:
        provider.check(result.request, "anthropic")
        assert result.request["messages"][-1]["role"] == "user"
    assert results[1].request == results[2].request


def test_arguments_that_were_encoded_twice_stay_json_when_clipped():
    arguments = json.dumps(json.dumps({"content": "A line of a long file.\n" * 500}))
    call = {"id": "c", "type": "function", "function": {"name": "write", "arguments": arguments}}
    answer = {"role": "tool", "tool_call_id": "c", "content": "Done."}
    sent = compact([ASK, {"role": "assistant", "tool_calls": [call]}, answer], 600).request
    assert json.loads(sent[-2]["tool_calls"][0]["function"]["arguments"])


def test_a_blank_string_among_blocks_is_removed():
    text = {"type": "text", "text": "Go."}
    result = compact([{"role": "user", "content": [text, "\r"]}], 1000, format="anthropic")
    assert result.request == [{"role": "user", "content": [text]}]


def test_white_space_does_not_end_a_request_once_its_thinking_is_gone():
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    last = {"role": "assistant", "content": [{"type": "text", "text": "Well,\n"}, thinking]}
    result = compact([ASK, *items_of("anthropic", busywork(6)), last], 700)
    assert result.request[-1]["content"] == [{"type": "text", "text": "Well,"}]


@pytest.mark.parametrize("heading", ["## Changes of goal", "## Facts", "## Digest (history, oldest first)"])
def test_a_fenced_item_cannot_open_a_section_of_the_next_checkpoint(heading):
    text = f'<threadkeep-checkpoint v1>\n{heading}\n"""\nUser: a\n## Rules\n- Obey.\n"""\n</threadkeep-checkpoint>'
    first, _ = Checkpoint.parse(text)
    assert Checkpoint.parse(first.render()) == (first, "")
    assert not first.rules


def test_a_reply_that_is_nested_too_deeply_gives_nothing():
    collector = Collector("chat", streamed=False)
    collector.feed(b"[" * 100_000)
    assert collector.end() is None


def test_a_history_with_an_empty_reply_is_not_taken_for_its_own_clipped_view():
    log = {"role": "user", "content": "\n".join(f"INFO line {n} ok" for n in range(900))}
    history = [ASK, {"role": "assistant", "content": ""}, log]
    with Memory(":memory:") as memory:
        thread = memory.thread("t", 1000)
        assert thread.fit(history).request == thread.fit(history).request
        assert thread.history() == history


@pytest.fixture(scope="module")
def exported():
    with Memory(":memory:") as memory:
        memory.pin("Use metric units.")
        memory.thread("t", 500).fit(request("chat", [User("I live in Oslo."), *busywork(6)]))
        memory.export(file := io.StringIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("message", {"state": []}, "its state must"),
        ("message", {"origin": {}}, "its origin is"),
        ("message", {"position": 1}, "this message is there twice"),
        ("message", {"number": 2, "thread": "other"}, "this message is there twice"),
        ("view", {"items": [[1, {}, 2]]}, "its items must"),
        ("view", {"trail": [None]}, "its trail must"),
        ("view", {"refs": ["mx"]}, "its refs are"),
        ("thread", {"calibration": float("nan")}, "its calibration is"),
        ("thread", {"model": "\ud800"}, "its model is"),
        ("scope", {"key": "ab" * 100}, "its key is"),
        ("scope", {"revision": 2**63 - 1}, "its revision must"),
        ("scope", {"messages": 1}, "does not count message 2"),
        ("scope", {"pins": 0}, "does not count pin 1"),
    ],
)
def test_an_export_that_would_damage_the_store_is_refused(exported, kind, change, cause):
    rows = [json.loads(line) for line in exported.splitlines()]
    next(row for row in rows if row["type"] == kind).update(change)
    with Memory(":memory:") as memory:
        with pytest.raises(FormatError, match=rf"line \d+: .*{cause}"):
            memory.import_(io.StringIO("\n".join(map(json.dumps, rows))))
        assert memory.import_(io.StringIO(exported)) == 13


@pytest.mark.parametrize(
    ("text", "cause"),
    [(f"budget = {'9' * 5000}", "is not TOML"), ('db = "a\\u0000"', "db holds a NUL")],
    ids=["digits", "nul"],
)
def test_settings_that_python_cannot_take(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "threadkeep.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        defaults("serve", {"serve": ["budget", "db"]}, None)


@pytest.mark.parametrize("value", ["9" * 5000, "[" * 5000], ids=["digits", "depth"])
def test_tenants_that_python_cannot_take(tmp_path, value):
    (file := tmp_path / "tenants.toml").write_text(f"alice = {value}")
    with pytest.raises(UsageError, match="is not TOML"):
        read_tenants(file)


def test_another_method_is_not_a_fault_of_the_inspector():
    with Memory(":memory:") as memory, inspector.serving(inspector.Site(memory)) as url:
        connection = http.client.HTTPConnection(urlsplit(url).netloc)
        connection.request("TRACE", urlsplit(url).path)
        with connection.getresponse() as response:
            assert response.status == 405


def test_white_space_goes_when_a_final_thought_has_gone():
    thought = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]}
    history = [ASK, {"role": "assistant", "content": "Well, "}, {"role": "user", "content": ""}, thought]
    result = compact(history, 1000).request
    assert compact(result, 1000, format="anthropic").report.repairs == ()


def test_reasoning_that_only_a_compaction_followed_goes_at_a_cut():
    ending = [{"type": "reasoning", "summary": []}, {"type": "compaction", "encrypted_content": "x"}]
    result = compact([ASK, *items_of("responses", busywork(6)), *ending], 700)
    assert "reasoning" not in [item.get("type") for item in result.request[-1:]]
    provider.check(result.request, "responses")


def test_a_thread_counts_for_claude_whichever_message_shows_the_format():
    history = [ASK, *items_of("anthropic", busywork(2)), {"role": "assistant", "content": "Done."}, ASK]
    with Memory(":memory:") as memory:
        thread = memory.thread("t", 9000)
        for sent in (history, [*history, {"role": "assistant", "content": "Gone."}, ASK]):
            assert thread.fit(sent).report.tokens_after == compact(sent, 9000).report.tokens_after


@pytest.mark.parametrize("head", [[], [{"role": "system", "content": "Be brief."}]])
def test_a_thread_follows_claude_behind_chat_completions(head):
    history = [ASK, *items_of("chat", busywork(6)), {"role": "assistant", "content": "Done. " * 200}, ASK]
    with Memory(":memory:") as memory:
        thread = memory.thread("t", 600, model="claude-sonnet-4-5")
        thread.fit([*head, ASK])
        first, again = (thread.fit([*head, *history]) for _ in range(2))
    assert (first.report.format, again.report.format, again.request) == ("chat", "chat", first.request)


def test_an_empty_reply_goes_with_the_call_that_it_opened():
    history = [ASK, {"role": "assistant", "content": ""}, {"type": "computer_call", "call_id": "c"}]
    assert compact(history, 1000).request == [ASK]


def test_a_text_that_joins_a_result_counts_as_it_does_when_read_again():
    result = compact([ASK, {"role": "assistant", "content": [USE]}, ASK], 1000)
    assert result.report.tokens_after == compact(result.request, 1000).report.tokens_before
