"""The days that a query is about: "in May 2023", "on 3 June", "last week", "2023年5月"."""

import calendar
import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from threadkeep.extract.dates import MONTHS

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = {word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)}  # noqa: SIM905
_COUNTS |= {"a": 1, "an": 1, "couple of": 2, "few": 3, "twelve": 12, "两": 2}
_COUNTS |= {char: n for n, char in enumerate("一二三四五六七八九十", 1)}
_UNITS = {
    "day": 1,
    "week": 7,
    "month": 30,
    "year": 365,
    "天": 1,
    "日": 1,
    "周": 7,
    "週": 7,
    "星": 7,
    "月": 30,
    "年": 365,
}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
# A unit, and how many of them back from the present one.
_NAMED = {
    ("day", 0): "today|tonight|this morning|今天|今日",
    ("day", 1): "(?<!before )yesterday|last night|昨天|(?<!一)昨日",
    ("day", 2): "day before yesterday|前天|一昨日|おととい",
    ("week", 0): "this week(?:end)?|这周|本周|今週",
    ("week", 1): "last week(?:end)?(?! of)|past weekend|上周|上个?星期|先週",
    ("month", 0): "this month|这个月|本月|今月",
    ("month", 1): "last month(?! of)|上个月|先月",
    ("year", 0): "this year|今年",
    ("year", 1): "last year(?! of)|去年|昨年",
}

_MONTH = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = "(?P<unit>day|week|month|year)s?"

# Every ASCII pattern below holds one of these, and most queries hold none.
_ANY_DATE = re.compile(
    rf"(?<![a-z])(?:{_MONTH}|ago|last|past|today|tonight|yesterday|this (?:morning|week|month|year))|(?:19|20)\d\d"
)


class Period(NamedTuple):
    """Both ends are included."""

    first: date
    last: date


def periods(query: str, today: date) -> tuple[list[Period], str]:
    """The periods named in `query`, and the query without the words that name them."""
    found: list[Period] = []
    if query.isascii() and not _ANY_DATE.search(query.lower()):
        return found, query
    for pattern, read in _READERS:
        for match in list(pattern.finditer(query))[:8]:
            try:
                found += list(read(match, today))
            except (ValueError, OverflowError):  # No such day.
                continue
            query = query.replace(match[0], " ", 1)
    return found, query


def _calendar(match: re.Match[str], today: date) -> Iterator[Period]:
    """Without a year, the month or day may be that of any recent year."""
    parts = match.groupdict()
    name, day = parts.get("month"), parts.get("day")
    for year in [int(parts["year"])] if parts.get("year") else range(today.year, today.year - 4, -1):
        if not name:
            yield Period(date(year, 1, 1), date(year, 12, 31))
            continue
        month = int(name) if name.isdigit() else MONTHS.index(name[:3].lower()) + 1
        if not day:
            yield _months(year, month)
        elif (month, int(day)) != (2, 29) or calendar.isleap(year):
            yield Period(date(year, month, int(day)), date(year, month, int(day)))


def _months(year: int, month: int, length: int = 1) -> Period:
    first, after = (date(n // 12, n % 12 + 1, 1) for n in (year * 12 + month - 1, year * 12 + month - 1 + length))
    return Period(first, after - timedelta(1))


def _season(match: re.Match[str], today: date) -> Iterator[Period]:
    """As in the northern hemisphere."""
    month = _SEASONS[match["season"].lower()]
    if not (year := match.groupdict().get("year")):
        seasons = (_months(today.year - back, month, 3) for back in range(3))
        yield next(season for season in seasons if season.last < today)
        return
    yield _months(int(year), month, 3)
    if month == 12:
        yield _months(int(year) - 1, month, 3)


def _named(unit: str, back: int) -> Callable[[re.Match[str], date], Iterator[Period]]:
    def read(_: re.Match[str], today: date) -> Iterator[Period]:
        if unit == "day":
            yield Period(today - timedelta(back), today - timedelta(back))
        elif unit == "week":
            monday = today - timedelta(today.weekday() + 7 * back)
            yield Period(monday, monday + timedelta(6))
        else:
            yield _months(today.year, today.month - back) if unit == "month" else _months(today.year - back, 1, 12)

    return read


def _days(match: re.Match[str]) -> tuple[int, int]:
    count, unit = (match["count"] or "a").lower(), _UNITS[match["unit"].lower()]
    return (int(count) if count.isdigit() else _COUNTS[count]) * unit, unit


def _ago(match: re.Match[str], today: date) -> Iterator[Period]:
    days, unit = _days(match)
    yield Period(today - timedelta(days + unit // 2), today - timedelta(days - unit // 2))


def _past(match: re.Match[str], today: date) -> Iterator[Period]:
    yield Period(today - timedelta(_days(match)[0]), today)


def _weekday(match: re.Match[str], today: date) -> Iterator[Period]:
    day = today - timedelta((today.weekday() - _WEEKDAYS.index(match["weekday"].lower()) - 1) % 7 + 1)
    yield Period(day, day)


# Longer forms first. Not `\b`, which finds no boundary beside a Chinese character.
_READERS = [
    (re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", re.IGNORECASE), read)
    for pattern, read in (
        (rf"{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?", _calendar),
        (rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?", _calendar),
        (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"(?:in|during|of|since|last|this|early|late|mid)[ -]{_MONTH}", _calendar),
        (rf"(?P<season>{'|'.join(_SEASONS)}) (?:of )?{_YEAR}", _season),
        (rf"last (?P<season>{'|'.join(_SEASONS)})", _season),
        (rf"(?:in|during|of) {_YEAR}", _calendar),
        (rf"{_YEAR}年", _calendar),
        (rf"{_COUNT} {_UNIT} ago", _ago),
        (rf"{_COUNT}[个ヶか]?(?P<unit>[天日周週星月年])[期間]?前", _ago),
        (rf"(?:past|the last|last(?= {_COUNT.replace('?P<count>', '?:')} )) (?:{_COUNT} )?{_UNIT}(?! of)", _past),
        *((words, _named(*meaning)) for meaning, words in _NAMED.items()),
        (rf"(?:last|past) (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
    )
]
