import os
import stat
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from support.stores import sql

import threadkeep

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or file modes")


@posix
def test_files_are_private(tmp_path):
    with threadkeep.Memory(tmp_path / "new" / "memory.db") as memory:
        memory.pin("Hello.")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "new").iterdir()] == [0o600] * 3
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700


@pytest.mark.skipif(sys.platform != "linux", reason="the folder differs")
def test_the_default_path_and_its_override(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("THREADKEEP_DB", raising=False)
    threadkeep.Memory().close()
    monkeypatch.setenv("THREADKEEP_DB", str(tmp_path / "chosen.db"))
    threadkeep.Memory().close()
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.db")} == {
        "threadkeep/memory.db",
        "chosen.db",
    }


@pytest.mark.parametrize("kind", ["newer threadkeep", "other program", "not a database"])
def test_a_file_that_is_not_ours_to_write_is_refused_untouched(tmp_path, kind):
    db = tmp_path / "memory.db"
    if kind == "newer threadkeep":
        threadkeep.Memory(db).close()
        sql(db, "PRAGMA user_version = 99")
    elif kind == "other program":
        sql(db, "CREATE TABLE recipes (name)")
    else:
        db.write_text("Dear diary, " * 100)
    before = db.read_bytes()
    with pytest.raises(threadkeep.StoreError, match=kind):
        threadkeep.Memory(db)
    assert (db.read_bytes(), list(tmp_path.iterdir())) == (before, [db])


def test_a_bad_location_or_a_closed_store_is_named(tmp_path):
    with pytest.raises(threadkeep.StoreError, match=str(tmp_path)):
        threadkeep.Memory(tmp_path)
    with pytest.raises(threadkeep.UsageError, match=r"no store for mysql:// addresses\. Give"):
        threadkeep.Memory("mysql://user:password@host/db")
    with threadkeep.Memory(":memory:") as memory:
        memory.scope("other").close()
        memory.pin("Open still.")
    with pytest.raises(threadkeep.StoreError, match="closed"):
        memory.facts()


@pytest.mark.parametrize(
    "location",
    [
        "postgresql+psycopg://user:hunter2@127.0.0.1/db",
        " postgresql://user:hunter2@127.0.0.1/db",
        "POSTGRESQL://user:hunter2@127.0.0.1/db",
        "host=127.0.0.1 password=hunter2",
        Path("postgresql://user:hunter2@127.0.0.1/db"),
    ],
)
def test_a_mistyped_url_never_becomes_a_file(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(threadkeep.UsageError, match="or a postgresql:// URL") as raised:
        threadkeep.Memory(location)
    assert "hunter2" not in str(raised.value)
    assert list(tmp_path.iterdir()) == []


def test_a_url_without_the_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "threadkeep.store.postgres", None)
    with pytest.raises(threadkeep.UsageError, match=r"\.\[postgres\]"):
        threadkeep.Memory("postgresql://127.0.0.1/db")


def test_a_turn_takes_no_more_steps_of_the_database_after_many_compactions():
    steps, history, ticks = [], [], []
    with threadkeep.Memory(":memory:") as memory:
        with memory._scope.store.transaction("default", write=False) as connection:
            connection.set_progress_handler(lambda: ticks.append(1), 10)
        thread = memory.thread("t", budget=400)
        for n in range(150):
            history.append({"role": "user", "content": f"What is there to see in town number {n}?"})
            thread.fit(history)
            history.append({"role": "assistant", "content": f"Town {n} has a river and a market. " * 12})
            steps.append(len(ticks))
        assert memory.threads()[0].compactions > 50
    turns = [after - before for before, after in pairwise(steps)]
    assert max(turns[100:]) < 1.2 * max(turns[30:60])  # both stretches have turns with a cut
