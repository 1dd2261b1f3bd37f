import json
import subprocess
import sys

import pytest
import typer
from support import provider
from support.command import spawned, threadkeep
from support.histories import User, busywork, request

from threadkeep.cli.arguments import token_count

BODY = request("chat", [User("Rename the handlers in \x1b[31m每个 part. Never touch the tests."), *busywork(80)])


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "run.json"
    path.write_text(json.dumps(BODY))
    return path


def test_the_request_goes_to_stdout_and_the_report_to_stderr(file):
    done = spawned("compact", file, "--budget", "2k")
    provider.check(json.loads(done.stdout), "chat")
    assert 1500 < provider.size(json.loads(done.stdout)) <= 2000
    assert "budget 2,000" in done.stderr
    assert "Rules kept\n  - Never touch the tests." in done.stderr
    assert spawned("compact", "-", "-b", "2000", stdin=json.dumps(BODY)).stdout == done.stdout


def test_text_and_report_can_go_to_files(file, tmp_path):
    out, report = tmp_path / "out.txt", tmp_path / "report.json"
    out.write_text("older")
    done = threadkeep("compact", file, "-b", "2k", "--text", "-o", out, "--report", report, "-q", "--rule", "Be brief.")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert out.read_text(encoding="utf-8").startswith(
        "System: You are a careful assistant.\n\nUser: <threadkeep-checkpoint"
    )
    assert json.loads(report.read_text())["rules"] == ["Be brief.", "Never touch the tests."]


def test_the_input_is_never_overwritten(file):
    assert threadkeep("compact", file, "-b", "2k", "-o", file).returncode == 2
    assert json.loads(file.read_text()) == BODY


def test_several_conversations_are_listed_and_one_can_be_chosen(file):
    file.write_text("\n".join(json.dumps(request("chat", [User(text)])) for text in ("About owls", "About bees")))
    listed = threadkeep("compact", file, "-b", "2k")
    assert listed.returncode == 2
    assert all(text in listed.stderr for text in ("1  About owls", "2  About bees", "--conversation"))
    assert "About bees" in threadkeep("compact", file, "-b", "2k", "-c", "2").stdout


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ('[{"role": "user", "content": [7]}]', [], "run.json"),
        (None, ["--budget", "20"], "Raise the budget"),
        (None, ["--strategy", "best"], "Unknown strategy"),
        (None, ["--tokenizer", "best"], "Unknown tokenizer"),
        (None, ["-o", "/no/such/folder/out.json"], "Cannot write"),
    ],
)
def test_a_failure_names_its_cause_without_a_traceback(file, content, arguments, cause):
    if content:
        file.write_text(content)
    done = threadkeep("compact", file, "-b", "2k", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_torn_line_is_skipped_and_named(file):
    file.write_text('{"role": "user", "content": "a"}\n{oops}\n{"role": "user", "content": "b"}\n')
    done = threadkeep("compact", file, "-b", "2k")
    assert [message["content"] for message in json.loads(done.stdout)] == ["a", "b"]
    assert "line 2" in done.stderr.lower()


def test_budgets_as_people_write_them():
    assert [token_count(text) for text in ("8000", "8k", "1.5K", "8,000", "8_000", "1m")] == [
        8000,
        8000,
        1500,
        8000,
        8000,
        10**6,
    ]
    for text in ("0", "-5", "8.000", "lots", "1,5k", ""):
        with pytest.raises(typer.BadParameter):
            token_count(text)


def test_stats_show_where_the_tokens_go(file):
    found = json.loads(threadkeep("stats", file, "--json").stdout)
    assert found["tokens"] == sum(found["sections"].values())
    assert found["results_by_tool"] == {"read_file": found["sections"]["tool results"]}
    assert f"{found['tokens']:,} tokens in 162 messages" in threadkeep("stats", file).stdout


def test_help_loads_nothing_heavy():
    code = "import sys, threadkeep.cli; print(*sorted({'numpy', 'splintr', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
