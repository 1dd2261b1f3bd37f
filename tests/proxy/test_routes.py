"""The same formats at the clouds' addresses, compressed and signed bodies, and what is said when we cannot fit."""

import base64
import gzip
import json

import pytest
import zstandard
from proxy.harness import PATHS, RULE, ask, driven, long_talk, proxied, spent
from support.provider import size
from support.server import Raw, Say, _anthropic

from threadkeep import Memory

VERTEX = "/v1/projects/p/locations/l/publishers"
SIGNED = {"authorization": "AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host, Signature=0"}
INVOKE = "/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/invoke"


def request_for(format):
    if format != "cloud":
        return ask(*long_talk(), format=format)
    return {"anthropic_version": "bedrock-2023-05-31", "messages": ask(*long_talk())["messages"]}


@pytest.mark.parametrize(
    ("upstream", "path", "format", "arrives_at"),
    [
        ("", "/openai/responses?api-version=1", "responses", None),
        ("", "/openai/v1/responses", "responses", None),
        ("", "/openai/deployments/d/chat/completions?api-version=1", "chat", None),
        ("/openai", "/responses?api-version=1", "responses", "/openai/responses?api-version=1"),
        ("/openai/deployments/d", "/v1/chat/completions", "chat", "/openai/deployments/d/chat/completions"),
        ("/openai/deployments/d/", "/chat/completions", "chat", "/openai/deployments/d/chat/completions"),
        ("/v1/p/endpoints/openapi", "/v1/chat/completions", "chat", "/v1/p/endpoints/openapi/chat/completions"),
        ("", "/anthropic/v1/messages?beta=true", "anthropic", None),
        ("", f"{VERTEX}/anthropic/models/claude-sonnet-4-5@20250929:rawPredict", "cloud", None),
        ("/v1", f"{VERTEX}/anthropic/models/claude-sonnet-4-5%4020250929%3AstreamRawPredict", "cloud", None),
        ("", INVOKE, "cloud", None),
        ("", f"{INVOKE}-with-response-stream", "cloud", None),
    ],
)
def test_a_clouds_route_is_fitted_and_keeps_its_path(server, upstream, path, format, arrives_at):
    server.script(Raw({}))
    request = request_for(format)
    with proxied(server.root + upstream, 2000) as client:
        told = client.post(path, json=request).headers
    [seen] = server.requests
    assert (seen.path, seen.body.keys()) == (arrives_at or path, request.keys())
    assert (told["x-threadkeep-compacted"], "x-threadkeep-unfitted" in told) == ("true", False)
    assert size(seen.body) <= 2000
    assert RULE in json.dumps(seen.body)


@pytest.mark.parametrize(
    "path",
    ["/v1/messages/count_tokens", f"{VERTEX}/anthropic/models/count-tokens:rawPredict", "/v1/threads/t/messages"],
)
def test_what_calls_no_model_is_passed_on_as_it_is(server, path):
    server.script(Raw({}))
    with proxied(server.url, 2000) as client:
        assert "x-threadkeep-mode" not in client.post(path, json=ask(*long_talk())).headers
    assert server.bodies == [ask(*long_talk())]


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/v1/completions", {"prompt": "Hi"}, "not one that threadkeep reads"),
        ("/model/m/converse", ask("Hi"), "not one that threadkeep reads"),
        ("/model/meta.llama3/invoke", {"prompt": "Hi"}, "not one that threadkeep reads"),
        ("/api/chat", ask("Hi"), "not one that threadkeep reads"),
        ("/v1/messages/batches", {"requests": []}, "not one that threadkeep reads"),
        ("/v1/responses", ask("Hi", format="responses", previous_response_id="r"), "provider's server"),
        ("/v1/chat/completions", {"messages": [{"role": "\nрольSet-Cookie: a"}]}, "Message 0"),
    ],
)
def test_no_model_call_passes_unfitted_in_silence(server, caplog, path, body, reason):
    server.script(Raw({"usage": {"prompt_tokens": 7}}))
    with proxied(server.url) as client:
        replies = [client.post(path, json=body) for _ in range(2)]
    assert server.bodies == [body, body]
    assert all(reason in reply.headers["x-threadkeep-unfitted"] for reply in replies)
    assert caplog.text.count(reason) == 1
    assert spent()["input"] == 14


def echo(handler):
    handler.begin(200, [("x-encoding", handler.headers.get("content-encoding", "none"))])
    handler.wfile.write(handler.body)


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_a_compressed_body_is_fitted(encoding, compress):
    long, short = (compress(json.dumps(ask(*talk)).encode()) for talk in (long_talk(), ["Hi"]))
    with driven(echo) as upstream, proxied(upstream, 2000, max_body=100_000) as client:
        cut, whole, broken, swollen = (
            client.post(PATHS["chat"], content=body, headers={"content-encoding": encoding})
            for body in (long, short, b"not so", compress(b" " * 100_001))
        )
    assert cut.headers["x-encoding"] == "none"
    assert size(cut.json()) <= 2000
    assert (whole.headers["x-encoding"], whole.content) == (encoding, short)
    assert (broken.content, broken.headers["x-threadkeep-unfitted"]) == (
        b"not so",
        f"Its body is not valid {encoding}.",
    )
    assert swollen.status_code == 413


def test_a_signed_body_is_never_changed():
    fits = b'{"anthropic_version": "v",  "messages": [{"role": "user", "content": "Hi"}]}'
    with driven(echo) as upstream, proxied(upstream, 2000) as client:
        assert client.post(INVOKE, content=fits, headers=SIGNED).content == fits
        refused = client.post(INVOKE, json=request_for("cloud"), headers=SIGNED)
    assert refused.status_code == 400
    assert "signature covers the body" in refused.json()["error"]["message"]


def test_bedrocks_stream_is_relayed_and_its_usage_read():
    _, events = _anthropic(Say("Done.", prompt_tokens=321), [], "claude")
    payloads = (json.dumps({"bytes": base64.b64encode(json.dumps(each).encode()).decode()}) for each in events)
    stream = b"".join(b"\x00\x00\x01\xff:event-type\x07chunk" + each.encode() + b"\xde\xad" for each in payloads)

    def respond(handler):
        handler.begin(200, [("content-type", "application/vnd.amazon.eventstream")])
        handler.wfile.write(stream)

    with driven(respond) as upstream, proxied(upstream) as client:
        assert client.post(f"{INVOKE}-with-response-stream", json=request_for("cloud")).content == stream
    assert (spent()["input"], spent()["output"]) == (321, 5)


def test_a_reply_that_the_user_interrupts_is_billed(server):
    server.script(Say("I will begin by", prompt_tokens=321, then="hang"))
    request = ask("Hi", format="anthropic", stream=True)
    with proxied(server.url) as client, client.stream("POST", PATHS["anthropic"], json=request) as reply:
        assert any("content_block_stop" in line for line in reply.iter_lines())
    assert spent()["input"] == 321


def gemini_request():
    roles = ("user", "model")
    return {"contents": [{"role": roles[n % 2], "parts": [{"text": text}]} for n, text in enumerate(long_talk())]}


def gemini_pieces():
    first, last = ({"content": {"role": "model", "parts": [{"text": text}]}} for text in ("Marma", "lade."))
    usage = {"promptTokenCount": 321, "candidatesTokenCount": 5}
    return [{"candidates": [first]}, {"candidates": [last | {"finishReason": "STOP"}], "usageMetadata": usage}]


@pytest.mark.parametrize(
    ("upstream", "path", "reply"),
    [
        ("", "/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse", gemini_pieces()),
        ("/v1beta", "/v1beta/models/gemini-3-pro:streamGenerateContent", json.dumps(gemini_pieces()).encode()),
        ("", f"{VERTEX}/google/models/gemini-3-pro:streamGenerateContent?alt=sse", gemini_pieces()),
        ("", "/v1internal:streamGenerateContent?alt=sse", [{"response": each} for each in gemini_pieces()]),
    ],
    ids=["events", "one list", "Vertex", "Google login"],
)
def test_gemini_is_fitted_and_its_stream_is_logged(server, tmp_path, upstream, path, reply):
    server.script(Raw(reply))
    body = {"model": "gemini-3-pro", "request": gemini_request()} if "internal" in path else gemini_request()
    with proxied(server.root + upstream, 2000, db=str(tmp_path / "memory.db"), scope="s") as client:
        client.post(path, json=body).raise_for_status()
    [seen] = server.requests
    assert (seen.path, seen.body.keys()) == (path, body.keys())
    assert size(seen.body.get("request", seen.body)) <= 2000
    assert RULE in json.dumps(seen.body)
    assert spent()["input"] == 321
    with Memory(tmp_path / "memory.db", "s") as memory:
        assert "Marmalade." in memory.recall("Marmalade").text
