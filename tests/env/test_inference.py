"""The model here is always on loopback, and so is the environment."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.server import Fail

from threadkeep.env import evaluate, suite
from threadkeep.env.client import Remote
from threadkeep.env.hybrid import Judge, JudgedExtractor
from threadkeep.env.inference import main
from threadkeep.env.server import Sessions, in_background
from threadkeep.extract.facts import Turn
from threadkeep.facts import Ledger

LOG = re.compile(
    r"\[START\] task=(\S+) env=threadkeep_memory model=(\S+)\n"
    r"((?:\[STEP\] step=\d+ action=\w+ reward=-?[01]\.\d\d done=(?:true|false) error=null\n)*)"
    r"\[END\] success=(?:true|false) steps=(\d+) score=(0\.\d{3}) rewards=[-\d.,]*\n"
)
TASKS = ["easy-1101", "medium-2201", "hard-3301"]


def scores(printed, model):
    episodes = LOG.findall(printed)
    assert LOG.sub("", printed) == ""
    assert [episode[:2] for episode in episodes] == [(task, model) for task in TASKS]
    assert all(lines.count("\n") == int(steps) for _, _, lines, steps, _ in episodes)
    return [float(episode[-1]) for episode in episodes]


def extractors_scores():
    return pytest.approx([result.score for result in evaluate("extractor", suite("canonical"))], abs=0.0011)


@pytest.fixture(scope="module")
def url():
    with in_background() as url:
        yield url


@pytest.fixture
def configured(monkeypatch, server, url):
    for name, value in {"API_BASE_URL": server.url, "MODEL_NAME": "m", "HF_TOKEN": "k", "ENV_BASE_URL": url}.items():
        monkeypatch.setenv(name, value)


def each(verdict):
    return lambda body: json.dumps([verdict] * len(json.loads(body["messages"][-1]["content"])["facts"]))


def test_with_no_key_and_no_server_it_starts_one_and_runs_the_extractor(server):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {"ENV_BASE_URL": url, "API_BASE_URL": server.url}
    script = Path(__file__).parents[2] / "inference.py"
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, check=True)
    assert scores(done.stdout, "extractor") == extractors_scores()
    assert "the extractor runs alone" in done.stderr
    assert f"started at {url}" in done.stderr
    assert server.requests == []


@pytest.mark.usefixtures("configured")
def test_the_models_judgement_decides_what_is_written(server, capsys):
    server.script(each("keep"))
    assert main() == 0
    printed = capsys.readouterr()
    assert (scores(printed.out, "m"), printed.err) == (extractors_scores(), "")
    assert (server.bodies[0]["model"], server.requests[0].headers["authorization"]) == ("m", "Bearer k")
    server.script(each("drop"))
    assert main() == 0
    assert scores(capsys.readouterr().out, "m") == [0.001] * 3


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize("answer", [Fail(401), "I would keep it.", '["perhaps"]'])
def test_a_failing_model_is_given_up_and_the_extractor_goes_on(server, capsys, answer):
    server.script(answer)
    assert main() == 0
    printed = capsys.readouterr()
    assert scores(printed.out, "m") == extractors_scores()
    assert "the extractor runs alone from here on" in printed.err
    assert len(server.requests) == 3


def test_each_fact_gets_its_own_verdict(server):
    server.script('Here you are:\n```json\n["drop", "Tentative"]\n```')
    extractor, ledger = JudgedExtractor(Judge(server.client(), pytest.fail)), Ledger()
    for operation in extractor.extract(Turn("t1", "I work at Acme. I live in Porto."), ledger):
        ledger.apply(operation)
    assert [(fact.object, fact.requires_confirmation) for fact in ledger.active()] == [("Porto", True)]


@pytest.mark.usefixtures("configured")
def test_the_end_line_is_printed_when_the_environment_refuses(monkeypatch, capsys):
    with in_background(sessions=Sessions(max_episodes=1)) as url:
        Remote(url).reset()
        monkeypatch.setenv("ENV_BASE_URL", url)
        assert main() == 1
    printed = capsys.readouterr()
    assert scores(printed.out, "m") == [0.001] * 3
    assert "answered 429" in printed.err


@pytest.mark.usefixtures("configured")
def test_a_url_without_a_scheme_is_refused(monkeypatch, capsys):
    monkeypatch.setenv("ENV_BASE_URL", "my-space")
    assert main() == 2
    assert "must start with http" in capsys.readouterr().err
