import json
from datetime import UTC, datetime

import pytest
from support.command import threadkeep

from threadkeep.bench.recall import benchmark, scores
from threadkeep.bench.recall.datasets import read_histories
from threadkeep.bench.recall.retrievers import Bm25, Ours
from threadkeep.bench.runner import RunOptions
from threadkeep.errors import FormatError, UsageError

LOCOMO = {
    "sample_id": "pair",
    "conversation": {
        "speaker_a": "Ada",
        "speaker_b": "Bo",
        "session_10_date_time": "12:05 am on 2 June, 2023",
        "session_10": [{"speaker": "Ada", "dia_id": "D10:1", "text": "Look!", "blip_caption": "a red canoe"}],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [
            {"speaker": "Bo", "dia_id": "D2:1", "text": "I repaired the greenhouse."},
            {"speaker": "Ada", "dia_id": "D2:2", "text": "I bought a canoe for 300 euros."},
        ],
        "session_11_date_time": "3:00 pm on 9 June, 2023",
    },
    "qa": [
        {
            "question": "What colour is the canoe?",
            "answer": "red",
            "evidence": ["D2:2; D:10:01", "D7:7"],
            "category": 1,
        },
        {"question": "What did the canoe cost?", "answer": 300, "evidence": ["D2:2"], "category": 4},
        {"question": "What did Ada repair?", "adversarial_answer": "a shed", "evidence": ["D2:1"], "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "What is my parrot called?",
    "answer": "Pistachio",
    "question_date": "2023/05/30 (Tue) 23:40",
    "haystack_session_ids": ["a", "b", "empty"],
    "haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/21 (Sun) 10:00", "2023/05/22 (Mon) 10:00"],
    "haystack_sessions": [
        [{"role": "user", "content": "How do I descale a kettle?"}, {"role": "assistant", "content": "With vinegar."}],
        [
            {"role": "assistant", "content": ""},
            {"role": "user", "content": "My parrot is called Pistachio.", "has_answer": True},
        ],
        [],
    ],
    "answer_session_ids": ["b"],
}


@pytest.fixture
def saved(tmp_path):
    def save(*items):
        (tmp_path / "data.json").write_text(json.dumps(items))
        return tmp_path / "data.json"

    return save


def test_locomo_is_read_with_its_slips(saved):
    [history] = read_histories(saved(LOCOMO))
    assert [each.at for each in history.conversations] == [
        datetime(2023, 5, 8, 13, 56, tzinfo=UTC),
        datetime(2023, 6, 2, 0, 5, tzinfo=UTC),
    ]
    assert history.conversations[1].turns[0].text == "Look! [image: a red canoe]"
    colour, cost, trick = history.questions
    assert (colour.category, colour.turns, colour.conversations) == ("multi-hop", {(0, 1), (1, 0)}, {0, 1})
    assert (cost.answer, trick.is_answerable) == ("300", False)


@pytest.mark.parametrize(("ids", "evidence"), [(["b", "a", "c"], {0}), (None, {1})])
def test_evidence_sessions_are_those_named_or_else_those_with_labelled_turns(saved, ids, evidence):
    [history] = read_histories(saved(LONGMEMEVAL | {"haystack_session_ids": ids}))
    assert history.questions[0].conversations == evidence


@pytest.mark.parametrize("build", [Ours, Bm25])
def test_a_hit_leads_back_to_its_turn_and_fits(saved, build):
    retriever = build(read_histories(saved(LONGMEMEVAL))[0])
    found = retriever.recall('My "parrot" NEAR* (OR', 50)
    assert retriever.places[found.hits[0].ref] == (1, 1)
    assert 0 < found.tokens <= 50
    assert not retriever.recall("parrot", 5).hits
    retriever.close()


def test_evidence_is_scored_by_turn_conversation_and_text(saved):
    [history] = read_histories(saved(LOCOMO))
    passages = [((0, 0), "I repaired the greenhouse."), ((0, 1), "I bought a"), ((0, 1), "canoe"), ((1, 0), "Look!")]
    at_two = scores.evidence(history, history.questions[0], passages, k=2)
    assert list(at_two.values()) == [1, 0, 0.5, 1, 1, 1]
    assert list(scores.evidence(history, history.questions[0], passages, k=1).values()) == [0, 0, 0, 1, 0, 0.5]
    whole = scores.evidence(history, history.questions[0], passages)
    assert (whole["turn_all"], whole["text_share"]) == (1, pytest.approx((13 / 25 + 5 / 22) / 2))
    assert scores.evidence(history, history.questions[2], passages) == {}


def test_the_command_compares_with_bm25(saved, tmp_path):
    arguments = "bench", "recall", saved(LOCOMO, LONGMEMEVAL), "-b", 5, "-b", "1k", "-k", 1, "--run", tmp_path / "run"
    done = threadkeep(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    shares = {
        (row["variant"], row["budget"]): row["metrics"]["turn_share"] for row in json.loads(done.stdout)["variants"]
    }
    assert [shares[name, budget]["mean"] for name in ("threadkeep", "bm25") for budget in (5, 1000)] == [0, 1, 0, 1]
    assert shares["bm25 top 1", None]["cases"] == 3
    again = threadkeep(*arguments)
    assert "2 of 2 are done" in again.stderr
    assert all(text in again.stdout for text in ("multi-hop", "Paired difference from BM25", "1 of 4 questions"))


def test_a_model_answers_in_the_prediction_format(saved, tmp_path, server):
    def reply(body):
        prompt = body["messages"][-1]["content"]
        return "Yes" if "Reference" in prompt else "I don't know." if "hamster" in prompt else "It is Pistachio."

    server.script(reply)
    file = saved(LONGMEMEVAL, LONGMEMEVAL | {"question_id": "q2_abs", "question": "What is my hamster called?"})
    models = "--model", "tiny", "--judge", "tiny", "--base-url", server.url
    done = threadkeep("bench", "recall", file, *models, "--run", tmp_path / "run", "--json")
    assert done.returncode == 0, done.stderr
    assert list(map(json.loads, (tmp_path / "run/predictions.jsonl").read_text().splitlines())) == [
        {"question_id": "q1", "hypothesis": "It is Pistachio."},
        {"question_id": "q2_abs", "hypothesis": "I don't know."},
    ]
    [ours] = [r for r in json.loads(done.stdout)["variants"] if (r["variant"], r["budget"]) == ("threadkeep", 2000)]
    assert [ours["metrics"][name]["mean"] for name in ("answer_f1", "abstained", "judge_accuracy")] == [0.5, 1, 1]
    assert "Asked on 2023/05/30" in server.bodies[0]["messages"][-1]["content"]


def test_a_reader_also_answers_from_the_latest_turns_and_from_nothing(saved, tmp_path, server):
    server.script(lambda body: "Pistachio" if "Pistachio" in body["messages"][-1]["content"] else "No idea")
    options = RunOptions(tmp_path / "run", quiet=True)
    contest = benchmark.RecallContest([2000], [], options.model("tiny", server.url))
    run = benchmark.run(read_histories(saved(LONGMEMEVAL)), contest, options)
    scores = {result.variant: result.metrics["answer_f1"] for result in run.results}
    assert scores == {"threadkeep": 1, "bm25": 1, "latest turns": 1, "nothing": 0}


def test_the_seed_decides_a_sample(saved, tmp_path):
    histories, contest = read_histories(saved(LOCOMO, LONGMEMEVAL)), benchmark.RecallContest([100], [])

    def drawn(seed, name):
        run = benchmark.run(histories, contest, RunOptions(tmp_path / f"{name}{seed}", seed, quiet=True), sample=1)
        [case] = {result.case for result in run.results}
        return case

    first = [drawn(seed, "a") for seed in range(4)]
    assert first == [drawn(seed, "b") for seed in range(4)]
    assert len(set(first)) > 1


def test_a_limit_counts_questions(saved, tmp_path):
    histories, contest = read_histories(saved(LOCOMO, LONGMEMEVAL)), benchmark.RecallContest([100], [])
    run = benchmark.run(histories, contest, RunOptions(tmp_path / "run", quiet=True), limit=1)
    assert {result.case for result in run.results} == {"pair-1"}
    with pytest.raises(UsageError, match="nothing to measure"):
        benchmark.run(read_histories(saved(LOCOMO | {"qa": []})), contest, RunOptions(tmp_path / "other"))


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([{"messages": []}], "item 1: it is neither LoCoMo"),
        ([LOCOMO, LOCOMO], "more than one item has the id 'pair'"),
        ([LONGMEMEVAL | {"haystack_dates": []}], "3 sessions, 3 session ids and 0 dates"),
        ([LONGMEMEVAL | {"haystack_dates": ["soon"] * 3}], "'soon' is not a date"),
        (
            [LONGMEMEVAL | {"haystack_sessions": [[], [{"role": "user"}], []]}],
            "session 2, turn 1: 'content' is missing",
        ),
    ],
)
def test_a_bad_file_gets_its_cause(saved, items, cause):
    with pytest.raises(FormatError, match=cause):
        read_histories(saved(*items))


@pytest.mark.heavy
def test_a_real_model_answers_and_judges(saved, tmp_path, real_model):
    options = RunOptions(tmp_path / "run", quiet=True)
    model = options.model(real_model.name, real_model.base_url)
    run = benchmark.run(read_histories(saved(LONGMEMEVAL)), benchmark.RecallContest([200], [], model, model), options)
    assert "Pistachio" in benchmark.predictions(run)[0]["hypothesis"]
    assert all(result.metrics["judge_accuracy"] in (0, 1) for result in run.results)
