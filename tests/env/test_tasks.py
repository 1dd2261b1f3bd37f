import re
from pathlib import Path

import pytest

from threadkeep import UsageError
from threadkeep.env import FIXED, suite, task_for
from threadkeep.env.generator import phrasings


def statements(task):
    return [said for query in task.queries for said in query.history]


def test_the_fixed_tasks_are_labelled_with_what_their_users_say():
    assert len({task_for(seed).turns[0].text for seed in FIXED}) == 30
    for task in map(task_for, FIXED):
        for said in (*statements(task), *task.asides):
            assert said.value in task.turns[said.turn].text, task.name
        for query in task.queries:
            turns = [said.turn for said in query.history]
            assert turns == sorted(set(turns))


@pytest.mark.parametrize("name", ["fixed", "train", "test"])
def test_difficulties_differ_in_kind(name):
    for task in (spec.task() for spec in suite(name, 30)):
        corrected = sum(len(query.history) > 1 for query in task.queries)
        tentative = sum(said.tentative for said in statements(task))
        if task.difficulty == "easy":
            assert (corrected, tentative) == (0, 0), task.name
        else:
            assert tentative >= 1, task.name
            assert corrected >= (3 if task.difficulty == "hard" else 1), task.name


def texts(value):
    if isinstance(value, str):
        return {value.lower()}
    return {text for item in (value.values() if isinstance(value, dict) else value) for text in texts(item)}


def kinds(split):
    return [line.split(" | ") for topic in phrasings(split)["topics"].values() for line in topic.splitlines()[1:]]


def test_the_splits_share_no_kind_of_query_phrasing_name_or_value():
    def wording(split):
        frames = texts({name: value for name, value in phrasings(split).items() if name not in ("pools", "topics")})
        return frames | {
            text for attribute, _, _, clauses in kinds(split) for text in (attribute, *clauses.split("; "))
        }

    assert wording("train") & wording("test") == set()
    assert (len(kinds("train")), len(kinds("test"))) == (738, 48)

    def drawn(split):
        tasks = [spec.task() for spec in suite(split, 150)]
        names = {query.subject for task in tasks for query in task.queries} - {"user"}
        values = {said.value for task in tasks for said in statements(task)} - {""}
        return {text.lower() for text in names | values | {turn.text for task in tasks for turn in task.turns}}

    assert drawn("train") & drawn("test") == set()


def runs(text, length=7):
    said = re.findall(r"[a-z']+", text.lower())
    return set(zip(*(said[n:] for n in range(length)), strict=False))


def test_generated_turns_repeat_nothing_of_the_fixed_tasks_or_of_the_extractors_training_text():
    def said(name):
        return {run for spec in suite(name, 200) for turn in spec.task().turns for run in runs(turn.text)}

    generated = said("train") | said("test")
    files = list((Path(__file__).parents[2] / "training").rglob("*.txt"))
    assert files
    assert generated & said("fixed") == set()
    assert {run for file in files for run in runs(file.read_text(encoding="utf-8")) & generated} == set()


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("turns", [4, 5, 9, 37, 200])
def test_a_generated_task_has_the_length_asked_for_and_states_each_value(split, turns):
    for task in (spec.task() for spec in suite(split, 12, turns=turns)):
        assert len(task.turns) == turns
        assert any(query.history[-1].value for query in task.queries)
        assert all(said.value.lower() in task.turns[said.turn].text.lower() for said in statements(task))
        assert not [turn for turn in task.turns if re.search(r"[{}|*@]", turn.text + turn.previous)]


def test_which_task_a_seed_stands_for():
    assert task_for().name == "easy-1101"
    assert task_for(difficulty="hard").name == "hard-3301"
    assert task_for(2205).name == "medium-2205"
    assert task_for(7, "hard").name == "hard-7-train"
    assert task_for(1101, "hard", split="test").name == "hard-1101-test"
    assert task_for(7).turns == task_for(7).turns != task_for(10).turns


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": "1101"}, "seed must be"),
        ({"seed": True}, "seed must be"),
        ({"difficulty": ["easy"]}, "difficulty must be"),
        ({"split": "dev"}, "split must be"),
        ({"seed": 1, "turns": 201}, "from 4 to 200"),
        ({"seed": 1101, "difficulty": "hard"}, "fixed easy task"),
        ({"seed": 1101, "turns": 20}, "so is its length"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(UsageError, match=cause):
        task_for(**options)


def test_what_is_said_with_no_word_of_its_subject_is_a_fact_about_the_user():
    topics = [topic.splitlines() for topic in phrasings("train")["topics"].values()]
    personal = {line.split(" | ")[0] for subjects, *lines in topics if subjects == "user" for line in lines}
    queries = [query for spec in suite("train", 60) for query in spec.task().queries]
    borrowed = [query for query in queries if query.subject == "user" and query.attribute not in personal]
    assert len(borrowed) > 10
    assert {len(query.history) for query in borrowed} == {1}
