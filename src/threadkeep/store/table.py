"""One scope's rows of one table. Every query passes through here, which is what seals a scope."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from threadkeep.errors import StoreError
from threadkeep.store.migrations import TABLES
from threadkeep.store.protocol import Connection

Row = TypeVar("Row", bound=NamedTuple)

_MOST_PARAMETERS = 500
_PAGE = 500
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)


def _to_json(value: object) -> bytes:
    # As bytes, because a database's text type may refuse a NUL or half a surrogate pair.
    return _ENCODER.encode(value).encode(errors="surrogatepass")


def _from_json(stored: bytes | str) -> Any:
    # Given bytes, `loads` would first guess their encoding.
    return json.loads(stored.decode(errors="surrogatepass") if isinstance(stored, bytes) else stored)


@lru_cache(maxsize=16)  # A batch of messages shares one time.
def stored_time(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")  # sorts as it reads


_Codec = tuple[Callable[[Any], Any], Callable[[Any], Any]]
_CODECS: dict[str, _Codec] = {
    **dict.fromkeys(("item", "items", "refs", "trail", "fact", "text", "texts", "summary"), (_to_json, _from_json)),
    **dict.fromkeys(("redacted", "rewritten", "ahead", "pinned", "sealed", "final"), (int, bool)),
    "at": (stored_time, datetime.fromisoformat),
}


@cache
def _converter(fields: tuple[str, ...], way: int) -> Callable[[Iterable[Any]], list[Any]]:
    """Way 0 is into the database, and 1 out of it."""
    coded = [(n, _CODECS[name][way]) for n, name in enumerate(fields) if name in _CODECS]

    def convert(values: Iterable[Any]) -> list[Any]:
        converted = list(values)
        for n, codec in coded:
            converted[n] = codec(converted[n])
        return converted

    return convert


class Table(Generic[Row]):
    """A row is named by its `key`. The methods that take SQL are for this package alone.

    `where` and `then` are SQL of ours; anything from a user goes in as a parameter.
    """

    def __init__(self, connection: Connection, scope: str, name: str) -> None:
        self._connection, self._scope, self.name = connection, scope, name
        self.row: type[Row] = TABLES[name][0]
        self.key = TABLES[name][1]

    def all(self) -> Iterator[Row]:
        """In the order of their keys, a page at a time, since a database may send a query's whole result at once."""
        order = ", ".join(self.key) or "scope"
        page = self.find(then=f"ORDER BY {order} LIMIT {_PAGE}")
        while len(page) == _PAGE:
            yield from page
            last = [getattr(page[-1], name) for name in self.key]
            page = self.find(f"({order}) > ({_marks(last)})", *last, then=f"ORDER BY {order} LIMIT {_PAGE}")
        yield from page

    def all_keys(self) -> list[tuple[Any, ...]]:
        return self.values(", ".join(self.key), then=f"ORDER BY {', '.join(self.key)}")

    def count(self) -> int:
        return int(self.column("COUNT(*)")[0])

    def has(self, *key: object) -> bool:
        """Here and in `remove`, the start of a key names every row that has it, and no key names them all."""
        return self.exists(self._named(key), *key)

    def get(self, *key: object) -> Row | None:
        return self.first(self._named(key), *key)

    def change(self, *key: object, **changes: object) -> None:
        self.update(self._named(key), *key, **changes)

    def put(self, row: Row) -> None:
        """In place of the row with the same key, if there is one."""
        self.remove(*(getattr(row, name) for name in self.key))
        self.insert([row])

    def remove(self, *key: object) -> None:
        self.delete(self._named(key), *key)

    def remove_thread(self, thread: str) -> None:
        self.delete("thread = ?", thread)

    def _named(self, key: Sequence[object]) -> str:
        return " AND ".join(f"{name} = ?" for name in self.key[: len(key)]) or "TRUE"

    def rows(self, where: str = "TRUE", *values: object, then: str = "") -> Iterator[Row]:
        convert = _converter(self.row._fields, 1)
        for found in self._select(", ".join(self.row._fields), where, values, then):
            try:
                row = self.row._make(convert(found))
            except (ValueError, TypeError):
                raise StoreError(
                    f"A row of the store's {self.name} is damaged. `threadkeep doctor` tells which."
                ) from None
            yield row

    def find(self, where: str = "TRUE", *values: object, then: str = "") -> list[Row]:
        return list(self.rows(where, *values, then=then))

    def first(self, where: str = "TRUE", *values: object, then: str = "") -> Row | None:
        return next(iter(self.find(where, *values, then=f"{then} LIMIT 1")), None)

    def among(self, column: str, values: Sequence[object]) -> list[Row]:
        batches = (values[n : n + _MOST_PARAMETERS] for n in range(0, len(values), _MOST_PARAMETERS))
        return [row for batch in batches for row in self.find(f"{column} IN ({_marks(batch)})", *batch)]

    def values(self, columns: str, where: str = "TRUE", *values: object, then: str = "") -> list[Any]:
        """Tuples of columns or expressions, as the database gives them."""
        return list(self._select(columns, where, values, then))

    def column(self, column: str, where: str = "TRUE", *values: object, then: str = "") -> list[Any]:
        return [value for (value,) in self._select(column, where, values, then)]

    def exists(self, where: str, *values: object) -> bool:
        return bool(self.values("1", where, *values, then="LIMIT 1"))

    def insert(self, rows: Iterable[Row]) -> None:
        fields = self.row._fields
        convert = _converter(fields, 0)
        sql = f"INSERT INTO {self.name} (scope, {', '.join(fields)}) VALUES (?, {_marks(fields)})"
        self._connection.executemany(sql, ([self._scope, *convert(row)] for row in rows))

    def update(self, where: str = "TRUE", *values: object, **changes: object) -> None:
        sql = f"UPDATE {self.name} SET {', '.join(f'{name} = ?' for name in changes)} WHERE scope = ? AND ({where})"
        self._connection.execute(sql, [*_converter(tuple(changes), 0)(changes.values()), self._scope, *values])

    def delete(self, where: str = "TRUE", *values: object) -> None:
        self._connection.execute(f"DELETE FROM {self.name} WHERE scope = ? AND ({where})", [self._scope, *values])

    def _select(self, columns: str, where: str, values: Sequence[object], then: str) -> Iterable[Any]:
        sql = f"SELECT {columns} FROM {self.name} WHERE scope = ? AND ({where}) {then}"
        return self._connection.execute(sql, [self._scope, *values])


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
