"""Which store a location names."""

from __future__ import annotations

import os
import re
from pathlib import Path

from threadkeep.errors import UsageError
from threadkeep.store.protocol import Store
from threadkeep.store.sqlite import SQLiteStore


def open_store(location: str | os.PathLike[str] | None) -> Store:
    """A file, ":memory:", or None for THREADKEEP_DB and then the platform's folder for application data."""
    place = os.fspath(location) if location is not None else os.environ.get("THREADKEEP_DB") or _default()
    if not place:
        raise UsageError('The path of the store is empty. Give a file, or ":memory:".')
    if scheme := re.match(r"(\w{2,})://", place):  # the rest of a URL may hold a password
        raise UsageError(f'There is no store for {scheme[1]}:// addresses. Give a file, or ":memory:".')
    return SQLiteStore(None if place == ":memory:" else Path(place).expanduser().absolute())


def _default() -> str:
    import platformdirs

    return str(platformdirs.user_data_path("threadkeep", appauthor=False) / "memory.db")
