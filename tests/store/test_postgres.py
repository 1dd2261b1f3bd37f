"""What is particular to PostgreSQL, and that it gives the same answers as SQLite."""

import io
import json
import logging
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support.command import spawned
from support.histories import User, ask, busywork, request, said, small_talk
from support.postgres import PASSWORD
from support.stores import on_disk, only_postgres, sql

import threadkeep
from threadkeep.memory.threads.conversations import Conversations
from threadkeep.memory.upkeep.admin import Admin

pytestmark = only_postgres


def test_a_memory_moves_between_the_stores_and_gives_the_same_answers(db, tmp_path):
    body = request("anthropic", [User("Audit the 账单 module \ud83d."), *busywork(60)])
    queries = ["Where do I live?", "the market in town 17", "handler_33_0", "what did we do in March 2025?"]

    def fill(memory):
        memory.add(said("I live in Porto."), "a", at="2025-03-03")
        memory.add(request("chat", small_talk(120)), "b", at="2025-04-01")
        memory.add(said("I moved to Lyon."), "c", at="2025-05-01")
        memory.add(body, "work", at="2025-06-01")

    def answers(memory):
        return [memory.recall(query, 600) for query in queries], memory.facts(history=True), memory.threads()

    def exported(memory):
        memory.export(file := io.BytesIO())
        return io.BytesIO(file.getvalue())

    with threadkeep.Memory(tmp_path / "memory.db") as here, threadkeep.Memory(db) as there:
        fill(here)
        fill(there)
        assert all(found.hits for found in answers(here)[0])
        assert answers(there) == answers(here)
        sent = here.thread("work", 2500).fit(body).request
        there.scope("moved").import_(exported(here))
        here.scope("back").import_(exported(there.scope("moved")))
        assert exported(here.scope("back")).read() == exported(here).read()
        assert json.dumps(there.scope("moved").thread("work", 2500).fit(body).request) == json.dumps(sent)


def test_replicas_without_sticky_routing_send_the_same_bytes_and_compact_once(db):
    with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        replicas = [Conversations(stack.enter_context(threadkeep.Memory(db)), 900) for _ in range(3)]
        history, cuts = ask("Plan my trip."), 0
        for n in range(20):
            results = list(pool.map(lambda replica, body=history: replica.fit(body).result, replicas))
            assert len({json.dumps(result.request) for result in results}) == 1
            cuts += sum(result.report.compacted for result in results)
            history = [*history, {"role": "assistant", "content": f"Town {n} has a river. " * 25}, *ask(f"And {n}?")]
    assert sql(db, "SELECT COUNT(DISTINCT scope), COUNT(*) FROM messages") == [(1, 39)]
    assert sql(db, "SELECT COUNT(*) = COUNT(DISTINCT anchor), COUNT(*) FROM views") == [(True, cuts)]
    assert cuts >= 3


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://keeper:hunter2@{at}/postgres", "authentication failed"),
        ("postgres://{at}/postgres?user=keeper&password=hunter2", "authentication failed"),
        ("postgresql://keeper:{right}@{at}/absent", "does not exist"),
        ("postgresql://keeper:hunter2@hunter2@{at}/postgres", "write @ as %40"),
        ("postgresql://keeper:hunter2/hunter2@{at}/postgres", "/ as %2F"),
        ("postgresql://keeper:hunter2?hunter2@{at}/postgres", "not of the form"),
        ("postgresql://keeper:hunter2%zz@{at}/postgres", "not of the form"),
        ("postgresql://keeper:hunter2%ff@{at}/postgres", "not of the form"),
        ("postgresql://keeper:hunter2", "not of the form"),
        ("postgresql://{at}/postgres?password=hunter2&hunter2", "not of the form"),
        ("postgresql://keeper:hunter2@{at}/postgres?sslmode=maybe", "sslmode"),
    ],
)
def test_no_error_or_log_shows_the_password(db, postgres, url, cause, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(threadkeep.ThreadkeepError, match=cause) as raised:
        threadkeep.Memory(url.format(at=f"127.0.0.1:{postgres.port}", right=PASSWORD))
    told = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert [word for word in ("hunter2", PASSWORD) if word in told] == []


def test_the_commands_take_a_url_and_print_no_password(db, tmp_path):
    with threadkeep.Memory(tmp_path / "memory.db") as memory:
        memory.add(said("I live in Porto."))
    done = spawned("backup", db, "--db", tmp_path / "memory.db")
    assert done.stdout == f"Copied 2 messages in 1 scope to postgresql://{db.partition('@')[2]}.\n"
    assert "Porto" in spawned("facts", "--db", db).stdout


def test_it_keeps_to_its_own_schema_and_needs_no_superuser(db):
    name = db.rpartition("/")[2]
    sql(db, "CREATE TABLE public.messages (theirs int)")
    sql(db, f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'; CREATE SCHEMA threadkeep AUTHORIZATION {name}")
    with threadkeep.Memory(url := db.replace("keeper:", f"{name}:")) as memory:
        memory.add(said("I live in Zanzibar."))
        memory.forget(everything=True)
    with Admin(url) as admin:
        assert admin.doctor(rebuild=True).problems == []
    assert b"zanzib" not in on_disk(db)
    assert sql(db, "SELECT * FROM public.messages") == []


def test_a_database_that_is_not_fit_for_it_is_refused(db, postgres):
    sql(db, "CREATE SCHEMA threadkeep; CREATE TABLE threadkeep.recipes (name text)")
    with pytest.raises(threadkeep.StoreError, match="other program"):
        threadkeep.Memory(db)
    with pytest.raises(threadkeep.StoreError, match="must be a UTF8 database"):
        threadkeep.Memory(postgres.database("ENCODING LATIN1 TEMPLATE template0"))


def test_a_writer_holds_up_no_other_scope(db):
    with threadkeep.Memory(db, "alice") as memory, memory.store.transaction("bob", write=True):
        assert memory.add("Hello.") == ["m1"]


def test_callers_wait_for_a_connection_and_not_for_ever(db, monkeypatch):
    monkeypatch.setattr("threadkeep.store.postgres_pool.SIZE", 1)
    monkeypatch.setattr("threadkeep.store.postgres._PATIENCE", 0.05)
    with threadkeep.Memory(db) as memory:
        with memory.store.transaction("", write=False), pytest.raises(threadkeep.StoreError, match="stayed busy"):
            memory.facts()
        assert memory.facts() == []


def test_forget_reaches_the_servers_statistics(db):
    with threadkeep.Memory(db) as memory:
        for thread in "abc":
            memory.add(said("I live in Zanzibar."), thread, author="Okafor")
        sql(db, "ANALYZE")
        memory.forget(everything=True)
    assert [word for word in (b"zanzib", b"okafor") if word in on_disk(db)] == []


def test_forget_says_when_it_cannot_clear_the_files(db, monkeypatch, caplog):
    monkeypatch.setattr("threadkeep.store.postgres._SCRUB_PATIENCE", 0.1)
    with threadkeep.Memory(db) as memory:
        memory.add([*said("I live in Zanzibar."), *said("I work at Acme.")])
        with memory.store.transaction("", write=False) as reader:
            reader.execute("SELECT 1")
            with pytest.raises(threadkeep.StoreError, match="is deleted, but a long transaction"):
                memory.forget(message="m1")
        assert "Zanzibar" not in memory.expand("m1")
        monkeypatch.undo()
        monkeypatch.setattr("threadkeep.store.postgres._LARGEST_REWRITE", 0)
        memory.forget(message="m3")
        assert "threadkeep.messages is too large to rewrite" in caplog.text
