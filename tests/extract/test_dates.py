from datetime import UTC, datetime

import pytest

from threadkeep.extract.dates import DATE, TIME, resolve

WEDNESDAY = datetime(2025, 1, 15, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "ahead", "behind"),
    [
        ("tomorrow", "2025-01-16", "2025-01-16"),
        ("on Friday", "2025-01-17", "2025-01-10"),
        ("next Monday", "2025-01-20", "2025-01-20"),
        ("last Wednesday", "2025-01-08", "2025-01-08"),
        ("Tuesday next week", "2025-01-21", "2025-01-21"),
        ("by the 3rd", "2025-02-03", "2025-01-03"),
        ("the 9th of October", "2025-10-09", "2024-10-09"),
        ("Sept. 5, 2023", "2023-09-05", "2023-09-05"),
        ("2026-02-28", "2026-02-28", "2026-02-28"),
        ("on 3/22", "2025-03-22", "2024-03-22"),
        ("in may", "2025-05", "2024-05"),
        ("next January", "2026-01", "2026-01"),
        ("last month", "2024-12", "2024-12"),
        ("the end of next month", "2025-02-28", "2025-02-28"),
        ("this weekend", "2025-01-18", "2025-01-18"),
        ("in two weeks", "2025-01-29", "2025-01-29"),
        ("3 years ago", "2022", "2022"),
    ],
)
def test_a_date_is_resolved_against_the_day_it_was_said(text, ahead, behind):
    assert (resolve(text, WEDNESDAY).iso, resolve(text, WEDNESDAY, past=True).iso) == (ahead, behind)


@pytest.mark.parametrize("text", ["it may rain", "Jan said so", "on 3/4", "30 February", "the 3rd floor", "in Q2", ""])
def test_what_is_no_date_or_no_single_one_is_left_alone(text):
    assert resolve(text, WEDNESDAY) is None


def test_a_period_ends_after_its_last_day():
    assert resolve("next week", WEDNESDAY).end == datetime(2025, 1, 27, tzinfo=UTC)
    assert resolve("in February", WEDNESDAY).end == datetime(2025, 3, 1, tzinfo=UTC)


def test_clock_times():
    found = TIME.findall("at 4, or 9:30 CET, or 7 p.m. but not at 5 shops or for $3.50")
    assert found == ["4", "9:30 CET", "7 p.m."]


@pytest.mark.parametrize("text", ["June 3-10", "June 3 to 10", "3-10 June"])
def test_a_range_of_days_is_one_date_that_lasts_to_its_last_day(text):
    assert DATE.search(f"from {text} inclusive")[0] == text
    period = resolve(text, datetime(2025, 1, 6))
    assert (period.iso, period.last.isoformat()) == ("2025-06-03", "2025-06-10")
