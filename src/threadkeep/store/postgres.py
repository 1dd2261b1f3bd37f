"""A store in the schema `threadkeep` of a PostgreSQL database, for many processes on many machines."""

import logging
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import blake2b
from itertools import count
from pathlib import Path
from typing import Any

import psycopg

from threadkeep.errors import StoreError
from threadkeep.store.migrations import MIGRATIONS, TABLES, for_postgres, too_new
from threadkeep.store.postgres_pool import Link, Pool
from threadkeep.store.postgres_url import name_of, settings_of
from threadkeep.store.protocol import Connection

log = logging.getLogger("threadkeep.store")

_PATIENCE = 60.0  # seconds to wait for another writer, or for a connection
_SCRUB_PATIENCE = 10.0
_LARGEST_REWRITE = 256 * 2**20  # every process waits while a table is rewritten
_OLDEST_SERVER = 13

# Every query has an index. A plan that is made while a table is small would go on scanning it once it is large.
_SETTINGS = {"search_path": "threadkeep", "enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Under the scope's lock nothing else changes its rows. A snapshot would date from before the wait for that lock.
_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
_OLDER_TRANSACTIONS = """
SELECT age(xid(pg_snapshot_xmin(pg_current_snapshot()))) > age($1::xid) OR EXISTS (
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND usesysid IS NOT NULL AND age(backend_xmin) > age($1::xid)
)"""


class PostgresStore:
    def __init__(self, url: str, *, create: bool = True) -> None:
        settings = settings_of(url)
        self.name, self._pool = name_of(settings), Pool(settings, _PATIENCE)
        # These last for a transaction, so they do not depend on which connection a pooler hands us.
        local = _SETTINGS | {"lock_timeout": str(int(_PATIENCE * 1000))}
        self._local = "SELECT " + ", ".join(f"set_config('{name}', '{value}', true)" for name, value in local.items())
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, scope: str, *, write: bool) -> Iterator[Connection]:
        lock = f"; SELECT pg_advisory_xact_lock({_lock_of(scope)})" if write else ""
        with self._connected(f"{_WRITE if write else _READ}; {self._local}{lock}") as link:
            try:
                yield _Portable(link)
            except BaseException:
                with suppress(psycopg.Error):  # the first error is the one to tell
                    link.rollback()
                raise
            if link.execute("COMMIT", prepare=False).statusmessage != "COMMIT":
                raise StoreError(f"Cannot use the store {self.name}: a statement failed, so nothing was written.")

    def scrub(self) -> None:
        """A deleted row stays in its page until the table is rewritten, even after a plain VACUUM."""
        # Others queue behind a wait for a table's lock, so each wait is short.
        with self._connected("SET lock_timeout = 500") as link:
            try:
                deadline = time.monotonic() + _SCRUB_PATIENCE
                [(now,)] = link.execute("SELECT xid(pg_snapshot_xmax(pg_current_snapshot()))::text")
                while link.execute(_OLDER_TRANSACTIONS, [now]).fetchall()[0][0]:
                    self._wait(deadline)
                for table in TABLES:
                    self._rewrite(link, f"threadkeep.{table}")
            finally:
                link.close()

    def check(self) -> list[str]:
        """The server checks each page as it reads it. To compare indexes with their tables there is pg_amcheck."""
        with self.transaction("", write=False) as connection:
            invalid = connection.execute(
                "SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid "
                "WHERE relnamespace = 'threadkeep'::regnamespace AND NOT indisvalid"
            )
            return [f"the index {name} is invalid" for (name,) in invalid]

    def reindex(self) -> None:
        with self._connected("SELECT") as link:
            names = "SELECT indexname FROM pg_indexes WHERE schemaname = 'threadkeep'"
            for (name,) in link.execute(names).fetchall():
                # An interrupted rebuild leaves its copy behind.
                verb = "DROP" if re.search(r"_cc(new|old)\d*$", name) else "REINDEX"
                index = psycopg.sql.Identifier("threadkeep", name).as_string(link)
                link.execute(f"{verb} INDEX CONCURRENTLY {index}", prepare=False)

    def bytes_in_memory(self) -> int:
        return 0

    def is_at(self, path: Path) -> bool:
        return False

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _connected(self, opening: str) -> Iterator[Link]:
        try:
            with self._pool.lent(opening) as link:
                yield link
        except psycopg.Error as error:
            # The rest of a server's message may quote a row.
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            raise StoreError(f"Cannot use the store {self.name}: {cause.rstrip('.')}.") from None

    def _rewrite(self, link: Link, table: str) -> None:
        about = (
            "SELECT pg_total_relation_size(oid), pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = $1::regclass"
        )
        deadline = time.monotonic() + _SCRUB_PATIENCE
        while True:
            with suppress(psycopg.errors.LockNotAvailable):
                [(size, ours)] = link.execute(about, [table])
                if ours and size <= _LARGEST_REWRITE:
                    link.execute(f"VACUUM FULL {table}", prepare=False)
                else:
                    why = "is too large to rewrite while in use" if ours else "belongs to another role"
                    log.warning("%s %s. Deleted rows may stay in its files until VACUUM FULL is run.", table, why)
                return
            self._wait(deadline)

    def _wait(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            raise StoreError(
                f"The data is deleted, but a long transaction keeps a copy alive in the files of {self.name}. "
                "Once it has ended, run VACUUM FULL there."
            )
        time.sleep(0.05)

    def _prepare(self, create: bool) -> None:
        with self.transaction("", write=False) as connection:
            names = ("server_version_num", "server_encoding", "synchronous_commit")
            [(server, encoding, synchronous)] = connection.execute(
                f"SELECT {', '.join('current_setting(?)' for _ in names)}", names
            )
            if int(server) // 10_000 < _OLDEST_SERVER or encoding not in ("UTF8", "SQL_ASCII"):
                raise StoreError(f"{self.name} must be a UTF8 database on PostgreSQL {_OLDEST_SERVER} or later.")
            version = self._version(connection)
        if synchronous == "off":  # a crash of the server would lose what we had acknowledged
            self._local += "; SET LOCAL synchronous_commit = on"
        if not version and not create:
            raise StoreError(f"There is no store in {self.name}.")
        while version < len(MIGRATIONS):
            with self.transaction("", write=True) as connection:
                version = self._version(connection)  # another process may have got here first
                if version < len(MIGRATIONS):
                    _migrate(connection, version)

    def _version(self, connection: Connection) -> int:
        listed = (
            "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'threadkeep'"
        )
        if not (names := {name for (name,) in connection.execute(listed)}):
            return 0
        if "store_version" not in names:
            raise StoreError(f"The schema threadkeep in {self.name} is some other program's. Choose another database.")
        [(version,)] = connection.execute("SELECT version FROM threadkeep.store_version")
        if version > len(MIGRATIONS):
            raise too_new(self.name, version)
        return int(version)


class _Portable:
    def __init__(self, link: Link) -> None:
        self._link = link

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Iterable[Any]:
        cursor = self._link.execute(_numbered(sql), parameters, binary=True)
        return cursor.fetchall() if cursor.rownumber is not None else ()

    def executemany(self, sql: str, parameters: Iterable[Sequence[Any]], /) -> None:
        rows = list(parameters)
        if len(rows) == 1:  # not worth a pipeline
            self.execute(sql, rows[0])
        elif rows:
            with self._link.cursor() as cursor:
                cursor.executemany(_numbered(sql), rows)


def _migrate(connection: Connection, version: int) -> None:
    if not version:
        # A role that was given the schema may lack the right to create one.
        if not list(connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'threadkeep'")):
            connection.execute("CREATE SCHEMA threadkeep")
        connection.execute("SET LOCAL search_path = threadkeep")
        connection.execute("CREATE TABLE store_version AS SELECT 0 AS version")
    for statement in for_postgres(MIGRATIONS[version]):
        connection.execute(statement)
    # ANALYZE would keep samples of what was said in the server's catalogue, out of the reach of `forget`.
    columns = (
        "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'threadkeep' "
        "AND (column_name = 'author' OR data_type = 'bytea' AND column_name NOT IN ('chain', 'content', 'hash'))"
    )
    for table, column in connection.execute(columns):
        connection.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")
    connection.execute("UPDATE store_version SET version = ?", [version + 1])


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _lock_of(scope: str) -> int:
    return int.from_bytes(blake2b(scope.encode(), digest_size=8, person=b"threadkeep").digest()) >> 1
