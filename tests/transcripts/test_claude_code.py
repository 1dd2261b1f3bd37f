import json
from datetime import UTC, datetime

from threadkeep.transcripts import parse


def row(uuid, parent, kind, **more):
    return {
        "type": kind,
        "uuid": uuid,
        "parentUuid": parent,
        "sessionId": "s",
        "timestamp": "2025-03-01T10:00:00Z",
    } | more


def user(uuid, parent, content=None, **more):
    return row(uuid, parent, "user", message={"role": "user", "content": content or uuid}, **more)


def reply(uuid, parent, block=None, reply_id=None, **more):
    message = {"id": reply_id or uuid, "model": "claude-x", "content": [block or {"type": "text", "text": uuid}]}
    return row(uuid, parent, "assistant", message=message, **more)


def load(*rows):
    return parse("\n".join(map(json.dumps, rows)).encode(), "f")


def texts(transcript):
    return [[block["text"] for block in message["content"]] for message in transcript.messages]


def test_parallel_calls_are_joined_with_all_their_results():
    calls = [{"type": "tool_use", "id": n, "name": "Read", "input": {}} for n in "xy"]
    results = [{"type": "tool_result", "tool_use_id": n, "content": n} for n in "xy"]
    (found,) = load(
        user("Go", None),
        reply("a1", "Go", calls[0] | {"caller": {}}, "m"),
        reply("a2", "a1", calls[1], "m"),
        user("r2", "a2", results[1:]),
        user("r1", "a1", results[:1]),
        reply("error", "r1", isApiErrorMessage=True),
        row("q", "error", "attachment", attachment={"type": "queued_command", "prompt": "No tabs"}),
        {"type": "novel"},
    )
    assert found.request == {
        "model": "claude-x",
        "max_tokens": 8192,
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Go"}]},
            {"role": "assistant", "content": calls},
            {"role": "user", "content": [*results, {"type": "text", "text": "No tabs"}]},
        ],
    }
    assert (found.id, found.title, found.notes) == ("s", "Go", ())
    assert found.times == (datetime(2025, 3, 1, 10, tzinfo=UTC),) * 3


def test_branches_and_side_chains():
    side = user("sub", None, isSidechain=True)
    (found,) = load(user("u", None), reply("a", "u"), user("old", "a"), user("new", "a"), side)
    assert texts(found) == [["u"], ["a"], ["new"]]
    assert found.notes == ("1 message of subagents (side chains) left out", "1 message on abandoned branches left out")
    assert texts(load(side)[0]) == [["sub"]]


def test_a_summary_stays_only_without_its_history():
    boundary = row("b", None, "system", subtype="compact_boundary", logicalParentUuid="a")
    after = [boundary, user("summary", "b", isCompactSummary=True), reply("c", "summary")]
    assert texts(load(user("u", None), reply("a", "u"), *after)[0]) == [["u"], ["a", "c"]]
    assert texts(load(*after)[0]) == [["summary"], ["c"]]


def test_the_clients_compactions_and_the_usage_of_each_reply():
    first, last = reply("a1", "u", reply_id="m"), reply("a2", "a1", reply_id="m")
    first["message"]["usage"] = {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 1}
    last["message"]["usage"] = first["message"]["usage"] | {"output_tokens": 25}
    boundary = row("b", None, "system", subtype="compact_boundary", logicalParentUuid="a2")
    summary = user("summary", "b", isCompactSummary=True)
    (found,) = load(user("u", None, cwd="/shop"), first, last, boundary, summary, user("v", "summary"))
    assert (found.compactions, found.project, found.delegated) == ((2,), "/shop", False)
    assert found.calls == ((1, found.times[1], "claude-x", (3, 40, 0, 0, 25)),)
    assert load(user("brief", None, isSidechain=True))[0].delegated


def test_injected_text_is_tagged_and_a_slash_command_is_not():
    command, tagged = "<command-name>/fix</command-name>", "<local-command-caveat>x</local-command-caveat>"
    (found,) = load(
        user("t", None, tagged, isMeta=True),
        user("c", "t", command),
        user("task", "c", isMeta=True),
        user("hook", "task", isMeta=True),
    )
    assert texts(found) == [[tagged, command, "task", "<system-reminder>\nhook\n</system-reminder>"]]
    assert found.title == "/fix"


def test_missing_parents_cycles_and_repeated_rows():
    assert texts(load(user("u", None), reply("a", "never written"), user("u", None))[0]) == [["u"], ["a"]]
    assert texts(load(user("u", "a"), reply("a", "u"))[0]) == [["u"], ["a"]]


def test_sessions_are_separate_unless_resumed():
    found = load(user("u", None), reply("a", "u", sessionId="resumed"), user("v", None, sessionId="other"))
    assert [(t.id, texts(t)) for t in found] == [("resumed", [["u"], ["a"]]), ("other", [["v"]])]


def test_a_long_chain():
    (found,) = load(*((reply if n % 2 else user)(str(n), str(n - 1)) for n in range(50_000)))
    assert len(found.messages) == 50_000
