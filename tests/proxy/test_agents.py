"""The real coding agents behind their launchers, with a scripted model."""

import json
import threading
from itertools import pairwise

import pytest
from proxy.agents import (
    CONVENTION,
    Claude,
    Codex,
    CodexWithOpenAI,
    Gemini,
    Model,
    Opencode,
    first_reference,
    write_parts,
)
from proxy.harness import KEY, PATIENCE, RULE, TASK, listing
from support.provider import items, only_grew, size, text
from support.strict import ANSWER

pytestmark = pytest.mark.heavy

STEPS, LINES = 12, 90
BRIEF = "I live in Porto. Never use grep. Always answer in French."


def having(*agents):
    return pytest.mark.parametrize("agent", agents, indirect=True)


def succeeded(done):
    assert (done.returncode, done.stdout.split("\n")[0]) == (0, ANSWER), done.stderr
    return done


@pytest.mark.parametrize(
    ("agent", "budget"),
    [(Claude, 19_500), (Codex, 16_000), (CodexWithOpenAI, 19_000), (Opencode, 13_500), (Gemini, 12_500)],
    indirect=["agent"],
)
def test_a_task_is_finished_across_cuts_and_what_was_cut_comes_back(agent, budget):
    script, has_tools = list(map(agent.read, write_parts(agent, STEPS, LINES))), not isinstance(agent, Gemini)
    cut_line = listing("part_1.txt", LINES).splitlines()[3]
    script += [lambda body: (agent.tool("expand"), {"ref": first_reference(body)})] * has_tools
    with Model(script, lambda body: "title generator" not in text(body)) as model:
        agent.point_at(model)
        done = succeeded(agent.launch(TASK, ours=["--budget", budget]))
    bodies = [body for body in model.bodies if "title generator" not in text(body)]
    assert (model.rejections, len(bodies), agent.changed_files()) == ([], len(script) + 1, [])
    assert 3 <= sum(not only_grew(*pair) for pair in pairwise(bodies)) <= STEPS / 2
    assert all(RULE in text(body) and CONVENTION in text(body) and size(body) <= budget for body in bodies)
    assert all(KEY in str(headers) for headers in model.headers)
    assert cut_line in text(bodies[1])
    assert cut_line not in text(bodies[STEPS])
    assert (cut_line in text(bodies[-1])) == has_tools

    spent = json.loads(agent.threadkeep("savings", "--json").stdout)["total"]["spent"]
    billed = model.billed
    assert spent["input"] == billed["input_tokens"] + billed["prompt_tokens"] + billed["promptTokenCount"] > 0
    assert spent["output"] == billed["output_tokens"] + billed["completion_tokens"] + billed["candidatesTokenCount"]
    assert spent["cache_read"] == billed["cache_read_input_tokens"]
    [summary] = [line for line in done.stderr.splitlines() if line.startswith("threadkeep:")]
    assert f"{len(model.bodies)} calls" in summary


@having(Claude, Codex)
def test_a_subagent_has_its_own_way_back_and_the_next_session_recalls_only_the_user(agent):
    answers, has_answer = [], threading.Event()

    def play(step, body):
        if TASK not in text(body):
            if "<threadkeep-original" not in text(body):
                return [(agent.tool("expand"), {"ref": "m1"}), (agent.tool("recall"), {"query": "Porto"})]
            answers.append(text(body).partition("<threadkeep-recall")[2])
            has_answer.set()
        elif BRIEF not in text(body):
            return [agent.delegate(BRIEF)]
        has_answer.wait(PATIENCE)
        return []

    with Model() as model:
        model.calls = play
        agent.point_at(model)
        succeeded(agent.launch(TASK))
    assert "I live in Porto" in answers[0]
    assert RULE not in answers[0]
    with Model([(agent.tool("recall"), {"query": "vendor folder"})]) as tomorrow:
        agent.point_at(tomorrow)
        succeeded(agent.launch("Hello."))
    assert RULE in text(tomorrow.bodies[-1]).partition("<threadkeep-recall")[2]
    assert "Porto" not in agent.threadkeep("facts", "--scope", agent.project).stdout
    assert len(agent.threadkeep("threads", "--scope", agent.project).stdout.splitlines()) == 2
    assert model.rejections + tomorrow.rejections == []


@having(Claude)
def test_claude_resumes_with_the_same_prefix_and_goes_on_after_its_own_compaction(agent):
    ours = ["--budget", 23_500]
    with Model(map(agent.read, write_parts(agent, 6, LINES))) as model:
        agent.point_at(model)
        succeeded(agent.launch(TASK, ours=ours))
        succeeded(agent.launch("--continue", "Look again.", ours=ours))
        before, resumed = model.bodies[-2:]
        assert model.rejections == []
        assert agent.launch("--continue", "/compact", ours=ours).returncode == 0
        model.script.append((agent.tool("recall"), {"query": "part_1.txt value_3"}))
        succeeded(agent.launch("--continue", "Go on.", ours=ours))
    assert "<threadkeep-checkpoint" in text(before)
    assert only_grew(before, resumed)
    assert "part_1.txt:3:" in text(items(model.bodies[-1])[-2:])
    assert "TEXT ONLY" not in agent.threadkeep("export", "--scope", agent.project).stdout
    # Claude Code keeps its last thinking across its summary, and gets this refusal without us too.
    assert set(model.rejections) <= {"the thinking block is bound to a different conversation"}


@having(Codex)
def test_codex_resumes_a_session_and_its_failure_is_our_exit_code(agent):
    with Model() as model:
        agent.point_at(model)
        first = agent.launch("--json", RULE)
        second = agent.launch("resume", "--last", "-c", 'model="other-model"', "Go on.")
        failed = agent.launch("Hello.", ours=["--budget", "1k"])
    assert json.loads(first.stdout.splitlines()[-1])["type"] == "turn.completed"
    assert (first.returncode, second.returncode, failed.returncode) == (0, 0, 1)
    assert [body["model"] for body in model.bodies] == ["my-model", "other-model"]
    assert RULE in text(model.bodies[1])
    assert "Raise the budget" in failed.stderr


@having(Claude)
def test_the_hooks_hand_the_rule_over_in_claude_code(agent):
    with Model() as model:
        agent.point_at(model, **json.loads(agent.threadkeep("hook", "--settings", "claude-code").stdout))
        for arguments in ([TASK], ["--continue", "Look again."], ["--continue", "/compact"], ["--continue", "Go on."]):
            assert agent.run(agent.name, *agent.headless, *arguments).returncode == 0
    assert RULE in text(model.bodies[-1]).partition("<threadkeep-handover")[2]


@having(Codex)
def test_the_hooks_hand_the_rule_over_in_codex(agent):
    agent.write(".codex/hooks.json", agent.threadkeep("hook", "--settings", "codex").stdout)
    command = agent.name, *agent.headless, "--dangerously-bypass-hook-trust"  # a person would trust them under /hooks
    with Model() as model:
        agent.point_at(model)
        succeeded(agent.run(*command, TASK))
        succeeded(agent.run(*command, "resume", "--last", "-c", "model_auto_compact_token_limit=1000", "Go on."))
    assert RULE in text(model.bodies[-1]).partition("<threadkeep-handover")[2].partition("</threadkeep-handover")[0]
