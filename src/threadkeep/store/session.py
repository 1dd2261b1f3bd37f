"""One transaction on one scope: its tables, and the questions that are asked of them."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from threadkeep.store.derived import Facts, Notes, Segments, Summaries, Views
from threadkeep.store.log import END, ON_PATH, KnownSecrets, Messages, Routes, Threads, Tombstones
from threadkeep.store.migrations import TABLES
from threadkeep.store.protocol import Connection, Store
from threadkeep.store.records import LogEntry, Note, Pin, ScopeRow, ThreadInfo, ThreadRow, View
from threadkeep.store.table import Table

_NOT_ERASED = "length(items) <> length('null')"  # A length is known without reading the value.
# As EXISTS, PostgreSQL may turn this into a join over the whole thread.
_ANCHORED = "(SELECT m.state FROM messages m WHERE m.scope = {0}.scope AND m.number = {0}.anchor) = 'current'"


class Session:
    def __init__(self, connection: Connection, scope: str, *, write: bool) -> None:
        self.scopes: Table[ScopeRow] = Table(connection, scope, "scopes")
        self.threads = Threads(connection, scope, "threads")
        self.messages = Messages(connection, scope, "messages")
        self.tombstones = Tombstones(connection, scope, "tombstones")
        self.secrets = KnownSecrets(connection, scope, "secrets")
        self.views = Views(connection, scope, "views")
        self.notes = Notes(connection, scope, "notes")
        self.summaries = Summaries(connection, scope, "summaries")
        self.routes = Routes(connection, scope, "routes")
        self.facts = Facts(connection, scope, "facts")
        self.segments = Segments(connection, scope, "segments")
        self.pins: Table[Pin] = Table(connection, scope, "pins")
        stored = self.scopes.first()
        self.scope = stored or ScopeRow(secrets.token_bytes(32) if write else b"")
        if write and not stored:
            self.scopes.insert([self.scope])

    @property
    def tables(self) -> list[Table[Any]]:
        return [getattr(self, name) for name in TABLES]

    def set(self, **changes: Any) -> None:
        """Changes the scope's own row."""
        self.scopes.update(**changes)
        self.scope = self.scope._replace(**changes)

    def revise(self) -> int:
        self.set(revision=self.scope.revision + 1)
        return self.scope.revision

    def thread(self, name: str) -> ThreadRow:
        return self.threads.get(name) or ThreadRow(name)

    def set_thread(self, row: ThreadRow) -> None:
        self.threads.put(row)

    def entry(self, number: int) -> LogEntry | None:
        return self.messages.get(number)

    def entries(self, refs: Iterable[str]) -> list[LogEntry]:
        """Those behind references like "m41" that are still in the log."""
        return self.messages.numbered(int(ref[1:]) for ref in refs if ref[1:].isdecimal())

    def entry_by_chain(self, thread: str, chain: bytes) -> LogEntry | None:
        return self.messages.first("thread = ? AND chain = ?", thread, chain)

    def head(self, thread: str) -> LogEntry | None:
        return self.messages.first(ON_PATH, thread, then="ORDER BY position DESC")

    def path(self, thread: str, start: int = 0, end: int = END) -> list[LogEntry]:
        """The messages of a thread's current branch, by position."""
        within = f"{ON_PATH} AND position >= ? AND position < ?"
        return self.messages.find(within, thread, start, end, then="ORDER BY position")

    def numbers(self, thread: str, start: int) -> dict[int, int]:
        """The number of the message at each position of the current branch, from `start` on."""
        return dict(self.messages.values("position, number", f"{ON_PATH} AND position >= ?", thread, start))

    def positions_of(self, thread: str, content: bytes) -> Iterator[LogEntry]:
        return self.messages.rows(f"{ON_PATH} AND content = ?", thread, content, then="ORDER BY position DESC LIMIT 50")

    def retracted(self) -> list[int]:
        return self.messages.column("number", "state = 'retracted'")

    def newest_view(self, thread: str, start: int, known: View | None = None) -> View | None:
        """The compaction that stands: the one that reaches furthest along the current branch.

        A view that is `known` from this generation of the scope is not read again.
        """
        where = f"thread = ? AND start = ? AND {_NOT_ERASED} AND {_ANCHORED.format('views')}"
        order = "ORDER BY covers DESC, number DESC"
        newest = known and self.views.values("number, anchor", where, thread, start, then=f"{order} LIMIT 1")
        if known and newest == [(known.number, known.anchor)]:
            return known
        return self.views.first(where, thread, start, then=order)

    def has_view(self, thread: str, anchor: int, previous: int, start: int) -> bool:
        where = f"thread = ? AND anchor = ? AND previous = ? AND start = ? AND {_NOT_ERASED}"
        return self.views.exists(where, thread, anchor, previous, start)

    def notes_after(self, thread: str, start: int, view: View | None) -> list[Note]:
        """The notes on the current branch that the view has not folded in."""
        where = f"thread = ? AND position >= ? AND number > ? AND {_ANCHORED.format('notes')}"
        return self.notes.find(where, thread, start, view.last_note if view else 0, then="ORDER BY number")

    def pinned(self) -> list[Pin]:
        return self.pins.find("pinned = 1", then="ORDER BY number")

    def thread_infos(self) -> list[ThreadInfo]:
        views = dict(self.views.values("thread, COUNT(*)", then="GROUP BY thread"))
        rows = self.messages.values(
            "thread, COUNT(*), MIN(at), MAX(at)", "state <> 'retracted'", then="GROUP BY thread"
        )
        titles, parse = dict(self.threads.values("thread, title")), datetime.fromisoformat
        infos = [
            ThreadInfo(name, count, views.get(name, 0), parse(first), parse(last), title=titles.get(name, ""))
            for name, count, first, last in rows
        ]
        return sorted(infos, key=lambda info: (info.updated, info.name))


@contextmanager
def open_session(store: Store, scope: str, *, write: bool = False) -> Iterator[Session]:
    with store.transaction(scope, write=write) as connection:
        yield Session(connection, scope, write=write)
