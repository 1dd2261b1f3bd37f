"""Each fault gives a clear error or is recovered from, and nothing that was acknowledged is lost."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support.histories import ask, said
from support.postgres import Postgres
from support.stores import only_postgres, only_sqlite, sql

import threadkeep
from threadkeep.memory.upkeep.admin import Admin
from threadkeep.store import open_store

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and file modes")


def problems_in(db):
    with Admin(db) as admin:
        return admin.doctor().problems


def texts_in(memory, thread="default"):
    return [message["content"] for message in memory.thread(thread, 1000).history()]


def noise(n):
    """20 kB that no database can compress much."""
    return f"{n} {random.Random(n).randbytes(10_000).hex(' ', 4)}"


def run(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=120).splitlines()


WRITER = """
import os, sys, threadkeep

def write(db, name, report):
    thread, history = threadkeep.Memory(db).thread(name, 400, tokenizer="o200k_base", recall=False), []
    for n in range(100_000):
        history.append({"role": ("user", "assistant")[n % 2], "content": f"{name} message {n} " + "word " * 40})
        thread.fit(history)
        os.write(report, b".")

threadkeep.compact([{"role": "user", "content": "Load all that is needed. " * 200}], 200, tokenizer="o200k_base")
threadkeep.Memory(sys.argv[1]).close()
for line in sys.stdin:  # a fork spares each writer the start-up time
    if not (child := os.fork()):
        print(os.getpid(), flush=True)
        write(sys.argv[1], line.strip(), 1)
    os.waitpid(child, 0)
    print(flush=True)
"""


def test_a_writer_killed_at_any_moment_loses_no_acknowledged_message(db):
    chance, acknowledged = random.Random(0), {}
    command = [sys.executable, "-c", WRITER, str(db)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        for n in range(kills := 100 if isinstance(db, Path) else 25):
            print(f"w{n}", file=parent.stdin, flush=True)
            writer = int(parent.stdout.readline())
            dots = parent.stdout.read(chance.choice([0, 1, 3, 9]))
            time.sleep(chance.random() * 0.02)
            os.kill(writer, signal.SIGKILL)
            acknowledged[f"w{n}"] = len(dots + parent.stdout.readline().strip())
    assert problems_in(db) == []
    with threadkeep.Memory(db) as memory:
        stored = {
            " ".join(memory.expand(f"m{n + 1}").split()[:3]) for n in range(sum(t.messages for t in memory.threads()))
        }
    expected = {f"{name} message {n}" for name, count in acknowledged.items() for n in range(count)}
    assert len(expected) > 2 * kills
    assert expected <= stored


FILLER = """
import resource, sys, threadkeep
from threadkeep.memory.upkeep.admin import Admin

with threadkeep.Memory(sys.argv[1]) as memory:
    memory.add("Hello.", "first")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, limits[1]))
    try:
        for n in range(1000):
            memory.add({"role": "assistant", "content": f"{n} " + "word " * 4000})
    except threadkeep.StoreError as error:
        print(n, error, memory.expand("m1"), sep="\\n")
    resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, limits[1]))
    try:
        Admin(sys.argv[1]).backup(sys.argv[1] + ".copy")
    except threadkeep.StoreError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    memory.add("Room again.")
"""


@only_sqlite
def test_a_file_that_cannot_grow_refuses_the_write_and_recovers(db):
    acknowledged, error, read_meanwhile, backup_error = run(FILLER, db)
    assert all("disk may be full" in each for each in (error, backup_error))
    assert (str(db) in error, read_meanwhile) == (True, "Hello.")
    assert problems_in(db) == []
    assert list(db.parent.iterdir()) == [db]
    with threadkeep.Memory(db) as memory:
        assert [text.split()[0] for text in texts_in(memory)] == [*map(str, range(int(acknowledged))), "Room"]


@pytest.mark.heavy
def test_a_server_whose_files_cannot_grow_refuses_the_write_and_recovers():
    acknowledged = []

    def fill():
        for n in range(200):
            memory.add({"role": "assistant", "content": noise(n)})
            acknowledged.append(noise(n))

    with Postgres() as server, threadkeep.Memory(server.url()) as memory:
        server.crash()
        server.start(largest_file=2**20)
        with pytest.raises(threadkeep.StoreError, match="could not extend file"):
            fill()
        assert texts_in(memory) == acknowledged != []
        server.crash()
        server.start()
        memory.add("Room again.")
        assert texts_in(memory) == [*acknowledged, "Room again."]
        assert problems_in(server.url()) == []


def test_a_writer_gives_up_on_a_lock_that_is_never_released(db, monkeypatch):
    with closing(open_store(db)) as holder:
        monkeypatch.setattr(sys.modules[type(holder).__module__], "_PATIENCE", 0.1)
        with threadkeep.Memory(db) as memory:
            memory.add("Before.")
            with holder.transaction("default", write=True):
                with pytest.raises(threadkeep.StoreError, match=r"is locked|lock timeout"):
                    memory.add("Meanwhile.")
                assert texts_in(memory) == ["Before."]
            memory.add("After.")
            assert texts_in(memory) == ["Before.", "After."]


READER = """
import os, sys, threadkeep

def attempt(db):
    try:
        with threadkeep.Memory(db) as memory:
            print(memory.recall("Where do I live?").hits[0].ref)
            memory.add("I moved to Lyon.")
    except threadkeep.StoreError as error:
        print(error)

with threadkeep.Memory(":memory:") as memory:  # another user may be unable to load our modules
    memory.add("I live in Oslo."), memory.recall("Where do I live?"), memory.add("I moved to Lyon.")
if os.geteuid() == 0:  # for whom file modes do not count
    os.seteuid(65534)
attempt(sys.argv[1])
"""


@pytest.mark.parametrize(("folder_mode", "read"), [(0o777, ["m1"]), (0o555, [])], ids=["file", "folder too"])
def test_a_read_only_file_refuses_writes_and_stays_as_it_was(folder_mode, read):
    with tempfile.TemporaryDirectory() as folder:
        with threadkeep.Memory(db := Path(folder, "memory.db")) as memory:
            memory.add(said("I live in Porto."))
        before = db.read_bytes()
        db.chmod(0o444)
        db.parent.chmod(folder_mode)
        *printed, error = run(READER, db)
        assert (printed, db.read_bytes()) == (read, before)
        assert "must be writable" in error


@only_postgres
def test_a_read_only_database_is_read_and_refuses_writes(db):
    with threadkeep.Memory(db) as memory:
        memory.add(said("I live in Porto."))
    with threadkeep.Memory(f"{db}?options=-c%20default_transaction_read_only%3Don") as memory:
        assert "Porto" in memory.recall("Where do I live?").text
        with pytest.raises(threadkeep.StoreError, match="read-only"):
            memory.add("I moved to Lyon.")


@only_sqlite
@pytest.mark.parametrize("damage", ["a page overwritten", "cut short", "a row garbled"])
def test_a_corrupt_file_is_named_and_left_as_it_is(db, damage):
    with threadkeep.Memory(db) as memory:
        memory.add([{"role": "assistant", "content": f"Message {n}. " * 30} for n in range(100)])
    data = db.read_bytes()
    page = data.index(b"Message 50.") // 4096 * 4096
    damaged = {
        "a page overwritten": data[:page] + b"\xff" * 4096 + data[page + 4096 :],
        "cut short": data[:page],
        "a row garbled": data.replace(b'":"Message 50.', b"\xff\xff\xffMessage 50."),
    }[damage]
    db.write_bytes(damaged)
    with pytest.raises(threadkeep.StoreError, match="threadkeep doctor"), threadkeep.Memory(db) as memory:
        texts_in(memory)
    if damage == "cut short":
        with pytest.raises(threadkeep.StoreError, match="malformed"):
            Admin(db)
    else:
        with Admin(db) as admin:
            assert not admin.doctor(rebuild=damage == "a page overwritten").ok
    assert db.read_bytes() == damaged


@pytest.mark.heavy
def test_a_server_that_crashes_and_restarts_loses_no_acknowledged_message():
    stop, progress = threading.Event(), threading.Semaphore(0)

    def converse(name):
        """As a client does: a turn that fails is sent again."""
        thread, history = memory.scope(name).thread("t", 400, recall=False), []
        while not stop.is_set():
            turn = [{"role": ("user", "assistant")[len(history) % 2], "content": f"{name} {len(history)} " * 20}]
            try:
                # `fit` would bring back what was lost from the history, so look first.
                assert thread.history()[: len(history)] == history
                thread.fit(history + turn)
            except threadkeep.StoreError:
                time.sleep(0.02)
            else:
                history += turn
                progress.release()
        return history

    def some_turns():
        while progress.acquire(blocking=False):
            pass
        assert all(progress.acquire(timeout=60) for _ in range(12))

    # The setting would let the server acknowledge a commit before writing it.
    with (
        Postgres(synchronous_commit="off", wal_writer_delay="10s") as server,
        threadkeep.Memory(server.url()) as memory,
        ThreadPoolExecutor(3) as pool,
    ):
        writers = {name: pool.submit(converse, name) for name in "abc"}
        try:
            for _ in range(3):
                some_turns()
                server.crash()
                with pytest.raises(threadkeep.StoreError, match=f"127.0.0.1:{server.port}/postgres: .*refused"):
                    memory.facts()
                server.start()
            some_turns()
        finally:
            stop.set()
        for name, writer in writers.items():
            history = writer.result()
            assert memory.scope(name).thread("t", 400).history()[: len(history)] == history
        assert problems_in(server.url()) == []


@only_postgres
def test_connections_that_were_dropped_while_idle_cost_no_call(db):
    with threadkeep.Memory(db) as memory:
        with memory.store.transaction("a", write=False), memory.store.transaction("b", write=False):
            pass
        ours = "application_name = 'threadkeep' AND datname = current_database()"
        assert sql(db, f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE {ours}") == [(True,)] * 2
        assert memory.add(ask("Still there?")) == ["m1"]
