"""Our HTTP routes under schemathesis: no 5xx, and no traceback. `python fuzz/fuzz_http.py SECONDS [SERVER...]`.

Every server is started here, on loopback, and so is the proxy's upstream.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path

import routes
import seeds
from support.histories import request
from support.server import Handler, Loopback

from threadkeep import Memory
from threadkeep.env.server import in_background
from threadkeep.serve import inspector, proxy

_TOKEN = "a-token-for-fuzzing"


class _Upstream(Handler):
    """Takes anything, so that a 5xx can only be ours."""

    def respond(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send(200, {"role": "assistant", "content": "Okay.", "usage": {"input_tokens": 100}})

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.respond
        raise AttributeError(name)

    do_POST = respond  # noqa: N815


@contextmanager
def _environment(folder):
    with in_background() as url:
        yield [f"{url}/openapi.json", "--url", url]


@contextmanager
def _proxy(folder):
    os.environ["THREADKEEP_USAGE"] = folder
    with Loopback(_Upstream) as upstream, proxy.running(proxy.ProxySettings(300, token=_TOKEN), upstream.url) as [url]:
        yield [_saved(routes.PROXY, folder), "--url", f"{url}/{_TOKEN}"]


@contextmanager
def _inspector(folder):
    with Memory(":memory:") as memory:
        memory.thread("t", 400).fit(request("chat", seeds.EVENTS))
        memory.pin("Use metric units.")
        with inspector.serving(inspector.Site(memory)) as url:
            origin = url.rsplit("/", 2)[0]
            yield [_saved(routes.INSPECTOR, folder), "--url", url, "--header", f"Origin: {origin}"]


def _saved(paths, folder):
    schema = {"openapi": "3.1.0", "info": {"title": "threadkeep", "version": "1"}, "paths": paths}
    (file := Path(folder, "schema.json")).write_text(json.dumps(schema))
    return str(file)


def _passes(server, seconds):
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--checks", "not_a_server_error", "--no-color"]
    command += ["--max-time", seconds, "--max-redirects", "0", "--suppress-health-check", "all", "--warnings", "off"]
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()) as log, server(folder) as arguments:
        status = subprocess.run([*command, *arguments], cwd=folder, check=False).returncode
    if traceback := 'File "' in log.getvalue():
        print(log.getvalue())
    return not (status or traceback)


if __name__ == "__main__":
    os.environ |= {"no_proxy": "127.0.0.1", "HF_HUB_OFFLINE": "1"}
    os.environ.pop("THREADKEEP_DB", None)
    servers = {"environment": _environment, "proxy": _proxy, "inspector": _inspector}
    seconds, *names = sys.argv[1:] or ["90"]
    results = [_passes(servers[name], seconds) for name in names or servers]
    sys.exit(not all(results))
