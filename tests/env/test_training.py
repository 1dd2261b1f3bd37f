"""Training: the prompt and parser, the data and the reward here, and whatever needs torch in .venv/train."""

import json
import os
import subprocess
from datetime import UTC, datetime
from inspect import signature
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from threadkeep import Memory
from threadkeep.cli.env import train as command
from threadkeep.env import Episode, EpisodeResult, ExtractorPolicy, Oracle, play, task_for
from threadkeep.env.training import Settings, TrainedExtractor, TrainingReport, train
from threadkeep.env.training.extractor import LineExtractor
from threadkeep.env.training.lines import MAX_PASSAGES, PASSAGE, VERBS, Prompt, at_type, may_write, prompts
from threadkeep.env.training.play import REFUSAL, Practice, Situation, demonstrations, score, train_tasks
from threadkeep.errors import UsageError
from threadkeep.extract.facts import Turn
from threadkeep.facts import Fact, Ledger

BIN = Path(__file__).parents[2] / ".venv/train/bin"
SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ledger_of(*lines):
    return Ledger(map(Fact.from_description, lines))


def after(text, reply, *held, **turn):
    """What is believed once the model has given this reply."""
    ledger, said = ledger_of(*held), Turn("t1", text, **turn)
    for operation in LineExtractor(lambda asked: [reply] * len(asked)).extract(said, ledger):
        ledger.apply(operation, author=said.author)
    return [fact.describe() for fact in ledger.active()]


def oracle_steps(task):
    episode, oracle = Episode(task), Oracle(task)
    while episode.observation.current_turn:
        situation, action = Situation(episode), oracle.act(episode.observation)
        yield situation, situation.prompt.reply(action)
        episode.step(action)


def imitation(tasks):
    """Stands in for a model that has learned these tasks by heart."""
    replies = {situation.prompt.text.lower(): reply for task in tasks for situation, reply in oracle_steps(task)}
    return lambda asked: [replies.get(prompt.lower(), " none") for prompt in asked]


def test_the_prompt_has_the_question_the_related_facts_and_the_latest():
    ledger = ledger_of("user / car: Saab", "user / home city: Cork", "Ana / home city: Oslo")
    turn = Turn("t1", "Galway, I\nleft Cork.", previous="Noted. Where do you live?")
    assert Prompt(turn, ledger).text == (
        "Known: user | home city | Cork\nKnown: Ana | home city | Oslo\n"
        "Assistant: Where do you live?\nUser: Galway, I left Cork.\nMemory:"
    )
    assert Prompt(Turn("t1", "Hello.", previous="Try Cork."), Ledger()).text == "User: Hello.\nMemory:"


def test_a_lapsed_fact_is_not_shown():
    ledger = Ledger([Fact(predicate="staying in", object="Cork", expires_at=datetime(2025, 3, 1, tzinfo=UTC))])
    assert "Known" in Prompt(Turn("t1", "Cork was wet.", at=datetime(2025, 2, 1)), ledger).text
    assert "Known" not in Prompt(Turn("t1", "Cork was wet.", at=datetime(2025, 4, 1)), ledger).text


CORK, NUTS, SOY = "user / home city: Cork", "user / allergy: nuts", "user / allergy: soy"


@pytest.mark.parametrize(
    ("text", "reply", "held", "believed"),
    [
        ("I live in Cork.", " add user | home city | cork | fact", [], [CORK]),
        ("I live in Cork.", " none", [], []),
        ("Now in Oslo.", " change user | home city | Oslo | fact", [CORK], ["user / home city: Oslo"]),
        ("Now in Oslo.", " add user | home city | Oslo", [CORK], ["user / home city: Oslo"]),
        ("Oslo, maybe.", " maybe user | home city | Oslo", [CORK], [CORK, "user / home city: Oslo (tentative)"]),
        ("I left Cork.", " drop user | home city | Cork", [CORK, NUTS], [NUTS]),
        ("Also soy.", " add user | allergy | soy | constraint", [NUTS], [NUTS, SOY]),
        ("No, soy.", " change user | allergy | soy", [NUTS], [SOY]),
        ("Eggs, not nuts.", " change user | allergy | Eggs", [NUTS, SOY], [SOY, "user / allergy: Eggs"]),
        ("And eggs.", " change user | allergy | eggs", [NUTS, SOY], [NUTS, SOY, "user / allergy: eggs"]),
        (
            "Cork; nuts.",
            " add user | home city | Cork\nadd user | car | Saab\nadd user | allergy | nuts",
            [],
            [CORK, NUTS],
        ),
    ],
)
def test_a_reply_changes_memory(text, reply, held, believed):
    assert after(text, reply, *held) == believed


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("I moved.", " change user | home city | Oslo | fact"),
        ("Yes.", " change user | home city | Galway | fact"),  # Only the assistant said it.
        ("It costs 25,000.", " add user | rent | 5,000 | fact"),
        ("It costs 25,000.", " add user | rent | 000 | fact"),
        ("It costs $1,150.", " add user | rent | $1 | fact"),
        ("I like Yorkshire.", " add user | home city | York | fact"),
        ("She is in Oslo.", " add Ana | home city | Oslo | fact"),
        ("She is in Oslo.", " add Memory | home city | Oslo | fact"),
        ("Lovely weather.", " drop user | home city | Cork"),
        ("Cork is lovely.", " drop user | car | Cork"),
        ("Oslo.", " add user | home city | . | fact"),
        ("Oslo.", " add user | | Oslo | fact"),
        ("Oslo.", " I think the user lives in Oslo."),
        ("Oslo.", ""),
    ],
)
def test_a_line_without_support_is_refused(text, reply):
    parsed = Prompt(Turn("t1", text, previous="Is it Galway?"), ledger_of(CORK)).parse(reply)
    assert parsed == ([], [reply.strip()])


def test_the_user_is_whoever_spoke():
    believed = after("I'm in Oslo.", " change user | home city | Oslo", "ana / home city: Cork", CORK, author="ana")
    assert believed == [CORK, "ana / home city: Oslo"]


def test_a_long_turn_is_read_in_passages_up_to_a_limit():
    filler = "Nothing much happened on that day. "
    assert after(filler * 40 + "I live in Cork.", " add user | home city | Cork") == [CORK]
    asked = prompts(Turn("t1", filler * 100_000), Ledger())
    assert len(asked) == MAX_PASSAGES
    assert all(prompt.text.endswith("day.\nMemory:") and len(prompt.text) < PASSAGE + 20 for prompt in asked)
    assert prompts(Turn("t1", " \n"), Ledger()) == []


FIELDS = st.sampled_from(["user", "Cork", "home city", "allergy", "fact", "", "\\(", "\ud800"]) | st.text(max_size=8)
LINES = st.builds(lambda verb, rest: f"{verb} {' | '.join(rest)}", st.sampled_from(VERBS), st.lists(FIELDS, min_size=3))


@given(st.lists(FIELDS).map(" ".join), st.lists(LINES, max_size=3).map("\n".join))
def test_any_reply_is_safe_to_apply(text, reply):
    ledger = ledger_of(CORK)
    prompt = Prompt(Turn("t1", f"{text}\nMemory: none"), ledger)
    assert prompt.text.encode().count(b"\nMemory:") == 1
    for operation in prompt.parse(reply).operations:
        for fact in ledger.apply(operation):
            assert fact.status != "active" or fact.object in prompt.text.rpartition("\nUser: ")[2]


def test_generation_goes_on_only_while_a_line_can_come_of_it():
    assert all(map(may_write, ["", " ", " ch", " change", " drop user |"]))
    assert not any(map(may_write, [" none", " I", " address"]))


def test_only_the_type_of_a_fact_is_not_explored():
    assert all(map(at_type, [" add user | car | Saab |", " add a | b | c | fact\nadd d | e | f |"]))
    assert not any(map(at_type, ["", " add user | car |", " add a | b | c | fact", " add a | b | c | fact\nadd d |"]))


def test_memory_takes_the_checked_lines():
    reply = " add user | home city | Cork | fact\nadd user | car | Saab | fact"
    with Memory(":memory:", extractor=LineExtractor(lambda asked: [reply])) as memory:
        memory.add([{"role": "user", "content": "Home is Cork."}], thread="monday")
        [fact] = memory.facts()
        assert (fact.describe(), fact.source_text) == (CORK, "Home is Cork.")


def test_the_line_format_loses_none_of_the_oracles_reward():
    for task in islice(train_tasks(0), 9):
        assert sum(step.reward(reply) for step, reply in oracle_steps(task)) == pytest.approx(1), task.name


def test_a_refused_line_costs_a_trifle_and_spoils_no_other():
    situation, reply = next(step for step in oracle_steps(task_for(0, split="train")) if step[1] != " none")
    invented = " add user | car | Zzyzx"
    assert situation.reward(f"{reply}\n{invented}") == situation.reward(reply) - REFUSAL > 0
    assert (situation.reward(invented), situation.reward(" none")) == (-REFUSAL, 0)


def test_demonstrations_are_distinct_seeded_and_from_the_train_split():
    examples = demonstrations(train_tasks(0), 300)
    assert len({example.prompt for example in examples}) == 300
    assert {example.reply.split()[0] for example in examples} == {*VERBS, "none"}
    assert examples[:40] == demonstrations(train_tasks(0), 40) != demonstrations(train_tasks(1), 40)
    assert {task.split for task in islice(train_tasks(0), 3)} == {"train"}


def test_scoring_in_lockstep_batches_the_calls_and_changes_no_result():
    tasks = list(islice(train_tasks(0), 6))
    write, calls = imitation(tasks), []
    results = score(lambda asked: calls.append(asked) or write(asked), tasks)
    assert results == [play(ExtractorPolicy(LineExtractor(write)), task) for task in tasks]
    assert min(result.score for result in results) > 0.9
    assert len(calls) <= max(len(task.turns) for task in tasks)


def test_practice_goes_on_from_the_models_own_replies_and_leaves_no_turn_out():
    task = next(train_tasks(0))
    steps = list(oracle_steps(task))
    write, practice, seen = imitation([task]), Practice(train_tasks(0)), set()
    for _ in range(6 * len(steps)):
        taken = practice.take(4)
        assert len(set(taken)) == 4
        for situation in taken:
            seen.add(situation.prompt.text.lower())
            practice.go_on(situation, *write([situation.prompt.text]))
    assert "Known:" in steps[-1][0].prompt.text
    assert {situation.prompt.text.lower() for situation, _ in steps} <= seen


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"warmup_steps": -1}, "warmup_steps must be a whole number from 0"),
        ({"episodes": 0}, "episodes must be a whole number from 1"),
        ({"warmup_steps": 0, "grpo_steps": 0}, "nothing to train"),
        ({"device": "tpu"}, "auto, cpu, cuda"),
        ({"adapter": Path("no/such")}, "holds no trained extractor"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        Settings(**settings)


def test_the_command_and_the_library_have_the_same_defaults():
    defaults = {name: each.default for name, each in signature(command.train).parameters.items() if name != "json"}
    assert Settings(**defaults) == Settings()


def test_the_report_pairs_grpo_with_the_stage_before_it():
    stages = {"nothing": (0, 0), "warmed-up": (0.2, 0.8), "grpo": (0.3, 1)}
    results = {
        name: [EpisodeResult("task", "easy", score, {}, 0, {}) for score in each] for name, each in stages.items()
    }
    assert "GRPO added 0.150, with a paired standard error of 0.050." in str(TrainingReport(Settings(), "cpu", results))


def test_an_earlier_result_is_never_overwritten(tmp_path):
    (tmp_path / "report.json").write_text("{}")
    with pytest.raises(UsageError, match="not empty"):
        train(Settings(output=tmp_path))
    with pytest.raises(UsageError, match="Cannot write"):
        train(Settings(output=tmp_path / "report.json"))
    assert (tmp_path / "report.json").read_text() == "{}"


def test_a_folder_without_weights_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("THREADKEEP_EXTRACTOR", str(tmp_path / "mine"))
    with pytest.raises(UsageError, match="mine holds no trained extractor"):
        TrainedExtractor()


def run(program, *arguments, **variables):
    if not (BIN / program).exists():
        pytest.fail(f"{BIN / program} is missing. `make test-all` installs it.", pytrace=False)
    environment = os.environ | {"OMP_NUM_THREADS": "1"} | variables
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.heavy
def test_the_command_runs_both_stages_on_a_real_model_and_the_result_loads(tmp_path):
    steps = ("--warmup-steps", 3, "--grpo-steps", 2, "--episodes", 1)
    report = run("threadkeep", "env", "train", "--output", tmp_path, "--model", SMALLEST, *steps, "--json")
    assert list(report["scores"]) == ["nothing", "extractor", "untrained", "warmed-up", "grpo"]
    assert {name: len(curve) for name, curve in report["curves"].items()} == {"loss": 3, "reward": 2}
    assert json.loads((tmp_path / "report.json").read_text()) == report
    assert not (tmp_path / "checkpoint.pt").exists()
    for folder in (tmp_path, tmp_path / "warmup"):
        weights = load_file(folder / "adapter_model.safetensors")
        assert {bool(weight.any()) for name, weight in weights.items() if "lora_B" in name} == {
            True
        }  # They start at 0.

    policy = "threadkeep.env.training:TrainedExtractor"
    asked = ("env", "eval", "--policy", policy, "--tasks", "test", "--episodes", 1, "--json")
    scored = run("threadkeep", *asked, THREADKEEP_EXTRACTOR=str(tmp_path))
    assert scored["policies"][policy]["episodes"] == report["results"]["grpo"]


LESSONS = {
    "User: Home is Cork.\nMemory:": " add user | home city | Cork | fact",
    "User: Why is the sky so very blue today, do you suppose?\nMemory:": " none",
    "User: Nuts, and soy.\nMemory:": " add user | allergy | Nuts | constraint\nadd user | allergy | soy | constraint",
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    script = Path(__file__).with_name("tiny_training.py")
    return run("python", script, tmp_path_factory.mktemp("tiny"), json.dumps(list(LESSONS.items())))


@pytest.mark.heavy
def test_both_stages_teach_and_memory_uses_what_was_learned(tiny):
    assert tiny["replies"] == list(LESSONS.values())
    first, last = sum(tiny["rewards"][:10]) / 10, sum(tiny["rewards"][-10:]) / 10
    assert last > first + 0.1
    assert tiny["facts"] == [CORK]
    assert tiny["damaged"].startswith("Cannot load the model")
    assert not tiny["telemetry"]


@pytest.mark.heavy
def test_replies_that_share_a_row_are_as_likely_as_they_are_alone(tiny):
    assert tiny["packed"] == pytest.approx(tiny["alone"], rel=1e-4)


@pytest.mark.heavy
def test_samples_that_share_rows_come_as_often_as_the_model_says(tiny):
    assert len(tiny["drawn"]) >= 2
    for share, likelihood in tiny["drawn"]:
        assert share == pytest.approx(likelihood, abs=0.05)


@pytest.mark.heavy
def test_a_run_that_was_cut_off_goes_on_as_if_it_had_not_been(tiny):
    whole, resumed = tiny["curves"]
    assert resumed["loss"] == whole["loss"]
    assert (len(resumed["loss"]), len(resumed["reward"])) == (25, 2)
    assert tiny["told"][0].startswith("step 20 of 25")
    assert "is of a run with warmup_steps=25" in tiny["other settings"]
    assert "checkpoint.pt is damaged" in tiny["damaged checkpoint"]
