import io
import stat

import pytest
from support.histories import User, busywork, request, said
from support.stores import only_sqlite

import threadkeep

BODY = request("anthropic", [User("Audit the 账单 module \ud83d."), *busywork(40)])


@pytest.fixture
def export(memory, tmp_path):
    for thread, text in (
        ("a", "I live in Porto."),
        ("b", "I moved to Lyon."),
        ("c", "This sentence is to be forgotten."),
    ):
        memory.add(said(text), thread)
    memory.forget(thread="c")
    memory.pin("Prices are in euros.")
    memory.thread("work", 2500).fit(BODY)
    memory.export(path := tmp_path / "export.jsonl")
    return path


def test_an_export_round_trips(memory, export, tmp_path):
    with threadkeep.Memory(":memory:", "bob") as copy:
        assert [copy.import_(export), copy.import_(export)] == [85, 0]
        copy.export(tmp_path / "again.jsonl")
        assert (tmp_path / "again.jsonl").read_bytes() == export.read_bytes()
        assert copy.facts(history=True) == memory.facts(history=True)
        assert copy.recall("Where do I live?").text == memory.recall("Where do I live?").text
        assert copy.thread("work", 2500).fit(BODY).request == memory.thread("work", 2500).fit(BODY).request
        assert "forgotten on request" in copy.expand(copy.add(said("This sentence is to be forgotten."), "d")[0])
    assert stat.S_IMODE(export.stat().st_mode) == 0o600


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_on_windows_reads_the_same(memory, export, encoding):
    saved = export.read_text(encoding="utf-8").replace("\n", "\r\n\r\n").encode(encoding)
    assert memory.scope("bob").import_(io.BytesIO(saved)) == 85


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[1:], "line 1: not the header"),
        (lambda lines: lines[:-1], "cut off"),
        (lambda lines: [*lines[:9], lines[9][:30]], "line 10: not JSON"),
        (lambda lines: lines[:5] + lines[6:], "rows are missing"),
        (lambda lines: lines[:6] + lines[5:], "line 7"),
        (lambda lines: [lines[0].replace("2", "3"), *lines[1:]], "newer threadkeep"),
        (
            lambda lines: [line.replace('"position": 0', '"position": "x"') for line in lines],
            "its position must be a valid integer",
        ),
        (
            lambda lines: [line.replace('"parent": 0', f'"parent": {2**63}') for line in lines],
            "its parent must be less",
        ),
        (lambda lines: [line.replace('"thread": "a"', r'"thread": "a\u0000"') for line in lines], "its thread is"),
    ],
)
def test_a_damaged_export_imports_nothing(memory, export, damage, cause):
    export.write_text("\n".join(damage(export.read_text(encoding="utf-8").splitlines())), encoding="utf-8")
    with pytest.raises(threadkeep.FormatError, match=cause):
        memory.scope("bob").import_(export)
    assert memory.scope("bob").threads() == []


def test_nothing_is_overwritten(memory, export):
    memory.scope("bob").add(said("I work at Acme."))
    with pytest.raises(threadkeep.UsageError, match="already holds"):
        memory.scope("bob").import_(export)
    memory.scope("carol").import_(io.StringIO(export.read_text(encoding="utf-8")))
    memory.pin("A newer pin.")
    memory.export(newer := io.BytesIO())
    with pytest.raises(threadkeep.UsageError, match="already holds"):
        memory.scope("carol").import_(io.BytesIO(newer.getvalue()))


@only_sqlite
def test_an_export_never_replaces_the_store(db, memory):
    with pytest.raises(threadkeep.UsageError, match="store itself"):
        memory.export(db)


def test_an_export_of_the_first_version_is_read(memory, export):
    older = export.read_text(encoding="utf-8").replace('"version": 2', '"version": 1').replace(', "title": ""', "")
    with threadkeep.Memory(":memory:") as copy:
        assert copy.import_(io.StringIO(older)) == 85
        assert copy.threads() == memory.threads()
