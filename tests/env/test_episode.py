import hashlib
import json
import os
import pickle
import re
import subprocess
import sys
from dataclasses import astuple
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadkeep import UsageError
from threadkeep.env import FIXED, VERSION, Episode, Observation, Oracle, Spec, rollouts, suite, task_for, transitions
from threadkeep.env.evaluation import evaluate, run
from threadkeep.facts import OPERATIONS, Fact

NOOP = {"operation": "noop"}
KYOTO = {"operation": "append_memory", "memory_items": [{"subject": "trip", "predicate": "to", "object": "Kyoto"}]}


def test_an_episode_reveals_each_turn_and_then_answers_each_query():
    task = task_for(1101)
    steps = list(transitions(Oracle(task), Episode(task)))
    assert [seen.current_turn for seen, _, _ in steps] == [*task.turns, *[None] * 6]
    assert [seen.phase for seen, _, _ in steps] == ["ingest"] * 11 + ["evaluation"] * 6
    assert [seen.future_query_queue_size for seen, _, _ in steps] == [0] * 11 + [6, 5, 4, 3, 2, 1]
    assert [turn.id for turn in steps[6][0].recent_turns] == ["t3", "t4", "t5", "t6"]
    last = steps[-1][2]
    assert (last.done, last.observation.phase, last.observation.info["score"]) == (True, "done", 1)


def test_memory_is_frozen_during_evaluation_and_nothing_follows_the_end():
    episode = Episode(task_for(1101))
    with pytest.raises(UsageError, match="hidden"):
        episode.answers()
    for _ in episode.task.turns:
        episode.step(NOOP)
    while not episode.done:
        seen, reward, _ = episode.step(KYOTO)
        assert (seen.durable_memory, reward) == ((), 0)
        assert "frozen" in seen.info["error"]
    with pytest.raises(UsageError, match="over"):
        episode.step(NOOP)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("noop", "An operation looks like"),
        ({"operation": "remember"}, "Unknown operation"),
        ({"operation": "append_memory"}, "at least one fact"),
        ({"operation": "append_memory", "memory_items": [{"predicate": "is"}]}, "needs its object"),
        (KYOTO | {"memory_items": KYOTO["memory_items"] * 33}, "at most 32"),
        ({"operation": "replace_summary", "summary_text": "x" * 8001}, "at most 8,000"),
    ],
)
def test_a_malformed_action_changes_nothing_or_costs_the_step(action, cause):
    episode = Episode(task_for(1101))
    with pytest.raises(UsageError, match=cause):
        episode.step(action)
    assert episode.observation == Episode(task_for(1101)).observation
    seen, reward, _ = episode.step(action, strict=False)
    assert (reward, seen.step_count) == (0, 1)
    assert cause in seen.info["error"]


@pytest.mark.parametrize("source", ["t2", "t0", "m1"])
def test_only_a_turn_that_has_been_shown_can_be_cited(source):
    items = [KYOTO["memory_items"][0], {"predicate": "leaves", "object": "April 6", "source_turn_ids": [source]}]
    seen, reward, _ = Episode(task_for(1101)).step(KYOTO | {"memory_items": items})
    assert (reward, seen.durable_memory) == (0, ())
    assert f"no turn '{source}'" in seen.info["error"]


def test_a_fact_without_a_source_cites_the_current_turn():
    seen, reward, _ = Episode(task_for(1101)).step(KYOTO)
    assert (reward, seen.durable_memory[0].source_turn_ids) == (0.166667, ("t1",))


def test_one_update_can_correct_one_fact_and_add_another():
    episode = Episode(task_for(1101))
    episode.step(KYOTO)
    items = [{"memory_id": "f1", "object": "Nara"}, {"predicate": "leaves", "object": "April 6"}]
    seen, _, _ = episode.step({"operation": "update_memory", "memory_items": items})
    assert list(map(Fact.describe, seen.durable_memory)) == ["trip / to: Nara", "user / leaves: April 6"]


def test_hints_are_shown_only_on_request():
    shown, hidden = (Episode(task_for(2201), **asked).step(NOOP).observation.info for asked in ({"hints": True}, {}))
    assert shown["ambiguous_turn_ids"] == ("t11",)
    assert shown["low_value_turn_ids"] == ("t5", "t8", "t10", "t12", "t14")
    assert hidden.keys() == {"version", "token_budget", "policy_hints", "error"}
    assert shown["reward_parts"]["recall"] == 0


def test_tasks_of_one_difficulty_look_alike_but_for_what_is_said():
    def besides_the_words(spec):
        seen = Episode(spec.task()).step(NOOP).observation.to_dict()
        for turn in (seen["current_turn"], *seen["recent_turns"]):
            del turn["text"], turn["previous"]
        return json.dumps(seen)

    for level in ("easy", "medium", "hard"):
        specs = [spec for name in ("fixed", "train", "test") for spec in suite(name, 5, level)]
        assert len(set(map(besides_the_words, specs))) == 1


def test_no_observation_holds_a_query_or_a_later_turn():
    for task in (spec.task() for spec in (*suite("fixed"), *suite("test", 6))):
        episode = Episode(task, hints=True)
        while not episode.done:
            shown = episode.step(NOOP).observation.to_dict()
            turns = [shown.pop("current_turn"), *shown.pop("recent_turns")]
            assert all(int(turn["id"][1:]) <= episode.step_count + 1 for turn in turns if turn)
            for name in ("reward_parts", "score_parts"):  # One part is called "budget", as some attributes are.
                assert all(isinstance(part, float) for part in shown["info"].pop(name, {}).values())
            rest = json.dumps(shown, ensure_ascii=False)
            assert not [query for query in task.queries if query.question in rest or f'"{query.attribute}"' in rest]
            values = [said.value for query in task.queries for said in query.history if not said.value.isdigit()]
            assert not [value for value in values if value and re.search(rf"\b{re.escape(value)}\b", rest)]


TEXT = st.sampled_from(["Austin", "Denver", "offsite", "city", "user", "likes", "14", "9" * 40, "\ud800", "²", "-"])
ITEM = st.fixed_dictionaries(
    {"predicate": TEXT, "object": TEXT | st.text(min_size=1)},
    optional={
        "subject": TEXT,
        "memory_id": st.sampled_from(["f1", "f2"]),
        "source_turn_ids": st.lists(st.sampled_from(["t1", "t2", "t8"]), max_size=2),
        "requires_confirmation": st.booleans(),
        "expires_at": st.sampled_from(["2001-01-01", "2100-01-01"]),
    },
)
ACTION = st.fixed_dictionaries(
    {"operation": st.sampled_from(OPERATIONS), "memory_items": st.lists(ITEM, max_size=3), "summary_text": TEXT}
)


@given(st.lists(ACTION, max_size=12))
def test_any_actions_give_rewards_that_add_up_to_twice_the_score_and_a_preview_is_the_step(actions):
    episode, earned = Episode(task_for(3301)), 0
    for action in actions:
        before, preview = episode.observation, episode.preview(action)
        assert episode.observation is before
        assert episode.step(action, strict=False) == preview
        assert -1 <= preview.reward <= 1
        assert all(0 <= part <= 1 for part in episode.reward_parts.values())
        earned += preview.reward
        sent = Observation.from_dict(json.loads(json.dumps(preview.observation.to_dict())))
        assert (sent.durable_memory, sent.current_turn) == (
            episode.observation.durable_memory,
            episode.observation.current_turn,
        )
    while not episode.done:
        earned += episode.step(NOOP).reward
    assert earned == pytest.approx(2 * episode.observation.info["score"], abs=1e-9)


def test_the_same_seed_and_actions_give_the_same_bytes_in_another_process():
    code = "import json, threadkeep.env as e; print(json.dumps(list(e.rollouts('extractor', e.suite('test', 3)))))"
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert printed.stdout.strip() == json.dumps(list(rollouts("extractor", suite("test", 3))))


def test_a_change_to_tasks_or_rewards_needs_a_new_version():
    specs = [*map(Spec, FIXED), *suite("train", 9), *suite("test", 9)]
    tasks = [([(turn.previous, turn.text) for turn in task.turns], task.queries) for task in map(Spec.task, specs)]
    results = [evaluate(policy, specs) for policy in ("oracle", "summary-only")]
    digest = hashlib.sha256(json.dumps((tasks, results), default=astuple).encode()).hexdigest()[:12]
    assert (VERSION, digest) == ("2.0.0", "96f74b85104a")
    assert f"\nversion: {VERSION}\n" in (Path(__file__).parents[2] / "openenv.yaml").read_text(encoding="utf-8")


def test_the_work_of_an_evaluation_can_be_sent_to_another_process():
    def pickled_map(function, items):
        for item in items:
            function, item = pickle.loads(pickle.dumps((function, item)))
            yield pickle.loads(pickle.dumps(function(item)))

    specs = suite("canonical")
    assert evaluate("window", specs, pickled_map) == list(map(partial(run, "window"), specs))
    assert list(rollouts("oracle", specs, pickled_map)) == list(rollouts("oracle", specs))
