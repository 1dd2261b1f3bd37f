"""Which store a location names."""

import os
import re
from pathlib import Path

from threadkeep.errors import StoreError, UsageError
from threadkeep.extras import needs
from threadkeep.store.protocol import Store
from threadkeep.store.sqlite import SQLiteStore

Location = str | os.PathLike[str]

_CHOICES = 'Give a file, ":memory:", or a postgresql:// URL as a string.'
# A URL that has been through Path, or libpq's other notation. As a file's name, its password would be on show.
_MEANT_FOR_POSTGRES = re.compile(r"(?:^|/)postgres(?:ql)?:|(?:^|\s)(?:host|dbname|password)\s*=", re.IGNORECASE)


def open_store(location: Location | None, *, create: bool = True) -> Store:
    """A file, ":memory:", a postgresql:// URL, or None for THREADKEEP_DB and then the platform's data folder."""
    place = os.fspath(location) if location is not None else os.environ.get("THREADKEEP_DB") or _default()
    if is_postgres(place):
        with needs("postgres", "A PostgreSQL store"):
            from threadkeep.store.postgres import PostgresStore
        return PostgresStore(place, create=create)
    if place == ":memory:":
        return SQLiteStore(None)
    path = path_of(place)
    if not create and not (os.path.exists(path) and path.stat().st_size):  # noqa: PTH110 - Path.exists may raise
        raise StoreError(f"There is no store at {path}.")
    return SQLiteStore(path)


def is_postgres(place: str) -> bool:
    return place.startswith(("postgresql://", "postgres://"))


def path_of(place: str) -> Path:
    """No message quotes the place, since a URL may hold a password."""
    if not place:
        raise UsageError(f"The path of the store is empty. {_CHOICES}")
    if scheme := re.match(r"([\w+.-]{2,})://", place):
        raise UsageError(f"There is no store for {scheme[1]}:// addresses. {_CHOICES}")
    if "://" in place[2:] or _MEANT_FOR_POSTGRES.search(place):
        raise UsageError(f"The store's location is neither a file nor a URL. {_CHOICES}")
    return Path(place).expanduser().absolute()


def _default() -> str:
    import platformdirs

    return str(platformdirs.user_data_path("threadkeep", appauthor=False) / "memory.db")
