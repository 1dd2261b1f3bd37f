import json

from support.server import Say

KEY = "sk-proj-" + "aB3dE5gH7j" * 5


def test_the_trail_has_each_step_and_refusal_but_no_secret(run, model, server, tmp_path):
    server.script(Say(calls=[("shell", {"command": "ls"})]), f"I could not use {KEY}.")
    trail = tmp_path / "trail.jsonl"
    run("exec", f"List the files with {KEY}", "-C", tmp_path, *model, "--trail", trail)
    first, denied, last = map(json.loads, trail.read_text().splitlines())
    assert [(row["kind"], row["tool_step_count"]) for row in (first, last)] == [("turn", 1), ("turn", 0)]
    assert (denied["kind"], denied["tool"], denied["reason"]) == ("tool_denied", "shell", "no terminal to ask on")
    assert first["user_preview"].startswith("List the files")
    assert last["assistant_preview"].startswith("I could not use")
    assert KEY not in trail.read_text()
    means = json.loads(run("bench", "trail", trail).out)
    assert (means["turns"], means["avg_exposed_tools"]) == (2, len(server.bodies[0]["tools"]))
    assert means["avg_tool_prompt_tokens"] > 100


def test_a_trail_that_cannot_be_written_stops_the_task_before_it_starts(run, model, server, tmp_path):
    done = run("exec", "List the files", "-C", tmp_path, *model, "--trail", tmp_path)
    assert (done.status, server.requests) == (2, [])
    assert "Cannot write the trail" in done.err
