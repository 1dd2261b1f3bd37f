import json

import pytest
from proxy.harness import FORMATS, KEY, TASK, Agent, ask, client_of, proxied, served, until
from support.server import Fail
from support.strict import ANSWER, Strict

SECRET = "sk-proj-" + "aB3dE5gH7j" * 5


def rows_of(trail, wanted):
    until(lambda: trail.read_text().count("\n") >= wanted)
    return [json.loads(line) for line in trail.read_text().splitlines()]


@pytest.mark.parametrize("format", FORMATS)
def test_each_reply_gets_a_row_streamed_or_not(tmp_path, format):
    with Strict(1, limit=8000) as provider, proxied(provider.url, trail=tmp_path / "trail.jsonl") as client:
        assert Agent(format).run(str(client.base_url).rstrip("/"), 2)
        rows = sorted(rows_of(tmp_path / "trail.jsonl", 2), key=lambda row: -row["tool_step_count"])
    assert [row["tool_step_count"] for row in rows] == [1, 0]
    assert rows[1]["assistant_preview"] == ANSWER
    for row in rows:
        assert (row["user_preview"], row["tool_prompt_exposed_count"]) == (TASK, 1)
        assert row["tool_prompt_tokens"] > 0


def test_the_command_writes_no_secret_and_no_failed_call(server, tmp_path):
    server.script(Fail(401), f"You sent {SECRET}.")
    trail, headers = tmp_path / "trail.jsonl", {"authorization": f"Bearer {KEY}"}
    arguments = "--upstream", server.url, "--budget", 8000, "--trail", trail
    with served(tmp_path / "log", *arguments) as (_, url), client_of(url) as client:
        for status in (401, 200):
            assert client.post("/v1/chat/completions", json=ask(f"Use {SECRET}"), headers=headers).status_code == status
        [row] = rows_of(trail, 1)
    assert row["assistant_preview"].startswith("You sent")
    assert SECRET not in trail.read_text()
    assert KEY not in trail.read_text()
