"""Lenient access to logged values. No vendor specifies its log, so any field may be missing or of another type."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_str(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_time(value: Any) -> datetime | None:
    """From ISO 8601, taken as UTC if it names no zone, or from seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        if isinstance(value, int | float) and value > 1:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return None


def known_times(times: Iterable[datetime | None]) -> tuple[datetime | None, ...]:
    listed = tuple(times)
    return listed if any(listed) else ()


def texts_of(content: Any) -> list[str]:
    """The text of a message's content, whether that is a string or a list of parts."""
    if isinstance(content, str):
        return [content]
    return [text for part in as_list(content) if (text := as_str(as_dict(part).get("text")))]


def body(model: str, **rest: Any) -> Json:
    """A request body, which names no model if the file names none."""
    return {"model": model, **rest} if model else rest


def dicts(value: Any) -> list[Json]:
    return [each for each in as_list(value) if isinstance(each, dict)]


def files_of(rows: Iterable[Json], is_header: Callable[[Json], bool]) -> list[list[Json]]:
    """Logs that were joined into one file, each from its header on."""
    files: list[list[Json]] = []
    for row in rows:
        if is_header(row):
            files.append([row])
        elif files:
            files[-1].append(row)
    return files
