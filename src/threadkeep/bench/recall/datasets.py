"""LoCoMo and LongMemEval files, read into one shape."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from threadkeep.bench.shapes import Fields, objects, read_objects
from threadkeep.errors import FormatError
from threadkeep.extract.dates import MONTHS

Place = tuple[int, int]
"""Of a turn: its conversation in the history, and its place there."""

_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
# Not strptime, whose month names change with the locale.
_LOCOMO_TIME = re.compile(r"(\d\d?):(\d\d) ?([ap])m on (\d\d?) ([a-z]{3})[a-z]*,? (\d{4})")
# The labels hold slips such as "D8:6; D9:17" and "D:11:26".
_LOCOMO_TURN = re.compile(r"D:?0*(\d+):0*(\d+)")


@dataclass(frozen=True)
class LabelledTurn:
    role: str
    speaker: str
    text: str


@dataclass(frozen=True)
class LabelledChat:
    at: datetime
    turns: tuple[LabelledTurn, ...]


@dataclass(frozen=True)
class Question:
    id: str
    category: str
    text: str
    answer: str
    is_answerable: bool
    turns: frozenset[Place]
    conversations: frozenset[int]
    """With `turns`, its evidence."""
    asked_on: datetime | None = None


@dataclass(frozen=True)
class Haystack:
    id: str
    conversations: tuple[LabelledChat, ...]
    questions: tuple[Question, ...]


def read_histories(path: Path) -> list[Haystack]:
    histories = [_history(fields, number) for number, fields in enumerate(read_objects(path, "item"), 1)]
    if twice := [name for name, times in Counter(each.id for each in histories).items() if times > 1]:
        raise FormatError(f"{path}: more than one item has the id {twice[0]!r:.60}.")
    return histories


def _history(fields: Fields, number: int) -> Haystack:
    if "haystack_sessions" in fields.values:
        return _longmemeval(fields)
    if "qa" in fields.values:
        return _locomo(fields, fields.get("sample_id", str, f"sample-{number}"))
    raise fields.wrong("it is neither LoCoMo, which has 'qa', nor LongMemEval, which has 'haystack_sessions'")


def _longmemeval(fields: Fields) -> Haystack:
    name, sessions = fields.get("question_id", str), fields.get("haystack_sessions", list)
    # Some public copies have lost the ids. The labelled turns still show which sessions are evidence.
    ids, dates = fields.texts("haystack_session_ids", [""] * len(sessions)), fields.texts("haystack_dates")
    if not len(sessions) == len(ids) == len(dates):
        raise fields.wrong(f"it has {len(sessions)} sessions, {len(ids)} session ids and {len(dates)} dates")
    listed = [objects(turns, f"{fields.place}, session {n}, turn") for n, turns in enumerate(sessions, 1)]
    conversations = (
        LabelledChat(_time(date, fields), tuple(map(_longmemeval_turn, turns)))
        for date, turns in zip(dates, listed, strict=True)
    )
    places = frozenset(
        (n, m) for n, turns in enumerate(listed) for m, turn in enumerate(turns) if turn.get("has_answer", bool, False)
    )
    named = frozenset(ids.index(each) for each in fields.texts("answer_session_ids", []) if each in ids)
    question = Question(
        id=name,
        category=fields.get("question_type", str),
        text=fields.get("question", str),
        answer=fields.get("answer", str),
        is_answerable=not name.endswith("_abs"),
        turns=places,
        conversations=named or frozenset(n for n, _ in places),
        asked_on=_time(date, fields) if (date := fields.get("question_date", str, "")) else None,
    )
    return Haystack(name, tuple(conversations), (question,))


def _longmemeval_turn(fields: Fields) -> LabelledTurn:
    if (role := fields.get("role", str)) not in ("user", "assistant"):
        raise fields.wrong(f"its role is {role!r:.60}, not user or assistant")
    return LabelledTurn(role, "", fields.get("content", str))


def _locomo(fields: Fields, name: str) -> Haystack:
    sessions, conversations, places = fields.object("conversation"), [], dict[tuple[str, str], Place]()
    keys = [key for key in sessions.values if re.fullmatch(r"session_\d{1,9}", key)]
    for n, key in enumerate(sorted(keys, key=lambda key: int(key.removeprefix("session_")))):
        turns = sessions.objects(key)
        at = _time(sessions.get(f"{key}_date_time", str), sessions)
        conversations.append(LabelledChat(at, tuple(map(_locomo_turn, turns))))
        places |= {ref: (n, m) for m, turn in enumerate(turns) for ref in _LOCOMO_TURN.findall(turn.get("dia_id", str))}
    questions = []
    for n, asked in enumerate(fields.objects("qa"), 1):
        number = asked.get("category", int)
        category = _LOCOMO_CATEGORIES.get(number, str(number))
        is_answerable = category != "adversarial"
        cited = _LOCOMO_TURN.findall(" ".join(asked.texts("evidence", [])))
        evidence = frozenset(places[ref] for ref in cited if ref in places)
        texts = asked.get("question", str), asked.get("answer", str) if is_answerable else ""
        sources = frozenset(conversation for conversation, _ in evidence)
        questions.append(Question(f"{name}-{n}", category, *texts, is_answerable, evidence, sources))
    return Haystack(name, tuple(conversations), tuple(questions))


def _locomo_turn(fields: Fields) -> LabelledTurn:
    caption = fields.get("blip_caption", str, "")
    return LabelledTurn(
        "user", fields.get("speaker", str), fields.get("text", str) + f" [image: {caption}]" * bool(caption)
    )


def _time(text: str, fields: Fields) -> datetime:
    try:
        if match := _LOCOMO_TIME.fullmatch(text.strip().lower()):
            hour, minute, half, day, month, year = match.groups()
            clock = int(hour) % 12 + 12 * (half == "p"), int(minute)
            return datetime(int(year), MONTHS.index(month) + 1, int(day), *clock, tzinfo=UTC)
        return datetime.fromisoformat(re.sub(r" \(\w+\)", "", text.strip()).replace("/", "-")).replace(tzinfo=UTC)
    except ValueError:
        examples = "'2023/05/20 (Sat) 02:21' or '1:56 pm on 8 May, 2023'"
        raise fields.wrong(f"{text!r:.60} is not a date like {examples}") from None
