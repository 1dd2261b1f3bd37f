"""The task trail: a local file with a line of JSON for each turn. It is written only on request, and sent nowhere."""

import json
import logging
import os
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from threadkeep.errors import UsageError

log = logging.getLogger("threadkeep.trail")

_USER_PREVIEW, _ASSISTANT_PREVIEW = 500, 800


@dataclass(frozen=True, kw_only=True)
class TurnRecord:
    """One call of a model. The caller masks secrets in the texts, which are cut as they are written."""

    message_id: str
    user_preview: str
    assistant_preview: str
    tool_step_count: int = 0
    tool_prompt_tokens: int = 0
    tool_prompt_exposed_count: int = 0
    tool_prompt_hidden_count: int = 0
    # The format has these too, but threadkeep has no skills, council or world graph.
    skills_used: tuple[str, ...] = ()
    skill_prompt_tokens: int = 0
    council_used: bool = False
    world_edges: int = 0
    world_beliefs: int = 0


class Trail:
    """Each row is one appending write, so threads and processes can share a file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._has_warned = Path(path).absolute(), False
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append(self._mending())
        except OSError as error:
            raise UsageError(f"Cannot write the trail {path}: {error.strerror}.") from None

    def turn(self, record: TurnRecord) -> None:
        user, assistant = record.user_preview[:_USER_PREVIEW], record.assistant_preview[:_ASSISTANT_PREVIEW]
        self._write("turn", asdict(record) | {"user_preview": user, "assistant_preview": assistant})

    def tool_denied(self, tool: str, reason: str) -> None:
        self._write("tool_denied", {"tool": tool, "reason": reason})

    def _mending(self) -> bytes:
        """The line end that a crash may have kept from the last row."""
        if not (self._path.is_file() and self._path.stat().st_size):
            return b""
        with self._path.open("rb") as file:
            first = file.readline(2**20)
            if not (first.startswith(b"{") and b'"kind"' in first):
                raise UsageError(f"{self._path} is not a trail, and was left as it is. Choose another file.")
            file.seek(-1, os.SEEK_END)
            return b"" if file.read() == b"\n" else b"\n"

    def _write(self, kind: str, fields: dict[str, object]) -> None:
        row = {"v": 1, "kind": kind, "ts": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", **fields}
        try:
            self._append(f"{json.dumps(row)}\n".encode())
        except OSError as error:  # a full disk must not stop the work that is being described
            if not self._has_warned:
                log.warning("Cannot write the trail %s: %s.", self._path, error.strerror)
            self._has_warned = True

    def _append(self, data: bytes) -> None:
        """Opens the file each time, so that it can be rotated. A new one is for its owner alone."""
        with open(self._path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
