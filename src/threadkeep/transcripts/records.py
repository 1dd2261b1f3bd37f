"""From text to JSON values. A document, JSON Lines and concatenated documents are all one value after another."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from threadkeep import limits
from threadkeep.errors import FormatError

# Logs hold several rows of bookkeeping for each message.
_ROWS_PER_MESSAGE = 8

# Text can open with a bracket too: "[10:02] User: ...".
_OPENING = re.compile(r'\s*+(?:\{|\[\s*+(?:[\[\]{"]|-?[\d.]++\s*+,|\Z))')
_LEAD = re.compile(r"(?:\s*+//.*+)*+\s*+(?P<fence>```\w*+)?")
# Joined files bring their byte order marks along, and RFC 7464 puts U+001E, which counts as space, before each value.
_GAP = re.compile(r"[\s\ufeff]*")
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


def load(text: str, name: str, notes: list[str]) -> list[Record]:
    """Every value in `text` with the line it starts on. A cut-off last one is skipped and added to `notes`."""
    text = text.rstrip()
    decoder = json.JSONDecoder()
    records: list[Record] = []
    most = limits.MAX_MESSAGES * _ROWS_PER_MESSAGE
    line, start, end = 1, 0, 0
    while (following := _skip_gap(text, end)) < len(text):
        follows_a_row = bool(records) and text.find("\n", start, end) < 0
        line += text.count("\n", start, following)
        start = following
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line_end = text.find("\n", start)
            # The parser runs on from a broken row into the next ones, and would blame them.
            is_row = follows_a_row or (text.startswith("{", start) and text.startswith("\n{", line_end))
            if is_row and 0 <= line_end <= error.pos:
                raise FormatError(
                    f"{name}, line {line}: not valid JSON: the line ends before its value does."
                ) from None
            if not (records and _is_cut_off(error)):
                raise _invalid(error, name) from None
            notes.append(f"{'line' if line_end < 0 else 'the value from line'} {line} is cut off and was skipped")
            break
        except RecursionError:
            raise _too_deep(name, line) from None
        except ValueError:
            raise FormatError(f"{name}, line {line}: a number has too many digits.") from None
        if end - start > 2 * limits.MAX_DEPTH and _is_too_deep(value):
            raise _too_deep(name, line)
        records.append(Record(line, value))
        if len(records) > most:
            raise FormatError(f"{name}: more than the limit of {most:,} JSON values. Split the file.")
    return records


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
