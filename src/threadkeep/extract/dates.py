"""Find English dates and clock times in text, and resolve the dates against the day on which they were said."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 3, "few": 3} | {
    word: n
    for n, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)  # noqa: SIM905
}
_DAYS_AWAY = {"today": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1, "last night": -1}
_DAYS_AWAY |= {"this morning": 0, "day after tomorrow": 2, "day before yesterday": -2}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_STEP = {"next": 1, "last": -1}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # As in the northern hemisphere.

_MONTH = r"""(?: jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
               | sep(?:t|tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? )"""
# With no day beside it, "may" and "march" are usually verbs and "Jan" is a name.
_LONE_MONTH = r"""(?: january | february | april | june | july | august | september | october | november | december
                    | (?-i: May(?!\ I\b) | March )
                    | (?: (?<=\bin\ ) | (?<=\bof\ ) | (?<=until\ ) | (?<=\bto\ )(?=\w+$) | (?<=early\ ) | (?<=late\ )
                        | (?<=mid[\ -]) | (?<=next\ ) )
                      (?: may | march | (?-i: jan ) | feb | mar | apr | jun | jul | aug | sept? | oct | nov | dec ) )"""
_WEEKDAY = r"(?: (?:mon|tues|wednes|thurs|fri|satur|sun)day | tues? | weds | thu(?:rs?)? | fri | (?-i: Mon|Wed|Sat ) )"
_DAY = r"(?: 3[01] | [12]\d | 0?[1-9] )"
_TH = r"(?: st | nd | rd | th )"
_TO = r"(?: \ ?[-–]\ ? | \ to\  )"
_YEAR = r"(?: 19 | 20 ) \d\d"
_COUNT = rf"(?: \d{{1,3}} | {'|'.join(map(re.escape, sorted(COUNTS, key=len, reverse=True)))} )"
_UNIT = r"(?: day | week | fortnight | month | year )"

DATE = re.compile(
    rf"""(?<![\w/.:$-]) (?:
        (?P<iso> {_YEAR} [-/] \d\d? (?: [-/] \d\d? )? )
      | (?: {_WEEKDAY} ,?\ (?:the\ )? )?
        (?: (?P<day> {_DAY} ) {_TH}? (?: {_TO} (?P<until> {_DAY} ) {_TH}? )? \ (?:of\ )? (?P<month> {_MONTH} )
          | (?P<month2> {_MONTH} ) \.?\ (?:the\ )? (?P<day2> {_DAY} ) {_TH}?
            (?: {_TO} (?P<until2> {_DAY} ) {_TH}? )? (?! :\d | \ ?[ap]m\b )
        ) (?: (?: ,\ ? | \  ) (?P<year> {_YEAR} ) )?
      | (?: {_WEEKDAY}\ the\ | (?<=\bthe\ ) ) (?P<nth> {_DAY} ) {_TH}
        (?= \ *+(?: $ | [^\w\ ] | (?: at|of|and|but|not|now|so|in|to|for|instead|after|this|next|then|because|as
                                     |is|works|rather|if|since|please|though|from|until|with|it|we|i )\b ) )
      | (?P<numeric> \d\d?/\d\d?/(?:{_YEAR}|\d\d)
        | (?: (?<=\bon\ ) | (?<=\bby\ ) | (?<=\bto\ ) | (?<=\bis\ ) ) \d\d?/\d\d? )
      | (?: (?P<which> this | next | last | coming )\ )? (?P<weekday> {_WEEKDAY} ) (?P<after> \ next\ week )?
      | (?P<near> day\ after\ tomorrow | day\ before\ yesterday | today | tonight | tomorrow | yesterday
                | last\ night | this\ morning )
      | (?: past | the\ last | last (?=\ {_COUNT}\ ) ) (?: \ (?P<span> {_COUNT} ) )?
        \ (?P<unit3> {_UNIT} )s? (?!\ of\b)
      | (?: (?P<end> end\ of\ (?:the\ )? )
        | (?P<step> this | next | last )\ ){{1,2}} (?P<period> weekend|week|month|year ) (?!\ of\b)
      | in\ (?P<ahead> {_COUNT} )\ (?P<unit> {_UNIT} )s?
      | (?P<away> {_COUNT} )\ (?P<unit2> {_UNIT} )s?\ (?P<way> ago | from\ now )
      | (?: (?P<part> early | mid | late | end\ of | this | next | last )[\ -] )?
        (?P<lone> {_LONE_MONTH} | {_MONTH} (?=\ {_YEAR}) ) (?: ,?\ (?:of\ )? (?P<year2> {_YEAR} ) )?
      | last\ (?P<season> {"|".join(_SEASONS)} ) | (?P<season2> {"|".join(_SEASONS)} )\ (?:of\ )? (?P<year4> {_YEAR} )
      | (?: q[1-4] (?:\ {_YEAR})? | (?: (?:this|next)\ | (?<=in\ the\ ) ) (?: spring|summer|autumn|fall|winter ) )
      | (?<=\b(?:by|on|at)\ ) (?: christmas | easter | halloween | thanksgiving )
      | (?: (?<=\b(?:in|of)\ ) | (?<=during\ ) ) (?P<year3> {_YEAR} )
    ) (?![\w/])""",
    re.VERBOSE | re.IGNORECASE,
)
TIME = re.compile(
    r"""(?<![\w:.$]) (?:
        \d\d? (?:[:.][0-5]\d)? \ ? (?: [ap]m | [ap]\.m\.? ) | [012]?\d:[0-5]\d | noon | midday | midnight
      | (?: half\ past | quarter\ (?:past|to) )\ \w+ | \w+\ o'clock
      | (?<=\bat\ ) (?: 1?\d | one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve )
        (?= $ | [,;] | \ (?: on|in|every|sharp|now|instead|tomorrow|today|not )\b )
    ) (?![\w:]) (?-i: \ (?: UTC | GMT | [A-Z]{1,3}T )\b )?""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Period:
    """The days that a date covers."""

    iso: str
    """Its day, month or year; for a week or a weekend, the first day."""
    last: date

    @property
    def first(self) -> date:
        return date.fromisoformat(f"{self.iso}-01-01"[:10])

    @property
    def end(self) -> datetime:
        """The first moment after it, in UTC."""
        return datetime(self.last.year, self.last.month, self.last.day, tzinfo=UTC) + timedelta(days=1)


def resolve(text: str | re.Match[str], at: datetime, *, past: bool = False) -> Period | None:
    """The first date in `text`, as meant at `at`; None if there is none or it is ambiguous, as "3/4" and "Q2" are.

    A date that could lie either side of `at` ("Friday", "3 March") is taken to be ahead, unless `past`.
    `text` may also be a match of `DATE`.
    """
    found = DATE.search(text) if isinstance(text, str) else text
    if not found:
        return None
    parts = {name.rstrip("234"): value.lower() for name, value in found.groupdict().items() if value}
    try:
        period = _calendar(parts, at.date(), past) or _relative(parts, at.date(), past)
    except (ValueError, OverflowError):  # 31 February, or a year out of range.
        return None
    return period if period and period.last < date.max else None


def _calendar(parts: dict[str, str], today: date, past: bool) -> Period | None:
    if "iso" in parts:
        numbers = [int(part) for part in re.split("[-/]", parts["iso"])]
        return _day(date(*numbers)) if len(numbers) == 3 else _month(date(numbers[0], numbers[1], 1), 0)
    if "numeric" in parts:
        return _numeric([int(part) for part in parts["numeric"].split("/")], today, past)
    year = int(parts["year"]) if "year" in parts else None
    if "month" in parts:
        first = _day_of_year(year, MONTHS.index(parts["month"][:3]) + 1, int(parts["day"]), today, past)
        return Period(first.iso, first.last.replace(day=max(first.last.day, int(parts.get("until", 0)))))
    if "nth" in parts:
        day = int(parts["nth"])
        months = (_month(today, -n if past else n).last for n in range(3))
        days = (last.replace(day=day) for last in months if day <= last.day)
        return _day(next(d for d in days if (d <= today if past else d >= today)))
    if "season" in parts:
        month = _SEASONS[parts["season"]]
        start = date(year or today.year - (today.month < month + 3) - (month == 12 and today.month < 3), month, 1)
        return Period(start.isoformat(), _month(start, 2).last)
    if "lone" in parts:
        month, step = MONTHS.index(parts["lone"][:3]) + 1, _STEP.get(parts.get("part", ""), 0)
        if year:
            return _month(date(year, month, 1), 0)
        way = step or (-1 if past else 1)
        return _month(today, way * ((way * (month - today.month)) % 12 or 12 * abs(step)))
    return Period(str(year), date(year, 12, 31)) if year else None


def _relative(parts: dict[str, str], today: date, past: bool) -> Period | None:
    if "near" in parts:
        return _day(today + timedelta(_DAYS_AWAY[parts["near"]]))
    if "weekday" in parts:
        offset, which = _WEEKDAYS.index(parts["weekday"][:3]) - today.weekday(), parts.get("which")
        if "after" in parts or which == "next":  # The one in next week.
            return _day(today + timedelta(offset + 7))
        if which == "last":
            return _day(today - timedelta(-offset % 7 or 7))
        return _day(today + timedelta(-(-offset % 7) if past else offset % 7))
    if "period" in parts:
        period = _period(parts["period"], today, _STEP.get(parts.get("step", ""), 0))
        return _day(period.last) if "end" in parts else period
    if count := parts.get("ahead") or parts.get("away"):
        steps = (COUNTS.get(count) or int(count)) * (-1 if parts.get("way") == "ago" else 1)
        unit = parts["unit"]
        return _day(today + timedelta(steps * _DAYS_IN[unit])) if unit in _DAYS_IN else _period(unit, today, steps)
    if unit := parts.get("unit", ""):  # "The past three weeks".
        count = parts.get("span", "a")
        days = (COUNTS.get(count) or int(count)) * (_DAYS_IN | {"month": 30, "year": 365})[unit]
        return Period((today - timedelta(days)).isoformat(), today)
    return None


def _period(unit: str, today: date, steps: int) -> Period:
    if unit == "year":
        return Period(f"{today.year + steps:04}", date(today.year + steps, 12, 31))
    if unit == "month":
        return _month(today, steps)
    sunday = today + timedelta(6 - today.weekday() + 7 * steps)
    return Period((sunday - timedelta(1 if unit == "weekend" else 6)).isoformat(), sunday)


def _numeric(numbers: list[int], today: date, past: bool) -> Period | None:
    month, day = sorted(numbers[:2])
    if month != day <= 12:
        return None
    year = numbers[2] if len(numbers) == 3 else None
    return _day_of_year(year + 2000 if year is not None and year < 100 else year, month, day, today, past)


def _day_of_year(year: int | None, month: int, day: int, today: date, past: bool) -> Period:
    if year is None:
        here, there = (today.month, today.day), (month, day)
        year = today.year - (there > here) if past else today.year + (there < here)
    return _day(date(year, month, day))


def _day(day: date) -> Period:
    return Period(day.isoformat(), day)


def _month(day: date, steps: int) -> Period:
    year, month = divmod(day.year * 12 + day.month - 1 + steps, 12)
    return Period(f"{year:04}-{month + 1:02}", date(year, month + 1, calendar.monthrange(year, month + 1)[1]))
