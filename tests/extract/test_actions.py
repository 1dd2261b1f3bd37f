import pytest

from threadkeep.extract.actions import call_actions, process_polled, process_started, shell_actions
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
    assert [action[:2] for action in call_actions(name, arguments)] == expected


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
    assert [action[:2] for action in shell_actions(command)] == [expected]


def test_a_background_command_is_known_by_its_id():
    assert process_started("Wall time: 1s\nProcess running with session ID 4821\n") == "4821"
    assert process_polled({"session_id": 4821, "chars": ""}) == "4821"
    assert process_polled({"order_id": 4821}) == process_started("Order id 4821 shipped") == ""


def test_a_whole_plan_replaces_the_open_todos():
    todos = Todos(["Older"])
    todos.read_call({"plan": [{"step": "Read", "status": "completed"}, {"step": "Write", "status": "pending"}]}, "")
    assert todos.open == ["Write"]
    todos.read_text("Progress:\n- [x] Write\n- [ ] Test")
    assert todos.open == ["Test"]
