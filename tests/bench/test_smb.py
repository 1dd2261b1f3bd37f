import json
from collections import Counter
from statistics import fmean

import pytest
from support.command import threadkeep

from threadkeep.bench.runner import RunOptions
from threadkeep.bench.smb import benchmark, outputs, scorer, strict
from threadkeep.bench.smb.builtin import SUITES, builtin_tasks
from threadkeep.bench.smb.task_files import read_tasks
from threadkeep.errors import FormatError, UsageError
from threadkeep.models import ModelError
from threadkeep.tokens import Model, tokenizer_for

TASK = {
    "id": "kiln",
    "suite": "belief_revision",
    "sessions": [
        {"session_id": 9, "agent": "potter", "turns": [{"role": "user", "content": "Zoë wants blue glaze."}]},
        {"session_id": 2, "agent": "potter", "turns": [{"role": "user", "content": "The firing is on Monday."}]},
        {"session_id": 5, "agent": "owner", "turns": [{"role": "user", "content": "The firing has moved to Friday."}]},
    ],
    "question": "When is the firing?",
    "gold": {"answer": "On Friday.", "required_facts": ["Friday"], "forbidden_stale_facts": ["Monday"]},
}


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "tasks.json"
    path.write_text(json.dumps([TASK]))
    return path


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_our_tasks_cover_the_suites_and_do_not_fit_the_budget():
    tasks, count = builtin_tasks(), tokenizer_for("o200k_base", Model()).count
    assert Counter(task.suite for task in tasks) == dict(zip(SUITES, (7, 5, 5, 4, 4), strict=True))
    assert tasks == builtin_tasks() != builtin_tasks(seed=1)
    for task in tasks:
        assert count(task.transcript()) > 2.5 * benchmark.SmbContest().budget
        for fact in (*task.gold.required_facts, *task.gold.forbidden_stale_facts):
            assert fact.lower() in task.transcript().lower(), task.id


def test_memory_beats_the_last_conversation_on_our_tasks(tmp_path):
    run = benchmark.run(builtin_tasks(), benchmark.SmbContest(), RunOptions(tmp_path / "run", quiet=True))
    baseline, memory = outputs.reports(run.results)
    assert baseline["strict_fact_recall"] < 0.25
    assert memory["strict_fact_recall"] > 0.7
    assert memory["required_fact_recall"] == pytest.approx(
        fmean(row["required_fact_recall"] for row in outputs.rows(run.results) if row["variant"] == "hsm-full")
    )


def test_old_values_are_left_out_by_the_facts_of_memory_alone(file):
    [task] = read_tasks(file)
    [learning], [not_learning] = (benchmark.SmbContest("hsm", extractor=on)(task) for on in (True, False))
    assert "Monday" not in learning.data["hypothesis"]
    assert "Monday" in not_learning.data["hypothesis"]


def test_the_command_writes_every_format(file, tmp_path):
    paths = {flag: tmp_path / "out" / flag for flag in ("json", "jsonl", "trace-output")}
    flags = [each for flag, path in paths.items() for each in (f"--{flag}", path)]
    done = threadkeep("bench", "smb", "--input", file, "--traces", "--run", tmp_path / "run", *flags)
    assert done.returncode == 0, done.stderr
    reports, metrics = json.loads(paths["json"].read_text()), [*scorer.METRICS, *strict.METRICS]
    assert json.loads(f"[{done.stdout.replace('}' + chr(10) + '{', '},{')}]") == reports
    assert [(each["variant"], each["strict_accuracy"]) for each in reports] == [("baseline", 0), ("hsm-full", 1)]
    assert list(reports[0]) == ["benchmark", "variant", "n_tasks", *metrics, "suites"]
    assert list(reports[0]["suites"][0]) == ["benchmark", "suite", "variant", "n_tasks", *metrics]
    row = rows_of(paths["jsonl"])[1]
    assert list(row) == ["benchmark", "suite", "variant", "task_id", "hypothesis", *metrics]
    assert row["hypothesis"] == "The firing has moved to Friday."
    [trace] = rows_of(paths["trace-output"])
    assert (trace["task_id"], trace["session"], trace["turn_index"]) == ("kiln", 9, 3)
    assert [rank["source_task"] for rank in trace["belief_ranks"]] == ["session-5"]


def test_exported_tasks_read_back(tmp_path):
    done = threadkeep("bench", "smb", "--suite", "agent_handoff", "--limit", 2, "--export", tmp_path / "two.json")
    assert done.returncode == 0, done.stderr
    assert read_tasks(tmp_path / "two.json") == [task for task in builtin_tasks() if "handoff" in task.id][:2]


def test_the_input_is_not_overwritten(file):
    done = threadkeep("bench", "smb", "--input", file, "--json", file)
    assert (done.returncode, json.loads(file.read_text())) == (2, [TASK])
    assert "named twice" in done.stderr


def test_unknown_names_are_refused():
    with pytest.raises(UsageError, match="The suites are agent_handoff"):
        benchmark.chosen(builtin_tasks(noisy=False), ["handoff"], None)
    with pytest.raises(UsageError, match="baseline, hsm or both"):
        benchmark.SmbContest("all")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_alike_in_any_encoding(file, encoding):
    clean = read_tasks(file)
    file.write_text(json.dumps([TASK], indent=1, ensure_ascii=False), encoding, newline="\r\n")
    assert read_tasks(file) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "holds no task"),
        ("[1]", "task 1 must be a valid dictionary"),
        (json.dumps([TASK, TASK]), "task 2: an earlier task has the id 'kiln'"),
        (json.dumps([TASK | {"gold": {}}]), "task 1, gold: 'answer' is missing"),
        (json.dumps([TASK | {"sessions": []}]), "no sessions"),
        (
            json.dumps([TASK | {"gold": {"answer": "x", "required_facts": "x"}}]),
            "'required_facts' must be a valid list",
        ),
        (json.dumps(TASK) + '\n{"id": "cu', "cut off"),
    ],
)
def test_a_bad_file_gets_its_cause(file, text, cause):
    file.write_text(text)
    with pytest.raises(FormatError, match=cause):
        read_tasks(file)


def test_a_reader_sees_no_reference_and_its_calls_are_cached(file, tmp_path, server):
    server.script("On Sunday.", "No.", "Friday.", "**Yes**, it does.")
    for name in ("first", "second"):
        options = RunOptions(tmp_path / name, quiet=True)
        model = options.model("tiny", server.url)
        run = benchmark.run(read_tasks(file), benchmark.SmbContest(model=model, judge=model), options)
        assert [each.metrics["judge_accuracy"] for each in run.results] == [0, 1]
    baseline, _, memory, judged = (body["messages"][-1]["content"] for body in server.bodies)
    assert "blue glaze" in baseline
    assert "Friday" not in baseline
    assert "moved to Friday" in memory
    assert "On Friday." not in memory
    assert 'Reference: "On Friday."' in judged


@pytest.mark.parametrize("reply", ["Nothing to add.", "Yes or no?", "Perhaps yes."])
def test_a_reply_without_a_verdict_is_an_error(file, tmp_path, server, reply):
    server.script(reply)
    options = RunOptions(tmp_path / "run", quiet=True)
    with pytest.raises(ModelError, match="no verdict"):
        benchmark.run(read_tasks(file), benchmark.SmbContest("hsm", judge=options.model("tiny", server.url)), options)


@pytest.mark.heavy
def test_a_real_model_answers_and_judges(file, tmp_path, real_model):
    options = RunOptions(tmp_path / "run", quiet=True)
    model = options.model(real_model.name, real_model.base_url)
    [result] = benchmark.run(read_tasks(file), benchmark.SmbContest("hsm", model=model, judge=model), options).results
    assert "firing" in result.data["hypothesis"].lower() or "day" in result.data["hypothesis"]
    assert result.metrics["judge_accuracy"] in (0, 1)
