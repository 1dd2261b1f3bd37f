"""The record of calls: a folder with a file for each run of the proxy, and a line of JSON for each call."""

import json
import logging
import os
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path

from threadkeep.errors import ThreadkeepError
from threadkeep.prices import Prices
from threadkeep.savings.call import BilledCall
from threadkeep.savings.report import Totals, priced
from threadkeep.usage import Usage

log = logging.getLogger("threadkeep.savings")


def usage_folder() -> Path:
    import platformdirs

    default = platformdirs.user_data_path("threadkeep", appauthor=False) / "usage"
    return Path(os.environ.get("THREADKEEP_USAGE") or default).expanduser().absolute()


class UsageLog:
    """It holds counts and names, and no text of a conversation. Threads may share one."""

    def __init__(self, project: str, folder: Path | None = None) -> None:
        self._project, self._has_warned = project, False
        self._run = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.path = (folder or usage_folder()) / f"{self._run}.jsonl"

    def record(
        self,
        response: object,
        *,
        model: str,
        thread: str | None = None,
        tokens_before: int = 0,
        tokens_after: int = 0,
        compacted: bool = False,
        session: str | None = None,
        project: str | None = None,
        client_limit: int | None = None,
    ) -> None:
        """`response` is the provider's whole answer. See `Call` for the rest. The session defaults to this run."""
        row = {
            "at": datetime.now(UTC).isoformat(),
            "project": project or self._project,
            "session": session or self._run,
            "thread": thread,
            "model": model,
            "usage": usage._asdict() if (usage := Usage.reported_in(response)) else None,
            "tokens_before": tokens_before,
            "tokens_after": tokens_after,
            "compacted": compacted,
            "client_limit": client_limit,
        }
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                file.write(f"{json.dumps(row)}\n".encode())
        except OSError as error:  # a full disk must not stop the agent
            if not self._has_warned:
                log.warning("Cannot record usage in %s: %s.", self.path.parent, error.strerror)
            self._has_warned = True

    def summary(self) -> str:
        """One line about this run, or nothing if no call was recorded."""
        try:
            calls = list(calls_in([self.path]))
            return Totals.of(priced(calls, Prices())).line() if calls else ""
        except ThreadkeepError as error:
            return str(error)


def calls_in(files: Iterable[Path]) -> Iterator[BilledCall]:
    for path in filter(os.path.isfile, files):
        try:
            lines = path.read_bytes().splitlines()
        except OSError as error:
            log.warning("Cannot read %s: %s.", path, error.strerror)
            continue
        for number, line in enumerate(lines, 1):
            try:
                row = json.loads(line)
                row |= {"at": datetime.fromisoformat(row["at"]), "usage": row["usage"] and Usage(**row["usage"])}
                yield BilledCall(**{field.name: row[field.name] for field in fields(BilledCall)})
            except (ValueError, LookupError, TypeError):
                log.warning("Line %d of %s is not a record of a call, and was skipped.", number, path)
