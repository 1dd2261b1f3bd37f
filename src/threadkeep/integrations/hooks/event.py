"""What a client writes to a hook's standard input. Claude Code and Codex use the same fields."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadkeep.errors import FormatError
from threadkeep.memory.project import project_scope

BEFORE, AFTER = "PreCompact", "SessionStart"


@dataclass(frozen=True)
class Event:
    name: str
    session: str
    transcript: Path | None
    cwd: str

    @classmethod
    def read(cls, data: bytes) -> Event | None:
        """None for an event that is none of our business."""
        try:
            fields = json.loads(data)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise FormatError("Standard input must be the client's hook event, one JSON object.")
        name = _text(fields, "hook_event_name")
        # A subagent's task was written by an agent, and must not pass for the user's rules.
        if fields.get("agent_id") or not (name == BEFORE or (name == AFTER and fields.get("source") == "compact")):
            return None
        path = Path(_text(fields, "transcript_path")).expanduser() if fields.get("transcript_path") else None
        return cls(name, _text(fields, "session_id"), path, _text(fields, "cwd") if fields.get("cwd") else "")

    @property
    def project(self) -> str:
        """The project's folder, as the name of a scope."""
        # Claude Code's cwd follows its shell. Codex's does not, and Codex may have inherited the variable.
        is_codex = self.transcript is not None and self.transcript.name.startswith("rollout-")
        folder = (not is_codex and os.environ.get("CLAUDE_PROJECT_DIR")) or self.cwd
        if not folder:
            raise FormatError("The event has no cwd, so its project is unknown. Name a scope with --scope.")
        return project_scope(folder)


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise FormatError(f"The event's {name} must be a string with something in it; got {value!r:.60}.")
    return value
