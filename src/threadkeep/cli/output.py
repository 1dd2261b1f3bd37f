"""Results go to stdout or a file, and everything else to stderr."""

from __future__ import annotations

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from threadkeep.errors import UsageError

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
    data = f"{text}\n".encode(errors="backslashreplace")
    try:
        if path.is_file():
            _replace(path.resolve(), data)
        else:
            path.write_bytes(data)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path, data: bytes) -> None:
    """A failed write leaves the old file as it was."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        new = Path(folder, path.name)
        new.write_bytes(data)
        shutil.copymode(path, new)
        new.replace(path)
