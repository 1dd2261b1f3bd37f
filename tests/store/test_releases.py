"""A store that any release wrote opens, and gives the answers that it gave then. fixtures/write.py makes one."""

import json
import shutil
from pathlib import Path

import pytest
from support.histories import ask, said
from support.stores import sql

import threadkeep
from threadkeep.memory.threads.conversations import Conversations
from threadkeep.memory.upkeep.admin import Admin
from threadkeep.store.migrations import TABLES

FIXTURES = Path(__file__).parent / "fixtures"


def test_the_latest_fixture_has_todays_schema_and_rows_in_every_table(tmp_path):
    copy = Path(shutil.copy(max(FIXTURES.glob("*.db")), tmp_path))
    threadkeep.Memory(new := tmp_path / "new.db").close()
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    assert sql(copy, schema) == sql(new, schema)
    assert {name for (name,) in sql(new, "SELECT name FROM sqlite_master WHERE type = 'table'")} == set(TABLES)
    assert [table for table in TABLES if not sql(copy, f"SELECT 1 FROM {table}")] == []


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.db")), ids=lambda path: path.stem)
def test_a_released_store_opens_and_answers_as_it_did(fixture, db, tmp_path):
    then = json.loads(fixture.with_suffix(".json").read_text(encoding="utf-8"))
    with Admin(shutil.copy(fixture, tmp_path)) as admin:
        assert admin.doctor().problems == []
        admin.backup(db)
    for table in TABLES:
        assert sorted(sql(db, f"SELECT * FROM {table}")) == sorted(
            sql(tmp_path / fixture.name, f"SELECT * FROM {table}")
        )

    with threadkeep.Memory(db, "alice") as memory:
        budget = then["budget"]
        assert {info.name: memory.thread(info.name, budget).history() for info in memory.threads()} == then["histories"]
        assert memory.facts(history=True) == [threadkeep.Fact.from_dict(fact) for fact in then["facts"]]
        only_then = ["tour"] if fixture.stem == "0.1.0" else []  # its extractor took a request for a fact
        assert sorted(fact.object for fact in memory.facts()) == ["Initech", "Lyon", *only_then]
        assert [pin.text for pin in memory.pins()] == ["Prices are in euros."]
        assert memory.summary == "Alice is planning a tour."
        assert "Lyon" in memory.recall("Where do I live?").text

        # Its compaction and notes are replayed, whether the client sends its history or what it was given.
        thread = memory.thread("tour", budget, tokenizer="o200k_base")
        for request in (then["request"], then["sent"]):
            result = thread.fit(request)
            assert (result.request, result.report.compacted) == (then["sent"], False)
        assert "Zanzibar" not in memory.expand(memory.add(then["forgotten"], "private")[0])
        later = [*said("Find me by my history."), *ask("Here I am.")]
        assert Conversations(memory, budget).fit(later).thread.name == then["routed"]
    with Admin(db) as admin:
        assert admin.doctor().problems == []
