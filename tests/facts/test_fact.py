import json
from datetime import UTC, datetime, timedelta, timezone

import pytest

from threadkeep.errors import UsageError
from threadkeep.facts import Fact, Operation

HOME = {"predicate": "lives in", "object": "Porto"}


def test_a_fact_survives_json():
    fact = Fact(
        **HOME,
        memory_id="f7",
        type="plan",
        source_turn_ids=("m1", "m2"),
        stated_at=datetime(2025, 3, 1, 9, tzinfo=timezone(timedelta(hours=2))),
        date="2025-04",
        conflicts_with=("f6",),
    )
    assert Fact.from_dict(json.loads(json.dumps(fact.to_dict()))) == fact
    assert fact.to_dict()["stated_at"] == "2025-03-01T07:00:00+00:00"


def test_naive_times_are_utc_and_numbers_are_read_as_text():
    fact = Fact.from_dict({"predicate": "seats", "object": 40, "expires_at": "2025-03-01", "source_turn_ids": [3]})
    assert (fact.object, fact.source_turn_ids, fact.expires_at) == ("40", ("3",), datetime(2025, 3, 1, tzinfo=UTC))


def test_half_a_surrogate_pair_is_kept():
    assert Fact(predicate="name", object="a\ud83d", source_turn_ids=("\ud83d",)).object == "a\ud83d"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"object": None}, "needs its object"),
        ({"colour": "red"}, "no field 'colour'"),
        ({"type": "rumour"}, "type must be 'fact', 'preference'"),
        ({"confidence": 1.5}, "confidence must be less than or equal to 1, not 1.5"),
        ({"importance": float("nan")}, "importance must be .*, not nan"),
        ({"requires_confirmation": "no"}, "requires_confirmation must be a valid boolean"),
        ({"source_turn_ids": "m1"}, "source_turn_ids must be a valid list"),
        ({"expires_at": "soon"}, "ISO time"),
        ({"date": "Friday"}, "ISO day or month"),
        ({"object": ["Porto"]}, "object must be a valid string"),
    ],
)
def test_a_bad_field_is_named(fields, message):
    with pytest.raises(UsageError, match=message):
        Fact.from_dict(HOME | fields)


@pytest.mark.parametrize(
    ("fact", "line"),
    [
        (Fact(**HOME), "user / lives in: Porto"),
        (Fact(subject="demo", predicate="time", object="9:30 (sharp)"), "demo / time: 9:30 (sharp)"),
        (
            Fact(
                subject="demo",
                predicate="date",
                object="Friday",
                date="2025-03-07",
                author="ana",
                requires_confirmation=True,
                confidence=0.5,
            ),
            "demo / date: Friday (2025-03-07) (tentative) (said by ana)",
        ),
    ],
)
def test_a_description_reads_back(fact, line):
    assert fact.describe() == line
    assert Fact.from_description(line) == fact


def test_a_description_is_one_line_and_names_an_author_only_if_that_is_news():
    assert Fact(subject="ana", author="ana", predicate="likes", object="a\nb").describe() == "ana / likes: a b"


def test_prose_is_no_description():
    with pytest.raises(UsageError, match="Expected a line"):
        Fact.from_description("The user lives in Porto.")


def test_an_operation_is_read_from_an_environment_action():
    action = {"operation": "append_memory", "memory_items": [HOME], "summary_text": None, "metadata": {}}
    operation = Operation.of(action)
    assert operation == Operation("append_memory", (Fact(**HOME),))
    assert Operation.of(operation.to_dict()) == Operation.of(operation) == operation


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("noop", "looks like"),
        ({"operation": "upsert"}, "Unknown operation"),
        ({"operation": "noop", "items": []}, "no field 'items'"),
        ({"operation": "append_memory"}, "at least one fact"),
        ({"operation": "append_memory", "memory_items": HOME}, "must be a list"),
        ({"operation": "append_memory", "memory_items": [{"predicate": "name"}]}, "needs its object"),
        ({"operation": "delete_memory", "memory_items": [{}]}, "needs its predicate"),
        ({"operation": "replace_summary", "summary_text": 3}, "must be a string"),
    ],
)
def test_a_bad_operation_says_what_is_wrong(action, message):
    with pytest.raises(UsageError, match=message):
        Operation.of(action)
