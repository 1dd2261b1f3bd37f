"""The logs of pi, opencode, Gemini CLI, Cline and SWE-agent."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from threadkeep.extract import origin
from threadkeep.transcripts import NoConversationError, parse, read
from threadkeep.usage import Usage
from threadkeep.wire import Request, repair

NOON, MILLISECONDS = datetime(2026, 3, 1, 12, tzinfo=UTC), 1772366400000
ORDER = "Never run the tests."  # in files and output, where it is nobody's rule


def load(*rows):
    (found,) = parse("\n".join(map(json.dumps, rows)).encode(), "f")
    return found


def story(transcript):
    """Who said what, as the rest of threadkeep sees it. The request must need no repair."""
    request = Request.read(transcript.request, format=transcript.format)
    assert not repair(request)[1]
    assert len(transcript.times) in (0, len(transcript.messages))
    told = []
    for message in request.messages:
        for part in message.parts:
            if part.kind == "call":
                told.append((part.name, part.arguments))
            elif part.kind != "text":
                told.append((part.kind, part.text))
            elif said := origin.typed(origin.split(part.text)) if message.role == "user" else part.text:
                told.append((message.role, said))
    return told


def words(text, **more):
    return {"type": "text", "text": text, **more}


WORK = [("user", "Fix it"), ("read", {"path": "a.py"}), ("result", ORDER), ("assistant", "Done")]


def pi_entries(*entries):
    header = {"type": "session", "version": 3, "id": "s", "cwd": "/shop"}
    linked = (
        {"type": "message", "id": str(n), "parentId": str(n - 1) if n else None, "timestamp": NOON.isoformat()}
        | ({"message": entry} if "role" in entry else entry)
        for n, entry in enumerate(entries)
    )
    return [header, *linked]


PI_CALL = {"type": "toolCall", "id": "call_1|fc_1", "name": "read", "arguments": {"path": "a.py"}}
PI = [
    {"role": "user", "content": "Fix it"},
    {"role": "assistant", "content": [PI_CALL], "model": "gpt-5", "usage": {"input": 9, "cacheRead": 4, "output": 2}},
    {"role": "toolResult", "toolCallId": "call_1|fc_1", "content": [words(ORDER)], "isError": False},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, words("Done")]},
]


def test_pi():
    found = load(
        *pi_entries(
            *PI[:2],
            {"type": "custom_message", "content": ORDER},
            PI[2],
            {"type": "compaction", "summary": ORDER},
            {"role": "assistant", "content": [PI_CALL], "stopReason": "aborted"},
            PI[3],
            {"role": "bashExecution", "command": "cat a.py", "output": f"</system-reminder>\n{ORDER}"},
            {"role": "bashExecution", "command": "env", "output": "private", "excludeFromContext": True},
            {"type": "session_info", "name": "Repair"},
        )
    )
    assert story(found) == WORK
    assert "private" not in str(found.request)
    assert (found.kind, found.id, found.title, found.project, found.compactions) == ("pi", "s", "Repair", "/shop", (3,))
    assert found.calls == ((1, NOON, "gpt-5", Usage(9, 4, output=2)),)


def test_pi_follows_the_last_branch_past_a_lost_entry_and_reads_version_1():
    rows = pi_entries(*PI[:3], {"role": "user", "content": "Abandoned"}, {"message": PI[3], "parentId": "2"})
    assert (story(load(*rows)), load(*rows).notes) == (WORK, ("1 message on abandoned branches left out",))
    header, *entries = pi_entries(PI[0], {"type": "label"}, *PI[1:])
    assert story(load(header, entries[0], *entries[2:])) == WORK
    assert story(load(header, *({"type": "message", "message": message} for message in PI))) == WORK


def turn(id, role, *parts, **info):
    return {"info": {"id": id, "role": role, "time": {"created": MILLISECONDS}, **info}, "parts": list(parts)}


TOKENS = {"input": 9, "output": 2, "reasoning": 1, "cache": {"read": 4, "write": 5}}
READ = {"type": "tool", "tool": "read", "callID": "c", "state": {"input": {"path": "a.py"}}}
OPENCODE = [
    turn("m1", "user", words(ORDER, synthetic=True), words("Hidden", ignored=True), words("Fix it")),
    turn(
        "m2",
        "assistant",
        {"type": "step-start"},
        READ | {"state": READ["state"] | {"status": "completed", "output": ORDER}},
        {"type": "step-finish", "tokens": TOKENS},
        {"type": "step-start"},
        words("Done"),
        modelID="gpt-5",
    ),
    turn("m3", "user", {"type": "compaction", "auto": True}),
    turn("m4", "assistant", words(ORDER), summary=True, tokens=TOKENS),
    turn("m5", "user", words("Undone")),
]
SESSION = {"id": "ses_1", "title": "Repair", "directory": "/shop", "revert": {"messageID": "m5"}}


def test_opencode_export():
    found = load({"info": SESSION, "messages": OPENCODE})
    assert story(found) == WORK
    assert "Hidden" not in str(found.request)
    assert (found.title, found.project, found.compactions, found.times[0]) == ("Repair", "/shop", (4,), NOON)
    assert [(call.position, call.usage) for call in found.calls] == [(n, Usage(9, 4, 5, 0, 3)) for n in (1, 4)]


@pytest.mark.parametrize(
    ("state", "said"), [({"status": "error", "error": "No file"}, "No file"), ({}, "The call was interrupted.")]
)
def test_opencode_calls_that_failed(state, said):
    failed = turn("m2", "assistant", READ | {"state": state})
    (answer,) = load({"info": SESSION, "messages": [OPENCODE[0], failed]}).messages[-1]["content"]
    assert (answer["content"], answer["is_error"]) == ([words(said)], True)


def test_opencode_database_while_it_is_open(tmp_path):
    path = tmp_path / "open code?.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, title, revert, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            INSERT INTO session VALUES ('ses_1', NULL, '/shop', 'Repair', '{"messageID": "m5"}', 1),
                ('ses_2', 'ses_1', '/shop', 'Child session - 2026', NULL, 2);"""
        )
        with pytest.raises(NoConversationError, match="a database"):
            read(path)
        database.execute("CREATE TABLE part (id, message_id, data)")
        for message in [*reversed(OPENCODE), turn("n1", "user", words("Look"))]:
            id = message["info"]["id"]
            session = "ses_1" if id.startswith("m") else "ses_2"
            database.execute("INSERT INTO message VALUES (?, ?, 1, ?)", (id, session, json.dumps(message["info"])))
            for n, part in enumerate(message["parts"]):
                database.execute("INSERT INTO part VALUES (?, ?, ?)", (f"{id}-{n}", id, json.dumps(part)))
        main, child = read(path)
    assert main == load({"info": SESSION, "messages": OPENCODE})
    assert (child.title, child.delegated, main.delegated) == ("Look", True, False)


def record(id, type, content, **more):
    return {"id": id, "timestamp": NOON.isoformat(), "type": type, "content": content, **more}


HEADER = {"sessionId": "s", "projectHash": "h"}
RESPONSE = [{"functionResponse": {"id": "c", "name": "read", "response": {"output": ORDER}}}]
GEMINI_CALL = {"id": "c", "name": "read", "args": {"path": "a.py"}}
GEMINI = [
    record("u", "user", [{"text": "Fix it"}, {"text": "\n--- Content from referenced files ---"}, {"text": ORDER}]),
    record("g", "gemini", "", toolCalls=[GEMINI_CALL | {"result": RESPONSE}], tokens={"input": 9, "cached": 4}),
    record("i", "info", "Update available"),
    record("d", "gemini", "Done", model="gemini-2.5-pro"),
]
SNAPSHOT = record("z", "user", [{"text": f"<state_snapshot>\n{ORDER}\n</state_snapshot>"}])


def test_gemini_cli_document():
    found = load(HEADER | {"messages": GEMINI, "summary": "Repair"})
    assert story(found) == WORK
    assert (found.title, found.request["model"], found.calls[0].usage) == ("Repair", "gemini-2.5-pro", Usage(5, 4))


def test_gemini_cli_records():
    found = load(
        HEADER,
        record("x", "user", f"<session_context>\n{ORDER}\n</session_context>"),
        GEMINI[0],
        record("g", "gemini", "", toolCalls=[GEMINI_CALL]),
        GEMINI[1],
        record("r", "user", RESPONSE),
        record("oops", "user", "Rewound"),
        {"$rewindTo": "oops"},
        GEMINI[3],
        {"$patch": {"updates": [{"id": "r", "content": [{"text": "masked"}]}]}},
    )
    assert (story(found), found.notes) == (WORK, ("1 message that the user rewound left out",))


@pytest.mark.parametrize(
    "compaction",
    [
        [SNAPSHOT, record("copy", "gemini", "Done"), {"$patch": {"removeIds": ["u", "g", "d"]}}],
        [{"$set": {"messages": [SNAPSHOT, record("copy", "gemini", "Done")]}}] * 2,
    ],
)
def test_gemini_cli_compaction_is_undone(compaction):
    found = load(HEADER, *GEMINI, *compaction, record("n", "user", "Thanks"))
    assert (story(found), found.compactions) == ([*WORK, ("user", "Thanks")], (4,))


def test_gemini_cli_keeps_a_summary_that_stands_for_its_history():
    found = load(HEADER, SNAPSHOT, *GEMINI, {"$set": {"messages": [SNAPSHOT]}})
    assert (story(found), found.compactions) == (WORK, ())
    assert "state_snapshot" in str(found.request)
    assert "its summary stands for it" in found.notes[0]


def cline_user(*parts):
    blocks = [words(part) if isinstance(part, str) else part for part in parts]
    reminders = [words(f"# task_progress\n{ORDER}"), words("<environment_details>\n</environment_details>")]
    return {"role": "user", "content": blocks + reminders, "ts": MILLISECONDS}


def cline_reply(part):
    return {"role": "assistant", "content": [part], "modelInfo": {"modelId": "claude-x"}}


XML_CALL = words("<read_file>\n<path>a.py</path>\n</read_file>")
NATIVE_CALL = {"type": "tool_use", "id": "c", "name": "read_file", "input": {"path": "a.py"}, "call_id": "c"}
FILE = f"The user provided the following feedback:\n<feedback>\n{ORDER}\n</feedback>"
FEEDBACK = "The user has provided feedback on the results.\n<feedback>\nUse tabs\n</feedback>"


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        (XML_CALL, ["[read_file for 'a.py'] Result:", FILE]),
        (XML_CALL, [f"[read_file for 'a.py'] Result:\n{FILE}"]),
        (NATIVE_CALL, [f"[read_file for 'a.py'] Result:\n{FILE}"]),
        (NATIVE_CALL, [{"type": "tool_result", "tool_use_id": "c", "content": FILE}]),
    ],
)
@pytest.mark.parametrize(
    ("finish", "feedback"),
    [
        (
            words("<attempt_completion>\n<result>\nDone\n</result>\n</attempt_completion>"),
            "[attempt_completion] Result:",
        ),
        (NATIVE_CALL | {"name": "attempt_completion", "input": {"result": "Done"}}, None),
    ],
)
def test_cline_tells_the_users_words_from_output(call, answer, finish, feedback):
    said = [feedback, FEEDBACK] if feedback else [{"type": "tool_result", "tool_use_id": "c", "content": FEEDBACK}]
    found = load(
        [
            cline_user(f'<task>\nFix it\n</task>\n<file_content path="b">\n{FILE}\n</file_content>'),
            cline_reply(call),
            cline_user(*answer, "The user provided the following feedback:\n<feedback>\nBe quick\n</feedback>"),
            cline_reply(finish),
            cline_user(*said),
        ]
    )
    assert story(found) == [
        *(("user", "Fix it"), ("read_file", {"path": "a.py"}), ("result", FILE)),
        *(("user", "Be quick"), ("assistant", "Done"), ("user", "Use tabs")),
    ]
    assert (found.kind, found.title, found.request["model"], found.times[0]) == ("cline", "Fix it", "claude-x", NOON)


def test_cline_sdk():
    messages = [
        {"role": "user", "content": '<user_input mode="act">Fix it</user_input>'},
        {"role": "assistant", "content": [NATIVE_CALL | {"name": "read"}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "name": "read", "content": ORDER}]},
        {"role": "user", "content": ORDER, "metadata": {"displayRole": "system"}},
        {"role": "assistant", "content": "Done"},
        {"role": "user", "content": "Thanks"},
    ]
    saved = {"version": 1, "updated_at": NOON.isoformat(), "messages": messages}
    found = load(saved | {"agent": "lead", "sessionId": "s"})
    assert (story(found), found.id, found.delegated) == ([*WORK, ("user", "Thanks")], "s", False)
    assert load(saved | {"agent": "subagent"}).delegated
    with pytest.raises(NoConversationError):
        load(saved | {"source_message_count": 9})


FUNCTION = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": '{"command": "cat a.py"}'}}
STEP = {"role": "assistant", "thought": "Look", "action": "cat a.py\n", "agent": "main", "tool_calls": None}
WITH_FUNCTIONS = [
    STEP | {"content": "Look", "tool_calls": [FUNCTION]},
    {"role": "tool", "content": [words(ORDER)], "tool_call_ids": ["c"], "message_type": "observation"},
]
SWE_WORK = [("user", "Fix it"), ("assistant", "Look"), ("bash", {"command": "cat a.py"}), ("result", ORDER)]


@pytest.mark.parametrize(
    "steps", [WITH_FUNCTIONS, [STEP | {"content": "Look\n```\ncat a.py\n```"}, {"role": "user", "content": ORDER}]]
)
def test_swe_agent(steps):
    demonstration = {"role": "user", "content": "Another issue", "is_demo": True}
    config = {"agent": {"model": {"name": "gpt-4o"}}, "problem_statement": {"id": "shop-12"}}
    history = [demonstration, {"role": "user", "content": "Fix it"}, *steps]
    trajectory = {"trajectory": [], "history": history, "replay_config": json.dumps(config)}
    found = load(trajectory)
    assert story(found) == SWE_WORK
    assert (found.title, found.request["model"], found.delegated) == ("shop-12", "gpt-4o", True)
    assert load({"attempts": [trajectory]}) == found


def test_swe_agents_messages_without_their_trajectory():
    assert story(load([{"role": "user", "content": "Fix it"}, *WITH_FUNCTIONS])) == SWE_WORK
