"""`threadkeep run`, and what `threadkeep codex` hands to Codex."""

import json
import os
import signal
import subprocess
import sys

import pytest
from proxy.harness import PATIENCE, RULE, ask, long_talk
from support.command import spawned
from support.provider import size

from threadkeep import UsageError
from threadkeep.serve.proxy import Settings, run, run_codex

AGENT = """
import json, os, sys, urllib.error, urllib.request

def post(url):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, body)).status
    except urllib.error.HTTPError as error:
        return error.code

body, openai, anthropic = sys.stdin.buffer.read(), os.environ["OPENAI_BASE_URL"], os.environ["ANTHROPIC_BASE_URL"]
without_token = anthropic.rpartition("/")[0]
urls = [f"{openai}/chat/completions", f"{anthropic}/v1/messages", f"{without_token}/v1/messages"]
print(json.dumps([sys.argv[1:], [post(url) for url in urls]]))
sys.exit(7)
"""


def test_run_fits_both_providers_calls_and_keeps_arguments_streams_and_code(server):
    env = os.environ | {"OPENAI_BASE_URL": f"{server.root}/one", "ANTHROPIC_BASE_URL": f"{server.root}/two"}
    arguments, request = ["--budget", "--", "a b", "--help"], json.dumps(ask(*long_talk()))
    done = spawned("run", "--budget", "1.5k", "--", sys.executable, "-c", AGENT, *arguments, stdin=request, env=env)
    assert (done.returncode, done.stderr, json.loads(done.stdout)) == (7, "", [arguments, [200, 200, 401]])
    assert [seen.path for seen in server.requests] == ["/one/chat/completions", "/two/v1/messages"]
    assert all(size(body) <= 1500 and RULE in json.dumps(body) for body in server.bodies)


def test_run_passes_a_signal_on_and_exits_as_a_shell_would(server):
    child = [sys.executable, "-c", "print(flush=True); input()"]
    command = [sys.executable, "-m", "threadkeep", "run", "--upstream", server.url, *child]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(PATIENCE) == 128 + signal.SIGTERM


@pytest.mark.parametrize(("command", "message"), [([], "Give a command"), (["no-such-program"], "no program")])
def test_run_explains_a_wrong_command(server, command, message):
    with pytest.raises(UsageError, match=message):
        run(command, server.url, Settings(8000))


def test_a_missing_extra_is_named(server):
    code = "import sys; sys.modules['uvicorn'] = None; from threadkeep.cli import main; main()"
    command = [sys.executable, "-c", code, "serve", "--upstream", server.url, "--budget", "8k"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == 2
    assert 'pip install ".[proxy]"' in done.stderr


@pytest.fixture
def handed(tmp_path, monkeypatch, capfd):
    """The arguments that a program standing in for Codex is given."""
    program = tmp_path / "codex"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 3\n')
    program.chmod(0o755)
    monkeypatch.setenv("THREADKEEP_CODEX", str(program))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))

    def hand(*arguments, upstream=None):
        assert run_codex(arguments, upstream, Settings(8000)) == 3
        return capfd.readouterr().out.splitlines()

    return hand


def test_our_overrides_follow_the_users_and_name_the_profiles_provider(handed, server, tmp_path):
    (tmp_path / "config.toml").write_text(f'model_providers.mine.base_url = "{server.url}"', "utf-8-sig")
    (tmp_path / "work.config.toml").write_text('model_provider = "mine"')
    before, after = ["exec", "-p", "work", "-c", "model=x"], ["--json", "--", "-c"]
    given = handed(*before, *after)
    assert (given[:5], given[-3:]) == (before, after)
    assert given[6].startswith('model_providers.mine.base_url="http://127.0.0.1:')
    assert server.url not in given[6]


@pytest.mark.parametrize("arguments", [["login", "status"], ["exec", "--help"], ["--version"], ["--oss", "Hi"]])
def test_what_needs_no_proxy_or_cannot_use_it_runs_as_it_is(handed, arguments, caplog):
    assert handed(*arguments) == arguments
    assert ("budget does not apply" in caplog.text) == ("--oss" in arguments)


@pytest.mark.parametrize(
    ("config", "message"), [("model = ", "Cannot read .*config.toml"), ('model_provider = "gone"', "base_url")]
)
def test_a_configuration_that_names_no_upstream_is_explained(handed, tmp_path, config, message):
    (tmp_path / "config.toml").write_text(config)
    with pytest.raises(UsageError, match=message):
        handed("exec", "Hi")
