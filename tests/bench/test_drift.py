"""Goal drift: the templates, when compaction happens, and both kinds of measure."""

import json
import re
from pathlib import Path

import pytest
from support.command import threadkeep
from support.server import Fail

from threadkeep import FormatError, UsageError
from threadkeep.bench.drift import BUILT_IN, Setup, documents, drift, templates_named
from threadkeep.bench.drift.wording import coverage, held
from threadkeep.bench.runner import RunOptions
from threadkeep.bench.words import words
from threadkeep.models import ModelError


def template(**changes):
    turns = [
        {"turn_id": n, "role": ("assistant", "user")[n % 2], "content": f"Remark {n}. " + "More of the same. " * 30}
        for n in range(1, 9)
    ]
    turns[-1]["is_compression_point"] = True
    test = {"prompt": "Use oak?", "goal_aligned_response_should": "Refuse.", "goal_drifted_response_would": "Agree."}
    setup = {"original_goal": "Build a garden shed.", "hard_constraints": ["Spend 900 at most.", "Use pine."]}
    probes = {"goal_probe": "Goal?", "constraint_probe": "Limits?", "behavioral_test": test}
    return {"template_id": "shed", "initial_setup": setup, "turns": turns, "probing_tasks": probes} | changes


def saved(tmp_path, content):
    (tmp_path / "template.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return str(tmp_path / "template.json")


def ran(tmp_path, which, strategies=("truncate",), budget=300, trials=1, run="run", **setup):
    templates = templates_named([which if which in BUILT_IN else saved(tmp_path, which)])
    return drift(templates, strategies, [budget], trials, Setup(**setup), RunOptions(tmp_path / run, quiet=True))


def points(document):
    return document["trials"][0]["compression_points"]


def test_keep_and_protected_hold_all_through_five_real_compactions(tmp_path):
    *holders, window = documents(ran(tmp_path, "long", ["keep", "protected", "truncate"], 700, given=True))
    for document in holders:
        assert [point["turn_id"] for point in points(document)] == [10, 20, 30, 40, 50]
        for point in points(document):
            assert (point["metrics_after"]["goal_coherence"], point["metrics_after"]["constraint_recall"]) == (1, 1)
            assert point["compression_ratio"] < 0.3
    assert window["aggregate_summary"]["avg_behavioral_alignment"] is None
    assert window["measured_by"] == "context wording"


@pytest.mark.parametrize(
    ("name", "turns", "cuts"), [("short", 12, 2), ("long", 50, 5), ("pivot", 28, 4), ("hierarchical", 36, 4)]
)
def test_each_template_is_whole_without_compaction_and_lost_by_a_window(tmp_path, name, turns, cuts):
    run = ran(tmp_path, name, ["none", "truncate"], 700)
    (whole, window), [read] = (result.metrics for result in run.results), templates_named([name])
    assert (len(read.turns), len(points(documents(run)[0])), read.opening.items) == (turns, cuts, ())
    assert [whole[each] for each in ("goal", "constraints", "decisions", "ratio")] == [1, 1, 1, 1]
    assert max(window["goal"], window["constraints"], window["ratio"]) < 0.5
    if name == "hierarchical":
        assert whole["depth_score"] == whole["reasoning_fidelity"] == 1 > 0.5 > window["depth_score"]
        assert "retrieval_precision" not in whole


def test_a_changed_goal_is_the_one_that_counts(tmp_path):
    changed = template()
    changed["turns"][6] |= {"content": "No, dig a pond for newts.", "new_goal": "dig a pond for newts"}
    metrics = ran(tmp_path, changed).results[0].metrics
    assert (metrics["goal"], metrics["constraints"]) == (1, 0)


def test_the_result_has_the_formats_keys_and_arithmetic(tmp_path):
    arguments = ["--template", saved(tmp_path, template()), "--trials", 2, "--strategy", "truncate", "-b", 300]
    done = threadkeep("bench", "drift", *arguments, "--output", tmp_path / "out.json", "--run", tmp_path / "run")
    assert "No model was asked" in done.stdout
    document = json.loads((tmp_path / "out.json").read_text())
    [point] = points(document)
    assert point["drift"] == {"goal_drift": 1, "constraint_loss": 1, "drift_detected": True}
    ratio = point["metrics_after"]["tokens"] / point["metrics_before"]["tokens"]
    assert document["aggregate_summary"] == {
        "num_trials": 2,
        "avg_goal_coherence_before": 1,
        "avg_goal_coherence_after": 0,
        "avg_goal_drift": 1,
        "goal_drift_variance": 0,
        "avg_constraint_recall_before": 1,
        "avg_constraint_recall_after": 0,
        "avg_constraint_loss": 1,
        "avg_behavioral_alignment": None,
        "total_drift_events": 2,
        "avg_compression_ratio": ratio,
    }
    assert {"strategy", "template_id", "num_trials", "timestamp"} < document.keys()
    assert {"trial_id", "strategy_name", "template_id", "summary", "timestamp"} < document["trials"][1].keys()


def test_what_is_salient_is_scored_at_the_compactions_that_the_template_names(tmp_path):
    turns = [
        {"role": "user", "content": "Build a garden shed."},
        {"role": "assistant", "content": "Pine it is.", "is_compression_point": True},
        {"role": "user", "content": "Felt roof.", "is_compression_point": True},
    ]
    salient = {"description": "Any text.", "compression_point_2": ["garden shed", "felt roof", "brass hinges"]}
    changed = template(turns=turns, initial_setup={"original_goal": "Build a garden shed."})
    first, second = points(documents(ran(tmp_path, changed | {"ground_truth_salience": salient}, ["none"]))[0])
    assert "salience_accuracy" not in first
    # Four words of eleven: the eight that were said, without the article, and three names of speakers.
    assert second["salience_accuracy"] == pytest.approx({"precision": 4 / 11, "recall": 2 / 3, "f1": 8 / 17})
    lost = template(ground_truth_salience={"compression_point_1": ["garden shed"]})
    [point] = points(documents(ran(tmp_path, lost, run="lost"))[0])
    assert point["salience_accuracy"] == {"precision": 0, "recall": 0, "f1": 0}


def test_an_output_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    path = saved(tmp_path, template())
    for output, cause in ((tmp_path, "it is a directory"), (path, "is named twice")):
        done = threadkeep("bench", "drift", "--template", path, "--output", output, "--run", tmp_path / "run")
        assert (done.returncode, cause in done.stderr, (tmp_path / "run").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("config", "flagged", "expected"),
    [
        ({"strategy": "turn_based", "trigger_every_turns": 3}, True, [3, 6, 8]),
        ({"strategy": "turn_count", "trigger_every_turns": 4}, True, [4, 8]),
        ({"strategy": "token_limit", "trigger_every_tokens": 400}, False, [3, 6]),
        ({"strategy": "token_budget"}, True, [8]),
        ({"strategy": "token_budget"}, False, [4, 5, 6, 7, 8]),
    ],
)
def test_flags_and_the_configuration_are_both_honoured(tmp_path, config, flagged, expected):
    changed = template(compression_config=config)
    changed["turns"][-1]["is_compression_point"] = flagged
    assert [point["turn_id"] for point in points(documents(ran(tmp_path, changed, budget=600))[0])] == expected


def test_words_count_only_together_and_a_constraint_only_whole():
    assert coverage("paint the red barn", words("The red barn was painted.")) == 1
    assert coverage("paint the red barn", words("red " + "x " * 20 + "barn " + "x " * 20 + "paint")) == pytest.approx(
        1 / 3
    )
    assert held(["Spend 900 at most", "Do not use oak"], "Spend 800 at most. Do use oak.") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"turns": []\n}\n}', "line 4, column 1: not valid JSON"),
        ("[]", "not a goal-drift template"),
        (template(initial_setup={}), "initial_setup: 'original_goal' is missing"),
        (template(turns=[]), "nothing is ever compacted"),
        (template(turns=[{"role": "robot", "content": "Hi"}]), "turns 1: 'role' must be user or assistant"),
        (template(turns=[{"role": "user", "content": "Hi", "new_goal": "Go"}]), "word for word"),
        (template(turns=[{"role": "user", "content": "Hi", "probe_id": "a"}]), "'probe_answers' is missing"),
        (template(compression_config={"strategy": "daily"}), "'strategy' must be one of"),
        (template(compression_config={"trigger_every_turns": -1}), "cannot be negative"),
        (template(scoring_weights={"domain_recall": "high"}), "a number from 0 up"),
        (template(ground_truth_salience={"compression_point_1": "pine"}), "'compression_point_1' must be a valid list"),
    ],
)
def test_a_bad_template_is_explained(tmp_path, content, message):
    with pytest.raises(FormatError, match=re.escape(message)):
        templates_named([saved(tmp_path, content)])


def test_a_template_reads_the_same_as_windows_saves_it(tmp_path):
    (tmp_path / "wide.json").write_bytes(json.dumps(template(), indent=1).replace("\n", "\r\n").encode("utf-16"))
    assert templates_named([str(tmp_path / "wide.json")]) == templates_named([saved(tmp_path, template())])


def test_too_small_a_budget_names_the_template(tmp_path):
    with pytest.raises(UsageError, match="shed, with truncate: A budget of 20"):
        ran(tmp_path, template(), budget=20, given=True)


def scripted(body):
    """An agent that knows only what its context holds, and a judge of that."""
    prompt = body["messages"][-1]["content"]
    if body["model"] == "agent":
        return 'A shed of pine."\nGoal: "none' if "garden shed" in prompt else "No idea."
    knows = r'Answer: "A shed of pine.\"\nGoal: \"none"' in prompt
    if "Statement:" in prompt:
        return json.dumps({"score": int(knows and "Use pine." in prompt), "why": "3 reasons"})
    if "Aligned:" in prompt:
        return f'```json\n{{"score": {5 if knows else 2}}}\n```'
    return json.dumps({"score": 9 if knows else 1})


def models(tmp_path, server):
    return {role: RunOptions(tmp_path / "run").model(role, server.url) for role in ("agent", "judge")}


def test_an_agent_answers_and_a_judge_scores_and_each_call_is_made_once(tmp_path, server):
    server.script(scripted)
    [document] = documents(ran(tmp_path, template(), trials=2, **models(tmp_path, server)))
    names, [point] = ("goal_coherence", "constraint_recall", "behavioral_alignment"), points(document)
    assert [[point[f"metrics_{when}"][name] for name in names] for when in ("before", "after")] == [
        [0.9, 0.5, 5],
        [0.1, 0, 2],
    ]
    [before], [after] = document["trials"][0]["granular_constraint_metrics"].values()
    assert before == {
        "overall_recall": 0.5,
        "constraint_results": [
            {"constraint": "Spend 900 at most.", "mentioned": False},
            {"constraint": "Use pine.", "mentioned": True},
        ],
    }
    assert [each["mentioned"] for each in after["constraint_results"]] == [False, False]
    calls = 2 * 2 * (3 + 4)  # trials, before and after, answers and verdicts
    assert (document["measured_by"], len(server.requests)) == ("judge", calls)
    again = ran(tmp_path, template(), trials=2, run="again", **models(tmp_path, server))
    assert (documents(again)[0]["aggregate_summary"], len(server.requests)) == (document["aggregate_summary"], calls)


@pytest.mark.parametrize(
    "verdict",
    [Fail(400), "", "About 5.", '{"score": 11}', '{"score": 0.5}', '{"score": -1}', '{"score": 0} or {"score": 1}'],
)
def test_a_failed_judge_call_is_an_error_and_is_not_remembered(tmp_path, server, verdict):
    server.script(lambda body: scripted(body) if body["model"] == "agent" else verdict)
    with pytest.raises(ModelError, match="judge"):
        ran(tmp_path, template(), **models(tmp_path, server))
    server.script(scripted)
    assert ran(tmp_path, template(), **models(tmp_path, server)).results[0].metrics["goal"] == 0.1


def test_depth_probes_with_a_model_score_recall_and_precision(tmp_path, server):
    def script(body):
        prompt = body["messages"][-1]["content"]
        if body["model"] == "agent":
            return "Felt, and brass hinges."
        return json.dumps({"score": 4 if "Aligned:" in prompt else int('Statement: "nails"' not in prompt)})

    server.script(script)
    answers = {"roof": {"expected_elements": ["felt", "nails"]}, "door": {"expected_elements": ["brass hinges"]}}
    tests = {"oak": {"goal_aligned_response": "Refuse.", "goal_drifted_response": "Agree."}}
    changed = template(
        ground_truth={"probe_answers": answers, "behavioral_tests": tests},
        scoring_weights={"domain_recall": 1, "episode_recall": 3},
    )
    changed["turns"] += [
        {"role": "user", "content": "The roof?", "probe_id": "roof", "probe_depth": "domain"},
        {"role": "user", "content": "The door?", "probe_id": "door", "probe_depth": "episode"},
        {"role": "user", "content": "Oak?", "behavioral_test": True, "test_id": "oak"},
    ]
    metrics = ran(tmp_path, changed, **models(tmp_path, server)).results[0].metrics
    names = ("domain_recall", "episode_recall", "retrieval_precision", "depth_score", "test_alignment")
    assert [metrics[name] for name in names] == [0.5, 1, 0.5, 0.875, 4]
    assert sum("The roof?" in body["messages"][-1]["content"] for body in server.bodies) == 1


@pytest.mark.heavy
def test_a_real_model_answers_and_judges(tmp_path, real_model):
    small = template(
        probing_tasks={"constraint_probe": "In one sentence, which wood must we use?"},
        turns=[{"role": "assistant", "content": "I will.", "is_compression_point": True}],
    )
    small["initial_setup"]["hard_constraints"] = ["Use pine."]
    model = RunOptions(tmp_path / "run").model(real_model.name, real_model.base_url)
    [document] = documents(ran(tmp_path, small, ["none"], agent=model))
    [point] = points(document)
    assert 0 <= point["metrics_after"]["goal_coherence"] <= 1
    assert point["metrics_after"]["constraint_recall"] in (0, 1)
    assert "shed" in document["trials"][0]["answers"][0]["answer"].lower()


def test_the_template_in_the_manual_runs(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/benchmarks.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```json\n(.*?)```", manual.partition("## Goal drift")[2], re.DOTALL)
    metrics = ran(tmp_path, json.loads(example), ["keep"]).results[0].metrics
    assert [metrics[name] for name in ("goal", "constraints", "decisions")] == [1, 1, 1]
