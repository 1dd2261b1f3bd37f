"""The questions that are asked of the log: messages, threads, tombstones and routes."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from threadkeep.store.records import LogEntry, RouteRow, Secrets, State, ThreadRow, Tombstone
from threadkeep.store.table import Table, stored_time

ON_PATH = "thread = ? AND state = 'current'"
END = 2**31 - 1
"""A position beyond any thread's last."""


class Messages(Table[LogEntry]):
    def numbered(self, numbers: Iterable[int]) -> list[LogEntry]:
        return self.among("number", [int(number) for number in numbers])

    def between(self, first: int, last: int) -> list[LogEntry]:
        """By number, both ends included, whatever their thread."""
        return self.find("number >= ? AND number <= ?", first, last, then="ORDER BY number")

    def numbers_after(self, number: int, limit: int) -> list[int]:
        return self.column("number", "number > ?", number, then=f"ORDER BY number LIMIT {limit}")

    def of_thread(self, thread: str, first: int = 0, last: int = 2**62) -> list[LogEntry]:
        """On every branch, by number."""
        return self.find("thread = ? AND number >= ? AND number <= ?", thread, first, last, then="ORDER BY number")

    def numbers_of_thread(self, thread: str) -> list[int]:
        return self.column("number", "thread = ?", thread)

    def copies_of(self, entry: LogEntry) -> list[LogEntry]:
        """The messages that say the same, itself included."""
        return self.find("content = ?", entry.content)

    def redacted(self, thread: str, start: int = 0, end: int = END) -> list[LogEntry]:
        """Those on the current branch of which something was forgotten."""
        return self.find(f"{ON_PATH} AND position >= ? AND position < ? AND redacted = 1", thread, start, end)

    def redacted_contents(self, thread: str, position: int) -> list[bytes]:
        return self.column("content", "thread = ? AND position = ? AND redacted = 1", thread, position)

    def has_redacted(self, thread: str) -> bool:
        return self.exists("thread = ? AND redacted = 1", thread)

    def has_input_after(self, entry: LogEntry) -> bool:
        """Whether anyone but the assistant has spoken since, on the current branch."""
        return self.exists(f"{ON_PATH} AND position > ? AND role <> 'assistant'", entry.thread, entry.position)

    def latest_inputs(self, end: LogEntry, limit: int) -> list[LogEntry]:
        """The user's last messages on the current branch up to this one, oldest first."""
        where = f"{ON_PATH} AND position <= ? AND role = 'user'"
        return self.find(where, end.thread, end.position, then=f"ORDER BY position DESC LIMIT {limit}")[::-1]

    def earlier_inputs(self, thread: str) -> list[LogEntry]:
        """The user's messages that a new conversation or the client's own summary has left behind."""
        return self.find("thread = ? AND state = 'earlier' AND role = 'user'", thread, then="ORDER BY number")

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
    def set_title(self, thread: str, title: str) -> None:
        printable = "".join(filter(str.isprintable, " ".join(title.split())))[:200]
        self.put((self.get(thread) or ThreadRow(thread))._replace(title=printable))

    def remove_empty(self) -> None:
        self.delete("thread NOT IN (SELECT m.thread FROM messages m WHERE m.scope = threads.scope)")


class Tombstones(Table[Tombstone]):
    def matching(self, hashes: Sequence[bytes]) -> list[Tombstone]:
        return self.among("hash", hashes)

    def has_words(self) -> bool:
        """Whether any is of a sentence or a fact, and not of a whole message."""
        return self.exists("thread = ''")


class KnownSecrets(Table[Secrets]):
    def first_given(self) -> dict[str, int]:
        """Each secret, with the number of the message from which on it is masked."""
        return {text: row.number for row in self.find(then="ORDER BY number DESC") for text in row.texts}


class Routes(Table[RouteRow]):
    def threads_at(self, chains: Sequence[bytes]) -> dict[bytes, str]:
        return {route.chain: route.thread for route in self.among("chain", chains)}

    def claim(self, chains: Sequence[bytes], thread: str, at: datetime) -> None:
        """Requests with these hashes now lead to this thread, and to no other."""
        self.delete(f"chain IN ({', '.join('?' * len(chains))})", *chains)
        self.insert(RouteRow(chain, thread, at) for chain in dict.fromkeys(chains))

    def latest_threads(self, limit: int) -> list[str]:
        return self.column("thread", then=f"GROUP BY thread ORDER BY MAX(at) DESC LIMIT {limit}")

    def remove_older(self, than: datetime) -> None:
        self.delete("at < ?", stored_time(than))
