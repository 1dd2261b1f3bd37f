import json
import re
import signal
import subprocess

import pytest
from support import provider
from support.server import OVERFLOW, Fail, Say

both = pytest.mark.parametrize("format", ["chat", "anthropic"])
RULE = "Never commit or push."
WRITE = Say(calls=[("write_file", {"path": "new.txt", "content": "hello\n"})])


def shell(*commands):
    return Say(calls=[("shell", {"command": command}) for command in commands])


def events(done):
    return [json.loads(line) for line in done.out.splitlines()]


def last(body):
    return provider.text(body["messages"][-1])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def execute(run, model, folder):
    return lambda *arguments, **more: run("exec", *arguments, "-C", folder, *model, **more)


@both
def test_a_hundred_steps_in_a_git_repository_within_4000_tokens(execute, server, folder, format):
    def git(*arguments):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *settings, *arguments], cwd=folder, text=True)

    steps = []
    for n in range(25):
        body = "".join(f"def helper_{n}_{k}(value):\n    return value + {k}\n\n" for k in range(20))
        (folder / f"module_{n}.py").write_text(f"{body}def old_name_{n}():\n    pass\n")
        steps += [
            Say(f"Now module {n}.", [("read_file", {"path": f"module_{n}.py"})]),
            Say(calls=[("edit_file", {"path": f"module_{n}.py", "old_str": "old_name", "new_str": "new_name"})]),
            shell(f"git diff module_{n}.py", "git status --short", f"seq {9000 if n % 8 == 0 else 9}"),
            Say(calls=[("recall", {"query": f"old_name_{n}"})]),
        ]
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    server.script(*steps, "All renamed.")
    task = f"Rename old_name to new_name in every module. {RULE}"

    done = execute(task, "--allow-execution", "--budget", "4000", "--json")

    items = [event["item"] for event in events(done) if event["type"] == "item.completed"]
    assert (done.status, len(server.requests), items[-1]["text"]) == (0, 101, "All renamed.")
    assert {item.get("status", "completed") for item in items} == {"completed"}
    assert sum(item["type"] == "compaction" for item in items) >= 5
    assert git("diff", "--shortstat") == " 25 files changed, 25 insertions(+), 25 deletions(-)\n"
    for body in server.bodies:
        provider.check(body, format)
        assert provider.size(body) <= 4000
        assert task in provider.text(body)
    assert RULE in provider.section(server.bodies[-1], "Rules")


def test_the_events(execute, server):
    server.script(Say("Looking.", shell("echo hi; exit 3").calls, prompt_tokens=300), Say("Done.", prompt_tokens=350))
    command = {"id": "item_1", "type": "command_execution", "command": "echo hi; exit 3"}
    result = {"aggregated_output": "hi\n[Exit status 3.]", "exit_code": 3, "status": "failed"}
    usage = {"input_tokens": 650, "cached_input_tokens": 0, "output_tokens": 10}
    assert events(execute("--json", "--allow-execution", "--thread", "job", stdin="Look around.")) == [
        {"type": "thread.started", "thread_id": "job", "model": "gpt-4o-mini"},
        {"type": "turn.started"},
        {"type": "item.completed", "item": {"id": "item_0", "type": "agent_message", "text": "Looking."}},
        {"type": "item.started", "item": command | {"status": "in_progress"}},
        {"type": "item.completed", "item": command | result},
        {"type": "item.completed", "item": {"id": "item_2", "type": "agent_message", "text": "Done."}},
        {"type": "turn.completed", "usage": usage, "steps": 2},
    ]


def test_with_no_terminal_it_reads_but_refuses_to_run_or_write(execute, server, folder):
    (folder / "a.txt").write_text("readable")
    server.script(WRITE, shell("touch ran"), Say(calls=[("read_file", {"path": "a.txt"})]), "I could not.")
    done = execute("-", stdin="y\ny\nyes\n")
    assert (done.status, done.out) == (1, "I could not.\n")
    assert "no terminal to ask on" in done.err
    assert [path.name for path in folder.iterdir()] == ["a.txt"]
    assert last(server.bodies[-1]).endswith("readable")


@pytest.mark.parametrize("piped", [None, "y\ny\n"])
def test_only_a_yes_typed_after_the_question_counts(terminal, server, model, folder, piped):
    server.script(shell("touch ran # \x1b[2K\rls"), WRITE, "Done.")
    agent = terminal("exec", "-" if piped else "Do it.", "-C", folder, *model, piped=piped)
    agent.type("y\n")
    agent.expect("| touch ran # \\x1b[2K\\rls")
    agent.expect("Allow? [y/N]")
    agent.type("\n")
    agent.expect("| +hello")
    agent.expect("Allow? [y/N]")
    agent.type("y\n")
    agent.expect("Steps: 3.")
    assert agent.process.wait(60) == 0
    assert [path.name for path in folder.iterdir()] == ["new.txt"]


@both
def test_goal_and_constraints_outlast_compactions_and_a_resume(execute, server, format):
    server.script(shell("seq 300"))
    terms = ["--goal", "A green build", "--rule", "tabs, 72 columns", "--constraints", "Python 3.8"]
    flags = ["--allow-execution", "--budget", "3000", "--max-steps", "8"]
    first, second = execute("Tidy up.", *terms, *flags), execute("--resume", *flags)
    assert (first.status, second.status, len(server.requests)) == (1, 1, 16)
    assert "limit of 8 steps" in first.err
    assert "Compacted" in second.err
    assert "300\n[Exit status 0.]" in last(server.bodies[8])
    for body in server.bodies:
        provider.check(body, format)
        assert all(each in provider.text(body) for each in ("Tidy up.", *terms[1::2]))
    execute("Next, the docs.", "--resume", *flags)
    assert "A green build" in provider.section(server.bodies[-1], "Goal")
    assert "in force)\n- tabs, 72 columns\n- Python 3.8\n" in provider.checkpoint(server.bodies[-1])


def test_resume_stays_in_its_folder_and_its_format(execute, run, server, model, tmp_path):
    server.script(shell("true"), "Done.")
    execute("First task.", "--allow-execution")
    assert "no earlier thread" in run("exec", "--resume", "-C", tmp_path, *model).err
    other = ["--model", "anthropic:x", "--base-url", server.root]
    assert "OpenAI-compatible" in run("exec", "--resume", "-C", tmp_path / "project", *other).err
    assert execute("Second task.", "--resume").out == "Done.\n"
    assert provider.only_grew(*server.bodies[-2:])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_was_done(terminal, execute, server, model, folder, how):
    server.script(shell("echo finished-$((1+1))", "sleep 600", "touch late"), "Done.")
    agent = terminal("exec", "Do it.", "--allow-execution", "-C", folder, *model)
    agent.expect("$ sleep 600")
    agent.process.send_signal(how)
    agent.expect("Steps: 1.")
    assert agent.process.wait(60) == 130
    assert execute("--resume").status == 0
    first, second, third = (message["content"] for message in server.bodies[-1]["messages"][-3:])
    assert ("finished-2" in first, "Interrupted" in second, "before it began" in third) == (True, True, True)
    assert list(folder.iterdir()) == []


@both
def test_an_overflow_is_retried_once_with_less(execute, server, format):
    server.script(*[shell("seq 300")] * 5, OVERFLOW, "Done.")
    assert execute(f"Count. {RULE}", "--allow-execution").out == "Done.\n"
    refused, retried = server.bodies[-2:]
    assert provider.size(retried) < provider.size(refused) * 0.7
    assert RULE in provider.text(retried)
    provider.check(retried, format)

    server.requests.clear()
    server.script(*[shell("seq 300")] * 5, OVERFLOW)
    done = execute("Count.", "--allow-execution", "--json")
    assert (done.status, len(server.requests)) == (1, 7)
    assert "too long" in events(done)[-1]["error"]["message"]


@both
def test_expand_returns_what_was_clipped(execute, server, format):
    def expand(body):
        return Say(calls=[("expand", {"ref": re.search(r"ref (m\d+)", provider.text(body))[1], "offset": 20000})])

    server.script(shell("seq 9000"), expand, "Done.")
    assert execute("Count.", "--allow-execution", "--budget", "4000").status == 0
    assert "\n4230\n" not in last(server.bodies[1])
    assert "\n4230\n" in last(server.bodies[2])


@both
def test_mistakes_of_the_model_are_explained_to_it(execute, server, format):
    server.script(Say(calls=[("browse", {}), ("shell", '{"command": "l'), ("shell", {"command": 3})]), "Sorry.")
    assert execute("Do it.", "--allow-execution").status == 0
    provider.check(server.bodies[-1], format)
    for hint in ("There is no tool browse", "were no JSON object", "shell needs command"):
        assert hint in provider.text(server.bodies[-1])


@pytest.mark.parametrize(
    ("answer", "message"), [(Fail(401), "answered 401"), ("", "empty reply"), (Say("Ha", cut_off=True), "cut off")]
)
def test_a_failed_run_exits_with_1(execute, server, answer, message):
    server.script(answer)
    done = execute("Do it.")
    assert done.status == 1
    assert message in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no task"),
        (["x", "-C", "missing"], "not a folder"),
        (["x", "-C", "~nobody-at-all"], "not a folder"),
        (["x", "-C", "x" * 5000], "not a folder"),
        (["x", "--helper", " "], "a blank one"),
        (["x", "--max-steps", "0"], "above 0"),
    ],
)
def test_wrong_arguments(run, server, model, arguments, message):
    done = run("exec", *arguments, *model)
    assert (done.status, server.requests) == (2, [])
    assert message in done.err
