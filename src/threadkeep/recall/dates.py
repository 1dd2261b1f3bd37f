"""The days that a query is about: "in May 2023", "on 3 June", "last week", "2023年5月"."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from threadkeep.extract.dates import DATE, MONTHS, resolve

Days = tuple[date, date]
"""The first and the last."""

_MOST, _YEARS_BACK = 8, 4
_ROUGHLY = {"week": 3, "fortnight": 3}  # Days either way: "two weeks ago" is seldom exactly 14 days.
_YEAR = re.compile(r"\d{4}")
_PREPOSITION = re.compile(r"\b(?:in|during|of|since) $", re.IGNORECASE)

# Chinese and Japanese dates are put into English, which is what `resolve` reads.
_NAMED = {
    "day before yesterday": "前天|一昨日|おととい",
    "today": "今天|今日",
    "yesterday": "昨天|昨日",
    "this week": "这周|本周|今週",
    "last week": "上周|上个?星期|先週",
    "this month": "这个月|本月|今月",
    "last month": "上个月|先月",
    "this year": "今年",
    "last year": "去年|昨年",
}
_COUNTS = {"两": 2} | {char: n for n, char in enumerate("一二三四五六七八九十", 1)}
_UNITS = {"天": "day", "日": "day", "周": "week", "週": "week", "星": "week", "月": "month", "年": "year"}
_AGO = re.compile(rf"(\d{{1,3}}|[{''.join(_COUNTS)}])[个ヶか]?([{''.join(_UNITS)}])[期間]?前")
_CALENDAR = re.compile(r"(?<!\d)(?:(\d{4})年)?(1[0-2]|0?[1-9])月(?:(\d\d?)[日号])?")


def periods(query: str, now: datetime) -> tuple[list[Days], str]:
    """The periods named in `query`, and the query without the words that name them."""
    query = query if query.isascii() else _in_english(query)
    found: list[Days] = []
    for match in reversed(list(DATE.finditer(query))[:_MOST]):
        if not _is_a_subject(match) and (meant := [days for days in _meanings(match, now) if days[0] <= now.date()]):
            found[:0] = meant
            query = f"{query[: match.start()]} {query[match.end() :]}"
    return found, query


def _is_a_subject(match: re.Match[str]) -> bool:
    """In "the Friday meeting" or "April's birthday", the date is not when anything was said."""
    if match["lone"] and not (match["part"] or match["year2"]):
        return not _PREPOSITION.search(match.string[: match.start()])
    return bool(match["nth"] or (match["weekday"] and not match["which"]))


def _meanings(match: re.Match[str], now: datetime) -> Iterator[Days]:
    """A month or a day without a year may be that of any recent year."""
    is_yearly = any(match.group("month", "month2", "lone")) and not _YEAR.search(match[0])
    slack = timedelta(_ROUGHLY.get((match["unit2"] or "").lower(), 0))
    for back in range(min(_YEARS_BACK, now.year - 1) if is_yearly else 1):
        if period := resolve(match, now - timedelta(round(back * 365.25)), past=True):
            yield max(period.first, date.min + slack) - slack, period.last + slack


def _in_english(query: str) -> str:
    query = _AGO.sub(lambda ago: f" {_COUNTS.get(ago[1], ago[1])} {_UNITS[ago[2]]}s ago ", query)
    query = _CALENDAR.sub(lambda on: f" {on[3] or 'in'} {MONTHS[int(on[2]) - 1]} {on[1] or ''} ", query)
    query = re.sub(r"(\d{4})年", r" in \1 ", query)
    for english, names in _NAMED.items():
        query = re.sub(names, f" {english} ", query)
    return query
