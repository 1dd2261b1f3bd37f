"""Running a command for the model. This bounds its time and output; it is no sandbox."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from threadkeep.models.providers import SECRET_VARIABLES

KEPT_BYTES = 32 * 1024
"""Of each end of the output."""
_SECONDS_TO_DRAIN = 2


class Ran(NamedTuple):
    output: str
    status: int | None
    """None if it ran out of time."""


def run(command: str, folder: Path, timeout: float) -> Ran:
    """Whatever the command started ends with it."""
    process = subprocess.Popen(
        command,
        shell=True,
        executable=None if sys.platform == "win32" else shutil.which("bash"),
        cwd=folder,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,  # a group of its own to end, and no terminal on which to pose as us
    )
    ends = _Ends()
    reader = threading.Thread(target=ends.read, args=[process.stdout], daemon=True)
    try:
        reader.start()
        status = process.wait(timeout)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _end(process)
    reader.join(_SECONDS_TO_DRAIN)  # a daemon that left the group may hold the pipe for ever
    return Ran(ends.text(), status)


def _environment() -> dict[str, str]:
    secret = {name for name in os.environ if name in SECRET_VARIABLES or name.upper().endswith("_API_KEY")}
    keys = {key for name in secret if len(key := os.environ[name].strip()) >= 16}
    kept = {name: value for name, value in os.environ.items() if name not in secret and value.strip() not in keys}
    return kept | {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "NO_COLOR": "1"}


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class _Ends:
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._kept, self._dropped, self._lock = bytearray(), 0, threading.Lock()

    def read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(65536):
                with self._lock:
                    self._kept += chunk
                    self._dropped += max(0, len(self._kept) - 2 * KEPT_BYTES)
                    del self._kept[KEPT_BYTES:-KEPT_BYTES]

    def text(self) -> str:
        with self._lock:
            gap = f"\n[{self._dropped:,} bytes of output were left out here]\n".encode() * bool(self._dropped)
            return (self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]).decode(errors="replace")
