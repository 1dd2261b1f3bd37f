import json

import pytest
from support.command import threadkeep

CHAT = (
    "User: I live in Porto.\nAssistant: Lovely.\nUser: How do I reach staging?\nAssistant: Staging is on port 6543.\n"
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("THREADKEEP_DB", str(tmp_path / "memory.db"))
    (tmp_path / "chat.txt").write_text(CHAT)

    def run(*arguments, status=0, **options):
        done = threadkeep(*arguments, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stderr if status else done.stdout

    assert run("ingest", tmp_path / "chat.txt", "--at", "2024-03-01") == "Read 1 conversation and added 4 messages.\n"
    return run


def test_ingest_twice_adds_nothing_and_a_bad_file_stops_no_other(run, tmp_path):
    assert run("ingest", tmp_path / "chat.txt", "--json")["messages_added"] == 0
    done = run("ingest", tmp_path / "missing.json", "-", "--json", status=2, stdin="User: Hello\nAssistant: Hi\n")
    assert (done["messages_added"], "missing.json" in done["errors"][0]) == (2, True)
    assert [(each["messages"], each["opening"]) for each in run("threads", "--json")] == [
        (4, "I live in Porto."),
        (2, "Hello"),
    ]


def test_recall_says_when_its_passages_are_only_the_nearest(run):
    clear, weak = (
        threadkeep("recall", query) for query in ("staging port", "who painted the harbour of Porto in oils?")
    )
    assert ("6543" in clear.stdout, clear.stderr) == (True, "")
    assert ("Porto" in weak.stdout, "No passage matches closely" in weak.stderr) == (True, True)


def test_recall_expand_facts_and_forget(run):
    assert "m4 assistant: Staging is on port 6543." in run("recall", "staging", "port")
    assert run("recall", "staging port", "--json", "-b", "1k")["hits"][0]["at"] == "2024-03-01T00:00:00+00:00"
    assert run("expand", "m4", "--json")["message"] == {"role": "assistant", "content": "Staging is on port 6543."}
    assert [fact["object"] for fact in run("facts", "--json")] == ["Porto"]
    assert "m1: I live in Porto." in run("facts", "--why", "f1")
    assert run("facts", "--json", "--scope", "bob") == []
    assert run("forget", "--fact", "f1", "--json") == {"messages": 1, "facts": 1, "pins": 0, "left": []}
    assert "no message 'm99'" in run("expand", "m99", status=2)
    assert "--everything" in run("forget", status=2)


def test_pins_export_and_import(run, tmp_path):
    assert run("pin", "Prices are in euros.", "--json")["ref"] == "p1"
    other = ("--db", tmp_path / "other.db")
    assert run("import", "-", *other, "--json", stdin=run("export")) == {"messages": 4}
    assert run("unpin", "p1", "--json") == {"unpinned": "p1"}
    assert (run("pin", "--json"), run("pin", *other)) == ([], "p1    Prices are in euros.\n")
    assert run("export", "-o", tmp_path / "out.jsonl", "--json") == {"file": str(tmp_path / "out.jsonl")}
