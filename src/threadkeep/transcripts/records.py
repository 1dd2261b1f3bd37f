"""From text to JSON values. A document, JSON Lines and concatenated documents are all one value after another."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from threadkeep import limits
from threadkeep.errors import FormatError

# Logs hold several rows of bookkeeping for each message.
_ROWS_PER_MESSAGE = 8
_MOST_TORN = 100
_DECODER = json.JSONDecoder()

# Text can open with a bracket too: "[10:02] User: ...".
_OPENING = re.compile(r'\s*+(?:\{|\[\s*+(?:[\[\]{"]|-?[\d.]++\s*+,|\Z))')
_LEAD = re.compile(r"(?:\s*+//.*+)*+\s*+(?P<fence>```\w*+)?")
# Joined files bring their byte order marks along, and a crash leaves zero bytes.
_GAP = re.compile(r"[\s\ufeff\0]*")
_TORN_CHARACTER = re.compile(
    rb'[\xc2-\xf4](?:(?<=[\xe0-\xf4])[\x80-\xbf](?:(?<=[\xf0-\xf4].)[\x80-\xbf])?)?(?=[\s\0]*+\{")'
)
_HALF_A_TOKEN = re.compile(r"(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][-+]?|\\?u[0-9a-fA-F]{0,4})?")


class Record(NamedTuple):
    line: int
    value: Any


def json_in(text: str) -> str | None:
    """`text` if it is JSON, with leading `//` comments and a Markdown fence around it blanked out."""
    if _OPENING.match(text):
        return text
    lead = _LEAD.match(text)
    if not lead or not _OPENING.match(text, lead.end()):
        return None
    inner = text[lead.end() :]
    if lead["fence"]:
        inner, _, after = inner.partition("\n```")
        if after.strip():
            return None
    return "\n" * lead[0].count("\n") + inner


def without_torn_characters(data: bytes) -> bytes:
    """A row of a log can be torn inside a character, and the whole file would then not pass for UTF-8."""
    return _TORN_CHARACTER.sub(b"", data) if data.startswith(b'{"') else data


def load(text: str, name: str, notes: list[str]) -> list[Record]:
    """Every value in `text` with the line it starts on. Broken rows of a log are skipped and added to `notes`."""
    text = text.rstrip()
    records: list[Record] = []
    torn: list[int] = []
    most = limits.MAX_MESSAGES * _ROWS_PER_MESSAGE
    line, start, end, in_rows = 1, 0, 0, False
    while (following := _skip_gap(text, end)) < len(text):
        line += text.count("\n", start, following)
        start = following
        try:
            value, end = _value_at(text, start, name, line)
        except json.JSONDecodeError as error:
            line_end = text.find("\n", start)
            if records and _is_cut_off(error) and (line_end < 0 or not in_rows):
                notes.append(f"{'line' if line_end < 0 else 'the value from line'} {line} is cut off and was skipped")
                break
            if not (in_rows or (text.startswith("{", start) and text.startswith('\n{"', line_end))):
                raise _invalid(error, name) from None
            torn.append(line)
            end = _after_tear(text, start, len(text) if line_end < 0 else line_end, records)
            if len(torn) > _MOST_TORN:
                break
            continue
        in_rows = text.find("\n", start, end) < 0 and not text.startswith(",", end)
        records.append(Record(line, value))
        if len(records) > most:
            raise FormatError(f"{name}: more than the limit of {most:,} JSON values. Split the file.")
    if len(torn) > min(len(records), _MOST_TORN):
        raise FormatError(f"{name}, line {torn[0]}: not valid JSON, and too many other lines are broken to skip it.")
    notes += [f"line {number} is not valid JSON and was skipped" for number in torn]
    return records


def _value_at(text: str, start: int, name: str, line: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise _too_deep(name, line) from None
    except ValueError:
        raise FormatError(f"{name}, line {line}: a number has too many digits.") from None
    if end - start > 2 * limits.MAX_DEPTH and _is_too_deep(value):
        raise _too_deep(name, line)
    return value, end


def _after_tear(text: str, start: int, line_end: int, records: list[Record]) -> int:
    """A client that crashed writes its next row on the torn line. Rows tend to open with the same key."""
    last, at = records[-1].value if records else None, start
    opening = "{" + (json.dumps(next(iter(last))) if last and isinstance(last, dict) else '"')
    for _ in range(20):
        if (at := text.find(opening, at + 1, line_end)) < 0:
            break
        with suppress(ValueError, RecursionError):
            json.loads(text[at:line_end])
            return at
    return line_end


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated string") or _HALF_A_TOKEN.fullmatch(error.doc, error.pos) is not None


def _invalid(error: json.JSONDecodeError, name: str) -> FormatError:
    if _is_cut_off(error):
        return FormatError(f"{name}, line {error.lineno}: the file is cut off in the middle of a JSON value.")
    cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    found = error.doc[error.pos : error.pos + 1]
    return FormatError(
        f"{name}, line {error.lineno}: not valid JSON: {cause} at column {error.colno}, found {found!r}."
    )


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _too_deep(name: str, line: int) -> FormatError:
    return FormatError(f"{name}, line {line}: nested deeper than the limit of {limits.MAX_DEPTH} levels.")
