"""A small real model behind an OpenAI-compatible server. It proves the plumbing, not the quality."""

import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import NamedTuple

import pytest

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
# In an environment of its own, since transformers needs another version of `tokenizers` than ours.
EXECUTABLE = Path(__file__).parents[2] / ".venv/serve/bin/transformers"
_SECONDS_TO_START = 600  # the first start downloads the model


class RealModel(NamedTuple):
    base_url: str
    name: str


@pytest.fixture(scope="session")
def real_model(tmp_path_factory):
    """Tests that use it are marked `heavy`."""
    if not EXECUTABLE.exists():
        pytest.fail(f"{EXECUTABLE} is missing. `make test-all` installs it.", pytrace=False)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model, log = RealModel(f"http://127.0.0.1:{port}/v1", NAME), tmp_path_factory.mktemp("real_model") / "server.log"
    command = [EXECUTABLE, "serve", NAME, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=_environment())
    try:
        end = time.monotonic() + _SECONDS_TO_START
        while not _answers(model):
            if process.poll() is not None or time.monotonic() > end:
                pytest.fail(f"{NAME} did not start:\n{log.read_text(errors='replace')[-3000:]}", pytrace=False)
            time.sleep(0.5)
        yield model
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _environment():
    # One thread is nearly as quick for so small a model, and far quicker on a busy machine.
    own = {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    return os.environ | own


def _answers(model):
    body = {"model": model.name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    request = urllib.request.Request(
        f"{model.base_url}/chat/completions", json.dumps(body).encode(), {"content-type": "application/json"}
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60):
            return True
    except urllib.error.HTTPError as error:
        error.close()
        return False
    except OSError:
        return False
