"""`threadkeep bench handover`."""

import gzip
import json

import pytest
from support.command import threadkeep
from support.histories import Reply, User, busywork, request

from threadkeep import FormatError
from threadkeep.bench.handover.benchmark import CLIENT, handover
from threadkeep.bench.handover.cases import OURS, cases_in
from threadkeep.bench.replay import Threaded
from threadkeep.bench.runner import RunOptions

BODY = request("chat", [User("Fix the **importer**."), Reply("The cause is a stale lock."), User("Go."), *busywork(40)])
NEEDS = [
    {"answer": "The importer.", "evidence": ["not said", "fix the importer"]},
    {"answer": "A stale lock.", "evidence": ["cause is a stale lock"]},
]


@pytest.mark.parametrize("follow", [False, True])
def test_strategies_are_scored_beside_the_clients_summary(tmp_path, follow):
    case = {"request": BODY, "needs": NEEDS, "client_summary": "We must fix the importer, whose lock is stale."}
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(case).encode()))
    contenders = {name: Threaded(name) for name in ("keep", "truncate")}
    run = handover(cases_in([tmp_path]), contenders, [1500], RunOptions(tmp_path / "run", quiet=True), follow=follow)
    scores = {result.variant: (result.metrics["evidence"], result.metrics["answer_words"]) for result in run.results}
    assert scores == {"keep": (1, 1), "truncate": (0, 0), CLIENT: (0.5, 1)}


def test_a_reader_answers_from_what_each_hands_over(tmp_path, server):
    server.script(lambda body: "A stale lock." if "stale lock" in body["messages"][-1]["content"] else "No idea.")
    needs = [NEEDS[1] | {"question": f"What was the cause, part {n}?"} for n in range(5)]
    (tmp_path / "a.json").write_text(json.dumps({"request": BODY, "needs": needs}))
    options = "--model", "tiny", "--base-url", server.url, "--sample", "2", "--strategy", "keep,truncate", "--json"
    done = threadkeep("bench", "handover", tmp_path / "a.json", "-b", "1500", *options, "--run", tmp_path / "run")
    means = {row["variant"]: row["metrics"]["answer_f1"]["mean"] for row in json.loads(done.stdout)["variants"]}
    assert (means, len(server.requests)) == ({"keep": 1, "truncate": 0}, 4)


def test_it_runs_with_no_data_and_our_cases_are_sound(tmp_path):
    done = threadkeep("bench", "handover", "--strategy", "none,keep", "--json", "--run", str(tmp_path / "run"))
    means = {row["variant"]: row["metrics"]["evidence"]["mean"] for row in json.loads(done.stdout)["variants"]}
    assert means == {"none": 1, "keep": 1}
    assert len(cases_in([OURS])) == 3


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ([], 'object with a "request"'),
        ({"request": BODY, "needs": []}, 'list of "needs"'),
        ({"request": BODY, "needs": [NEEDS[0], {"evidence": [""]}]}, 'need 2: "evidence" must list'),
        ({"request": 7, "needs": NEEDS}, "a.json: "),
    ],
)
def test_a_bad_case_is_named(tmp_path, case, cause):
    (tmp_path / "a.json").write_text(json.dumps(case))
    with pytest.raises(FormatError, match=cause):
        cases_in([tmp_path])
