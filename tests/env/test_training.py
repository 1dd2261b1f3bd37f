"""Training: the prompt and parser, the data and the reward here, and whatever needs torch in .venv/train."""

import json
import os
import subprocess
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

from threadkeep import Memory
from threadkeep.env import Episode, EpisodeResult, ExtractorPolicy, Oracle, play, task_for
from threadkeep.env.training import Settings, TrainedExtractor, TrainingReport, train
from threadkeep.env.training.extractor import LineExtractor
from threadkeep.env.training.lines import MAX_PASSAGES, PASSAGE, VERBS, Prompt, may_write, prompts
from threadkeep.env.training.play import Situation, demonstrations, practice, score, train_tasks
from threadkeep.errors import UsageError
from threadkeep.extract.facts import Turn
from threadkeep.facts import Fact, Ledger

BIN = Path(__file__).parents[2] / ".venv/train/bin"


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


def test_memory_takes_the_checked_lines():
    reply = " add user | home city | Cork | fact\nadd user | car | Saab | fact"
    with Memory(":memory:", extractor=LineExtractor(lambda asked: [reply])) as memory:
        memory.add([{"role": "user", "content": "Home is Cork."}], thread="monday")
        [fact] = memory.facts()
        assert (fact.describe(), fact.source_text) == (CORK, "Home is Cork.")


def test_the_line_format_loses_none_of_the_oracles_reward():
    for task in islice(train_tasks(0), 9):
        assert sum(step.reward(reply) for step, reply in oracle_steps(task)) == pytest.approx(1), task.name


def test_a_refused_line_costs_no_more_than_it_does_in_use():
    situation, reply = next(step for step in oracle_steps(task_for(0, split="train")) if step[1] != " none")
    invented = " add user | car | Zzyzx"
    assert situation.reward(reply) == situation.reward(f"{reply}\n{invented}") > 0
    assert situation.reward(invented) == situation.reward(" none") == 0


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


def test_practice_is_where_the_model_goes_wrong():
    situations = practice(lambda asked: [" none"] * len(asked), train_tasks(0), 8)
    assert len(situations) == 8
    assert all(situation.regret(" none") > 0 for situation in situations)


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
    report = run("threadkeep", "env", "train", "--output", tmp_path, *steps, "--json")
    assert list(report["scores"]) == ["nothing", "extractor", "untrained", "warmed-up", "grpo"]
    assert {name: len(curve) for name, curve in report["curves"].items()} == {"loss": 3, "reward": 2}
    assert json.loads((tmp_path / "report.json").read_text()) == report
    for folder in (tmp_path, tmp_path / "warmup"):
        weights = load_file(folder / "adapter_model.safetensors")
        assert {bool(weight.any()) for name, weight in weights.items() if "lora_B" in name} == {
            True
        }  # They start at 0.

    policy = "threadkeep.env.training:TrainedExtractor"
    asked = ("env", "eval", "--policy", policy, "--tasks", "test", "--episodes", 1, "--json")
    scored = run("threadkeep", *asked, THREADKEEP_EXTRACTOR=str(tmp_path))
    assert scored["policies"][policy]["episodes"] == report["results"]["grpo"]


# A real model learns nothing in a few steps. One with random weights and few of them learns three replies by heart.
TINY = """
import json, sys, torch
from pathlib import Path
from huggingface_hub import constants
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from threadkeep import Memory
from threadkeep.env import Episode, Oracle, task_for
from threadkeep.env.training import TrainedExtractor, grpo, warmup
from threadkeep.env.training.model import LanguageModel
from threadkeep.env.training.play import Example, Situation
from threadkeep.errors import UsageError

folder, lessons = Path(sys.argv[1]), [Example(*pair) for pair in json.loads(sys.argv[2])]
task = task_for(0, split="train")
episode = Episode(task)
while (action := Oracle(task).act(episode.observation)).operation == "noop":
    episode.step(action)
situation = Situation(episode)
torn = [Example(situation.prompt.text, reply) for reply in (situation.prompt.reply(action), " none")]

torch.manual_seed(0)
words = ByteLevelBPETokenizer()
words.train_from_iterator(map("".join, lessons + torn), min_frequency=1, special_tokens=["<end>"], show_progress=False)
PreTrainedTokenizerFast(tokenizer_object=words._tokenizer, eos_token="<end>").save_pretrained(folder / "base")
sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
base = LlamaForCausalLM(LlamaConfig(vocab_size=words.get_vocab_size(), eos_token_id=0, **sizes))
torch.nn.init.normal_(base.lm_head.weight, std=0.5)
base.save_pretrained(folder / "base")

model, rewards = LanguageModel.fresh(str(folder / "base"), "auto"), []
warmup.warm_up(model, (lessons + torn) * 200, 0, lambda loss: None)
model.save(folder / "warm")
model = LanguageModel.saved(folder / "warm", "auto")
best = situation.reward(torn[0].reply)
grpo.reinforce(model, [situation] * 80, 0, lambda reward: rewards.append(reward / best))
model.save(folder / "done")
with Memory(":memory:", extractor=TrainedExtractor(folder / "done")) as memory:
    memory.add([{"role": "user", "content": "Home is Cork."}], thread="monday")
    facts = [fact.describe() for fact in memory.facts()]
(folder / "warm/adapter_model.safetensors").write_text("cut short")
try:
    TrainedExtractor(folder / "warm")
except UsageError as error:
    damaged = str(error)
replies = model.write([lesson.prompt for lesson in lessons])
telemetry = not constants.HF_HUB_DISABLE_TELEMETRY
print(json.dumps({name: globals()[name] for name in ("replies", "rewards", "facts", "damaged", "telemetry")}))
"""
LESSONS = {
    "User: Home is Cork.\nMemory:": " add user | home city | Cork | fact",
    "User: Why is the sky so very blue today, do you suppose?\nMemory:": " none",
    "User: Nuts, and soy.\nMemory:": " add user | allergy | Nuts | constraint\nadd user | allergy | soy | constraint",
}


@pytest.mark.heavy
def test_both_stages_teach_and_memory_uses_what_was_learned(tmp_path):
    found = run("python", "-c", TINY, tmp_path, json.dumps(list(LESSONS.items())))
    assert found["replies"] == list(LESSONS.values())
    first, last = sum(found["rewards"][:10]) / 10, sum(found["rewards"][-10:]) / 10
    assert last > first + 0.1
    assert found["facts"] == [CORK]
    assert found["damaged"].startswith("Cannot load the model")
    assert not found["telemetry"]
