"""One thing that is believed, with who said it, when, and whether it still holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from threadkeep.errors import UsageError

USER = "user"
TYPES = ("fact", "preference", "constraint", "goal", "plan", "decision")
STATUSES = ("active", "superseded", "deleted", "expired")

_DATE = r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-[0-3]\d)?)?"
_NOTE = re.compile(rf"(?P<date>{_DATE})|(?P<tentative>tentative)|(?P<disputed>disputed)|said by (?P<author>.+)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """`subject` has the value `object` for the attribute `predicate`. Times are kept in UTC; naive ones are UTC."""

    memory_id: str = ""
    type: str = "fact"
    subject: str = USER
    predicate: str
    object: str
    confidence: float = 1.0
    source_turn_ids: tuple[str, ...] = ()
    source_text: str = ""
    status: str = "active"
    updated_from_memory_id: str | None = None
    expires_at: datetime | None = None
    importance: float = 0.5
    task_relevance: float = 0.5
    requires_confirmation: bool = False
    author: str = USER
    stated_at: datetime | None = None
    restated_at: datetime | None = None
    """When it was last said again. An older statement of another value does not displace it."""
    ended_at: datetime | None = None
    """When it stopped holding."""
    ended_by: tuple[str, ...] = ()
    """The turns that superseded or deleted it."""
    date: str | None = None
    """The ISO day, month or year that a date in the statement resolves to."""
    conflicts_with: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            given = getattr(self, name)
            if (value := check(name, given)) is not given:
                object.__setattr__(self, name, value)

    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON types."""
        return {name: _plain(getattr(self, name)) for name in _CHECKS}

    @classmethod
    def from_dict(cls, value: Mapping[str, Any]) -> Fact:
        """The inverse of `to_dict`. Missing and null fields take their defaults, but for predicate and object."""
        if not isinstance(value, Mapping):
            raise UsageError(f"A fact is an object with a predicate and an object, not {value!r:.60}.")
        if unknown := [name for name in value if name not in _CHECKS]:
            raise UsageError(f"A fact has no field {unknown[0]!r:.60}. Its fields are {', '.join(_CHECKS)}.")
        given = {name: item for name, item in value.items() if item is not None}
        if missing := [name for name in ("predicate", "object") if name not in given]:
            raise UsageError(f'A fact needs its {missing[0]}, as in {{"predicate": "lives in", "object": "Porto"}}.')
        return cls(**given)

    def describe(self) -> str:
        """One line, such as "launch / date: Friday (2025-03-07) (tentative) (said by ana)"."""
        notes = [
            self.date if self.date != self.object else None,
            "tentative" if self.requires_confirmation else None,
            "disputed" if self.conflicts_with else None,
            f"said by {self.author}" if normal(self.author) not in (normal(self.subject), USER, "") else None,
        ]
        line = f"{self.subject} / {self.predicate}: {self.object}" + "".join(f" ({note})" for note in notes if note)
        return " ".join(line.split())

    @classmethod
    def from_description(cls, line: str) -> Fact:
        """Read back a line of `describe`. Its id, type, sources and times are not in the line, and take defaults."""
        subject, _, rest = line.strip().partition(" / ")
        predicate, _, value = rest.partition(": ")
        if not (subject and predicate and value):
            raise UsageError(f'Expected a line like "user / lives in: Porto", not {line!r:.60}.')
        notes: dict[str, str] = {}
        while value.endswith(")"):
            before, _, last = value[:-1].rpartition(" (")
            note = _NOTE.fullmatch(last)
            if not (before and note and note.lastgroup) or note.lastgroup in notes:
                break
            notes[note.lastgroup], value = note[note.lastgroup], before
        return cls(
            subject=subject,
            predicate=predicate,
            object=value,
            date=notes.get("date"),
            author=notes.get("author", USER),
            requires_confirmation="tentative" in notes,
            confidence=0.5 if "tentative" in notes else 1.0,
        )


def normal(text: str) -> str:
    """The form in which subjects, predicates and values are compared."""
    words = text.casefold().replace("_", " ").rstrip(". ").split()
    return " ".join(words[1:] if len(words) > 1 and words[0] in ("the", "a", "an") else words)


def utc(when: datetime) -> datetime:
    """`when` in UTC, taking a naive time to be UTC already."""
    return when.replace(tzinfo=UTC) if when.tzinfo is None else when.astimezone(UTC)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value


def _wrong(name: str, expected: str, value: object) -> UsageError:
    return UsageError(f"A fact's {name} must be {expected}, not {value!r:.60}.")


def _text(name: str, value: object) -> object:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):  # Models write 40 for "40".
        return str(value)
    raise _wrong(name, "a string", value)


def _optional_text(name: str, value: object) -> object:
    return None if value is None else _text(name, value) or None


def _ids(name: str, value: object) -> object:
    if not isinstance(value, tuple | list):
        raise _wrong(name, "a list of ids", value)
    return tuple(_text(name, item) for item in value) if value else ()


def _share(name: str, value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise _wrong(name, "a number from 0 to 1", value)
    return float(value)


def _flag(name: str, value: object) -> object:
    if not isinstance(value, bool):
        raise _wrong(name, "true or false", value)
    return value


def _time(name: str, value: Any) -> object:
    if value is None:
        return None
    try:
        return utc(value if isinstance(value, datetime) else datetime.fromisoformat(value))
    except (TypeError, ValueError, OverflowError):
        raise _wrong(name, 'an ISO time such as "2025-03-01T09:00:00Z"', value) from None


def _date(name: str, value: object) -> object:
    if value is not None and not (isinstance(value, str) and re.fullmatch(_DATE, value)):
        raise _wrong(name, 'an ISO day or month such as "2025-03-01"', value)
    return value


def _one_of(choices: tuple[str, ...]) -> Callable[[str, object], object]:
    def check(name: str, value: object) -> object:
        if value not in choices:
            raise _wrong(name, f"one of {', '.join(choices)}", value)
        return value

    return check


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "memory_id": _text,
    "type": _one_of(TYPES),
    "subject": _text,
    "predicate": _text,
    "object": _text,
    "confidence": _share,
    "source_turn_ids": _ids,
    "source_text": _text,
    "status": _one_of(STATUSES),
    "updated_from_memory_id": _optional_text,
    "expires_at": _time,
    "importance": _share,
    "task_relevance": _share,
    "requires_confirmation": _flag,
    "author": _text,
    "stated_at": _time,
    "restated_at": _time,
    "ended_at": _time,
    "ended_by": _ids,
    "date": _date,
    "conflicts_with": _ids,
}
