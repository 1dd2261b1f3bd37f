from datetime import date, datetime

import pytest

from threadkeep.recall.dates import periods

WEDNESDAY = datetime(2024, 6, 12)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("in May 2023", "2023-05-01", "2023-05-31"),
        ("on 3rd of June, 2022", "2022-06-03", "2022-06-03"),
        ("on Sept. 9, 2021", "2021-09-09", "2021-09-09"),
        ("2023-12-31", "2023-12-31", "2023-12-31"),
        ("in February", "2024-02-01", "2024-02-29"),
        ("during 2020", "2020-01-01", "2020-12-31"),
        ("summer of 2022", "2022-06-01", "2022-08-31"),
        ("last summer", "2023-06-01", "2023-08-31"),
        ("yesterday", "2024-06-11", "2024-06-11"),
        ("the day before yesterday", "2024-06-10", "2024-06-10"),
        ("last week", "2024-06-03", "2024-06-09"),
        ("last Wednesday", "2024-06-05", "2024-06-05"),
        ("last month", "2024-05-01", "2024-05-31"),
        ("last year", "2023-01-01", "2023-12-31"),
        ("10 days ago", "2024-06-02", "2024-06-02"),
        ("two weeks ago", "2024-05-26", "2024-06-01"),
        ("in the past three days", "2024-06-09", "2024-06-12"),
        ("the last week of August 2023", "2023-08-01", "2023-08-31"),
        ("我2023年5月去了哪里", "2023-05-01", "2023-05-31"),
        ("我上周做了什么", "2024-06-03", "2024-06-09"),
        ("in June, 2022", "2022-06-01", "2022-06-30"),
        ("on December 1,2023", "2023-12-01", "2023-12-01"),
        ("2023/5", "2023-05-01", "2023-05-31"),
        ("last winter", "2023-12-01", "2024-02-29"),
        ("over the past few weeks", "2024-05-22", "2024-06-12"),
        ("1月に何をした", "2024-01-01", "2024-01-31"),
        ("6月3日的会议", "2024-06-03", "2024-06-03"),
        ("2022年的旅行", "2022-01-01", "2022-12-31"),
        ("三天前", "2024-06-09", "2024-06-09"),
        ("先月の旅行", "2024-05-01", "2024-05-31"),
    ],
)
def test_periods(words, first, last):
    assert periods(words, WEDNESDAY)[0][0] == (date.fromisoformat(first), date.fromisoformat(last))


@pytest.mark.parametrize(
    "words",
    [
        "May I march on?",
        "the Friday meeting",
        "What did April say?",
        "next week",
        "port 2023",
        "2023-13-45",
        "v1.2023-5x",
        "the last one",
    ],
)
def test_no_period(words):
    assert periods(words, WEDNESDAY) == ([], words)


def test_a_month_without_a_year_is_that_of_any_recent_year():
    found, rest = periods("hiking in March", WEDNESDAY)
    assert [first.year for first, _ in found] == [2024, 2023, 2022, 2021]
    assert rest.split() == ["hiking", "in"]


def test_the_edge_of_the_calendar():
    assert periods("999 years ago, last winter, last year", datetime(1, 1, 1))[0] == []
