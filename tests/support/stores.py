"""Fixtures that run a test on both stores, and ways to look behind a store's back."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import postgres as server

only_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("db", [pytest.param("postgres", marks=pytest.mark.heavy)], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    with server.Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.heavy)])
def db(request, tmp_path):
    """The location of a store that does not exist yet."""
    if request.param == "sqlite":
        yield tmp_path / "memory.db"
    else:
        running = request.getfixturevalue("postgres")
        yield (url := running.database())
        running.drop(url)


def sql(db, statement):
    if not isinstance(db, Path):
        return server.sql(db, statement)
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def on_disk(db):
    """In lower case."""
    found = b"".join(path.read_bytes() for path in db.parent.iterdir()) if isinstance(db, Path) else server.files_of(db)
    return found.lower()
