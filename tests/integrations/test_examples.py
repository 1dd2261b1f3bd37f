"""The examples run as a user runs them, and an adapter without its framework says what to install."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from integrations.loops import GPT
from support import provider as seen
from support.strict import ANSWER, Strict

from threadkeep import UsageError

EXAMPLES = Path(__file__).parents[2] / "examples"
MODULES = ["bisect", "fnmatch", "glob", "heapq", "queue", "sched", "shlex", "textwrap"]


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["wrapped_client", "langchain_agent", "openai_agents_agent", "pydantic_ai_agent"])
def test_an_example_runs(name):
    with Strict(len(MODULES), 8000, calls=lambda step, _: [("read_module", {"name": MODULES[step - 1]})]) as provider:
        settings = os.environ | {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "unused", "MODEL": GPT}
        command = [sys.executable, EXAMPLES / f"{name}.py"]
        done = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, provider.rejections) == (0, []), done.stderr
    assert done.stdout.startswith(f"{ANSWER}\nThe last request took")
    assert all("Never quote more than one line of code." in seen.text(body) for body in provider.bodies)
    assert "<threadkeep-checkpoint" in seen.text(provider.bodies[-1])


@pytest.mark.parametrize(
    ("extra", "needed"),
    [("langchain", "langchain.agents.middleware"), ("openai-agents", "agents"), ("pydantic-ai", "pydantic_ai")],
)
def test_a_missing_framework_is_named(monkeypatch, extra, needed):
    adapter = f"threadkeep.integrations.{extra.replace('-', '_')}"
    monkeypatch.setitem(sys.modules, needed, None)
    monkeypatch.delitem(sys.modules, adapter, raising=False)
    with pytest.raises(UsageError, match=f"the `{extra}` extra"):
        import_module(adapter)
