"""The built wheel works alone, outside the checkout, with no extra and no network."""

import json
import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SESSION = ROOT / "examples/session.json"
OFFLINE = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("There is no network.")
sys.addaudithook(refuse)
"""

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", *folder.glob("*.whl")], check=True)
    (folder / "sitecustomize.py").write_text(OFFLINE)
    options = {"cwd": folder, "env": {"PATH": os.defpath, "HOME": str(folder), "PYTHONPATH": str(folder)}, "text": True}
    return lambda *arguments, start=subprocess.run: start(
        [folder / "bin/threadkeep", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )


def test_it_compacts_recalls_and_has_its_data(installed, tmp_path):
    assert "Never edit an existing migration" in installed("compact", SESSION, "--budget", "1200").stdout
    assert installed("ingest", SESSION).returncode == 0
    assert "48213" in installed("recall", "who was charged twice?").stdout
    (chat := tmp_path / "chat.txt").write_text("User: I live in Porto.\nAssistant: Noted.")
    assert installed("ingest", chat).returncode == 0
    assert "lives in: Porto" in installed("facts").stdout
    for command in ("env eval --tasks canonical", "env eval --tasks test --episodes 2", "bench smb --limit 1"):
        done = installed(*command.split())
        assert done.returncode == 0, done.stderr
    assert installed("bench", "drift", "--template", "short", "--strategy", "keep").returncode == 0


def test_it_serves_the_page(installed):
    with installed("inspect", SESSION, start=subprocess.Popen) as process:
        try:
            url = process.stdout.readline().strip()
            with urllib.request.urlopen(f"{url}app.js") as script, urllib.request.urlopen(f"{url}api/threads") as data:
                assert (script.status, json.load(data)["total"]) == (200, 1)
        finally:
            process.send_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("proxy", "serve --upstream http://127.0.0.1:9 --budget 8k"),
        ("proxy", "run -- true"),
        ("mcp", "mcp"),
        ("env", "env serve"),
        ("train", "env train"),
        ("ray", "env eval --ray local"),
        ("postgres", "facts --db postgresql://127.0.0.1:9/none"),
        ("openai", "ask hello --model ollama:llama3.2"),
    ],
)
def test_a_missing_extra_is_named(installed, extra, command):
    done = installed(*command.split())
    assert (done.returncode, f'pip install ".[{extra}]"' in done.stderr) == (2, True), done.stderr
