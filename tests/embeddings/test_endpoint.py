import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from threadkeep.embeddings import Embedder
from threadkeep.embeddings.endpoint import EndpointEmbedder
from threadkeep.errors import ThreadkeepError, UsageError


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if self.server.stalls:
            self.server.released.wait(30)
            return
        rows = [{"index": n, "embedding": [len(text), 4]} for n, text in enumerate(body["input"])]
        status, reply = self.server.reply or (200, json.dumps({"data": rows[::-1]}))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.reply, running.stalls, running.released = [], None, False, threading.Event()
        running.url = f"http://127.0.0.1:{running.server_port}/v1"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.released.set()
        running.shutdown()


def test_batches_order_and_blanks(server):
    embedder = EndpointEmbedder("small", server.url, batch=2)
    vectors = embedder.embed(["abc", " ", "abcd", "a\ud800c"])
    assert isinstance(embedder, Embedder)
    assert vectors == pytest.approx(np.array([[0.6, 0.8], [0, 0], [0.5**0.5, 0.5**0.5], [0.6, 0.8]]))
    assert [(path, body["model"], body["input"]) for path, _, body in server.requests] == [
        ("/v1/embeddings", "small", ["abc", "abcd"]),
        ("/v1/embeddings", "small", ["a?c"]),
    ]


def test_only_blanks_and_very_long_texts(server):
    embedder = EndpointEmbedder("small", server.url)
    assert embedder.embed([""]).tolist() == [[0, 0]]
    embedder.embed(["猫" * 100_000])
    assert server.requests[-1][2]["input"] == ["猫" * 2666]


def test_nothing_from_the_environment_goes_to_another_address(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "from-environment")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer from-environment\nX-Gate: from-environment")
    EndpointEmbedder("small", server.url).embed(["a"])
    EndpointEmbedder("small", server.url, "given").embed(["a"])
    assert "from-environment" not in str(server.requests)
    assert server.requests[1][1]["authorization"] == "Bearer given"


def test_the_environments_key_goes_to_the_environments_address(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    EndpointEmbedder("small").embed(["a"])
    EndpointEmbedder("small", server.url).embed(["a"])
    assert [headers["authorization"] for _, headers, _ in server.requests] == ["Bearer from-environment"] * 2


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, '{"error": "bad key given-secret"}'), r"status 401: bad key \[key\]"),
        ((500, "oops"), "status 500: oops"),
        ((200, "<html>"), "one vector for each text"),
        ((200, '{"data": []}'), "one vector for each text"),
        ((200, '{"data": [{"embedding": [null, 1]}]}'), "one vector for each text"),
        ((200, '{"data": [{"embedding": [1, 2, 3]}]}'), "changed from 2 to 3 dimensions"),
    ],
)
def test_bad_replies(server, reply, message):
    embedder = EndpointEmbedder("small", server.url, "given-secret", retries=0)
    embedder.embed(["a"])
    server.reply = reply
    with pytest.raises(ThreadkeepError, match=message):
        embedder.embed(["a"])


def test_a_stalled_server(server):
    server.stalls = True
    with pytest.raises(ThreadkeepError, match=r"did not answer within 0\.05 s"):
        EndpointEmbedder("small", server.url, timeout=0.05, retries=0).embed(["a"])


def test_a_server_that_hangs_up(server):
    server.stalls = True
    server.released.set()
    with pytest.raises(ThreadkeepError, match=f"{server.url} .* cannot be reached"):
        EndpointEmbedder("small", server.url, retries=0).embed(["a"])


def test_wrong_arguments(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(UsageError, match="set OPENAI_API_KEY"):
        EndpointEmbedder("small")
    with pytest.raises(UsageError, match="http or https"):
        EndpointEmbedder("small", "no address")
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(UsageError, match="needs the `openai` extra"):
        EndpointEmbedder("small")
