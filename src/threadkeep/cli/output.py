"""Results, which go to stdout or a file."""

import json
import sys
from dataclasses import asdict, is_dataclass
from datetime import datetime
from pathlib import Path

from threadkeep.console import printable
from threadkeep.files import write_file


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def show(value: object, text: str, *, json: bool) -> None:
    """The result of a command, for a program or for a person."""
    if json or text:
        emit(as_json(value) if json else printable(text))


def emit(text: str, path: Path | None = None) -> None:
    if path is None or str(path) == "-":
        print(printable(text) if sys.stdout.isatty() else text)
        return
    write_file(path, [f"{text}\n".encode(errors="backslashreplace")])
