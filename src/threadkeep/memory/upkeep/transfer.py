"""A scope as JSON Lines: a header, then one line for each row. Indexes are left out, since they can be rebuilt."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, Any, get_args, get_type_hints

from pydantic import AfterValidator, Field

from threadkeep.errors import FormatError, UsageError
from threadkeep.extract.origin import Origin
from threadkeep.facts import Fact
from threadkeep.facts.fact import Time
from threadkeep.files import write_file
from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.store import LogEntry, Note, Session, View
from threadkeep.store.records import FactRow, ScopeRow, ThreadRow
from threadkeep.store.table import Table
from threadkeep.validation import checked

_KIND, _VERSION = "threadkeep-export", 2
_NAMES = ("thread", "state", "format", "role", "author", "origin", "model", "tokenizer", "title", "stated")
_COUNTERS = {"message": "messages", "fact": "facts", "pin": "pins"}
_Number = Annotated[int, Field(strict=True, ge=-1, le=2**62)]  # with room to count on in 64 bits
_IN_A_FILE: dict[object, object] = {
    int: _Number,
    bytes: Annotated[str, AfterValidator(bytes.fromhex)],
    datetime: Time,
    list[tuple[str, int]]: list[tuple[str, _Number]],
    list[tuple[int | None, dict[str, Any]]] | None: list[tuple[_Number | None, dict[str, Any]]] | None,
}
_BAD_REF = re.compile(r"m(?![0-9]{1,18}\Z)")


def _tables(session: Session) -> dict[str, Table[Any]]:
    return {
        "scope": session.scopes,
        "thread": session.threads,
        "message": session.messages,
        "secrets": session.secrets,
        "fact": session.facts,
        "pin": session.pins,
        "view": session.views,
        "note": session.notes,
        "summary": session.summaries,
        "tombstone": session.tombstones,
    }


def export(session: Session) -> Iterator[str]:
    yield json.dumps({"type": _KIND, "version": _VERSION})
    rows = 0
    for kind, table in _tables(session).items():
        for row in table.all():
            rows += 1
            yield _line(kind, row)
    yield json.dumps({"type": "end", "rows": rows})


def write(lines: Iterable[str], file: str | os.PathLike[str] | IO[Any]) -> None:
    if not isinstance(file, str | os.PathLike):
        as_text = isinstance(file, io.TextIOBase)
        file.writelines(f"{line}\n" if as_text else f"{line}\n".encode(errors="backslashreplace") for line in lines)
        return
    # Half a surrogate pair can only stand in a JSON string, where its escape reads back the same.
    write_file(Path(file), (f"{line}\n".encode(errors="backslashreplace") for line in lines), private=True)


def read(session: Session, file: str | os.PathLike[str] | IO[Any]) -> int:
    if not isinstance(file, str | os.PathLike):
        file = io.BytesIO(file.read().encode(errors="backslashreplace")) if isinstance(file, io.TextIOBase) else file
        return _load(session, _lines(file, "the export"), "the export")
    try:
        with Path(file).open("rb") as opened:
            return _load(session, _lines(opened, str(file)), str(file))
    except OSError as error:
        raise FormatError(f"Cannot read {file}: {error.strerror}.") from None


def _lines(file: IO[bytes], name: str) -> Iterator[tuple[int, object]]:
    """A line at a time, since an export may be larger than memory. A Windows shell saves it as UTF-16."""
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]))
    number = 0
    try:
        for number, line in enumerate(text, 1):
            if line.strip():
                yield number, json.loads(line)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{name}, line {max(1, number)}: not JSON, or cut off ({error}).") from None
    finally:
        if not file.closed:
            text.detach().detach()  # the file is the caller's to close


def _load(session: Session, lines: Iterator[tuple[int, object]], name: str) -> int:
    tables, rows = _tables(session), _rows(session, lines, name)
    if any(table.has() for kind, table in tables.items() if kind not in ("scope", "thread")):
        held = {hash(line) for line in export(session)}
        if all(hash(_line(kind, row)) in held for _, kind, row in rows):
            return 0
        raise UsageError(
            "This scope already holds other data, if only the tombstones of what was forgotten. "
            "Import into a new scope or a new store."
        )
    session.threads.remove()
    for _, kind, row in rows:
        if kind == "scope":
            session.set(**row._asdict())
        else:
            tables[kind].insert([row])
    return session.messages.count()


def _line(kind: str, row: Any) -> str:
    return json.dumps({"type": kind, **row._asdict()}, ensure_ascii=False, default=_as_json)


def _rows(session: Session, lines: Iterator[tuple[int, object]], name: str) -> Iterator[tuple[int, str, Any]]:
    number, header = next(lines, (1, None))
    if not isinstance(header, dict) or header.get("type") != _KIND:
        raise FormatError(f"{name}, line {number}: not the header of an export. For a transcript, use ingest.")
    if header.get("version") not in (1, _VERSION):
        raise FormatError(
            f"{name}, line {number}: export version {header.get('version')!r:.20} needs a newer threadkeep."
        )
    tables = {kind: get_type_hints(table.row) for kind, table in _tables(session).items()}
    makers = {kind: table.row for kind, table in _tables(session).items()}
    seen: set[tuple[object, ...]] = set()
    scope = ScopeRow(b"")
    for count, (number, line) in enumerate(lines):
        kind = line.get("type") if isinstance(line, dict) else None
        if isinstance(line, dict) and kind == "end" and line.get("rows") == count:
            return
        try:
            if not isinstance(line, dict) or not isinstance(kind, str) or kind not in tables:
                raise ValueError("rows are missing before it" if kind == "end" else "it is no row of an export")
            if kind == "thread" and header["version"] == 1:
                line |= {"title": "", "stated": ""}
            row = makers[kind](**{field: _field(line, field, hint) for field, hint in tables[kind].items()})
            _check(row)
            scope = row if kind == "scope" else scope
            # The next one to be written would be given a number that is taken.
            if kind in _COUNTERS and not 0 < row.number <= getattr(scope, _COUNTERS[kind]):
                raise ValueError(f"the scope's line does not count {kind} {row.number}")
            if not seen.isdisjoint(keys := _keys(kind, row)):
                raise ValueError(f"this {kind} is there twice")
            seen.update(keys)
        except (ValueError, TypeError) as error:
            raise FormatError(f"{name}, line {number}: {str(error).rstrip('.')}.") from None
        yield number, kind, row
    raise FormatError(f"{name}, line {number}: the export is cut off here. Nothing was imported.")


def _field(line: dict[str, Any], field: str, hint: Any) -> Any:
    if field not in line:
        raise ValueError(f"it has no {field}")
    value = checked(line[field], _IN_A_FILE.get(hint, hint), f"its {field}")
    # One database would take a name that is not printable, and another would not.
    if field in _NAMES and not str(value).isprintable():
        raise ValueError(f"its {field} is {value!r:.40}")
    return value


def _keys(kind: str, row: Any) -> list[tuple[object, ...]]:
    """What the store lets no two rows share."""
    if isinstance(row, LogEntry):
        on_path = [(kind, row.thread, row.position)] if row.state == "current" else []
        return [(kind, row.number), (kind, row.thread, row.chain), *on_path]
    return [(kind, *(getattr(row, field, None) for field in ("thread", "number", "hash", "first", "last")))]


def _check(row: object) -> None:
    if isinstance(row, LogEntry):
        if row.origin not in ("", *get_args(Origin)):
            raise ValueError(f"its origin is {row.origin!r:.40}")
        pieces_of(row)
    elif isinstance(row, ScopeRow) and len(row.key) != 32:
        raise ValueError("its key is not of 32 bytes")
    elif isinstance(row, ThreadRow) and not 0.1 <= row.calibration <= 10:
        raise ValueError(f"its calibration is {row.calibration!r:.40}")
    elif isinstance(row, ThreadRow) and row.stated:
        checked(json.loads(row.stated), list[str], "its stated")
    elif isinstance(row, Note | View) and any(map(_BAD_REF.match, row.refs)):
        raise ValueError(f"its refs are {row.refs!r:.40}")
    elif isinstance(row, FactRow) and Fact.from_dict(row.fact).memory_id != f"f{row.number}":
        raise ValueError("its fact has another number")


def _as_json(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else value.isoformat() if isinstance(value, datetime) else str(value)
