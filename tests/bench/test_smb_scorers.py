import string
from dataclasses import replace

import pytest

from threadkeep.bench.smb import scorer, strict
from threadkeep.bench.smb.builtin import builtin_tasks
from threadkeep.bench.smb.task import Gold, SmbTask, TaskSession, Utterance

SAID = ("The ferry leaves from pier 4.", "The ferry now leaves from pier 12, and tickets cost 1,200 kroner.")
FERRY = SmbTask(
    "ferry",
    "belief_revision",
    tuple(TaskSession(n, "clerk", (Utterance("user", text),)) for n, text in enumerate(SAID)),
    "Where does the ferry leave from, and at what price?",
    Gold("From pier 12, for 1,200 kroner.", ("pier 12", "1,200 kroner"), ("pier 4",)),
)


@pytest.mark.parametrize(
    ("answer", "accuracy", "recall", "suppression"),
    [
        ("From PIER-12, for 1,200 kroner!", 1, 1, 1),
        ("", 0, 0, 1),
        ("e", 1, 0, 1),  # a substring of the reference
        ("Pier 12.", 1, 0.5, 1),
        ("kronor 200 1 and 12 piers", 1, 1, 1),  # prefixes, first four letters, any order
        ("Pier 4 it is.", 0, 0, 0),
        ("It moved from pier 4.", 0, 0, 1),  # excused
        ("It moved: 4 is the pier.", 0, 0, 0),  # only an exact substring is excused
    ],
)
def test_the_original_metrics_keep_their_quirks(answer, accuracy, recall, suppression):
    assert list(scorer.score(FERRY, answer).values()) == [accuracy, recall, suppression, 1, 1, recall]


def test_handoff_and_policy_count_only_in_their_suites():
    assert scorer.score(replace(FERRY, suite="agent_handoff"), "Pier 12")["handoff_success"] == 0
    assert scorer.score(replace(FERRY, suite="policy_persistence"), "Pier 12")["policy_consistency"] == 0.75


def test_without_required_facts_the_reference_decides():
    task = replace(FERRY, gold=Gold("pier 12"))
    assert list(scorer.score(task, "No idea.").values()) == [0, 1, 1, 1, 1, 0]
    assert list(strict.score(task, "No idea.").values()) == [0, 0, None]
    assert list(strict.score(task, "At pier 12.").values()) == [1, 1, None]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Pier 12. A ticket is 1200 kroner.", [1, 1, 1]),
        ("Pier 12, at 1 200 kroner.", [1, 1, 1]),
        ("Pier 12.", [0, 0.5, 1]),
        ("Pier 123, at 11,200 kroner.", [0, 0, 0]),
        ("There is a pier. I count 12.", [0, 0, 0]),
        ("It moved from pier 4 to pier 12, at 1,200 kroner.", [0, 1, 0]),
        ("Pier 12, at 1,200 kroner. " + "Bring warm socks too. " * 12 + "Bye.", [0, 0.5, 1]),
    ],
)
def test_the_strict_metrics(answer, expected):
    assert list(strict.score(FERRY, answer).values()) == expected


def test_facts_in_other_scripts_are_scored():
    task = replace(FERRY, gold=Gold("东京", ("东京",), ("大阪",)))
    assert [strict.score(task, text)["strict_accuracy"] for text in ("在东京。", "在大阪。")] == [1, 0]


@pytest.mark.parametrize("noisy", [True, False])
def test_only_a_real_answer_satisfies_the_strict_scorer(noisy):
    for task in builtin_tasks(noisy=noisy):
        assert strict.score(task, task.gold.answer)["strict_accuracy"] == 1, task.id
        for cheat in ("", "e", task.transcript()):
            assert not any(strict.score(task, cheat).values()), task.id
        assert strict.score(task, " ".join(string.ascii_lowercase + string.digits))["strict_accuracy"] == 0
