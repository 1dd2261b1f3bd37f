"""From a path, a stream or bytes to transcripts."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import BinaryIO

from threadkeep.transcripts.transcript import Transcript


def read(path: str | os.PathLike[str]) -> list[Transcript]:
    return parse(Path(path).read_bytes(), os.fspath(path))


def read_stream(stream: BinaryIO, name: str) -> list[Transcript]:
    return parse(stream.read(), name)


def parse(data: bytes, name: str) -> list[Transcript]:
    return [Transcript(json.loads(data), "request", title=name)]
