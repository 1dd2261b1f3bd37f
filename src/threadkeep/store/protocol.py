"""What a database must offer to hold a memory."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol


class Connection(Protocol):
    """Takes standard SQL with `?` for parameters."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Iterable[Any]: ...

    def executemany(self, sql: str, parameters: Iterable[Sequence[Any]], /) -> object: ...


class Store(Protocol):
    """Safe to share between threads, and to open from several processes. Failures are StoreErrors."""

    name: str
    """For messages. It holds no password."""

    def transaction(self, scope: str, *, write: bool) -> AbstractContextManager[Connection]:
        """Sees one state throughout. Writers of a scope take turns, and what they wrote is durable on exit."""

    def scrub(self) -> None:
        """Leaves no trace of deleted rows in the database's files."""

    def check(self) -> list[str]:
        """What the database itself finds wrong with its tables and indexes."""

    def reindex(self) -> None:
        """Builds the database's indexes again from its tables."""

    def bytes_in_memory(self) -> int:
        """Of rows that live in this process and nowhere else."""

    def is_at(self, path: Path) -> bool:
        """Whether writing to this file would destroy the store."""

    def close(self) -> None: ...
