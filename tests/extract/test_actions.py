import pytest

from threadkeep.extract.actions import call_actions, process_polled, process_started, shell_actions
from threadkeep.extract.gist import reply_gist, request_gist
from threadkeep.extract.literals import literals
from threadkeep.extract.todos import Todos

PATCH = "*** Begin Patch\n*** Update File: a/b.ts\n@@\n-x\n+y\n*** Add File: c.ts\n+z\n*** End Patch"


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Read", {"file_path": "/a/b.go"}, [("read", "/a/b.go")]),
        ("editor", {"command": "view", "path": "b.go"}, [("read", "b.go")]),
        ("editor", {"command": "create", "path": "b.go", "file_text": ""}, [("changed", "b.go")]),
        ("Grep", {"pattern": "TODO", "path": "src"}, [("searched", "TODO in src")]),
        ("shell", {"command": ["bash", "-lc", "make test"]}, [("ran", "make test")]),
        ("apply_patch", PATCH, [("changed", "a/b.ts"), ("changed", "c.ts")]),
        ("book", {"room": "B12", "nights": 2}, [("called", "book(room=B12, nights=2)")]),
    ],
)
def test_a_call_is_known_by_the_shape_of_its_arguments(name, arguments, expected):
    assert call_actions(name, arguments) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat <<'EOF' > try.py\necho hi > other.txt\nEOF", ("changed", "try.py")),
        ("cd /app && sed -i 's/a/b/' src/x.py", ("changed", "src/x.py")),
        ("nl -ba src/x.py | sed -n '10,20p'", ("read", "src/x.py")),
        ("rg -n total src", ("searched", "rg -n total src")),
        ("echo done > /dev/null", ("ran", "echo done > /dev/null")),
        ("cat a.txt | python check.py", ("ran", "cat a.txt | python check.py")),
    ],
)
def test_a_shell_command_may_be_a_read_or_a_change(command, expected):
    assert shell_actions(command) == [expected]


def test_a_background_command_is_known_by_its_id():
    assert process_started("Wall time: 1s\nProcess running with session ID 4821\n") == "4821"
    assert process_polled({"session_id": 4821, "chars": ""}) == "4821"
    assert process_polled({"order_id": 4821}) == process_started("Order id 4821 shipped") == ""


def test_literals_are_what_must_be_copied():
    text = "See src/app.py and https://example.com/a?b=1, then call getUser on row_id ZX81QL for $40.50 in 1.2.3."
    assert list(literals(text)) == [
        "src/app.py",
        "https://example.com/a?b=1",
        "getUser",
        "row_id",
        "ZX81QL",
        "$40.50",
        "1.2.3",
    ]
    assert not literals("A well-known Thing took 3.25s, and/or 120ms. READ it, e.g. now.")


def test_a_whole_plan_replaces_the_open_todos():
    todos = Todos(["Older"])
    todos.read_call({"plan": [{"step": "Read", "status": "completed"}, {"step": "Write", "status": "pending"}]}, "")
    assert todos.open == ["Write"]
    todos.read_text("Progress:\n- [x] Write\n- [ ] Test")
    assert todos.open == ["Test"]


def test_the_gist_of_a_reply_is_its_finding():
    reply = "Great question! Let me look at the cache.\n```py\nx = 1\n```\nThe cause is a stale lock in the worker."
    assert reply_gist(reply, 80)[0] == "The cause is a stale lock in the worker."


def test_the_gist_of_a_request_is_what_it_asks():
    asked = "Looks good. Nice work. Can you make the export resume after a dropped connection? No rush. Use tabs."
    assert request_gist(asked, 70, ["Use tabs."]) == "Can you make the export resume after a dropped connection?"
