from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadkeep.errors import UsageError
from threadkeep.facts import Fact, Ledger


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)


def write(ledger, value, on, *, how="update", author="user", turn=None, predicate="lives in", **fields):
    item = {"predicate": predicate, "object": value, "source_turn_ids": [turn or f"t{on}"], **fields}
    return ledger.apply({"operation": f"{how}_memory", "memory_items": [item]}, author=author, at=day(on))


def values(facts):
    return [fact.object for fact in facts]


def test_an_update_keeps_the_old_row_and_returns_both():
    ledger = Ledger()
    write(ledger, "Porto", 1)
    old, new = write(ledger, "Lyon", 5)
    assert (old.memory_id, old.status, old.ended_at, old.ended_by) == ("f1", "superseded", day(5), ("t5",))
    assert (new.memory_id, new.updated_from_memory_id) == ("f2", "f1")
    assert ledger.history("f1") == ledger.history("f2") == [old, new]
    assert [values(ledger.as_of(day(n))) for n in (0, 3, 5)] == [[], ["Porto"], ["Lyon"]]


def test_a_repeated_statement_is_one_fact_with_a_bounded_list_of_sources():
    ledger = Ledger()
    for n in range(100):
        write(ledger, "porto." if n else "Porto", n, how="append")
    (fact,) = ledger.all()
    assert (fact.object, len(fact.source_turn_ids)) == ("Porto", 16)
    assert ledger.citing("t0") == ledger.citing("t99") == [fact]


def test_other_subjects_and_many_valued_attributes_are_left_alone():
    ledger = Ledger()
    write(ledger, "Porto", 1)
    write(ledger, "Lyon", 2, subject="Ana")
    write(ledger, "jazz", 3, predicate="likes")
    write(ledger, "folk", 4, predicate="likes")
    assert values(ledger.active()) == ["Porto", "Lyon", "jazz", "folk"]


def test_an_update_that_names_a_fact_replaces_that_one_only():
    ledger = Ledger()
    write(ledger, "Atlas", 1, how="append", predicate="works on")
    write(ledger, "Lumen", 2, how="append", predicate="works on")
    ledger.apply({"operation": "update_memory", "memory_items": [{"memory_id": "f1", "object": "Borealis"}]})
    assert [fact.describe() for fact in ledger.active()] == ["user / works on: Lumen", "user / works on: Borealis"]


def test_a_tentative_value_waits_beside_the_firm_one_until_it_is_confirmed():
    ledger = Ledger()
    write(ledger, "Porto", 1)
    write(ledger, "Lyon", 2, requires_confirmation=True)
    write(ledger, "Porto", 3)
    assert values(ledger.active()) == ["Porto", "Lyon"]
    write(ledger, "Lyon", 4)
    assert [fact.describe() for fact in ledger.active()] == ["user / lives in: Lyon"]
    ledger.retract(["t4"], day(5))
    assert [fact.describe() for fact in ledger.active()] == [
        "user / lives in: Porto",
        "user / lives in: Lyon (tentative)",
    ]


def test_old_logs_go_into_the_history():
    ledger = Ledger()
    for value, on in [("Oslo", 30), ("Porto", 10), ("Lyon", 20), ("Lyon", 21)]:
        write(ledger, value, on)
    assert values(ledger.active()) == ["Oslo"]
    assert values(ledger.history("f1")) == ["Porto", "Lyon", "Oslo"]
    assert [values(ledger.as_of(day(n))) for n in (15, 25, 35)] == [["Porto"], ["Lyon"], ["Oslo"]]


def test_an_old_log_does_not_beat_a_later_restatement_or_undo_a_deletion():
    ledger = Ledger()
    for value, on in [("Porto", 1), ("Porto", 30), ("Lyon", 20)]:
        write(ledger, value, on)
    assert values(ledger.active()) == ["Porto"]
    write(ledger, "Porto", 40, how="delete")
    write(ledger, "Porto", 35)
    assert ledger.active() == []


def test_two_authors_on_one_day_conflict_until_a_later_statement():
    ledger = Ledger()
    write(ledger, "May", 1, subject="launch", predicate="date", author="ana")
    write(ledger, "June", 1.2, subject="launch", predicate="date", author="bo")
    ((first, second),) = ledger.conflicts()
    assert (first.conflicts_with, second.conflicts_with) == (("f2",), ("f1",))
    assert second.describe() == "launch / date: June (disputed) (said by bo)"
    write(ledger, "May", 4, subject="launch", predicate="date", author="cy")
    assert (values(ledger.active()), ledger.conflicts()) == (["May"], [])


def test_an_explicit_correction_or_ones_own_word_is_no_conflict():
    ledger = Ledger()
    write(ledger, "Porto", 1, subject="ana", author="bo")
    write(ledger, "Braga", 1, subject="ana", author="cy", updated_from_memory_id="f1")
    write(ledger, "Lyon", 1, subject="ana", author="ana")
    assert (values(ledger.active()), ledger.conflicts()) == (["Lyon"], [])


def test_agents_record_decisions_under_their_name_without_a_source():
    ledger = Ledger()
    for author, note in [("planner", "schema is frozen"), ("coder", "tests pass")]:
        item = {"type": "decision", "subject": "task", "predicate": "hand-over note", "object": note}
        ledger.apply({"operation": "append_memory", "memory_items": [item]}, author=author, at=day(1))
    assert ([fact.author for fact in ledger.active()], ledger.conflicts()) == (["planner", "coder"], [])


def test_an_overdue_fact_shows_as_expired_and_can_be_said_again():
    ledger = Ledger()
    write(ledger, "flu", 1, predicate="has", expires_at=day(8))
    assert (values(ledger.active(day(7))), ledger.active(day(8))) == (["flu"], [])
    assert [fact.status for fact in ledger.all(day(8))] == ["expired"]
    write(ledger, "flu", 90, predicate="has", expires_at=day(97))
    assert [fact.memory_id for fact in ledger.active(day(91))] == ["f2"]


def test_retracting_turns_undoes_them_in_any_order():
    ledger = Ledger()
    for on, value in enumerate(["Porto", "Lyon", "Oslo"], 1):
        write(ledger, value, on)
    ledger.retract(["t2"], day(9))
    assert (values(ledger.active()), values(ledger.as_of(day(2.5)))) == (["Oslo"], ["Porto"])
    ledger.retract(["t3"], day(9))
    assert values(ledger.active()) == ["Porto"]
    write(ledger, "", 10, how="delete")
    assert ledger.active() == []
    assert values(ledger.retract(["t10"], day(11))) == values(ledger.active()) == ["Porto"]


def test_a_fact_with_another_source_outlives_a_retraction_but_not_its_quotation():
    ledger = Ledger()
    write(ledger, "Porto", 1, source_text="I live in Porto, by the prison.")
    write(ledger, "Porto", 2)
    (fact,) = ledger.retract(["t1"], day(3))
    assert (fact.status, fact.source_turn_ids, fact.source_text) == ("active", ("t2",), "")


def test_a_bad_item_leaves_the_ledger_as_it_was():
    ledger = Ledger()
    items = [{"predicate": "name", "object": "Ana"}, {"memory_id": "f9", "object": "Bea"}]
    with pytest.raises(UsageError, match="no fact 'f9'"):
        ledger.apply({"operation": "update_memory", "memory_items": items})
    assert (len(ledger), ledger.next_id) == (0, 1)


def test_ids_are_never_reused_and_the_summary_is_replaced():
    ledger = Ledger([Fact.from_description("user / name: Ana"), Fact(memory_id="f4", predicate="age", object="30")])
    ledger.remove("f5")
    assert [fact.memory_id for fact in write(ledger, "Porto", 1)] == ["f6"]
    assert ledger.apply({"operation": "replace_summary", "summary_text": "So far, so good."}) == []
    assert (ledger.summary, ledger.mentioning("Ana"), ledger.history("f5")) == ("So far, so good.", [], [])


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["update", "update", "update", "delete", "retract"]),
        st.sampled_from(["Porto", "Lyon", "Oslo"]),
        st.sampled_from(["bo", "cy"]),
        st.booleans(),
        st.integers(0, 12),
    ),
    max_size=14,
)


@settings(max_examples=400)
@given(STEPS)
def test_invariants_hold_after_any_history(steps):
    ledger, mirror, gone = Ledger(), Ledger(), set()
    for number, (how, value, author, tentative, on) in enumerate(steps):
        if how == "retract":
            gone.add(turn := f"m{on % (number + 1)}")
            changed = ledger.retract([turn], day(20))
        else:
            turn = f"m{number}"
            changed = write(ledger, value, on / 2, how=how, author=author, turn=turn, requires_confirmation=tentative)
        for fact in changed:
            mirror.put(fact)
        assert mirror.all() == ledger.all()
        firm = [fact for fact in ledger.active() if not fact.requires_confirmation]
        assert len(set(values(firm))) == len(firm)
        for fact in firm:
            assert set(fact.conflicts_with) == {other.memory_id for other in firm if other is not fact}
        for fact in ledger.active():
            assert fact.source_turn_ids
            assert gone.isdisjoint(fact.source_turn_ids)
            assert fact in ledger.history(fact.memory_id)
