"""What passes through the proxy arrives as it was sent, and when it was sent."""

import asyncio
import gzip
import json
import signal
import socket
import threading

import httpx
import pytest
from proxy.harness import (
    FORMATS,
    KEY,
    PATHS,
    PATIENCE,
    ask,
    client_of,
    driven,
    long_talk,
    metric,
    proxied,
    served,
    until,
)
from support.server import HANG

from threadkeep.serve.proxy.reply import UpstreamReply
from threadkeep.serve.proxy.upstream import Upstream
from threadkeep.wire.stream import collected, events_in


@pytest.mark.parametrize(
    ("upstream", "path", "expected"),
    [
        ("", "/v1/models", "/v1/models"),
        ("/", "/v1/models", "/v1/models"),
        ("/v1/", "/v1/models", "/v1/models"),
        ("/v1", "/api/tags", "/api/tags"),
        ("/anthropic", "/v1/messages", "/anthropic/v1/messages"),
        ("/v1beta/openai/", "/v1/chat/completions", "/v1beta/openai/chat/completions"),
        ("/openai/v1?api-version=1", "/v1/responses", "/openai/v1/responses?api-version=1"),
        ("", "//127.0.0.1:9/x", "//127.0.0.1:9/x"),
    ],
)
def test_where_a_path_leads(upstream, path, expected):
    assert str(Upstream(f"http://127.0.0.1:1{upstream}", 1).url_for(path, b"")) == f"http://127.0.0.1:1{expected}"


def test_a_request_that_fits_and_an_error_pass_unchanged():
    seen, error = [], b'{ "error" :  "slow down \xc3\xa9" }'

    def respond(handler):
        seen.append(handler)
        handler.begin(429, [("retry-after", "7"), ("x-ratelimit-remaining", "0"), *[("set-cookie", "a=1")] * 2])
        handler.wfile.write(error)

    body = b'{ "model":"gpt-4o",  "messages": [{"role":"user","content":"Hi"}], "novel": 1.50 }'
    headers = {"authorization": f"Bearer {KEY}", "openai-beta": "x", "x-threadkeep-thread": "t"}
    with driven(respond) as upstream, proxied(upstream) as client:
        reply = client.post("/v1/chat/completions?a=%2F", content=body, headers=headers)
        client.cookies.clear()
        client.post("/chat/completions", content=body)
        assert metric(client, 'requests_total{route="chat",status="429"}') == 2
    assert (reply.status_code, reply.content) == (429, error)
    assert (reply.headers["retry-after"], reply.headers["x-ratelimit-remaining"]) == ("7", "0")
    assert reply.headers.get_list("set-cookie") == ["a=1", "a=1"]
    first, second = seen
    assert (first.path, first.body) == ("/v1/chat/completions?a=%2F", body)
    assert [first.headers[name] for name in headers] == [f"Bearer {KEY}", "x", None]
    assert (second.path, second.headers["cookie"]) == ("/v1/chat/completions", None)


def test_other_routes_pass_through_and_a_redirect_is_not_followed():
    seen, packed = [], gzip.compress(b"listed")

    def respond(handler):
        seen.append((handler.command, handler.path, handler.body))
        handler.begin(307, [("location", "/elsewhere"), ("content-encoding", "gzip")])
        handler.wfile.write(packed)

    calls = [("GET", "/v1/models?n=2", b""), ("DELETE", "/v1/responses/r%2F1", b""), ("POST", "/v1/files", b"\xff")]
    with driven(respond) as upstream, proxied(upstream) as client:
        replies = [client.request(method, path, content=body) for method, path, body in calls]
    assert seen == calls
    assert {(reply.status_code, reply.content) for reply in replies} == {(307, b"listed")}


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_is_relayed_as_it_arrives_byte_for_byte(format):
    pieces = [b': ping\r\n\r\ndata: {"type":"response.created"}\n\n', b'data: {"a": "\xc3', b'\xa9"}\n\ndata: [DONE]']
    received = threading.Semaphore(0)

    def respond(handler):
        handler.begin()
        for piece in pieces:
            handler.wfile.write(piece)
            received.acquire(timeout=2 * PATIENCE)

    with (
        driven(respond) as upstream,
        proxied(upstream) as client,
        client.stream("POST", PATHS[format], json=ask("Hi", format=format, stream=True)) as reply,
    ):
        came = []
        for chunk in reply.iter_raw():
            came.append(chunk)
            received.release()
    assert came == pieces


@pytest.mark.parametrize("begun", [False, True], ids=["before the reply", "in the stream"])
def test_a_client_that_hangs_up_cancels_the_upstream_call(begun):
    asked, ends = threading.Event(), []

    def respond(handler):
        if begun:
            handler.begin()
            handler.wfile.write(b"data: {}\n\n")
        asked.set()
        ends.append(handler.rfile.read(1))

    body = json.dumps(ask("Hi", stream=True))
    head = f"POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n"
    with driven(respond) as upstream, proxied(upstream) as client:
        with socket.create_connection(("127.0.0.1", client.base_url.port), PATIENCE) as caller:
            caller.sendall((head + body).encode())
            assert asked.wait(PATIENCE)
            assert not begun or caller.recv(12) == b"HTTP/1.1 200"
        until(lambda: ends == [b""])


def test_a_stream_that_breaks_upstream_breaks_for_the_client():
    def respond(handler):
        handler.begin(200, [("content-type", "text/event-stream"), ("transfer-encoding", "chunked")])
        handler.wfile.write(b"a\r\ndata: {}\n\n\r\n")

    with driven(respond) as upstream, proxied(upstream) as client, pytest.raises(httpx.RemoteProtocolError):
        client.post(PATHS["chat"], json=ask("Hi", stream=True))


def test_an_upstream_that_is_silent_or_down_is_named(server):
    server.script(HANG)
    with proxied(server.url, timeout=0.2) as client:
        assert client.post(PATHS["chat"], json=ask("Hi")).status_code == 504
    with driven(lambda handler: None) as upstream, proxied(upstream) as client:
        reply = client.post(PATHS["anthropic"], json=ask("Hi", format="anthropic"))
    assert (reply.status_code, reply.json()["error"]["type"]) == (502, "api_error")
    assert upstream in reply.json()["error"]["message"]


def test_shutdown_finishes_and_logs_the_reply_in_flight(tmp_path):
    go_on, log, db = threading.Event(), tmp_path / "log", tmp_path / "memory.db"
    last = b'data: {"choices":[{"delta":{"content":"Marmalade."},"finish_reason":"stop"}]}\n\n'

    def respond(handler):
        handler.begin()
        go_on.wait(PATIENCE)
        handler.wfile.write(last)

    with (
        driven(respond) as upstream,
        served(log, "--upstream", upstream, "--budget", "8k", "--db", db) as (process, url),
        client_of(url) as client,
    ):
        key = {"headers": {"x-api-key": KEY}, "params": {"key": KEY}}
        with client.stream("POST", PATHS["chat"], json=ask("Hi", stream=True), **key) as reply:
            process.send_signal(signal.SIGTERM)
            go_on.set()
            assert reply.read() == last
        assert process.wait(PATIENCE) == 0
    assert len(log.read_text().splitlines()) == 3  # those that it starts with
    assert b"Marmalade." in db.read_bytes()
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_is_collected_as_the_whole_reply_and_only_when_it_ends(format):
    from support.strict import Strict

    from threadkeep.wire.reply import read_reply

    with Strict(1) as provider:
        whole, events = provider.answer(format, ask("Hi", format=format, stream_options={"include_usage": True}), {})
    stream = "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events).encode()
    assert read_reply(collected(events_in(stream), format)) == read_reply(whole)
    assert collected(events_in(stream[: len(stream) // 2]), format) is None


@pytest.mark.parametrize("path", ["//v1/chat/completions", "/v1//chat/completions/", "/openai/d/x/chat/completions"])
def test_another_spelling_of_a_route_is_fitted_too(server, path):
    with proxied(server.url, 2000) as client:
        reply = client.post(f"{str(client.base_url).rstrip('/')}{path}", json=ask(*long_talk()))
    assert reply.headers["x-threadkeep-compacted"] == "true"


@pytest.mark.parametrize("size", [1, 5, 7, 1000])
def test_the_end_of_a_stream_is_noticed_however_it_is_split(size):
    stream = b'data: {"choices": []}\n\n: still there\n\ndata: [DONE]\n\n'

    async def pieces():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    async def read():
        reply = UpstreamReply(
            httpx.Response(200, headers={"content-type": "text/event-stream"}, content=pieces()), "chat"
        )
        return [reply.is_whole async for _ in reply.chunks()]

    *earlier, last = asyncio.run(read())
    assert (any(earlier), last) == (False, True)
