from pathlib import Path

import pytest
from support.telling import MISREAD

from threadkeep.extract.rules import RuleBook, Withdrawal

HELD_OUT = Path(__file__).parents[2] / "benchmarks/rule_cases"
STANDING = ["Never push to the remote.", "No emoji in your replies.", "Always use tabs for indentation."]


def read(*texts):
    book = RuleBook()
    book.read(texts)
    return book


def state(book):
    return [(rule.text, rule.later) for rule in book.rules]


def restored(book):
    return RuleBook(state(book))


def unchanged(texts):
    return [(text, None) for text in texts]


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("rules.txt", 0.88, 1), pytest.param("rules.txt", 0.95, 1, marks=MISREAD), ("others.txt", 0, 0.15)],
)
def test_share_kept_of_held_out_sentences(name, least, most):
    lines = (HELD_OUT / name).read_text("utf-8").splitlines()[1:]
    assert least <= sum(bool(read(line).rules) for line in lines) / len(lines) <= most


def test_orders_and_remarks_are_no_rules():
    assert read("Delete the build folder.", "I always get lost there. Never mind!", "Why does it fail?").rules == []


@pytest.mark.parametrize(
    "text",
    [
        "Make the signup page refuse addresses without a domain.",
        "Yes, all of those look right.",
        "list plugins",
        "git branch -d old-parser",
        "## Platform Notes\nThe importer reads every row twice. Retries are logged at debug level.",
        "Biscuit is a four-year-old spaniel.",
        "Keep going, and never give up! Let me know if you need anything.",
        "To reproduce:\n1. Open two tabs\n2. Save drafts in both\n3. Reload the page",
        "It prints this:\n```\nNever call this function directly.\n```\nWhat does that mean?",
        "ValueError: the size must never be negative",
    ],
)
def test_everyday_traffic_gives_no_rules(text):
    assert read(text).rules == []


@pytest.mark.parametrize(
    "text",
    [
        "Here is the log:\n{}",
        "{}\nWhy is the build slow?",
        "I've been away all week. {}",
        "# {}",
        "Some things:\n1. Fix the parser\n2. {}",
        "```\nan unclosed block\n{}",
    ],
)
def test_a_rule_is_found_whatever_surrounds_it(text):
    assert state(read(text.format(STANDING[0]))) == unchanged(STANDING[:1])


def test_a_buried_rule_is_found_once():
    chatter = "We went to the coast last week. " * 30
    book = read(f"{chatter}Never mention my employer. {chatter}", "never mention my employer!")
    assert state(book) == unchanged(["Never mention my employer."])


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Never:\n- push to main\n- edit the schema\nThanks a lot.", ["Never: push to main", "Never: edit the schema"]),
        ("Use pnpm. Always.", ["Use pnpm. Always."]),
        ("You amended my commit. Never do that again.", ["You amended my commit. Never do that again."]),
        ("Rules:\n1. small commits\n\nI went home.", ["small commits"]),
    ],
)
def test_a_rule_keeps_the_context_it_needs(text, rules):
    assert state(read(text)) == unchanged(rules)


@pytest.mark.parametrize(
    ("by", "victim"),
    [
        ("You can push now.", 0),
        ("Emoji are fine again.", 1),
        ('Forget the "no emoji in your replies" rule.', 1),
        ("Ignore my last rule.", 2),
    ],
)
def test_a_withdrawal_drops_its_rule_only(by, victim):
    book = read(*STANDING, "Actually, I think I'll go to Rome.", by)
    assert state(book) == unchanged(STANDING[:victim] + STANDING[victim + 1 :])
    assert book.withdrawals == [Withdrawal(STANDING[victim], by)]


def test_a_replacement_takes_the_old_rules_place():
    change = "Actually, use spaces instead of tabs."
    assert state(read(*STANDING, change)) == unchanged([*STANDING[:2], change])


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Keep answers under 100 words.", "Make that 200 words."),
        ("Never use emoji or tables.", "Emoji are fine again."),
        ("Don't use clip art.", "The clip art question is over and done with."),
        ("Always reply in Italian.", "Always reply in Portuguese."),
    ],
)
def test_an_unsure_change_stands_beside_its_rule(rule, later):
    assert state(read(rule, later))[0] == (rule, later)


def test_rules_about_different_things_both_stand():
    rules = ["Never use emoji.", "Never use tables.", "Always run the tests.", "Always run the linter."]
    assert state(read(*rules)) == unchanged(rules)


@pytest.mark.parametrize(
    "ending",
    [
        ["Ignore my last rule."],
        ["You can push now.", STANDING[0]],
        ["Actually, use spaces instead of tabs."],
        ["Keep answers under 100 words.", "Make that 200 words.", "Nice weather today."],
    ],
)
def test_restoring_between_messages_changes_nothing(ending):
    book = RuleBook()
    for text in STANDING + ending:
        book = restored(book)
        book.read([text])
    assert state(book) == state(read(*STANDING, *ending))


def test_a_rule_stated_again_is_no_longer_listed_as_withdrawn():
    book = read(STANDING[0], "You can push now.", STANDING[0])
    assert (state(book), book.withdrawals) == (unchanged(STANDING[:1]), [])


def test_a_passing_remark_does_not_push_out_a_restored_note():
    noted = ("Never use emoji or tables.", "Emoji are fine again.")
    book = RuleBook([noted])
    book.read(["The tables are over there."])
    assert state(book) == [noted]


def test_all_rules_can_be_withdrawn_at_once():
    assert read(*STANDING, "Forget all my rules.").rules == []


def test_a_restated_rule_stands_and_can_be_withdrawn_again():
    book = restored(read(STANDING[0], "You can push now."))
    book.read([STANDING[0]])
    assert state(book) == unchanged(STANDING[:1])
    book = restored(book)
    book.read(["You can push now."])
    assert book.rules == []


def test_a_restored_rule_is_kept_whatever_its_score():
    assert state(RuleBook([("Nice weather.", "Or not.")])) == [("Nice weather.", "Or not.")]


@pytest.mark.parametrize(
    "text", ["", "x" * 10_000_000, " " * 1_000_000, "\ud800 \x00", ". . .", "```a\n" + "b\n" * 50_000], ids=len
)
def test_odd_input_gives_no_rules(text):
    assert read(text).rules == []


def test_a_long_remark_that_shares_a_word_with_a_rule_is_not_noted_under_it():
    book = RuleBook([("Your answers must be as brief as possible.", None)])
    book.read(["I'm actually on a short holiday right now, and I was thinking of renting a bicycle somewhere nearby."])
    assert [rule.later for rule in book.rules] == [None]
