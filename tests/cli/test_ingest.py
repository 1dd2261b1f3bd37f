import json

from support.command import threadkeep

from threadkeep import Memory


def log(said, **more):
    return json.dumps({"type": "user", "sessionId": said, "message": {"role": "user", "content": said}, **more})


def test_a_clients_folder_is_read_past_what_is_not_a_log(tmp_path):
    files = {
        "shop/a.jsonl": log("I live in Porto."),
        "shop/a/subagents/b.jsonl": log("I work at Acme.", isSidechain=True),
        "shop/a/tool-results/page.txt": "User: I am allergic to nuts.\nAssistant: Noted.",
        "settings.json": '{"theme": "dark"}',
        "broken.json": '[\n{"role": "us',
    }
    for name, text in files.items():
        (tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "logs" / name).write_text(text)
    done = threadkeep("ingest", tmp_path / "logs", "--db", tmp_path / "m.db", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["conversations"]) == (2, 2)
    assert report["passed_over"] == [str(tmp_path / "logs" / "settings.json")]
    assert all(told in done.stderr for told in ("broken.json, line 2", "settings.json", "1 file of text"))
    with Memory(tmp_path / "m.db") as memory:
        assert [fact.source_text for fact in memory.facts()] == ["I live in Porto."]
        assert "Acme" in memory.recall("Acme").text
    (tmp_path / "logs" / "broken.json").unlink()
    assert threadkeep("ingest", tmp_path / "logs", "--db", tmp_path / "m.db").returncode == 0


def test_sessions_can_go_to_the_scopes_of_their_projects(tmp_path):
    (tmp_path / "a.jsonl").write_text(log("Hello", cwd=str(tmp_path / "shop")))
    (tmp_path / "b.jsonl").write_text(log("Goodbye"))
    assert threadkeep("ingest", tmp_path, "--db", tmp_path / "m.sqlite", "--by-project").returncode == 0
    with Memory(tmp_path / "m.sqlite") as memory:
        assert [thread.name for thread in memory.threads()] == ["Goodbye"]
        assert [thread.name for thread in memory.scope(str((tmp_path / "shop").resolve())).threads()] == ["Hello"]


def test_a_folder_without_logs_is_an_error(tmp_path):
    done = threadkeep("ingest", tmp_path, "--db", ":memory:")
    assert (done.returncode, "the folder holds no logs" in done.stderr) == (2, True)


def test_a_conversations_own_title_is_kept_until_something_in_it_is_forgotten(tmp_path):
    def conversation(id, title):
        message = {"author": {"role": "user"}, "content": {"parts": [f"Plan trip {id}"]}}
        return {"id": id, "title": title, "current_node": "n", "mapping": {"n": {"message": message}}}

    title = "A week in Porto " * 6 + "by train"
    (tmp_path / "conversations.json").write_text(json.dumps([conversation("a", title), conversation("b", None)]))
    with Memory(":memory:") as memory:
        first, _ = memory.ingest(tmp_path / "conversations.json")
        assert [thread.title for thread in memory.threads()] == [title, ""]
        memory.forget(message=first)
        memory.ingest(tmp_path / "conversations.json")
        assert [thread.title for thread in memory.threads()] == ["", ""]
