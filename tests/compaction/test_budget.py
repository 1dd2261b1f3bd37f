import pytest
from support import provider

import threadkeep
from threadkeep import BudgetManager

PIN = "My API key expires on March 1st."
TOPICS = ("gardening", "chess openings", "sourdough", "cycling", "astronomy", "watercolour")


def note(n):
    return f"Note {n} on {TOPICS[n % 6]}: " + f"more thoughts about {TOPICS[n % 6]}, " * 25


def test_30_turns_never_exceed_the_budget_and_a_pin_survives():
    manager = BudgetManager(2000)
    manager.add(PIN, importance=0, pinned=True)
    for n in range(30):
        manager.add(note(n))
        prompt = manager.prompt(f"Tell me about {TOPICS[n % 6]}.")
        assert provider.tokens(prompt) <= manager.tokens <= 2000
        assert PIN in prompt
    assert len(manager.evicted) > 10


def test_just_enough_is_evicted_lowest_scores_first():
    manager = BudgetManager(1500)
    items = [manager.add(f"{n}" + " word" * 48, importance=n * 7 % 40 / 40) for n in range(40)]
    assert manager.tokens == 2000
    manager.fit()
    assert manager.tokens == 1500
    assert set(manager.evicted) == set(sorted(items, key=lambda item: item.importance)[:10])
    assert max(item.score for item in manager.evicted) < min(item.score for item in manager.items)


@pytest.mark.parametrize("reason", ["relevance", "recency", "use"])
def test_each_of_the_measures_can_save_a_note(reason):
    manager = BudgetManager(1000)
    saved = manager.add("The sourdough starter needs rye flour.") if reason != "recency" else None
    lost = manager.add("The bicycle chain was oiled last week.")
    for _ in range(3):
        manager.fit("Which flour does the sourdough starter need?" if reason == "use" else "")
    saved = saved or manager.add("The sourdough starter needs rye flour.")
    manager.budget = max(saved.tokens, lost.tokens)
    assert manager.fit("How do I feed my starter for sourdough?" if reason == "relevance" else "") == [saved]


def test_an_evicted_note_can_be_recalled():
    manager = BudgetManager(300)
    key = manager.add("The spare key is under the blue flowerpot.", importance=0.1)
    for n in range(6):
        manager.add(note(n))
        manager.fit()
    assert key.evicted
    assert manager.recall("Where is the spare key?") == [key]
    assert "flowerpot" in manager.prompt("Where is the spare key?")


def test_pins_beyond_the_budget_are_refused():
    manager = BudgetManager(20)
    with pytest.raises(threadkeep.BudgetError, match="pins"):
        manager.add(note(0), pinned=True)
    assert manager.items == []
