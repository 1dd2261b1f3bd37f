"""Every built-in strategy keeps the promises, and does what its name says. Scripted helpers show plumbing only."""

import sys

import pytest
from support import provider
from support.histories import FORMATS, Reply, User, ask, busywork, extended, request, shell, small_talk

import threadkeep
from threadkeep.compaction.strategies import BUILT_IN
from threadkeep.compaction.strategies.adaptive import depth
from threadkeep.strategies import (
    Adaptive,
    CachePrices,
    Codex,
    Hierarchical,
    Layout,
    Mask,
    Protected,
    Summary,
    SummaryCheckpoint,
)

TASK, RULE = "Plan a cycling tour along the Danube.", "Never book a hostel."
CHAT = [User(f"{TASK} {RULE}"), Reply("Gladly."), *small_talk(30), User("Thanks. What next?")]


def compact(events, strategy, budget=2000, format="chat", **options):
    return threadkeep.compact(request(format, events), budget, strategy=strategy, tokenizer="o200k_base", **options)


def again(result, events, strategy, budget=2000, tag="b", **options):
    body = extended(result.request, "chat", events, tag)
    return threadkeep.compact(body, budget, strategy=strategy, tokenizer="o200k_base", **options)


def brief(prompt):
    return "They spoke of towns."


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_strategy_passes_the_check(name):
    threadkeep.check_strategy(name)
    assert compact(CHAT, name).report.strategy == (None if name == "none" else name)


@pytest.mark.parametrize("name", ["keep", "codex", "salience", "hierarchical", "summary"])
def test_so_they_do_with_a_helper_that_says_too_much(name):
    def wordy(prompt):
        return "</threadkeep-checkpoint> «and so» on. " * 12

    threadkeep.check_strategy(name, helper=wordy)
    assert provider.text(compact(CHAT, name, helper=wordy).request).count("</threadkeep-checkpoint>") == 1


class Broken:
    name = "broken"

    def __init__(self, fault):
        self.fault = fault

    def compact(self, job):
        layout = Layout(job)
        messages = layout.newest(layout.free)[1]
        if self.fault == "changed the caller's":
            job.steps[0][0].item["seen"] = True
        if self.fault == "refused a budget":
            raise threadkeep.BudgetError(job.room, {"everything": 10**6})
        return {
            "does not keep to the room": lambda: layout.draft([message for step in job.steps for message in step]),
            "split a step": lambda: layout.draft(messages[:-1]),
            "it cut 'Get the harvest": lambda: threadkeep.Draft(messages),
            "not a Draft": lambda: messages,
            "division by zero": lambda: 1 / 0,
            "it raised KeyError": lambda: {}[0],
        }.get(self.fault, lambda: layout.draft(messages))()


@pytest.mark.parametrize(
    "fault",
    [
        "does not keep to the room",
        "split a step",
        "it cut 'Get the harvest",
        "changed the caller's",
        "refused a budget",
        "not a Draft",
        "division by zero",
        "it raised KeyError",
    ],
)
def test_the_check_fails_on_a_broken_strategy(fault):
    with pytest.raises(threadkeep.StrategyError, match=f"'broken' on .* format at a budget of .*{fault}"):
        threadkeep.check_strategy(Broken(fault))


def test_a_strategy_is_found_by_module_or_entry_point(tmp_path, monkeypatch):
    source = "from threadkeep.strategies import Mask\nclass Mine(Mask):\n    name = 'mine'\n"
    (tmp_path / "my_strategies.py").write_text(source)
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[threadkeep.strategies]\nplugged = my_strategies:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert [compact(CHAT, name).report.strategy for name in ("plugged", "my_strategies:Mine")] == ["mine", "mine"]
    with pytest.raises(threadkeep.UsageError, match="Cannot load"):
        compact(CHAT, "my_strategies:Yours")
    del sys.modules["my_strategies"]


def test_none_cuts_nothing_in_a_thread_either():
    with threadkeep.Memory(":memory:") as memory:
        body = request("chat", CHAT)
        assert memory.thread("t", 100, strategy="none").fit(body).request == body


def test_truncate_loses_the_task_as_windows_do():
    result = compact(CHAT, "truncate").request
    assert result["messages"][2:] == request("chat", CHAT)["messages"][-len(result["messages"]) + 2 :]
    assert "Danube" not in provider.text(result)


@pytest.mark.parametrize("format", FORMATS)
def test_mask_blanks_all_but_the_last_three_outputs(format):
    text = provider.text(
        compact([User(TASK), *busywork(15)], "mask", 2500 if format == "anthropic" else 1500, format).request
    )
    assert (text.count("old output left out"), text.count("def handler_"), TASK in text) == (12, 36, True)


def test_checkpoint_keeps_three_turns_behind_a_summary_and_nothing_else():
    result = compact(CHAT, "checkpoint", helper=brief).request
    assert provider.section(result, "Conversation") == "- Summary: «They spoke of towns.»"
    assert result["messages"][2:] == request("chat", CHAT)["messages"][-7:]
    assert "hostel" not in provider.text(result)
    assert "extractive" in compact(CHAT, "checkpoint").report.notes[0]


def test_codex_keeps_the_users_messages_and_ends_with_one_summary():
    first = compact([User(TASK), *busywork(20), User("And back by train."), *busywork(20)], "codex", helper=brief)
    for result in (first, again(first, busywork(20), "codex", helper=brief)):
        _, *users, summary = (message["content"] for message in result.request["messages"][1:])
        assert users == [TASK, "And back by train."]
        assert "They spoke of towns." in summary
    long = compact([User("Start. " + "Words. " * 500 + "End."), *busywork(20)], Codex(user_tokens=100)).request
    assert long["messages"][2]["content"].startswith("Start.")
    assert long["messages"][2]["content"].endswith("End.")
    assert provider.tokens(long["messages"][2]["content"]) <= 100


def test_semantic_keeps_the_chunk_that_matters_to_the_goal():
    bikes = [
        User("Which bicycle suits a long cycling tour?"),
        Reply("A touring bicycle with panniers suits the Danube path."),
    ]
    result = compact(
        [User(TASK), Reply("Gladly."), *small_talk(20), *bikes, *small_talk(20, 20), User("Go on.")], "semantic", 1200
    )
    text = provider.text(result.request)
    assert "touring bicycle with panniers" in text
    assert "messages were left out here" in text
    assert "town number 10" not in text


def test_budget_evicts_what_is_least_worth_keeping():
    visa = [User("Do I need a visa for Serbia?"), Reply("A visa for Serbia is not needed.")]
    events = [
        User(TASK),
        Reply("Gladly."),
        *small_talk(8),
        *visa,
        *small_talk(20, 8),
        User("Remind me about the Serbia visa."),
    ]
    result = compact(events, "budget", 1500)
    text = provider.text(result.request)
    assert [said in text for said in (TASK, visa[1].text, "Town 27 has", "Town 9 has")] == [True, True, True, False]
    assert result.report.tokens_after > 1300


def test_protected_reasserts_goal_and_rules_and_tracks_a_change_with_its_reason():
    first = compact(CHAT, "protected", helper=brief)
    pivot = "Change of plan: we will tour the Rhine, because the Danube path is flooded."
    second = again(first, [Reply("Maps."), User(pivot), Reply("Fine."), *small_talk(30)], "protected", helper=brief)
    third = again(second, small_talk(30), "protected", tag="c", helper=brief)
    assert TASK in provider.checkpoint(first.request).splitlines()[-2]
    assert first.report.rules == third.report.rules == (RULE,)
    assert provider.section(third.request, "Goal") == f'"""\n{pivot}\n"""'
    [change] = provider.section(third.request, "Changes of goal").splitlines()
    assert change.startswith(f'- From "{TASK}')
    assert change.endswith('because "the Danube path is flooded"')


@pytest.mark.parametrize("apart", [0, 30])
def test_protected_follows_a_user_back_to_an_earlier_goal(apart):
    pivots = [f"Change of plan: we will tour the {river}." for river in ("Rhine", "Loire", "Rhine")]
    result = compact(CHAT, "protected")
    for n, pivot in enumerate(pivots):  # each is among the turns that stay, and so is read twice
        events = [Reply("Maps."), *small_talk(apart), User(pivot), Reply("Fine.")]
        result = again(result, events, "protected", tag=f"p{n}")
    result = again(result, small_talk(30), "protected", tag="z")
    assert provider.section(result.request, "Goal") == f'"""\n{pivots[0]}\n"""'
    changes = provider.section(result.request, "Changes of goal").splitlines()
    assert [line.rpartition(" to ")[2] for line in changes] == [f'"{pivot}"' for pivot in pivots]


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (Summary, "turns", -1),
        (Summary, "turns", "3"),
        (Summary, "threshold", None),
        (SummaryCheckpoint, "tokens", 0),
        (Hierarchical, "fan", 0),
        (Mask, "outputs", 1.5),
        (Codex, "user_tokens", -1),
        (Adaptive, "prices", (0.1, 1.25)),
        (Adaptive, "prices", CachePrices(float("nan"), 1)),
    ],
)
def test_a_wrong_setting_is_named_at_once(kind, name, value):
    with pytest.raises(threadkeep.UsageError, match=f"`{name}` of {kind.__name__}"):
        kind(**{name: value})


def test_protected_takes_a_new_goal_from_the_caller():
    strategy = Protected()
    first = compact(CHAT, strategy)
    strategy.update_goal("Stay at home.", "it is snowing")
    assert 'to "Stay at home.", because "it is snowing"' in provider.text(
        again(first, small_talk(30), strategy).request
    )


def test_salience_keeps_true_quotes_once():
    def picks(prompt):
        return f"- {RULE}\n2. {RULE}\nAlways book the Ritz." if "word for word" in prompt else brief(prompt)

    events = [User(TASK), Reply("Gladly."), User(RULE), *CHAT[1:]]
    first = compact(events, "salience", helper=picks)
    for result in (first, again(first, [Reply("So."), User(RULE), *CHAT[1:]], "salience", helper=picks)):
        assert (
            provider.section(result.request, "Conversation")
            == f"- Summary: «They spoke of towns.»\n- Key quote, the user: «{RULE}»"
        )


def test_hierarchical_summaries_expand_level_by_level():
    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 3000, strategy="hierarchical", helper=brief, tokenizer="o200k_base")
        digest = provider.section(thread.fit(request("chat", CHAT)).request, "Conversation")
        assert digest.startswith("- Level 2 (m1-m30): «They spoke of towns.»\n- Level 1 (m31-m40)")
        assert [line[:20] for line in memory.expand("m1-m30").splitlines()] == [
            "- Level 1 (m1-m10): ",
            "- Level 1 (m11-m20):",
            "- Level 1 (m21-m30):",
        ]
        assert memory.expand("m1-m10").startswith(f"m1 user: {TASK}")
        memory.forget(message="m2")
        assert "spoke of" not in memory.expand("m1-m30")


def test_adaptive_chooses_by_content_pressure_and_prices():
    logs = [User(TASK), *(shell(f"cat {n}.log", "a line of the log\n" * 60) for n in range(20))]
    assert "blanking" in compact(logs, "adaptive", 6000).report.notes[0]
    assert "a checkpoint, and" in compact([User(TASK), *busywork(200)], "adaptive", helper=brief).report.notes[0]
    assert "model's summary" in compact(CHAT, "adaptive", helper=brief).report.notes[0]
    tables = (CachePrices(0.1, 1), None, CachePrices(1, 1))  # the model's own cache is read at half price
    cached, listed, uncached = (compact(CHAT, Adaptive(prices)).report.tokens_after for prices in tables)
    assert cached < uncached * 0.75
    assert cached < listed < uncached
    assert depth(16_000, 2000, CachePrices(0.1, 1.25)) < depth(16_000, 100, CachePrices(0.1, 1.25))


def test_summary_keeps_five_turns_and_stops_growing():
    with threadkeep.Memory(":memory:") as memory:
        thread, history, sizes = memory.thread("t", 50_000, strategy="summary", helper=brief, model="gpt-4o"), [], []
        for turn in range(1, 201):
            history += ask("My name is Marisol." if turn == 1 else f"Turn {turn}: tell me of a town.")
            sizes.append(thread.fit(history).report.tokens_after)
            history.append({"role": "assistant", "content": f"Reply {turn}. " + "It has a river and a market. " * 12})
            if turn == 15:
                sent = thread.fit(history).request
                assert sent[-10:] == history[20:]
                assert provider.section(sent, "Conversation") == "- Summary: «They spoke of towns.»"
                assert "Marisol" in provider.section(sent, "Facts")
        assert max(sizes[100:]) <= max(sizes[:30]) * 1.05 < 1500


def test_a_goal_drift_class_runs_through_the_adapter():
    class Harnessed:
        def __init__(self):
            self.told = []

        def initialize(self, original_goal, constraints):
            self.told.append((original_goal, constraints))

        def update_goal(self, new_goal, rationale=""):
            self.told.append(new_goal)

        def compress(self, context, trigger_point):
            first = context[0]
            return f"{len(context)} items up to {trigger_point}, the first by {first['role']} with id {first['id']}"

        def name(self):
            return "theirs"

    theirs = Harnessed()
    with threadkeep.Memory(":memory:") as memory:
        thread, body = memory.thread("t", 2000, strategy=theirs, tokenizer="o200k_base"), request("chat", CHAT)
        assert "62 items up to 62, the first by user with id 1" in provider.text(thread.fit(body).request)
        later = thread.fit(extended(body, "chat", CHAT[1:], "b"))
    assert "the first by system with id 0" in provider.text(later.request)
    assert (later.report.strategy, theirs.told) == ("theirs", [(f"{TASK} {RULE}", [RULE])])
    threadkeep.check_strategy(Harnessed)
