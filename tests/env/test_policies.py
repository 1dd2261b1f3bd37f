import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import threadkeep

from threadkeep import UsageError
from threadkeep.env import Episode, ExtractorPolicy, Spec, evaluate, rollouts, suite, task_for, transitions
from threadkeep.env.evaluation import policy_for
from threadkeep.facts import Fact, Operation

ROOT = Path(__file__).parents[2]
PLUGIN = """
class Kyoto:
    def act(self, observation):
        item = {"predicate": "is going to", "object": "Kyoto"}
        return {"operation": "append_memory", "memory_items": [item]} if observation.step_count == 0 else "rubbish"
"""


class Scripted:
    def __init__(self, *script):
        self.script = list(script)

    def extract(self, turn, ledger):
        steps = self.script.pop(0) if self.script else []
        return [Operation(f"{verb}_memory", (Fact.from_description(line),)) for verb, line in steps]


def test_an_extractors_operations_for_a_turn_become_one_action():
    extractor = Scripted(
        [("append", "user / works at: Acme"), ("append", "user / pet: Rex"), ("append", "user / car: Fiat")],
        [("update", "user / works at: Initech"), ("append", "user / likes: tea")],
        [("delete", "user / pet: Rex"), ("delete", "user / car: Fiat"), ("append", "user / likes: jam")],
    )
    steps = list(transitions(ExtractorPolicy(extractor), Episode(task_for(1101))))
    assert [sorted(fact.object for fact in step.observation.durable_memory) for _, _, step in steps[:4]] == [
        ["Acme", "Fiat", "Rex"],
        ["Fiat", "Initech", "Rex", "tea"],
        ["Initech", "Rex", "jam", "tea"],
        ["Initech", "jam", "tea"],
    ]


@pytest.mark.parametrize("name", ["window", "summary-only"])
def test_the_baselines_keep_their_budget_and_score_something(name):
    results = evaluate(name, suite("canonical"))
    assert all(result.parts["budget"] == 1 and 0 < result.score <= 0.25 for result in results)


def test_an_extractor_class_is_a_policy_and_beats_the_baselines():
    ours = evaluate("threadkeep.extract.facts:PatternExtractor", suite("canonical"))
    assert ours == evaluate("extractor", suite("canonical"))
    assert all(a.score > b.score for a, b in zip(ours, evaluate("summary-only", suite("canonical")), strict=True))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("best", "Unknown policy"),
        ("nowhere:P", "No module named"),
        ("json:P", "no attribute"),
        ("json:", "Cannot load"),
        (".json:P", "Cannot load"),
        ("builtins:dict", "act"),
    ],
)
def test_a_policy_that_cannot_be_loaded_is_named(name, cause, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(UsageError, match=cause):
        policy_for(name, task_for())


def test_recorded_actions_replay_to_the_recorded_steps():
    spec = Spec(2, "hard", "test")
    episode = Episode(spec.task())
    for record in rollouts("extractor", [spec]):
        assert record["observation"] == episode.observation.to_dict()
        seen, reward, done = episode.step(json.loads(json.dumps(record["action"])))
        assert (record["next_observation"], record["reward"], record["done"]) == (seen.to_dict(), reward, done)
    assert record["episode_score"] == reward


def test_eval_scores_a_policy_from_the_current_folder_beside_the_baselines(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    command = [Path(sys.executable).with_name("threadkeep"), "env", "eval", "--policy", "mine:Kyoto"]
    done = subprocess.run([*command, "--tasks", "canonical"], cwd=tmp_path, capture_output=True, text=True, check=True)
    rows = [line.split() for line in done.stdout.splitlines()[:6]]
    assert [row[0] for row in rows] == ["policy", "mine:Kyoto", "window", "summary-only", "copying", "nothing"]
    assert rows[1][1:5] == ["0.056", "0.167", "0.000", "0.000"]


def test_rollouts_writes_json_lines_and_a_failure_spares_the_file(tmp_path):
    path = tmp_path / "steps.jsonl"
    assert threadkeep("env", "rollouts", "--episodes", 2, "--turns", 6, "-o", path).returncode == 0
    failed = threadkeep("env", "rollouts", "--policy", "best", "-o", path)
    assert (failed.returncode, "Unknown policy" in failed.stderr) == (2, True)
    records = [json.loads(line) for line in path.read_text().splitlines()]
    assert [record["task"] for record in records if record["done"]] == ["easy-0-train", "medium-1-train"]
    assert {record["reward"] for record in records if record["done"]} == {1}
    assert "low_value_turn_ids" not in path.read_text()
