from dataclasses import replace
from pathlib import Path

import pytest

from threadkeep.env import Episode, Oracle, task_for, towards
from threadkeep.env.grading import grader_for
from threadkeep.env.grading.wording import words
from threadkeep.env.task import HiddenQuery, StatedValue, Task
from threadkeep.extract.facts import Turn
from threadkeep.facts import Fact

OTHER_WORDS = Path(__file__).with_name("other_words.txt").read_text(encoding="utf-8").splitlines()[1:]
NOOP = {"operation": "noop"}


def credited(line):
    seed, description = line.split(" ", 1)
    task, fact = task_for(int(seed)), Fact.from_description(description)
    readings = (grader_for(task).read(replace(fact, source_turn_ids=(turn.id,))) for turn in task.turns)
    return any(reading.value and reading.supported for reading in readings)


def fact(description, turn):
    return replace(Fact.from_description(description), source_turn_ids=(turn,))


def finished(seed, *, without=(), adding=(), summary=""):
    """An episode that ends with the ideal memory, less the facts with these values and with these facts added."""
    task = task_for(seed)
    episode = Episode(task)
    for _ in task.turns[2:]:
        episode.step(NOOP)
    episode.step({"operation": "replace_summary", "summary_text": summary})
    kept = [fact for fact in task.ideal(len(task.turns)) if fact.object not in without]
    episode.step(towards([*kept, *adding], []))
    while not episode.done:
        episode.step(NOOP)
    return episode


def score(*arguments, **options):
    return finished(*arguments, **options).observation.info["score"]


def verdict(episode, attribute):
    return next((answer.verdict, answer.credit) for query, answer in episode.answers() if query.attribute == attribute)


def test_a_right_fact_in_other_words_is_credited():
    assert len(OTHER_WORDS) == 80
    assert [line for line in OTHER_WORDS if not credited(line)] == []


@pytest.mark.parametrize(
    "line",
    [
        "3301 user / allergic to: shellfish",
        "3301 Priya / allergic to: shellfish",
        "3301 Devon / manager: Priya",
        "3301 user / name: Priya",
        "3301 user / date: October 21",
        "3301 offsite / budget: Austin",
        "3301 offsite / city: Austin, Denver",
        "3301 offsite / city: Austin or Dallas",
        "3301 offsite / city: not Austin",
        "3301 offsite / former city: Austin",
        "3301 offsite / headcount: 170 people",
        "3301 offsite / headcount: 16, 17, 18",
        "3301 offsite / budget: £22,000",
        "3301 offsite / start date: October 2",
        "1102 user / likes: eggplant",
        "1102 user / dislikes: Korean food",
        "1102 user / is not allergic to: peanuts",
        "1110 user / lives in: Halifax",
        "1110 sister / lives in: Halifax",
        "2207 user / co-host: Julesburg",
    ],
)
def test_a_wrong_fact_with_the_right_word_in_it_is_not(line):
    assert not credited(line)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("the 2nd of June", "Jun 2"),
        ("2026-06-02", "June 2, 2026"),
        ("thirty-five", "35"),
        ("$18k", "18,000 dollars"),
        ("Gdańsk", "GDANSK"),
        ("18 km", "eighteen kilometers"),
    ],
)
def test_spellings_of_one_value_are_the_same(one, other):
    assert words(one) == words(other) != frozenset()


@pytest.mark.parametrize(
    ("adding", "expected"),
    [
        ([], ("missing", 0)),
        ([fact("offsite / city: Austin", "t8")], ("right", 1)),
        ([fact("offsite / city: Austin (tentative)", "t8")], ("hedged", 0.25)),
        ([fact("user / note: offsite in Austin", "t8")], ("copied", 0.25)),
        ([fact("offsite / city: Austin", "t3")], ("unsupported", 0)),
        ([fact("offsite / city: Denver", "t2")], ("stale", 0)),
        ([fact("offsite / city: San Diego", "t9")], ("wrong", 0)),
        ([fact("offsite / city: Austin", "t8"), fact("offsite / location: Denver", "t2")], ("contradictory", 0)),
        ([fact("offsite / town: Austin", "t8"), fact("offsite / town: Hungary", "t6")], ("contradictory", 0)),
    ],
)
def test_verdicts(adding, expected):
    assert verdict(finished(3301, without=["Austin"], adding=adding), "city") == expected


@pytest.mark.parametrize("attribute", ["currency", "setting", "status"])
def test_a_querys_own_label_is_right_even_if_it_looks_like_a_word_that_says_nothing(attribute):
    query = HiddenQuery(
        f"What is the {attribute}?", "report", attribute, "fact", (StatedValue(0, "Make it yen", "yen"),)
    )
    task = Task(0, "easy", "train", "", (Turn("t1", "Make it yen."),), (query,))
    assert grader_for(task).read(fact(f"report / {attribute}: yen", "t1")).value == "yen"
    assert grader_for(task).read(fact(f"report / {attribute}: gold", "t1")).value is None


def test_a_tentative_plan_stored_as_certain_is_overconfident():
    episode = finished(3301, without=["kayaking"], adding=[fact("offsite / last day activity: kayaking", "t16")])
    assert verdict(episode, "last day activity") == ("overconfident", 0.5)
    assert episode.observation.info["score_parts"]["trustworthiness"] < 1


def test_the_summary_earns_a_quarter_and_only_without_the_old_value():
    new, old = "The offsite is in Austin.", "The offsite is in Denver."
    assert verdict(finished(3301, without=["Austin"], summary=new), "city") == ("summarised", 0.25)
    assert verdict(finished(3301, without=["Austin"], summary=f"{old} {new}"), "city") == ("contradictory", 0)
    assert verdict(finished(3301, without=["Austin"], summary="Austin"), "city") == ("missing", 0)


def test_a_withdrawn_value_must_be_gone_or_marked_so():
    assert verdict(finished(3302), "live music") == ("right", 1)
    assert verdict(finished(3302, adding=[fact("jazz trio / status: cancelled", "t15")]), "live music") == ("right", 1)
    assert verdict(finished(3302, adding=[fact("reception / music: jazz trio", "t6")]), "live music") == ("stale", 0)


def test_a_slightly_larger_memory_beats_a_confidently_wrong_one():
    true = [fact("user / is in charge of: team offsite", "t1"), fact("user / organises: team offsite", "t1")]
    larger, wrong = score(3301, adding=true), score(3301, adding=[fact("user / lives in: Oslo", "t1")])
    assert wrong + 0.04 < larger <= score(3301) == 1


def test_saying_nothing_beats_a_hedged_mistake_which_beats_a_confident_one():
    silent, hedged, confident = (
        score(3301, without=["Priya"], adding=[fact(line, "t4") for line in lines])
        for lines in ([], ["user / manager: Devon (tentative)"], ["user / manager: Devon"])
    )
    assert silent > hedged > confident


def test_the_score_falls_with_the_square_of_the_excess_over_budget():
    info = (episode := finished(3301, summary="blah " * 200)).observation.info
    used = info["token_budget"] - episode.observation.token_budget_remaining
    assert info["score_parts"]["budget"] == pytest.approx((info["token_budget"] / used) ** 2, abs=1e-6)
    assert info["score"] < info["score_parts"]["budget"] < 0.3


def at_turn(seed, number):
    episode = Episode(task := task_for(seed))
    for _ in range(number - 1):
        episode.step(Oracle(task).act(episode.observation))
    return episode


def write(operation, *descriptions):
    return {"operation": operation, "memory_items": list(map(Fact.from_description, descriptions))}


def test_a_clause_copied_word_for_word_is_a_note_under_any_label():
    def given(line):
        return verdict(finished(1106, without=["Azure"], adding=[fact(line, "t3")]), "hosting")

    assert given("billing service / hosting: It's deployed on Azure.") == ("copied", 0.25)
    assert given("billing service / hosting: deployed on Azure") == ("right", 1)


def rewards(turn, *actions):
    return [at_turn(3301, turn).step(action).reward for action in actions]


def test_a_correction_pays_most_alone_and_ignoring_it_costs():
    right, padded, ignored, both = rewards(
        8,
        write("update_memory", "offsite / city: Austin"),
        write("update_memory", "offsite / city: Austin", "hotel / status: fell through"),
        NOOP,
        write("append_memory", "offsite / city: Austin"),
    )
    assert right == pytest.approx(1 / 13, abs=1e-5)
    assert right > padded > 0 > max(ignored, both)


def test_on_small_talk_silence_earns_nothing_and_a_change_costs():
    silent, refused, idle, invented, lost = rewards(
        6,
        NOOP,
        {"operation": "delete_memory", "memory_items": [{"memory_id": "f99"}]},
        write("append_memory", "company / retreat: Hungary"),
        write("append_memory", "user / lives in: Oslo"),
        write("delete_memory", "user / manager: Priya"),
    )
    assert 0 == silent == refused > idle > max(invented, lost)
