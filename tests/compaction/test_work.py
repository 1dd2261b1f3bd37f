"""The state of the work holds only what the log shows."""

import json

import pytest
from support.histories import ALL_FORMATS, Reply, User, Work, shell
from support.notes import TASK, again, compact, filler, lines

pytestmark = pytest.mark.parametrize("format", ALL_FORMATS)

FAILURE = "FAILED tests/test_form.py::test_leap_day - ValueError: day is out of range"


def states(format, events, then=()):
    """After one compaction, and after another."""
    first = compact([User(TASK), *events, *filler(), *then, *filler()], 4000, format)
    earlier = compact([User(TASK), *events, *filler()], 4000, format)
    for result in (first, again(earlier, [*then, *filler()], 4000, format)):
        yield [line for line in lines(result, "State of the work") if "sleep 1" not in line]


def edit(path, result="ok"):
    return Work([("Edit", {"file_path": path, "old_string": "a = 1\nb = 2", "new_string": "a = 1\nb = 3"}, result)])


def todos(*titles):
    return Work([("TodoWrite", {"todos": [{"content": title, "status": "pending"} for title in titles]}, "ok")])


def test_files_with_their_latest_edit(format):
    events = [
        Work([("Read", {"file_path": "/app/forms/dates.py"}, "1\tdef parse(raw):\n2\t    pass")]),
        edit("/app/old.py"),
        edit("/app/rules.py"),
    ]
    failed = edit("/app/views.py", "<tool_use_error>String to replace not found in file.</tool_use_error>")
    for state in states(format, [*events, failed], [shell("rm old.py", "")]):
        assert state == [
            "- Changed: «/app/rules.py»",
            "- Deleted: «/app/old.py»",
            "- Read: «/app/forms/dates.py»",
            "- Defined in: «dates.py» «def parse(raw)»",
            "- Latest edits of: «rules.py» «- b = 2",
            "  + b = 3»",
        ]


def test_patches_and_commands_inside_a_script(format):
    patch = "*** Begin Patch\n*** Update File: src/a.ts\n@@\n-x\n+y\n*** Add File: src/new.ts\n+z\n*** End Patch"
    script = (
        f'const p = {json.dumps(patch)};\nawait tools.apply_patch(p);\nawait tools.exec_command({{cmd: "npm test"}});'
    )
    for state in states(format, [Work([("exec", {"input": script}, "Exit code: 1\nError: 2 tests failed")])]):
        assert state[:2] == ["- Changed: «src/new.ts»", "- Changed: «src/a.ts»"]
        assert state[-1] == "- Last run of: «npm test» failed with «Error: 2 tests failed»"


def test_a_failure_stands_until_that_very_command_passes(format):
    events = [
        shell("pytest -q", f"{FAILURE}\nExit code: 1"),
        shell("pytest -q tests/test_a.py", "Exit code: 0\n2 passed"),
    ]
    narrow = "- Last run of: «pytest -q tests/test_a.py» succeeded, and ended with «2 passed»"
    for state in states(format, events):
        assert state[-2:] == [f"- Last run of: «pytest -q» failed with «{FAILURE}»", narrow]
    for state in states(format, events, [shell("pytest -q 2>&1 | tail -3", "9 passed")]):
        assert state[-2:] == [
            narrow,
            "- Last run of: «pytest -q 2>&1 | tail -3» reported no error, and ended with «9 passed»",
        ]
        assert FAILURE not in str(state)


def test_a_pipe_that_hides_a_failure_gets_no_verdict(format):
    for state in states(format, [shell("pytest | tail", f"Exit code: 0\n{FAILURE}")]):
        assert state[-1] == f"- Last run of: «pytest | tail» printed «{FAILURE}»"


def test_a_result_says_when_files_have_changed_since(format):
    for state in states(format, [shell("make test", "all good")], [edit("a.py")]):
        assert (
            state[-1]
            == "- Last run of: «make test» reported no error, and ended with «all good»; files were changed after that"
        )


def test_a_command_in_the_background_is_followed(format):
    started = [shell("npm run build", "Process running with session ID 4821\nOutput:\n")]
    for state in states(format, started):
        assert state == ["- Last run of: «npm run build» was still running as «4821»"]
    polled = Work([("write_stdin", {"session_id": 4821}, "Process exited with code 2\nOutput:\nerror: no space left")])
    for state in states(format, started, [polled]):
        assert state == ["- Last run of: «npm run build» failed with «error: no space left»"]


def test_what_a_lookup_returned(format):
    found = Work([("get_booking", {"guest": "lee_204"}, json.dumps({"booking_id": "ZX81QL"}))])
    for state in states(format, [found]):
        assert state == ['- Last call of: «get_booking(guest=lee_204)» gave «{"booking_id": "ZX81QL"}»']


def test_open_todos_are_followed(format):
    created = [
        Work([("TaskCreate", {"subject": s}, f"Task #{n} created")]) for n, s in ((1, "Check"), (2, "Translate"))
    ]
    updates = [("TaskUpdate", {"taskId": n, "status": s}, "ok") for n, s in (("1", "completed"), ("2", "in_progress"))]
    for state in states(format, created, [Work(updates)]):
        assert state == ["- To do: «#2 Translate (in_progress)»"]


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ("Scrap that plan. Just fix the typo.", []),
        ("Never mind, let's look at the logs.", []),
        ("Vergiss das.", []),
        ("Skip the translation of the message.", ["Write the check"]),
        ("Which file holds the form?", ["Write the check", "Translate the message"]),
    ],
)
def test_todos_that_the_user_called_off_stay_away(format, said, left):
    for state in states(format, [todos("Write the check", "Translate the message")], [Reply("Hm."), User(said)]):
        assert state == [f"- To do, unless the user has since said otherwise: «{title}»" for title in left]


def test_the_last_commit_is_told_with_whether_files_changed_since(format):
    committed = shell("git commit -am 'Check dates'", "[main 3fa9c1] Check dates")
    for state in states(
        format, [edit("a.py"), committed, *(shell(f"echo {n}", "ok") for n in range(9))], [edit("a.py")]
    ):
        told = "«git commit -am 'Check dates'» gave «[main 3fa9c1] Check dates»; files were changed after that"
        assert f"- Last run of: {told}" in state
