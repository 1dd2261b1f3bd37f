"""A store in one SQLite file."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadkeep.errors import StoreError
from threadkeep.store.migrations import MIGRATIONS, statements, too_new
from threadkeep.store.protocol import Connection

_APPLICATION = int.from_bytes(b"thkp")
_PATIENCE = 60.0  # seconds to wait for another process
# Closing any handle on a file drops the whole process's locks on it, so none may be open while we create one.
_OPENING = threading.Lock()
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another process has kept it locked for too long.",
    sqlite3.SQLITE_CORRUPT: "`threadkeep doctor` tells what is damaged.",
    sqlite3.SQLITE_FULL: "Make room on its disk, and try again.",
    sqlite3.SQLITE_IOERR: "Its disk may be full.",
    sqlite3.SQLITE_READONLY: "The file and its folder must be writable.",
}


class SQLiteStore:
    """One connection, which threads take in turn. `path` is None for a store that lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path, self.name = path, str(path or "in memory")
        self._lock = threading.RLock()
        self._inherited: list[sqlite3.Connection] = []
        self._process = os.getpid()
        self._connection: sqlite3.Connection | None = self._open()

    @contextmanager
    def transaction(self, scope: str, *, write: bool) -> Iterator[Connection]:
        with self._connected() as connection, _transaction(connection, write=write):
            yield connection

    def scrub(self) -> None:
        with self._connected() as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StoreError(
                    f"The data is deleted, but a reader in another process keeps a copy alive in {self._path}-wal. "
                    "It goes when every process has closed the store."
                )

    def check(self) -> list[str]:
        with self._connected() as connection:
            return [found for (found,) in connection.execute("PRAGMA integrity_check") if found != "ok"]

    def reindex(self) -> None:
        with self._connected() as connection:
            connection.execute("REINDEX")

    def bytes_in_memory(self) -> int:
        if self._path:
            return 0
        with self._connected() as connection:
            pages, free, size = (_pragma(connection, name) for name in ("page_count", "freelist_count", "page_size"))
        return (pages - free) * size

    def is_at(self, path: Path) -> bool:
        return self._path is not None and path.exists() and path.samefile(self._path)

    def close(self) -> None:
        with self._lock:
            if self._connection and self._process == os.getpid():
                self._connection.close()
            self._connection = None

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            if self._connection is None:
                raise StoreError("The store is closed.")
            if self._process != os.getpid() and self._path:
                # A connection must be neither used nor closed on the other side of a fork.
                self._inherited.append(self._connection)
                self._process, self._connection = os.getpid(), self._open()
            yield self._connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
            raise StoreError(f"Cannot use the store {self.name}: {error}. {advice}".rstrip()) from error

    def _open(self) -> sqlite3.Connection:
        with self._explained():
            with _OPENING:
                if self._path:
                    _create_private(self._path)
                connection = sqlite3.connect(
                    self._path or ":memory:", timeout=_PATIENCE, isolation_level=None, check_same_thread=False
                )
            try:
                self._prepare(connection)
            except BaseException:
                connection.close()
                raise
        return connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        with _transaction(connection, write=False):
            version = self._version(connection)  # before anything that would touch a file that is not ours
        _use_wal(connection)
        connection.execute("PRAGMA synchronous = FULL")  # NORMAL may lose the last commits to a power cut
        connection.execute("PRAGMA secure_delete = ON")
        while version < len(MIGRATIONS):
            with _transaction(connection, write=True):
                version = self._version(connection)  # another process may have got here first
                if version < len(MIGRATIONS):
                    # executescript would commit, and a migration must stand or fall with its version.
                    for statement in statements(MIGRATIONS[version]):
                        connection.execute(statement)
                    version += 1
                    connection.execute(f"PRAGMA application_id = {_APPLICATION}")
                    connection.execute(f"PRAGMA user_version = {version}")

    def _version(self, connection: sqlite3.Connection) -> int:
        application, version = _pragma(connection, "application_id"), _pragma(connection, "user_version")
        if application != _APPLICATION and (version or connection.execute("SELECT 1 FROM sqlite_master").fetchone()):
            raise StoreError(f"{self._path} is some other program's database. Choose another path.")
        if version > len(MIGRATIONS):
            raise too_new(self.name, version)
        return version


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


@contextmanager
def _transaction(connection: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def _create_private(path: Path) -> None:
    """SQLite gives its side files the permissions of the main one."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        if path.is_file() and not path.stat().st_size:  # made for us, as by mktemp or touch
            with suppress(PermissionError):
                path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"Cannot create the store {path}: {error.strerror}.") from None


def _use_wal(connection: sqlite3.Connection) -> None:
    """This change does not wait for other processes by itself."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
