"""What every store must do. Each test runs on SQLite and on PostgreSQL."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest
from support.histories import User, ask, busywork, request

import threadkeep
from threadkeep.store import Pin, migrations, open_session, open_store
from threadkeep.store.records import SegmentRow, ThreadRow

NOON = datetime(2025, 3, 3, 12, tzinfo=UTC)


@pytest.fixture
def store(db):
    with closing(open_store(db)) as opened:
        yield opened


def session_of(store, scope="alice", *, write=False):
    return open_session(store, scope, write=write)


def pins_in(store, scope="alice"):
    with session_of(store, scope) as session:
        return [pin.text for pin in session.pins.find(then="ORDER BY number")]


def test_values_come_back_as_they_went(store):
    pin = Pin(2**62, NOON, "NUL \0, half a pair \ud83d, 账单, 100% of '?' and $1", False)
    thread, segment = ThreadRow("%s ? $1 '\\", 1 / 3, True), SegmentRow("k", 0, 1, bytes(range(256)) * 4096)
    with session_of(store, write=True) as session:
        session.pins.insert([pin])
        session.set_thread(thread)
        session.segments.insert([segment])
    with session_of(store) as session:
        assert (session.pins.find(), session.thread(thread.thread), session.segments.find()) == (
            [pin],
            thread,
            [segment],
        )


def test_names_sort_by_their_bytes(store):
    names = ["B", "Z", "_", "a", "a b", "ab", "é", "账"]
    with session_of(store, write=True) as session:
        session.threads.insert(ThreadRow(name) for name in reversed(names))
        assert [row.thread for row in session.threads.find(then="ORDER BY thread")] == names


def test_many_rows_are_read_whole(store):
    pins = [Pin(n, NOON, f"Pin {n}.") for n in range(1, 1202)]
    with session_of(store, write=True) as session:
        session.pins.insert(reversed(pins))
        assert list(session.pins.all()) == sorted(session.pins.among("number", range(2000))) == pins


@pytest.mark.parametrize("error", [KeyboardInterrupt, threadkeep.StoreError])
def test_a_transaction_is_all_or_nothing(store, error):
    def fail():
        with session_of(store, write=True) as session:
            session.pins.insert([Pin(1, NOON, "Lost.")])
            if error is KeyboardInterrupt:
                raise error
            session.pins.insert([Pin(2, NOON, "Private words."), Pin(1, NOON, "Its number is taken.")])

    with pytest.raises(error) as raised:
        fail()
    assert "Private" not in str(raised.value)
    assert pins_in(store) == []


def test_a_reader_sees_one_state_and_holds_up_no_writer(db, store):
    with closing(open_store(db)) as other, session_of(store) as reader:
        with session_of(other, write=True) as writer:
            writer.pins.insert([Pin(1, NOON, "Later.")])
        assert (reader.pins.find(), pins_in(other)) == ([], ["Later."])
    assert pins_in(store) == ["Later."]


def test_writers_take_turns_from_the_moment_a_store_is_made(db):
    start = threading.Barrier(4)

    def count(_):
        start.wait()
        with closing(open_store(db)) as own:
            for _ in range(15):
                with session_of(own, write=True) as session:
                    yield session.revise()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(n for each in pool.map(lambda n: list(count(n)), range(4)) for n in each) == list(range(1, 61))


def test_a_scope_reaches_only_its_own_rows(store):
    for scope in ("a", "A", "a%", "a "):
        with session_of(store, scope, write=True) as session:
            session.pins.insert([Pin(1, NOON, scope)])
    with session_of(store, "a%", write=True) as session:
        session.pins.update("number = 1 OR TRUE", text="changed")
        session.pins.delete("number = 1 OR TRUE")
    assert [pins_in(store, scope) for scope in ("a", "A", "a%", "a ")] == [["a"], ["A"], [], ["a "]]


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(threadkeep.StoreError, match="closed"):
        pins_in(store)


def test_a_migration_stands_or_falls_whole(db):
    steps = migrations.MIGRATIONS
    with threadkeep.Memory(db) as memory:
        memory.pin("Still here.")
    steps.append("CREATE TABLE later (x BLOB);\nCREATE TABLE later (x BLOB)")
    try:
        with pytest.raises(threadkeep.StoreError, match="already exists"):
            threadkeep.Memory(db)
        steps[-1] = "CREATE TABLE later (x BLOB)"  # which would fail too, had the first half stayed
        with threadkeep.Memory(db) as memory:
            assert memory.pins()[0].text == "Still here."
    finally:
        steps.pop()
    with pytest.raises(threadkeep.StoreError, match=f"newer threadkeep .store version {len(steps) + 1};"):
        threadkeep.Memory(db)


FORKER = """
import os, sys, threadkeep
with threadkeep.Memory(sys.argv[1]) as memory:
    memory.pin("before")
    child = os.fork()
    for n in range(20):
        memory.pin(f"{bool(child)} {n}")
    if child:
        assert os.waitpid(child, 0)[1] == 0
        print(len(memory.pins()))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_both_sides_of_a_fork_go_on(db):
    assert subprocess.check_output([sys.executable, "-c", FORKER, str(db)], text=True, timeout=120) == "41\n"


def test_threads_share_one_memory(db):
    def converse(n):
        history, thread = [], memory.thread(f"t{n}", 600)
        for turn in range(15):
            history += ask(f"Question {turn} from caller {n}. " * 5)
            assert thread.fit(history).request[-1] == history[-1]
            history.append({"role": "assistant", "content": "An answer."})

    with threadkeep.Memory(db) as memory, ThreadPoolExecutor(6) as pool:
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


def test_processes_that_race_agree_on_one_compaction(db):
    body = request("chat", [User("Audit the billing module."), *busywork(200)])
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
