import json
import os
import random
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.histories import User, ask, busywork, request

import threadkeep
from threadkeep.store import migrations

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or file modes")


def sql(db, statement):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(statement).fetchall()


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


def test_a_migration_stands_or_falls_whole(tmp_path):
    db, steps = tmp_path / "memory.db", migrations.MIGRATIONS
    with threadkeep.Memory(db) as memory:
        memory.pin("Still here.")
    steps.append("CREATE TABLE later (x);\nCREATE TABLE later (x)")
    try:
        with pytest.raises(threadkeep.StoreError, match="already exists"):
            threadkeep.Memory(db)
        assert sql(db, "SELECT name FROM sqlite_master WHERE name = 'later'") == []
        steps[-1] = "CREATE TABLE later (x)"
        with threadkeep.Memory(db) as memory:
            assert memory.pins()[0].text == "Still here."
        assert sql(db, "PRAGMA user_version") == [(len(steps),)]
    finally:
        steps.pop()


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


def test_threads_share_one_memory(tmp_path):
    def converse(n):
        history, thread = [], memory.thread(f"t{n}", 600)
        for turn in range(15):
            history += ask(f"Question {turn} from caller {n}. " * 5)
            assert thread.fit(history).request[-1] == history[-1]
            history.append({"role": "assistant", "content": "An answer."})

    with threadkeep.Memory(tmp_path / "memory.db") as memory, ThreadPoolExecutor(6) as pool:
        list(pool.map(converse, range(6)))
        assert [info.messages for info in memory.threads()] == [29] * 6


SERVER = """
import json, sys, threadkeep
compact, body = threadkeep.compact, json.loads(sys.stdin.readline())
print(flush=True)
sys.stdin.readline()
with threadkeep.Memory(sys.argv[1]) as memory:
    print(json.dumps(memory.thread("t", int(sys.argv[2])).fit(body).request))
"""


def test_processes_that_race_agree_on_one_compaction(tmp_path):
    db, body = tmp_path / "memory.db", request("chat", [User("Audit the billing module."), *busywork(200)])
    # With different budgets they would each write a different checkpoint.
    commands = [[sys.executable, "-c", SERVER, str(db), str(budget)] for budget in (3000, 3200, 3400)]
    racers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for command in commands
    ]
    for racer in racers:
        print(json.dumps(body), file=racer.stdin, flush=True)
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    [sent] = {racer.communicate(timeout=120)[0] for racer in racers}
    assert "threadkeep-checkpoint" in sent
    with threadkeep.Memory(db) as memory:
        assert [(info.messages, info.compactions) for info in memory.threads()] == [(401, 1)]


WRITER = """
import os, sys, threadkeep

def write(db, name, report):
    thread, history = threadkeep.Memory(db).thread(name, 400, tokenizer="o200k_base", recall=False), []
    for n in range(100_000):
        history.append({"role": ("user", "assistant")[n % 2], "content": f"{name} message {n} " + "word " * 40})
        thread.fit(history)
        os.write(report, b".")

threadkeep.compact([{"role": "user", "content": "Load all that is needed. " * 200}], 200, tokenizer="o200k_base")
threadkeep.Memory
for line in sys.stdin:  # a fork spares each writer the start-up time
    if not (child := os.fork()):
        print(os.getpid(), flush=True)
        write(sys.argv[1], line.strip(), 1)
    os.waitpid(child, 0)
    print(flush=True)
"""


@posix
def test_a_writer_killed_at_any_moment_loses_no_acknowledged_message(tmp_path):
    db, chance, acknowledged = tmp_path / "memory.db", random.Random(0), {}
    command = [sys.executable, "-c", WRITER, str(db)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        for n in range(100):
            print(f"w{n}", file=parent.stdin, flush=True)
            writer = int(parent.stdout.readline())
            dots = parent.stdout.read(chance.choice([0, 1, 3, 9]))
            time.sleep(chance.random() * 0.02)
            os.kill(writer, signal.SIGKILL)
            acknowledged[f"w{n}"] = len(dots + parent.stdout.readline().strip())
    assert sql(db, "PRAGMA integrity_check") == [("ok",)]
    with threadkeep.Memory(db) as memory:
        stored = {
            " ".join(memory.expand(f"m{n + 1}").split()[:3]) for n in range(sum(t.messages for t in memory.threads()))
        }
    expected = {f"{name} message {n}" for name, count in acknowledged.items() for n in range(count)}
    assert len(expected) > 200
    assert expected <= stored
