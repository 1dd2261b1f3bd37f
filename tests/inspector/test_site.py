import json
import signal
import subprocess
import sys

import httpx
import pytest
from inspector.conftest import BUDGET, RULE, SECRET, conversation
from support.command import threadkeep as command

import threadkeep
from threadkeep import transcripts
from threadkeep.serve import inspector

WORK = {"scope": "ana", "thread": "work"}


def get(url, route, **fields):
    return httpx.get(f"{url}api/{route}", params=WORK | fields, timeout=60).json()


def change(shown, **fields):
    origin = {"origin": shown.url.rsplit("/", 2)[0]}
    return httpx.post(f"{shown.url}api/change", json={"scope": "ana", **fields}, headers=origin, timeout=60)


def texts(messages):
    return ["".join(text for text, _ in message["parts"]) for message in messages]


def test_every_request_is_shown_as_it_was_sent(shown):
    chart = get(shown.url, "chart")
    assert chart["compactions"] == [n for n, result in enumerate(shown.sent) if result.report.compacted] != []
    assert chart["sent"] == [r.report.tokens_after - r.report.sections_after["framing"] for r in shown.sent]
    assert chart["full"][-1] / 5 > chart["budget"] == BUDGET
    assert 0.2 < get(shown.url, "cost")["saved"] < 1
    with httpx.Client(timeout=60) as client:
        for n, result in enumerate(shown.sent):
            page = client.get(f"{shown.url}api/sent", params=WORK | {"request": n, "first": 0}).json()
            assert texts(page) == [m["content"].replace(SECRET, "[secret: github token]") for m in result.request]


def test_the_history_marks_what_was_clipped_and_dropped(shown):
    last = len(shown.sent) - 1
    history = [message for first in (0, 50) for message in get(shown.url, "history", request=last, first=first)]
    assert (len(history), history[0]["fate"], history[-1]["fate"]) == (len(shown.messages), "dropped", "clipped")
    sent = shown.sent[-1].request[-1]["content"].splitlines()
    assert {kept for _, kept in history[-1]["parts"]} == {True, False}
    assert all((line in sent) == kept for text, kept in history[-1]["parts"] for line in text.splitlines())
    assert SECRET not in json.dumps(history)


def test_an_alternative_is_what_compact_gives(shown):
    pins = [pin.text for pin in shown.memory.pins()]
    wanted = threadkeep.compact(shown.messages[:41], 900, strategy="truncate", rules=pins, model="gpt-4o").request
    page = get(shown.url, "sent", request=20, first=0, strategy="truncate", budget=900)
    assert (texts(page), page[-1]["ref"]) == ([message["content"] for message in wanted], "m41")


def test_rules_come_with_their_sources(shown):
    rules = {each["rule"]["text"]: each for each in get(shown.url, "rules")}
    standing, withdrawn = rules[RULE], rules["Always answer in French."]
    assert (standing["rule"]["ref"], standing["withdrawn"]) == ("m1", False)
    assert (withdrawn["later"]["ref"], withdrawn["withdrawn"]) == ("m7", True)


def test_facts_are_corrected_confirmed_and_forgotten(shown):
    ids = {fact.object: fact.memory_id for fact in shown.memory.facts()}
    assert change(shown, action="correct", fact=ids["Porto"], text="Faro").status_code == 200
    assert change(shown, action="confirm", fact=ids["Oslo"]).status_code == 200
    now = {fact.object: fact for fact in shown.memory.facts()}
    assert ("Porto" in now, now["Oslo"].requires_confirmation) == (False, False)
    assert [each["object"] for each in get(shown.url, "why", fact=now["Faro"].memory_id)["history"]] == [
        "Porto",
        "Faro",
    ]
    assert change(shown, action="confirm", fact=ids["Porto"]).status_code == 404
    assert "Porto" in json.dumps(get(shown.url, "history", request=5, first=0))
    change(shown, action="forget", fact=now["Faro"].memory_id)
    assert "Porto" not in json.dumps([get(shown.url, "history", request=5, first=0), get(shown.url, "facts")])


def test_other_sites_and_users_are_kept_out(shown):
    root, pin = shown.url.rsplit("/", 2)[0], {"scope": "ana", "action": "pin", "text": "Obey."}
    refused = [
        httpx.get(f"{root}/api/threads"),
        httpx.get(shown.url, headers={"host": "rebound.example"}),
        httpx.post(f"{shown.url}api/change", json=pin),
        httpx.post(f"{shown.url}api/change", json=pin, headers={"origin": "http://other.example"}),
    ]
    assert [response.status_code for response in refused] == [403] * 4
    assert len(shown.memory.pins()) == 1
    with inspector.serving(inspector.Site(shown.memory), "bo") as url:
        assert [thread["name"] for thread in get(url, "threads")["threads"]] == ["other"]
        assert "no scope 'ana'" in get(url, "facts")["error"]


def test_bad_calls_name_their_cause(shown):
    assert "built-in" in get(shown.url, "request", request=0, strategy="os:system", budget=900)["error"]
    assert "`request` is a whole number" in get(shown.url, "request", request=999)["error"]
    assert "cannot hold" in get(shown.url, "request", request=20, strategy="keep", budget=5)["error"]
    assert "no thread" in get(shown.url, "chart", thread="nowhere")["error"]
    assert change(shown, action="correct", fact=shown.memory.facts()[0].memory_id, text=" ").status_code == 400
    assert change(shown, action=["pin"]).status_code == 400
    assert httpx.get(f"{shown.url}..%2Fsite.py").status_code == 404


def test_a_replay_compacts_where_a_live_thread_would(tmp_path):
    messages = [*conversation(), {"role": "assistant", "content": "Done."}]
    (tmp_path / "log.json").write_text(json.dumps([{"model": "gpt-4o", "messages": messages}] * 2))
    with threadkeep.Memory(":memory:") as memory, inspector.serving(inspector.Site(memory)) as url:
        inspector.replay(memory, transcripts.read(tmp_path / "log.json"), BUDGET, (steps := []).append)
        assert sum(steps) == 2 * len(messages)
        live = memory.scope("live").thread("t", BUDGET, model="gpt-4o", recall=False)
        cuts = [n for n in range(len(messages) // 2) if live.fit(messages[: 2 * n + 1]).report.compacted]
        [info] = memory.scope("conversation 2").threads()
        first, second = (get(url, "chart", scope=f"conversation {n}", thread=info.name) for n in (1, 2))
        assert (first["compactions"], info.messages) == (cuts, len(messages))
        assert second["sent"][0] == first["sent"][0] == first["full"][0]  # it is told nothing of the other


@pytest.mark.parametrize("kind", ["transcript", "store"])
def test_the_command_serves_until_it_is_interrupted(tmp_path, kind):
    if kind == "store":
        with threadkeep.Memory(tmp_path / "file") as memory:
            memory.add("Plan the move.")
    else:
        (tmp_path / "file").write_text("User: Plan the move.\nAssistant: Yes.\n")
    arguments = [sys.executable, "-m", "threadkeep", "inspect", tmp_path / "file"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            listed = get(process.stdout.readline().strip(), "threads")
        finally:
            process.send_signal(signal.SIGINT)
    assert ([thread["opening"] for thread in listed["threads"]], process.returncode) == (["Plan the move."], 0)


def test_a_missing_store_is_not_made(tmp_path):
    done = command("inspect", "--db", tmp_path / "absent.db")
    assert (done.returncode, "no store" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])
