"""The settings that make a client run the hook."""

import json
import re
import shlex
import sys
from pathlib import Path

from threadkeep.errors import UsageError
from threadkeep.integrations.hooks.event import AFTER, BEFORE
from threadkeep.memory.scope import checked_name

_SECONDS = 120
_WHERE = {
    "claude-code": "Merge this into ~/.claude/settings.json, or a project's .claude/settings.local.json.",
    "codex": "Merge this into ~/.codex/hooks.json, or a project's .codex/hooks.json. Then trust it under /hooks.",
}


def settings_for(client: str, budget: int, db: str | None, scope: str | None) -> tuple[str, str]:
    """The JSON to paste, and a line that says where."""
    if client not in _WHERE:
        raise UsageError(f"There are settings for {' and '.join(_WHERE)}, not for {client!r:.60}.")
    # The client's PATH may lack our environment. Without -P, the project's own modules could shadow ours.
    words = [sys.executable, "-P", "-m", "threadkeep", "hook", "--budget", str(budget)]
    if db and "://" in db and re.search(r"://[^/@]*:[^/@]*@|[?&]password=", db):
        raise UsageError("The settings would show the database's password. Give it in PGPASSWORD or ~/.pgpass.")
    if db is not None:
        words += ["--db", db if "://" in db or db == ":memory:" else str(Path(db).expanduser().absolute())]
    if scope is not None:
        words += ["--scope", checked_name(scope, "scope")]
    # A mistyped option exits with status 2 before the command runs, and that status blocks a compaction.
    run = [{"type": "command", "command": f"{shlex.join(words)} || exit 1", "timeout": _SECONDS}]
    hooks = {BEFORE: [{"hooks": run}], AFTER: [{"matcher": "compact", "hooks": run}]}
    return json.dumps({"hooks": hooks}, indent=2), _WHERE[client]
