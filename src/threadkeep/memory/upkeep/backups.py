"""Copies a whole store to another. That is a backup, a restore, and a move between SQLite and PostgreSQL."""

import os
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from threadkeep.errors import StoreError, UsageError
from threadkeep.store import Store, open_store
from threadkeep.store.location import Location, is_postgres, path_of
from threadkeep.store.whole import copy


@dataclass(frozen=True)
class Backup:
    destination: str
    """Without its password."""
    scopes: int
    messages: int


def back_up(store: Store, destination: Location) -> Backup:
    place = os.fspath(destination)
    if place in (":memory:", "-"):
        raise UsageError("A backup goes to a new file, or to an empty PostgreSQL database.")
    if is_postgres(place):
        with closing(open_store(place)) as target:
            name, rows = target.name, copy(store, target)
    else:
        path = path_of(place)
        try:
            name, rows = str(path), _to_file(store, path)
        except OSError as error:
            raise StoreError(f"Cannot write {path}: {error.strerror}.") from None
    return Backup(name, rows["scopes"], rows["messages"])


def _to_file(store: Store, path: Path) -> dict[str, int]:
    """The file gets its name only when it is whole."""
    # It may be a store in use, and SQLite would apply a log that was left there to the new file.
    if taken := next(filter(os.path.lexists, (str(path), f"{path}-wal")), None):
        raise UsageError(f"{taken} exists, and a backup replaces nothing. Choose another name.")
    with tempfile.TemporaryDirectory(prefix=".threadkeep-", dir=path.parent) as folder:
        new = Path(folder, "copy")
        with closing(open_store(new)) as target:
            rows = copy(store, target)
        if Path(f"{new}-wal").exists():  # closing moves the log into the file, and is silent if it cannot
            raise StoreError(f"Cannot write {path}. Its disk may be full.")
        new.replace(path)
    if os.name == "posix":
        handle = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
    return rows
