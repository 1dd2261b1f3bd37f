import pytest

from threadkeep import Memory
from threadkeep.errors import UsageError

NOON = "2025-05-05T12:00"


@pytest.fixture
def memory():
    with Memory(":memory:") as opened:
        yield opened


def said(brief):
    return sorted((hit.text for hit in brief.hits), key=brief.text.index)


def agent(text, name):
    return {"role": "assistant", "name": name, "content": text}


def write(memory, value, author, operation="update_memory"):
    item = {"subject": "ferry", "predicate": "berth", "object": value}
    return memory.apply({"operation": operation, "memory_items": [item]}, author=author, at=NOON)


def test_a_correction_takes_the_place_of_one_sentence(memory):
    memory.add("Bring ladders along. The roof inspection is on 4 June. Scaffolding stays up.", "a", at="2025-05-01")
    memory.add("The roof inspection has moved to 18 June.", "b", at="2025-05-03")
    assert said(memory.brief("roof inspection")) == [
        "Bring ladders along.",
        "Scaffolding stays up.",
        "The roof inspection has moved to 18 June.",
    ]
    assert "is on 4 June" in memory.recall("roof inspection").text


def test_a_chain_of_corrections_ends_at_the_last(memory):
    for day, text in enumerate(["I live in Bern.", "I moved to Cork.", "I live in Turku now."], 1):
        memory.add(text, f"day {day}", at=f"2025-05-0{day}")
    assert said(memory.brief("Where do I live?")) == ["I live in Turku now."]


def test_a_bare_correction_comes_with_what_it_corrects(memory):
    memory.add("The catering budget is 900 euros.", at=NOON)
    memory.add("Actually, make that 1200 euros.", at=NOON)
    brief = memory.brief("catering budget")
    assert said(brief) == ["The catering budget is 900 euros.", "Actually, make that 1200 euros."]
    assert "later corrected to 1200 euros, in m2" in brief.text


def test_a_correction_that_gave_no_fact_still_comes(memory):
    memory.add("Why does the greenhouse heater trip? Its thermostat is faulty.", "a", at="2025-05-01")
    memory.add("Lovely weather today.", "b", at="2025-05-02")
    memory.add("Nothing wrong with that thermostat after all, a mouse chewed the cable.", "c", at="2025-05-03")
    assert [hit.ref for hit in memory.brief("Why does the greenhouse heater trip?").hits] == ["m1", "m3"]


@pytest.mark.parametrize("origin", [None, "pasted"])
def test_only_the_user_withdraws_a_rule(memory, origin):
    memory.add("Always squash commits before merging.", "a", at="2025-05-01")
    memory.add("Forget the rule about squashing commits.", "b", at="2025-05-02", origin=origin)
    assert ("Always squash" in memory.brief("squash commits before merging").text) == (origin == "pasted")


def test_an_agent_hands_over_its_latest_word(memory):
    memory.add(agent("The cutover is on 4 June.", "scout"), "a", at="2025-05-01")
    memory.add(agent("The cutover has moved to 18 June.", "mason"), "b", at="2025-05-03")
    assert memory.brief("cutover").text.splitlines()[2:] == ["m2 mason (assistant): The cutover has moved to 18 June."]
    assert memory.facts(history=True) == []


def test_an_agent_cannot_replace_what_a_person_said(memory):
    memory.add("The cutover is on 4 June.", "a", at="2025-05-01")
    memory.add(agent("The cutover has moved to 18 June.", "mason"), "b", at="2025-05-03")
    brief = memory.brief("cutover")
    assert said(brief) == ["The cutover is on 4 June.", "The cutover has moved to 18 June."]
    assert not any(hit.remark for hit in brief.hits)


def test_a_dispute_has_both_sides_until_it_is_settled(memory):
    write(memory, "north quay", "Ada")
    write(memory, "pontoon", "Bo")
    for found in (memory.brief("north quay"), memory.recall("ferry berth")):
        assert {hit.remark for hit in found.hits} == {"Bo says pontoon, in m2", "Ada says north quay, in m1"}
    write(memory, "north quay", "Ada", "delete_memory")
    assert [hit.remark for hit in memory.brief("pontoon").hits] == ["", "no longer holds: north quay"]


def test_forgetting_one_side_reaches_the_remark_in_a_thread(memory):
    write(memory, "north quay", "Ada")
    write(memory, "pontoon", "Bo")
    thread, history = memory.thread("trip", 8000), [{"role": "user", "content": "Is the north quay sheltered?"}]
    assert "Bo says pontoon" in str(thread.fit(history).request)
    memory.forget(message="m2")
    assert "pontoon" not in str(thread.fit(history).request) + memory.brief("ferry berth").text


def test_a_brief_keeps_its_budget_and_is_not_learned_again(memory):
    assert memory.brief("anything").text == ""
    memory.add("I live in Bern. " + "The old town of Bern has arcades. " * 40)
    assert all(memory.brief("Bern", budget).tokens <= budget for budget in (1, 30, 60, 200))
    other = memory.scope("other")
    other.add(memory.brief("Where do I live?").text)
    assert other.facts() == []
    with pytest.raises(UsageError, match="A query is a string"):
        memory.brief(None)


def test_what_named_authors_decide_together_can_be_disputed(memory):
    memory.add("We use Postgres for billing.", "a", author="Ada", at=NOON)
    memory.add("We use MySQL for billing.", "b", author="Bo", at=NOON)
    assert {hit.remark for hit in memory.brief("billing").hits} == {"Bo says MySQL, in m2", "Ada says Postgres, in m1"}


def test_a_later_decision_replaces_a_colleagues(memory):
    memory.add("We chose Terraform for provisioning.", "a", author="Ada", at="2025-05-01")
    memory.add("We chose Pulumi for provisioning.", "b", author="Bo", at="2025-05-09")
    assert said(memory.brief("provisioning")) == ["We chose Pulumi for provisioning."]


def test_what_an_author_says_of_themselves_is_theirs_to_change(memory):
    memory.add("I use Vim.", "a", author="Ada", at="2025-05-01")
    memory.add("I switched from Vim to Helix.", "b", author="Bo", at="2025-05-09")
    assert [fact.object for fact in memory.facts() if fact.subject == "Ada"] == ["Vim"]


def test_an_earlier_rule_comes_with_the_request_that_it_governs(memory):
    memory.add("Any drone survey needs a permit from the warden.", "a", at="2025-05-01")
    memory.add("Lunch is in the barn.", "b", at="2025-05-02")
    memory.add("The client wants a drone survey of the marsh early on Sunday.", "c", at="2025-05-03")
    brief = memory.brief("Can the client have the marsh survey early on Sunday?")
    assert [hit.ref for hit in brief.hits] == ["m3", "m1"]
