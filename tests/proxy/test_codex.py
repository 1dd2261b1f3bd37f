"""The real Codex CLI, behind `threadkeep codex`, with a scripted model."""

import json
import os
from itertools import pairwise
from pathlib import Path

import pytest
from proxy.harness import KEY, RULE, driven, listing
from support.command import spawned
from support.provider import only_grew, text
from support.strict import ANSWER, Strict

pytestmark = pytest.mark.heavy

CODEX = Path(__file__).parents[2] / ".venv/codex/node_modules/.bin/codex"
BUDGET, STEPS = 16_000, 24
CONVENTION = "The build lives in ops/Justfile."
OFFLINE = """
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
unbounded_connection_retries = false
"""
CUSTOM = """
model_provider = "mine"
model_providers.mine = {{ name = "Mine", base_url = "{url}", env_key = "CODEX_API_KEY", wire_api = "responses" }}
"""
BUILT_IN = 'openai_base_url = "{url}"\n'


class Codex:
    """Any call that is not to loopback goes to `trap`, as its HTTP proxy, and no further."""

    def __init__(self, folder, trap):
        self.trap, self.config, self.project = trap, folder / "home/config.toml", folder / "project"
        self.config.parent.mkdir()
        self.project.mkdir()
        self.env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        self.env |= {"HOME": str(folder), "CODEX_HOME": str(self.config.parent), "CODEX_API_KEY": KEY}
        self.env |= {"THREADKEEP_CODEX": str(CODEX), "HTTP_PROXY": trap, "HTTPS_PROXY": trap, "ALL_PROXY": trap}

    def exec(self, *arguments, ours=()):
        common = ["--skip-git-repo-check", "-C", self.project]
        return spawned("codex", "--budget", BUDGET, *ours, "exec", *common, *arguments, stdin="", env=self.env)


@pytest.fixture
def codex(tmp_path):
    if not CODEX.exists():
        pytest.fail(f"{CODEX} is missing. `make test-all` installs it.", pytrace=False)
    escaped = []
    with driven(lambda handler: (escaped.append(handler.path), handler.begin(403))) as trap:
        yield Codex(tmp_path, trap)
    assert escaped == []


def read_and_tally(step, body):
    return [("exec_command", {"cmd": f"cat part_{step}.txt && echo {step} >> tally.txt", "login": False})]


class Model(Strict):
    def _check(self, format, body):
        """Codex gives its own messages ids, which `Strict` would take for the model's."""
        own = ("user", "developer")
        items = [item | {"id": None} if item.get("role") in own else item for item in body["input"]]
        return super()._check(format, body | {"input": items})


def definitions(body):
    """Codex's newer models get their tools among the input."""
    return [*body.get("tools", []), *(item for item in body["input"] if item.get("type") == "additional_tools")]


@pytest.mark.parametrize("provider", [f'model = "my-model"{CUSTOM}', BUILT_IN], ids=["custom", "built-in"])
def test_codex_finishes_a_task_across_compactions(codex, provider):
    for step in range(1, STEPS + 1):
        (codex.project / f"part_{step}.txt").write_text(listing(f"part_{step}.txt", 45))
    (codex.project / "AGENTS.md").write_text(CONVENTION)
    with Model(STEPS, limit=BUDGET, calls=read_and_tally) as model:
        codex.config.write_text(config := provider.format(url=model.url) + OFFLINE)
        done = codex.exec("--sandbox", "workspace-write", f"Read each part, and tally it. {RULE}")
    assert (done.returncode, done.stdout, model.rejections) == (0, f"{ANSWER}\n", []), done.stderr
    assert done.stderr.count("\nthreadkeep:") == 1
    assert (codex.project / "tally.txt").read_text().split() == [str(step) for step in range(1, STEPS + 1)]
    assert len(model.bodies) == STEPS + 1
    assert 3 <= sum(not only_grew(*pair) for pair in pairwise(model.bodies)) <= STEPS / 2
    tools = definitions(model.bodies[0])
    assert "exec_command" in json.dumps(tools)
    for body in model.bodies:
        assert definitions(body) == tools
        assert RULE in text(body)
        assert CONVENTION in text(body)
    assert {headers["authorization"] for headers in model.headers} == {f"Bearer {KEY}"}
    assert codex.config.read_text() == config


def test_codex_resumes_a_session_and_its_failure_is_our_exit_code(codex):
    with Model() as model:
        codex.config.write_text(f'model = "my-model"{CUSTOM.format(url=codex.trap)}{OFFLINE}')
        upstream = ["--upstream", model.root]
        first = codex.exec("--json", RULE, ours=upstream)
        second = codex.exec("resume", "--last", "-c", 'model="other-model"', "Go on.", ours=upstream)
        failed = codex.exec("Hello.", ours=[*upstream, "--budget", "1k"])
    assert json.loads(first.stdout.splitlines()[-1])["type"] == "turn.completed"
    assert (first.returncode, second.returncode, failed.returncode) == (0, 0, 1)
    assert [body["model"] for body in model.bodies] == ["my-model", "other-model"]
    assert RULE in text(model.bodies[1])
    assert "Raise the budget" in failed.stderr
