"""Results go to stdout or a file, and everything else to stderr."""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

from threadkeep.files import write_file

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A transcript must not be able to steer the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text.replace("\r\n", "\n"))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, default=str)


def emit(text: str, path: Path | None = None) -> None:
    if path is None or str(path) == "-":
        print(printable(text) if sys.stdout.isatty() else text)
        return
    write_file(path, [f"{text}\n".encode(errors="backslashreplace")])
