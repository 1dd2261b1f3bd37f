"""A killed proxy, a stalled upstream and a slow client."""

import json
import socket
import threading
from contextlib import suppress

import httpx
import pytest
from proxy.harness import PATHS, PATIENCE, ask, client_of, driven, long_talk, metric, proxied, served, until
from support.provider import only_grew
from support.server import Say

import threadkeep
from threadkeep.serve.proxy import workers
from threadkeep.serve.proxy.app import _Exchange

CHAT = PATHS["chat"]
CLIENTS_TIME = "threadkeep.serve.proxy.app._SECONDS_FOR_CLIENT"


def logged(db):
    with threadkeep.Memory(db, scope="team") as memory:
        [info] = memory.threads()
        return [message["content"] for message in memory.thread(info.name, 2000).history()]


def calling(client, body, *, withheld=0):
    """A raw connection with a small window, which has sent a request but for its last bytes."""
    caller, text = socket.socket(), json.dumps(body)
    caller.settimeout(PATIENCE)
    caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    caller.connect(("127.0.0.1", client.base_url.port))
    head = f"POST {CHAT} HTTP/1.0\r\nhost: localhost\r\ncontent-length: {len(text)}\r\n\r\n"
    caller.sendall((head + text[: len(text) - withheld]).encode())
    return caller


def test_a_proxy_killed_mid_stream_loses_nothing_that_it_acknowledged(server, tmp_path):
    talk, db = long_talk(), tmp_path / "memory.db"
    arguments = ["--upstream", server.url, "--budget", 2000, "--db", db, "--scope", "team"]
    server.script(Say("Half a", then="hang"), "A whole reply.")
    with (
        served(tmp_path / "first.log", *arguments) as (process, url),
        client_of(url) as client,
        client.stream("POST", CHAT, json=ask(*talk, stream=True)) as reply,
    ):
        chunks = reply.iter_raw()
        assert next(chunks).startswith(b"data:")
        process.kill()
        with pytest.raises(httpx.TransportError):
            list(chunks)
    assert logged(db) == talk
    with served(tmp_path / "second.log", *arguments) as (_, url), client_of(url) as client:
        assert client.post(CHAT, json=ask(*talk, stream=True)).headers["x-threadkeep-compacted"] == "false"
        later = [*talk, "A whole reply.", "Go on."]
        client.post(CHAT, json=ask(*later)).raise_for_status()
    assert logged(db)[: len(later)] == later
    assert server.bodies[1] == server.bodies[0]
    assert only_grew(*server.bodies[1:])


def test_an_upstream_that_stalls_mid_stream_breaks_the_reply_and_logs_none_of_it(server, tmp_path, caplog):
    db = tmp_path / "memory.db"
    server.script(Say("Half a", then="hang"))
    with proxied(server.url, db=str(db), scope="team", timeout=2) as client:
        with pytest.raises(httpx.RemoteProtocolError):
            client.post(CHAT, json=ask("Name a river.", stream=True))
        assert client.get("/health").status_code == 200
    assert "did not answer in time" in caplog.text
    assert logged(db) == ["Name a river."]


def test_a_client_that_reads_slowly_slows_its_own_upstream_and_nobody_else():
    piece, pieces, blocked = b": " + b"x" * (2**16 - 4) + b"\n\n", 1024, threading.Event()

    def respond(handler):
        handler.begin()
        if b"Slowly" not in handler.body:
            return
        handler.connection.settimeout(1)
        left = memoryview(piece * pieces)
        while left:
            try:
                left = left[handler.connection.send(left) :]
            except TimeoutError:
                blocked.set()  # a proxy that buffered the reply would have taken all of it

    with driven(respond) as upstream, proxied(upstream) as client, calling(client, ask("Slowly")) as caller:
        assert blocked.wait(PATIENCE)
        assert client.post(CHAT, json=ask("Hi")).status_code == 200
        with caller.makefile("rb") as received:
            assert received.read().partition(b"\r\n\r\n")[2] == piece * pieces


def test_a_client_that_stops_reading_is_dropped_with_its_upstream_call(monkeypatch):
    monkeypatch.setattr(CLIENTS_TIME, 2)
    ended = threading.Event()

    def respond(handler):
        handler.begin()
        with suppress(ConnectionError):
            for _ in range(4096):
                handler.wfile.write(b"x" * 2**16)
            return
        ended.set()

    with driven(respond) as upstream, proxied(upstream) as client, calling(client, ask("Hi")):
        assert ended.wait(PATIENCE)


def test_a_request_that_is_never_finished_times_out_and_goes_nowhere(server, monkeypatch):
    with proxied(server.url) as client:
        calling(client, ask("Hi"), withheld=5).close()
        until(lambda: metric(client, 'requests_total{route="chat",status="499"}') == 1)
        monkeypatch.setattr(CLIENTS_TIME, 0.1)
        with calling(client, ask("Hi"), withheld=5) as caller:
            assert caller.recv(12) == b"HTTP/1.1 408"
    assert server.requests == []


WHOLE = b'{"choices": [{"message": {"role": "assistant", "content": "Hi."}}]}'
STREAM = b'data: {"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'


@pytest.mark.parametrize(
    ("body", "header", "unsent"),
    [
        (WHOLE, ("content-length", str(len(WHOLE))), b"}"),
        (STREAM, ("content-type", "text/event-stream"), b"\n"),
        (WHOLE, ("content-type", "application/json"), b""),  # only the end of the connection says that it is whole
    ],
)
def test_a_reply_is_in_the_log_before_the_client_has_all_of_it(monkeypatch, tmp_path, body, header, unsent):
    order, record, send = [], workers.record, _Exchange.send

    async def sending(self, message):
        order.append(message.get("body", b""))
        await send(self, message)

    monkeypatch.setattr(workers, "record", lambda *given: (record(*given), order.append("logged")))
    monkeypatch.setattr(_Exchange, "send", sending)
    with (
        driven(lambda handler: (handler.begin(headers=[header]), handler.wfile.write(body))) as upstream,
        proxied(upstream, db=str(tmp_path / "memory.db"), scope="team") as client,
    ):
        assert client.post(CHAT, json=ask("Hello.")).content == body
        assert logged(tmp_path / "memory.db") == ["Hello.", "Hi."]
    after = order[order.index("logged") + 1 :]
    assert after
    assert b"".join(after).endswith(unsent)
