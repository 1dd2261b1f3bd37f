"""OpenEnv's own validator and client, against the root's `server.app:app` under uvicorn."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from threadkeep.env import FIXED, Episode, ExtractorPolicy, task_for, transitions
from threadkeep.env.client import Remote

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[2]
BIN = ROOT / ".venv/openenv/bin"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1", "GRADIO_ANALYTICS_ENABLED": "False"}
CLIENT = """
import asyncio, json, sys
from openenv import GenericEnvClient

async def play(seed, actions, all_started):
    async with GenericEnvClient(base_url=sys.argv[1]) as client:
        await client.reset(seed=seed, hints=False)
        await all_started.wait()
        results = [await client.step(action) for action in actions]
        assert results[-1].done and (await client.state())["step_count"] == len(actions)
        return [result.reward for result in results]

async def main(plans):
    all_started = asyncio.Barrier(len(plans))
    print(json.dumps(await asyncio.gather(*(play(*plan, all_started) for plan in plans))))

asyncio.run(main(json.load(sys.stdin)))
"""
TOOL_CLIENT = """
import asyncio, json, sys
from openenv.core.env_server import RESERVED_TOOL_NAMES
from openenv.core.mcp_client import MCPToolClient

async def main():
    async with MCPToolClient(base_url=sys.argv[1]) as client:
        await client.reset(seed=1101)
        names = [tool.name for tool in await client.list_tools() if tool.name not in RESERVED_TOOL_NAMES]
        result = await client.call_tool("write_memory", operation="noop")
        print(json.dumps([names, result["structuredContent"]["step_count"]]))

asyncio.run(main())
"""


def openenv(program, *arguments, stdin=None):
    if not (BIN / program).exists():
        pytest.fail(f"{BIN / program} is missing. `make test-all` installs it.", pytrace=False)
    command, environment = [BIN / program, *arguments], os.environ | QUIET
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor, url = listener.fileno(), f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = [sys.executable, "-m", "uvicorn", "server.app:app", "--fd", str(descriptor), "--log-level", "warning"]
        with subprocess.Popen(command, cwd=ROOT, pass_fds=[descriptor]) as process:
            try:
                assert Remote(url).answers()
                yield url
            finally:
                process.terminate()


def test_the_folder_validates(tmp_path):
    # A copy, since the validator fails if any file changes while it runs, as other tests' caches do.
    folder = shutil.copytree(
        ROOT, tmp_path / "copy", symlinks=True, ignore=shutil.ignore_patterns(".*", "runs", "__pycache__")
    )
    assert "Verdict: PASS" in openenv("openenv", "validate", folder, "--level", "static")


def test_the_server_validates(url):
    report = json.loads(openenv("openenv", "validate", "--url", url, "--json"))
    assert [criterion["passed"] for criterion in report["criteria"]] == [True] * 6


def test_openenvs_tool_client_plays_a_step(url):
    assert json.loads(openenv("python", "-c", TOOL_CLIENT, url)) == [["observe", "write_memory"], 1]


def test_openenvs_client_plays_sixteen_episodes_at_once(url):
    seeds = [*list(FIXED)[::3], *range(6)]
    played = [list(transitions(ExtractorPolicy(), Episode(task_for(seed)))) for seed in seeds]
    plans = [(seed, [action.to_dict() for _, action, _ in steps]) for seed, steps in zip(seeds, played, strict=True)]
    rewards = json.loads(openenv("python", "-c", CLIENT, url, stdin=json.dumps(plans)))
    assert len(rewards) == 16
    assert rewards == [[step.reward for _, _, step in steps] for steps in played]
