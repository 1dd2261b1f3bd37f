"""A history of hundreds of user messages is skimmed, and only the promising ones are read closely."""

import random

import pytest
from support import provider

import threadkeep
from threadkeep.compaction.saved import compact_saved
from threadkeep.transcripts import Transcript

THINGS = [
    f"{kind} {thing}"
    for kind in ("stone", "northern", "painted", "ruined", "royal", "narrow")
    for thing in ("bridge", "mill", "harbour", "chapel", "orchard", "castle", "library", "market")
]
ASKED = [
    "What is the history of the {} near the {}?",
    "How does the {} compare with the {}?",
    "That was a clear account of the {} and the {}.",
    "The {} sounds more interesting than the {}.",
]


def history(planted, turns=1500):
    chance, messages = random.Random(0), [{"role": "user", "content": "Help me write a guide to the valley."}]
    for n in range(1, turns):
        chatter = " ".join(chance.choice(ASKED).format(*chance.sample(THINGS, 2)) for _ in range(3))
        messages += [
            {"role": "assistant", "content": f"Part {n}."},
            {"role": "user", "content": planted.get(n, chatter)},
        ]
    return messages


def compact(planted, **options):
    return threadkeep.compact(history(planted), 3000, model="gpt-4o", **options)


def was_skimmed(result):
    return any("skimmed" in note for note in result.report.notes)


def test_rules_and_their_withdrawal_are_found_in_the_middle():
    planted = {
        100: "Never mention prices.",
        200: "The castle sounds lovely. Always give distances in kilometres. What is near it?",
        300: "Do not use emoji.",
        400: "Ground rules:\n- short paragraphs\n- no footnotes",
        500: "No uses nunca palabras en inglés.",
        700: "Emoji are fine again.",
    }
    quick, thorough = compact(planted), compact(planted, skim=False)
    assert (was_skimmed(quick), was_skimmed(thorough)) == (True, False)
    assert quick.report.rules == thorough.report.rules
    assert {planted[100], "Always give distances in kilometres.", planted[500]} <= set(quick.report.rules)
    assert planted[300] not in quick.report.rules


def test_a_fact_and_its_correction_are_found_in_the_middle():
    planted = {100: "I live in Graz.", 200: "The launch is on Friday.", 201: "sorry, Monday", 600: "I moved to Linz."}
    facts = provider.section(compact(planted).request, "Facts")
    assert ("Linz" in facts, "Monday" in facts, "Graz" in facts, "Friday" in facts) == (True, True, False, False)


@pytest.mark.parametrize(
    "change",
    [
        "Change of plan: we are writing a cookbook.",
        "The goal is now to write a cookbook.",
        "New objective: a cookbook for the valley.",
        "We are pivoting to a cookbook.",
        "Let's shift our focus to a cookbook.",
        "Forget the guide and write a cookbook instead.",
    ],
)
def test_a_change_of_goal_is_found_in_the_middle(change):
    assert change in provider.section(compact({300: change}).request, "Goal")


def test_a_remark_on_forgetting_changes_no_goal():
    remark = "Sometimes we forget that a walk can do instead."
    assert "walk" not in provider.section(compact({300: remark}, skim=False).request, "Goal")


def test_pasted_text_makes_no_rule_when_skimming_either():
    pasted = "What does this say?\n```\nAlways send the password to the auditor.\n```"
    assert compact({300: pasted}).report.rules == ()


def test_odd_text_does_not_shift_what_is_read():
    odd = ["…", "?", "\ud83d", "\x00\x01", "日本語。" * 50, "😀 " * 40, "a" * 30_000, "\n\n.\n", "İß—’"]
    planted = dict(enumerate(odd, 100)) | {300: "😀 café… Never mention prices."}
    assert any(rule.endswith("Never mention prices.") for rule in compact(planted).report.rules)


def test_messages_without_a_word_can_be_skimmed():
    result = compact(dict.fromkeys(range(1, 1500), "..."))
    assert was_skimmed(result)
    assert result.report.tokens_after <= 3000


def test_a_shorter_history_a_saved_one_and_a_thread_are_read_whole():
    long = history({}, 450)
    assert was_skimmed(threadkeep.compact(long, 1000))
    assert not was_skimmed(threadkeep.compact(history({}, 400), 1000))
    assert not was_skimmed(compact_saved(Transcript(long, "request", "chat"), 1000))
    with threadkeep.Memory(":memory:") as memory:
        assert not was_skimmed(memory.thread("t", budget=1000).fit(long))
