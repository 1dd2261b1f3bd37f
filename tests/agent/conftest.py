import os
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest
from support.command import threadkeep


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def db(tmp_path, monkeypatch):
    monkeypatch.setenv("THREADKEEP_DB", str(tmp_path / "memory.db"))
    return tmp_path / "memory.db"


@pytest.fixture
def format():
    return "chat"


@pytest.fixture
def model(server, format):
    """The flags that choose the loopback server."""
    name, url = ("gpt-4o-mini", server.url) if format == "chat" else ("anthropic:claude-haiku-4-5", server.root)
    return ["--model", name, "--base-url", url]


@pytest.fixture
def run():
    def command(*arguments, stdin=""):
        done = threadkeep(*arguments, stdin=stdin)
        return Done(done.returncode, done.stdout, done.stderr)

    return command


class Terminal:
    """The command in a process of its own, on a pseudo-terminal. `piped` takes the place of its stdin."""

    _START = (
        "import fcntl, signal, termios; fcntl.ioctl(2, termios.TIOCSCTTY, 0);"
        "signal.signal(signal.SIGINT, signal.default_int_handler); from threadkeep.cli import main; main()"
    )

    def __init__(self, arguments, piped):
        self._ours, theirs = os.openpty()
        self.screen, self._seen = "", 0
        self.process = subprocess.Popen(
            [sys.executable, "-c", self._START, *map(str, arguments)],
            stdin=theirs if piped is None else subprocess.PIPE,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)
        if piped is not None:
            with self.process.stdin as pipe:
                pipe.write(piped.encode())

    def type(self, text):
        os.write(self._ours, text.encode())

    def expect(self, text):
        import select

        while (found := self.screen.find(text, self._seen)) < 0:
            assert select.select([self._ours], [], [], 60)[0], f"no {text!r} in {self.screen!r}"
            try:
                more = os.read(self._ours, 4096)
            except OSError:
                more = b""
            assert more, f"no {text!r} in {self.screen!r}"
            self.screen += more.decode(errors="replace")
        self._seen = found + len(text)

    def close(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        os.close(self._ours)


@pytest.fixture
def terminal():
    pytest.importorskip("termios")
    started = []

    def start(*arguments, piped=None):
        started.append(Terminal(arguments, piped))
        return started[-1]

    yield start
    for each in started:
        each.close()
