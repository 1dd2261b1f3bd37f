"""`threadkeep run`, and what the launchers hand to their agents."""

import json
import os
import signal
import subprocess
import sys

import pytest
from proxy.harness import PATIENCE, RULE, ask, long_talk
from support.command import spawned, threadkeep
from support.provider import size

from threadkeep import Memory, UsageError
from threadkeep.serve.proxy import AGENTS, ProxySettings, run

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
TWO_USERS = """
import http.client, json, os, sys, urllib.parse

url = urllib.parse.urlsplit(json.loads(sys.argv[2].partition("=")[2]))
for user in (0, 65534):
    if not os.fork():
        url.hostname.encode("idna")  # the other user may not be able to import the codec
        os.setuid(user)
        connection = http.client.HTTPConnection(url.hostname, url.port)
        connection.request("GET", url.path.removesuffix("/v1") + "/metrics")
        print(connection.getresponse().status, flush=True)
        os._exit(0)
    os.wait()
sys.exit(3)
"""


def test_run_fits_both_providers_calls_and_keeps_arguments_streams_and_code(server):
    env = os.environ | {"OPENAI_BASE_URL": f"{server.root}/one", "ANTHROPIC_BASE_URL": f"{server.root}/two"}
    arguments, request = ["--budget", "--", "a b", "--help"], json.dumps(ask(*long_talk()))
    done = spawned("run", "--budget", "1.5k", "--", sys.executable, "-c", AGENT, *arguments, stdin=request, env=env)
    assert (done.returncode, json.loads(done.stdout)) == (7, [arguments, [200, 200, 401]])
    [summary] = done.stderr.splitlines()
    assert summary.startswith("threadkeep: 2 calls")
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
        run(command, server.url, ProxySettings(8000))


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
    monkeypatch.setenv("THREADKEEP_DB", str(tmp_path / "memory.db"))

    def hand(*arguments, upstream=None):
        assert AGENTS["codex"](arguments, upstream, ProxySettings(8000)) == 3
        given, hand.told = capfd.readouterr()
        return given.splitlines()

    return hand


def test_our_overrides_follow_the_users_and_name_the_profiles_provider(handed, server, tmp_path):
    (tmp_path / "config.toml").write_text(f'model_providers.mine.base_url = "{server.url}"', "utf-8-sig")
    (tmp_path / "work.config.toml").write_text('model_provider = "mine"')
    before, after = ["exec", "-p", "work", "-c", "model=x"], ["--json", "--", "-c"]
    given = handed(*before, *after)
    assert (given[:5], given[-3:]) == (before, after)
    assert given[6].startswith('model_providers.mine.base_url="http://127.0.0.1:')
    assert server.url not in given[6]
    assert "No request to a model passed through" in handed.told


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can start another user's process")
def test_the_token_on_codexs_command_line_is_of_no_use_to_another_user(handed, server, tmp_path):
    (tmp_path / "codex").write_text(f"#!{sys.executable}\n{TWO_USERS}")
    assert handed("exec", upstream=server.url) == ["200", "403"]


@pytest.mark.parametrize("arguments", [["login", "status"], ["exec", "--help"], ["--version"], ["--oss", "Hi"]])
def test_what_needs_no_proxy_or_cannot_use_it_runs_as_it_is(handed, arguments):
    assert handed(*arguments) == arguments
    assert ("budget does not apply" in handed.told) == ("--oss" in arguments)


@pytest.mark.parametrize(
    ("config", "message"), [("model = ", "Cannot read .*config.toml"), ('model_provider = "gone"', "base_url")]
)
def test_a_configuration_that_names_no_upstream_is_explained(handed, tmp_path, config, message):
    (tmp_path / "config.toml").write_text(config)
    with pytest.raises(UsageError, match=message):
        handed("exec", "Hi")


CLAUDE = """
import json, sys, urllib.request

settings = json.load(open(sys.argv[1].removeprefix("--settings=")))
body = json.dumps({"model": "claude-haiku-4-5", "messages": [{"role": "user", "content": "I live in Porto."}]})
headers = {"x-claude-code-session-id": "s1", "x-claude-code-request-class": "main", "authorization": "Bearer login"}
url = settings["env"]["ANTHROPIC_BASE_URL"] + "/v1/messages"
urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers))
json.dump([sys.argv[3:], settings], open("handed.json", "w"))
sys.exit(3)
"""


@pytest.fixture
def claude(tmp_path, monkeypatch, server):
    """Runs a program that stands in for Claude Code. Each file is to name an upstream with its own path."""
    program = tmp_path / "claude"
    program.write_text(f"#!{sys.executable}{CLAUDE}")
    program.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "THREADKEEP_CLAUDE": program,
        "THREADKEEP_DB": "memory.db",
        "CLAUDE_CONFIG_DIR": "home",
    }.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.root}/shell")

    def launch(*arguments, files=()):
        for path in map(tmp_path.joinpath, files):
            path.parent.mkdir(exist_ok=True)
            env = {"ANTHROPIC_BASE_URL": f"{server.root}/{path.relative_to(tmp_path)}", "MINE": "1"}
            path.write_text(json.dumps({"env": env, "permissions": {"allow": ["Read"]}}), "utf-8-sig")
        return threadkeep("claude", *arguments)

    return launch


USER, PROJECT, LOCAL = "home/settings.json", ".claude/settings.json", ".claude/settings.local.json"


@pytest.mark.parametrize(
    ("arguments", "files", "winner"),
    [
        ([], [], "shell"),
        ([], [USER], USER),
        (["-p"], [USER, PROJECT], PROJECT),
        (["-p"], [USER, PROJECT, LOCAL], LOCAL),
        (["--setting-sources", "user"], [USER, PROJECT], USER),
        (["-p", "--settings", "mine.json"], [USER, LOCAL, "mine.json"], "mine.json"),
    ],
)
def test_claudes_calls_go_where_its_settings_say_with_its_login(claude, server, arguments, files, winner):
    assert claude(*arguments, files=files).returncode == 3
    [seen] = server.requests
    assert (seen.path, seen.headers["authorization"]) == (f"/{winner}/v1/messages", "Bearer login")


def test_claude_takes_its_repositorys_local_settings_in_a_subfolder(claude, server, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    (tmp_path / "src").mkdir()
    monkeypatch.chdir("src")
    claude("-p", files=[PROJECT, LOCAL])
    assert [seen.path for seen in server.requests] == [f"/{LOCAL}/v1/messages"]


def test_claude_gets_its_arguments_and_settings_and_the_session_is_the_projects(claude, tmp_path):
    arguments = ["-ph", "--db", "a b", "--", "--settings"]
    done = claude("--strategy=keep", "--settings=mine.json", *arguments, files=["mine.json"])
    given, settings = json.loads((tmp_path / "handed.json").read_text())
    assert (given, settings["env"]["MINE"], settings["permissions"]["allow"][0]) == (arguments, "1", "Read")
    assert "The budget for claude-haiku-4-5 is 52,000 tokens" in done.stderr
    with Memory(tmp_path / "memory.db", os.path.realpath(tmp_path)) as memory:
        assert [thread.name for thread in memory.threads()] == ["s1"]


def test_a_folder_that_claude_does_not_trust_cannot_choose_the_upstream(claude, server, tmp_path):
    done = claude(files=[USER, PROJECT])
    assert (done.returncode, "trust this folder" in done.stderr, server.requests) == (2, True, [])
    state = {"projects": {os.path.realpath(tmp_path): {"hasTrustDialogAccepted": True}}}
    (tmp_path / "home/.claude.json").write_text(json.dumps(state))
    assert claude().returncode == 3


@pytest.mark.parametrize(("given", "message"), [("{no", "not a JSON object"), ("gone.json", "names no file")])
def test_wrong_settings_for_claude_are_explained(claude, given, message):
    done = claude("--settings", given)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_gemini_cli_is_not_turned_away_from_a_gateway_in_a_dotenv_file(tmp_path, monkeypatch):
    (tmp_path / "gemini").touch(0o755)
    (tmp_path / ".env").write_text("export GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL", raising=False)
    with pytest.raises(UsageError, match="Export it in your shell"):
        run(["./gemini"], None, ProxySettings(8000))
