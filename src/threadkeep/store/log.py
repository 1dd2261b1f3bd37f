"""The questions that are asked of the log: messages, threads, tombstones and routes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from threadkeep.store.records import Entry, Route, State, ThreadRow, Tombstone
from threadkeep.store.table import Table, stored_time

ON_PATH = "thread = ? AND state = 'current'"
END = 2**31 - 1
"""A position beyond any thread's last."""


class Messages(Table[Entry]):
    def numbered(self, numbers: Iterable[int]) -> list[Entry]:
        return self.among("number", [int(number) for number in numbers])

    def between(self, first: int, last: int) -> list[Entry]:
        """By number, both ends included, whatever their thread."""
        return self.find("number >= ? AND number <= ?", first, last, then="ORDER BY number")

    def numbers_after(self, number: int, limit: int) -> list[int]:
        return self.column("number", "number > ?", number, then=f"ORDER BY number LIMIT {limit}")

    def of_thread(self, thread: str, first: int = 0, last: int = 2**62) -> list[Entry]:
        """On every branch, by number."""
        return self.find("thread = ? AND number >= ? AND number <= ?", thread, first, last, then="ORDER BY number")

    def numbers_of_thread(self, thread: str) -> list[int]:
        return self.column("number", "thread = ?", thread)

    def copies_of(self, entry: Entry) -> list[Entry]:
        """The messages that say the same, itself included."""
        return self.find("content = ?", entry.content)

    def redacted(self, thread: str, start: int = 0, end: int = END) -> list[Entry]:
        """Those on the current branch of which something was forgotten."""
        return self.find(f"{ON_PATH} AND position >= ? AND position < ? AND redacted = 1", thread, start, end)

    def redacted_contents(self, thread: str, position: int) -> list[bytes]:
        return self.column("content", "thread = ? AND position = ? AND redacted = 1", thread, position)

    def has_redacted(self, thread: str) -> bool:
        return self.exists("thread = ? AND redacted = 1", thread)

    def has_input_after(self, entry: Entry) -> bool:
        """Whether anyone but the assistant has spoken since, on the current branch."""
        return self.exists(f"{ON_PATH} AND position > ? AND role <> 'assistant'", entry.thread, entry.position)

    def link(self, number: int) -> tuple[bytes, str, int, State] | None:
        """A message's chain, thread, position and state, even if its text is damaged."""
        return next(iter(self.values("chain, thread, position, state", "number = ?", number)), None)

    def thread_names(self) -> list[str]:
        return self.column("DISTINCT thread")

    def latest_time(self) -> datetime | None:
        [latest] = self.column("MAX(at)")
        return datetime.fromisoformat(latest) if latest else None

    def idle_threads(self, since: datetime, only: str | None = None) -> dict[str, int]:
        """Those with no message since then, oldest first, with their numbers of messages."""
        where, names = ("TRUE", ()) if only is None else ("thread = ?", (only,))
        then = "GROUP BY thread HAVING MAX(at) < ? ORDER BY MIN(number)"
        return dict(self.values("thread, COUNT(*)", where, *names, stored_time(since), then=then))

    def leave_branch(self, thread: str, start: int, state: State) -> None:
        """Takes the messages from this position on off the current branch."""
        self.update(f"{ON_PATH} AND position >= ?", thread, start, state=state)


class Threads(Table[ThreadRow]):
    def remove_empty(self) -> None:
        self.delete("thread NOT IN (SELECT m.thread FROM messages m WHERE m.scope = threads.scope)")


class Tombstones(Table[Tombstone]):
    def matching(self, hashes: Sequence[bytes]) -> list[Tombstone]:
        return self.among("hash", hashes)


class Routes(Table[Route]):
    def threads_at(self, chains: Sequence[bytes]) -> dict[bytes, str]:
        return {route.chain: route.thread for route in self.among("chain", chains)}

    def latest(self, limit: int) -> Iterator[Route]:
        return self.rows(then=f"ORDER BY at DESC LIMIT {limit}")

    def remove_older(self, than: datetime) -> None:
        self.delete("at < ?", stored_time(than))
