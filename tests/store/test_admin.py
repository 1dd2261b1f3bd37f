"""Listing, pruning, backing up and checking a whole store."""

import json
import stat
from datetime import timedelta

import pytest
from support import provider
from support.command import threadkeep as command
from support.histories import User, ask, busywork, request, said
from support.stores import on_disk, only_sqlite, sql

import threadkeep
from threadkeep.memory.threads.conversations import Conversations
from threadkeep.memory.upkeep import pruning
from threadkeep.memory.upkeep.admin import Admin
from threadkeep.store import migrations, whole

LONG_AGO = "2020-01-01T00:00:00.000000+00:00"
WORK = request("chat", [User("Audit the billing module."), *busywork(20)])


@pytest.fixture
def memory(db):
    with threadkeep.Memory(db, "alice") as opened:
        yield opened


@pytest.fixture
def admin(db, memory):
    with Admin(db) as opened:
        yield opened


def age_everything(db):
    for table in ("messages", "routes"):
        sql(db, f"UPDATE {table} SET at = '{LONG_AGO}'")


def contents(db):
    return {table: sorted(sql(db, f"SELECT * FROM {table}")) for table in migrations.TABLES}


def test_scopes_are_listed(memory, admin, monkeypatch):
    monkeypatch.setattr(whole, "_PAGE", 2)
    memory.add(said("I live in Porto."), "a", at="2025-03-03")
    memory.add("Hello.", "b", at="2025-01-01")
    for name in "xyz":
        memory.scope(name).pin("Hello.")
    listed = [(each.name, each.threads, each.messages, each.facts, str(each.updated)[:10]) for each in admin.scopes()]
    assert listed == [("alice", 2, 3, 1, "2025-03-03"), *((name, 0, 0, 0, "None") for name in "xyz")]


@pytest.mark.parametrize("facts", [False, True])
def test_prune_takes_idle_threads_and_nothing_else(db, memory, admin, facts, monkeypatch):
    monkeypatch.setattr(pruning, "_BATCH", 2)
    memory.add(said("I live in Porto.", "Home of the zanzibar sardine."), "idle")
    memory.add(said("I live in Porto."), "idle too")
    memory.add(said("I work at Acme."), "resumed")
    memory.apply({"operation": "append_memory", "memory_items": [{"predicate": "sees", "object": "Dr Okafor"}]})
    memory.pin("Prices are in euros.")
    memory.scope("bob").add("Hello.", "idle")
    age_everything(db)
    memory.add("Go on.", "resumed")
    assert "sardine" in provider.text(
        memory.thread("asks", 9000).fit(ask("Whose home is the zanzibar sardine?")).request
    )
    before = contents(db)

    planned = admin.prune("30d", scope="alice", facts=facts, dry_run=True)
    assert contents(db) == before
    done = admin.prune(timedelta(days=30), scope="alice", facts=facts, scrub=True)

    assert [(each.threads, each.messages, each.facts) for each in (planned, done)] == [(2, 4, facts)] * 2
    assert {info.name for info in memory.threads()} == {"resumed", "written facts", "asks"}
    assert {fact.object for fact in memory.facts()} == {"Acme", "Dr Okafor", *(() if facts else ["Porto"])}
    assert (len(memory.pins()), len(memory.scope("bob").threads())) == (1, 1)
    assert b"home of the" not in on_disk(db)
    assert admin.doctor().problems == []
    # It was old, not forgotten.
    assert memory.expand(memory.add(said("I live in Porto."), "idle")[0]) == "I live in Porto."


def test_prune_leaves_nothing_of_a_proxys_idle_conversations(db, memory, admin):
    conversations = Conversations(memory, 1200)
    conversations.fit(WORK, tenant="gone")
    conversations.fit(ask("I live in Porto."), tenant="stays")
    age_everything(db)
    name = conversations.fit(ask("Hello there."), tenant="stays").thread.name
    done = admin.prune("1h")
    assert (done.scopes, done.threads, done.messages, done.facts) == (2, 2, 42, 1)
    left = {table: len(rows) for table, rows in contents(db).items() if rows}
    assert left == {"scopes": 2, "routes": 1, "threads": 1, "messages": 1, "notes": 1}
    assert conversations.fit([*said("Hello there."), *ask("More.")], tenant="stays").thread.name == name


def test_a_pruned_conversation_starts_afresh_in_a_process_that_still_holds_it(db, memory, admin):
    conversations, question = Conversations(memory, 1200), {"type": "tool_use", "id": "c", "name": "recall"}

    def recalled(history, query):
        thread = conversations.fit(history, thread="t").thread
        return thread.handle(question | {"input": {"query": query}})["content"]

    assert "Porto" in recalled(ask("I live in Porto."), "Porto")
    age_everything(db)
    admin.prune("1d")
    assert "Lyon" in recalled([*said("I live in Lyon."), *ask("Go on.")], "Lyon")


def test_prune_keeps_tombstones(db, memory, admin):
    memory.add(secret := said("My landlord is called Zanzibar Jones."), "a")
    memory.forget(thread="a")
    admin.prune("0s")
    assert "Zanzibar" not in memory.expand(memory.add(secret, "a")[0])


def test_a_thread_that_is_resumed_during_a_prune_stays(db, memory, admin, monkeypatch):
    scopes = [memory, memory.scope("conversation/1")]
    for each in scopes:
        each.add("Hello.", at=LONG_AGO)
    for step in ("_expire", "_drop"):

        def resumed_first(scope, *arguments, step=getattr(pruning, step), **options):  # noqa: B008
            memory.scope(scope.name).add("I am back.")
            step(scope, *arguments, **options)

        monkeypatch.setattr(pruning, step, resumed_first)
    assert admin.prune("1d").threads == 0
    assert [each.threads()[0].messages for each in scopes] == [2, 2]


@pytest.mark.parametrize("age", ["", "90", "6m", "-1d", "1.5d", "soon", "2025-01-01", 90, timedelta(days=-1)])
def test_an_age_must_be_plain(age):
    with pytest.raises(threadkeep.UsageError, match="is not an age"):
        pruning.cutoff(age)


def test_ages():
    now = pruning.cutoff("0s")
    hours = [(now - pruning.cutoff(age)) / timedelta(hours=1) for age in ("30min", "12H", "2 days", "1w", "1y")]
    assert [round(each, 1) for each in hours] == [0.5, 12, 48, 168, 8760]
    assert pruning.cutoff("999999999y").year == 1


def test_a_backup_is_one_moment_of_a_store_in_use(db, memory, admin, tmp_path, monkeypatch):
    sent = memory.thread("work", 1200).fit(WORK).request
    memory.scope("bob").add(said("I live in Porto."))
    before, pages = contents(db), whole._pages

    def interrupted(*arguments):
        memory.scope("bob").add("Written meanwhile.", f"t{len(memory.scope('bob').threads())}")
        return pages(*arguments)

    def after_the_first(connection, table, *arguments):
        return (pages if table == "scopes" else interrupted)(connection, table, *arguments)

    monkeypatch.setattr(whole, "_PAGE", 7)
    monkeypatch.setattr(whole, "_pages", after_the_first)
    (folder := tmp_path / "backups").mkdir()
    made = admin.backup(copy := folder / "copy.db")
    assert (made.scopes, made.messages, list(folder.iterdir())) == (2, 43, [copy])
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert contents(copy) == before != contents(db)
    with threadkeep.Memory(copy, "alice") as restored:
        assert restored.thread("work", 1200).fit(WORK).request == sent


def test_a_backup_replaces_nothing(db, memory, admin, tmp_path):
    memory.add("Hello.")
    before = contents(db)
    with pytest.raises(threadkeep.UsageError, match=r"replaces nothing|already holds"):
        admin.backup(db)
    with pytest.raises(threadkeep.StoreError, match="No such file"):
        admin.backup(tmp_path / "absent" / "copy.db")
    assert contents(db) == before


def test_a_mistyped_store_or_scope_is_not_taken_for_a_sound_one(db):
    with pytest.raises(threadkeep.StoreError, match="There is no store"):
        Admin(db)
    threadkeep.Memory(db).close()
    with Admin(db) as admin, pytest.raises(threadkeep.NotFoundError, match="no scope 'bob'"):
        admin.doctor(scope="bob")


DAMAGE = {
    "UPDATE messages SET item = (SELECT item FROM messages WHERE number = 1) WHERE number = 3": "m3 does not match",
    "UPDATE messages SET chain = content WHERE number = 43": "m43 breaks the hash chain",
    "UPDATE messages SET item = 'garbled' WHERE number = 5": "m5 cannot be read",
    "UPDATE messages SET item = '[1]' WHERE number = 5": "m5 is not a message",
    "UPDATE messages SET format = 'other' WHERE number = 5": "m5 is not a message",
    "UPDATE messages SET state = 'retracted' WHERE number = 5": "m6 is out of place",
    "DELETE FROM messages WHERE number = 7": "m8 follows m7, which is missing",
    "DELETE FROM messages WHERE number = 43": "Compaction 1 of the thread 'work' ends at m43, which is missing",
    "UPDATE scopes SET messages = 40": "m43 is past the scope's count",
    "UPDATE facts SET fact = '{}'": "f1 cannot be read",
    "UPDATE views SET items = '{'": "Compaction 1 of the thread 'work' cannot be read",
    "UPDATE pins SET at = 'noon'": "p1 cannot be read",
}


@pytest.mark.parametrize("damage", DAMAGE, ids=DAMAGE.values())
def test_the_doctor_names_damage_and_leaves_the_log_alone(db, memory, admin, damage):
    memory.add(said("I live in Porto."), "a")
    memory.pin("Prices are in euros.")
    memory.thread("work", 1200).fit(WORK)
    sql(db, damage)
    before, found = contents(db), admin.doctor()
    assert (found.ok, found.problems[0].scope, contents(db)) == (False, "alice", before)
    assert found.problems[0].text.startswith(DAMAGE[damage])


def test_the_doctor_accepts_our_marker_on_a_new_branch(memory, admin):
    thread = memory.thread("t", 2000)
    history = [*said("Find a dentist."), *said("I live in Oslo, above the bakery."), *ask("Which is nearest?")]
    thread.fit(history)
    memory.forget(message="m3")
    thread.fit([*ask("Find a doctor."), *thread.fit(history).request[1:]])
    assert admin.doctor().problems == []


def test_the_doctor_rebuilds_the_recall_index(db, memory, admin):
    memory.add([{"role": "assistant", "content": f"Town {n} has a river."} for n in range(150)])
    answer, before = memory.recall("town 17"), contents(db)
    sql(db, "UPDATE segments SET data = 'garbled beyond all recognition'")
    found = admin.doctor()
    assert (found.ok, found.messages, [each.repaired for each in found.problems]) == (True, 150, [True])
    assert contents(db) == before
    sql(db, "DELETE FROM segments")
    assert admin.doctor(rebuild=True).problems == []
    assert contents(db) == before
    assert memory.scope("alice").recall("town 17") == answer


@only_sqlite
def test_the_doctor_rebuilds_a_damaged_index_of_the_database(db):
    with threadkeep.Memory(db) as memory:
        memory.add(said("I live in Porto."), "monday")
    [(page,)] = sql(db, "SELECT rootpage FROM sqlite_master WHERE name = 'messages_by_chain'")
    data, start = db.read_bytes(), (page - 1) * 4096
    db.write_bytes(data[:start] + data[start:].replace(b"monday", b"sunday", 1))
    with Admin(db) as admin:
        found = admin.doctor()
        assert (found.ok, "messages_by_chain" in found.problems[0].text) == (True, True)
        assert admin.doctor().problems == []


@only_sqlite
def test_the_commands(db, memory, tmp_path):
    def result(*arguments):
        return json.loads(command(*arguments, "--db", db, "--json").stdout)

    memory.add(said("I live in Porto."), at="2020-01-01")
    assert result("threads", "--scopes")[0]["name"] == "alice"
    assert result("doctor", "--relearn")["relearned"] == {"added": 0, "retired": 0}
    copy = tmp_path / "copy.db"
    assert result("backup", copy) == {"destination": str(copy), "scopes": 1, "messages": 2}
    assert result("prune", "--older-than", "1y")["messages"] == 2
    sql(copy, "DELETE FROM messages WHERE number = 1")
    done = command("doctor", "--db", copy)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "alice: m2 follows m1, which is missing.")
