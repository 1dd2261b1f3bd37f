"""Reading a benchmark's files."""

import hashlib
import json
from pathlib import Path
from typing import Any

from threadkeep.errors import FormatError
from threadkeep.transcripts.decoding import read_text


def read_json(path: Path) -> Any:
    text = read_text(path)
    if not text.strip():
        raise FormatError(f"{path}: the file is empty.")
    return parse_json(text, path)


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise FormatError(f"{path}, {place}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise FormatError(f"{path}: JSON that is nested too deeply, or has too long a number.") from None


def fingerprint(value: object) -> str:
    """Of JSON or dataclasses. In a run's settings, it stops the run from being resumed on other data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]
