"""One thing that is believed, with who said it, when, and whether it still holds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from threadkeep.errors import UsageError
from threadkeep.validation import check_fields, one_of

USER = "user"
TYPES = ("fact", "preference", "constraint", "goal", "plan", "decision")
STATUSES = ("active", "superseded", "deleted", "expired")

_DATE = r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-[0-3]\d)?)?"
_NOTE = re.compile(rf"(?P<date>{_DATE})|(?P<tentative>tentative)|(?P<disputed>disputed)|said by (?P<author>.+)")


def utc(when: datetime) -> datetime:
    """`when` in UTC, taking a naive time to be UTC already."""
    return when.replace(tzinfo=UTC) if when.tzinfo is None else when.astimezone(UTC)


def _read_time(value: Any) -> datetime:
    try:
        return utc(value if isinstance(value, datetime) else datetime.fromisoformat(value))
    except (TypeError, ValueError, OverflowError):
        raise ValueError('should be an ISO time such as "2025-03-01T09:00:00Z"') from None


def _read_date(value: str | None) -> str | None:
    if value is not None and not re.fullmatch(_DATE, value):
        raise ValueError('should be an ISO day or month such as "2025-03-01"')
    return value


Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Time = Annotated[datetime, BeforeValidator(_read_time)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """`subject` has the value `object` for the attribute `predicate`. Times are kept in UTC; naive ones are UTC."""

    memory_id: str = ""
    type: Annotated[str, one_of(TYPES)] = "fact"
    subject: str = USER
    predicate: str
    object: str
    confidence: Share = 1.0
    source_turn_ids: tuple[str, ...] = ()
    source_text: str = ""
    status: Annotated[str, one_of(STATUSES)] = "active"
    updated_from_memory_id: Annotated[str | None, AfterValidator(lambda id: id or None)] = None
    expires_at: Time | None = None
    importance: Share = 0.5
    task_relevance: Share = 0.5
    requires_confirmation: StrictBool = False
    author: str = USER
    stated_at: Time | None = None
    restated_at: Time | None = None
    """When it was last said again. An older statement of another value does not displace it."""
    ended_at: Time | None = None
    """When it stopped holding."""
    ended_by: tuple[str, ...] = ()
    """The turns that superseded or deleted it."""
    date: Annotated[str | None, AfterValidator(_read_date)] = None
    """The ISO day, month or year that a date in the statement resolves to."""
    conflicts_with: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_fields(self, "A fact")

    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON types."""
        return {name: _plain(getattr(self, name)) for name in _FIELDS}

    @classmethod
    def from_dict(cls, value: Mapping[str, Any]) -> Fact:
        """The inverse of `to_dict`. Missing and null fields take their defaults, but for predicate and object."""
        if not isinstance(value, Mapping):
            raise UsageError(f"A fact is an object with a predicate and an object, not {value!r:.60}.")
        if unknown := [name for name in value if name not in _FIELDS]:
            raise UsageError(f"A fact has no field {unknown[0]!r:.60}. Its fields are {', '.join(_FIELDS)}.")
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


_FIELDS = tuple(field.name for field in fields(Fact))


@lru_cache(maxsize=20_000)
def normal(text: str) -> str:
    """The form in which subjects, predicates and values are compared."""
    words = text.casefold().replace("_", " ").rstrip(". ").split()
    return " ".join(words[1:] if len(words) > 1 and words[0] in ("the", "a", "an") else words)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value
