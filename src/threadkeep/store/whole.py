"""The few queries that reach across scopes. They are for an operator, and `Memory` uses none of them."""

from collections.abc import Iterator, Sequence
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.store.migrations import TABLES
from threadkeep.store.protocol import Connection, Store

_PAGE = 500
_SEGMENTS_PAGE = 2  # one may take many megabytes


def scope_names(store: Store) -> Iterator[str]:
    """In order. No transaction is open while the caller has one of them, so it may write."""
    page = [""]
    while page:
        with store.transaction("", write=False) as connection:
            after = f"SELECT scope FROM scopes WHERE scope > ? ORDER BY scope LIMIT {_PAGE}"
            page = [name for (name,) in connection.execute(after, page[-1:])]
        yield from page


def copy(source: Store, target: Store) -> dict[str, int]:
    """Every row as of one moment, all or none, while others go on writing. Returns each table's number of rows."""
    copied = dict.fromkeys(TABLES, 0)
    with target.transaction("", write=True) as writing:
        if list(writing.execute("SELECT 1 FROM scopes LIMIT 1")):
            raise UsageError(f"{target.name} already holds a memory. Copy to an empty database.")
        with source.transaction("", write=False) as reading:
            for table, (row, key) in TABLES.items():
                columns = ("scope", *row._fields)
                insert = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({_marks(columns)})"
                for page in _pages(reading, table, columns, ("scope", *key)):
                    writing.executemany(insert, page)
                    copied[table] += len(page)
    return copied


def _pages(connection: Connection, table: str, columns: Sequence[str], key: Sequence[str]) -> Iterator[list[Any]]:
    order, size = ", ".join(key), _SEGMENTS_PAGE if table == "segments" else _PAGE
    where, last = "TRUE", list[Any]()
    select = f"SELECT {', '.join(columns)} FROM {table} WHERE {{}} ORDER BY {order} LIMIT {size}"
    while page := list(connection.execute(select.format(where), last)):
        yield page
        where, last = f"({order}) > ({_marks(key)})", [page[-1][columns.index(name)] for name in key]


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
