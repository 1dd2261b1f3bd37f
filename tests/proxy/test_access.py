"""Who gets in, and whose text each request sees."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from proxy.harness import PATHS, PATIENCE, TASK, ask, listing, long_talk, metric, proxied

import threadkeep
from threadkeep.serve.proxy import ProxySettings, read_tenants, running

CHAT = PATHS["chat"]
TOKEN = "0123456789abcdef"


def remembers(client, server, teller, asker):
    client.post(CHAT, json=ask("I live in Porto."), headers=teller).raise_for_status()
    client.post(CHAT, json=ask("Plan a weekend away for me."), headers=asker).raise_for_status()
    return "Porto" in json.dumps(server.bodies[-1])


def as_(key, scope=None):
    return {"authorization": f"Bearer {key}"} | ({"x-threadkeep-scope": scope} if scope else {})


def test_fifty_conversations_that_begin_alike_never_see_each_other(server):
    talks = {f"mark{n:02}x": [TASK, "OK.", f"I live in Mark{n:02}x. Always sign as mark{n:02}x."] for n in range(50)}
    with proxied(server.url, 700) as client, ThreadPoolExecutor(10) as pool:

        def send(mark, length):
            client.post(CHAT, json=ask(*talks[mark][:length], user=mark), headers=as_("one")).raise_for_status()

        for mark, talk in talks.items():
            talk += ["OK.", listing(mark, 30), "OK.", listing(f"{mark}.py", 30), "OK.", "Where do I live?"]
        for length in (1, 3, 7, 9):
            list(pool.map(send, talks, [length] * 50))
        assert metric(client, "compactions_total") >= 50
    assert len(server.bodies) == 200
    for body in server.bodies[50:]:
        assert set(re.findall(r"mark\d\dx", json.dumps(body["messages"]).lower())) == {body["user"]}


@pytest.mark.parametrize(
    ("teller", "asker", "shared"),
    [
        (as_("one"), as_("one"), False),
        (as_("one", "home"), as_("one", "home"), True),
        (as_("one", "home"), {"x-api-key": "one", "x-threadkeep-scope": "home"}, True),
        (as_("one", "home"), as_("one", "work"), False),
        (as_("one", "home"), as_("two", "home"), False),
        (as_("one", "home"), {"x-threadkeep-scope": "home"}, False),
        (as_("same", "home") | {"x-api-key": "one"}, as_("same", "home") | {"x-api-key": "two"}, False),
        (as_("old", "home"), as_("new", "home"), True),
    ],
)
def test_memory_crosses_threads_only_within_a_scope_and_a_tenant(server, tmp_path, teller, asker, shared):
    file = tmp_path / "tenants.toml"
    file.write_text(f"alice = {[sha256(key).hexdigest() for key in (b'old', b'new')]}\r\n", "utf-16")
    with proxied(server.url, tenants=read_tenants(file)) as client:
        assert remembers(client, server, teller, asker) == shared


def test_the_operators_scope_is_the_stores_own_and_no_header_reaches_it(server, tmp_path):
    db, thread = str(tmp_path / "memory.db"), {"x-threadkeep-thread": "main"}
    with proxied(server.url, db=db, scope="team") as client:
        assert remembers(client, server, as_("one") | thread, as_("two") | thread)
        client.post(CHAT, json=ask("Where do I live?"), headers={"x-threadkeep-scope": "team"})
    assert "Porto" not in json.dumps(server.bodies[-1])
    with threadkeep.Memory(db, scope="team") as memory:
        assert "Porto" in memory.recall("Where do I live?").text


def test_headers_set_the_budget_and_report_the_tokens(server):
    with proxied(server.url, 100_000) as client:
        told = client.post(CHAT, json=ask(*long_talk()), headers={"x-threadkeep-budget": "1000"}).headers
        for name, value in [("budget", "0"), ("budget", "many"), ("scope", ""), ("thread", "x" * 600)]:
            reply = client.post(CHAT, json=ask("Hi"), headers={f"x-threadkeep-{name}": value})
            assert (reply.status_code, reply.json()["error"]["code"]) == (400, "invalid_header")
        assert metric(client, "tokens_after_total") == int(told["x-threadkeep-tokens-after"])
        assert metric(client, 'fit_seconds_bucket{le="+Inf"}') == 1
    assert int(told["x-threadkeep-tokens-before"]) > 5000
    assert int(told["x-threadkeep-tokens-after"]) <= 1000
    assert told["x-threadkeep-compacted"] == "true"


def test_tokens_before_is_the_whole_history_also_between_compactions(server):
    talk, headers = long_talk(), {"x-threadkeep-thread": "main"}
    with proxied(server.url, 2000) as client:
        for history in (talk, [*talk, "Little.", "Go on."], [TASK, *["Hm.", listing("other.py")] * 40]):
            told = client.post(CHAT, json=ask(*history), headers=headers).headers
            whole = threadkeep.compact(ask(*history), 10**6).report.tokens_before
            assert int(told["x-threadkeep-tokens-before"]) == whole > 2000 >= int(told["x-threadkeep-tokens-after"])


def test_foreign_hosts_and_origins_are_refused(server):
    refused = [{"host": host} for host in ("evil.test", "localhost.evil.test", "evil.test@localhost", "192.0.2.1")]
    refused += [{"origin": origin} for origin in ("https://evil.test", "null", "http://localhost:1")]
    admitted = [{"host": host} for host in ("localhost:1", "[::1]:1", "Proxy.test")]
    with proxied(server.url, allowed_hosts=["proxy.test"]) as client:
        statuses = [client.post(CHAT, json=ask("Hi"), headers=each).status_code for each in refused + admitted]
        assert client.get("/v1/%2e%2e/admin").status_code == 400
        assert client.get("/v1/responses", headers={"upgrade": "websocket"}).status_code == 426
    assert statuses == [403] * len(refused) + [200] * len(admitted)
    assert len(server.requests) == len(admitted)


def test_a_token_is_asked_for_and_never_forwarded(server):
    with proxied(server.url, token=TOKEN) as client:
        assert [client.get(path).status_code for path in ("/health", "/metrics", "/v1/models")] == [200, 401, 401]
        assert client.post(CHAT, json=ask("Hi"), headers={"x-threadkeep-token": "wrong"}).status_code == 401
        assert client.post(CHAT, json=ask("Hi"), headers={"x-threadkeep-token": TOKEN}).status_code == 200
        assert client.post(f"/{TOKEN}{CHAT}", json=ask("Hi")).status_code == 200
    assert [seen.path for seen in server.requests] == [CHAT, CHAT]
    assert TOKEN not in str(server.requests)


def test_a_large_body_is_refused_before_it_is_sent(server):
    with proxied(server.url, max_body=1000) as client:
        with socket.create_connection(("127.0.0.1", client.base_url.port), PATIENCE) as caller:
            caller.sendall(b"POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 1001\r\n\r\n")
            assert caller.recv(12) == b"HTTP/1.1 413"
        assert client.post(CHAT, content=iter([b" " * 600] * 2)).status_code == 413
    assert server.requests == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": ""}, "needs a token"),
        ({"token": "short"}, "at least 16"),
        ({"port": 70000}, "65535"),
        ({"max_body": 0}, "positive"),
    ],
)
def test_wrong_settings_are_explained(settings, message):
    with pytest.raises(threadkeep.UsageError, match=message):
        ProxySettings(8000, **settings)


def test_a_wrong_upstream_port_or_tenant_file_is_explained_without_secrets(server, tmp_path):
    port = int(server.root.rpartition(":")[2])
    for upstream, settings in [("localhost:1", {}), ("http://me:secret@127.0.0.1", {}), (server.url, {"port": port})]:
        with pytest.raises(threadkeep.UsageError) as caught, running(ProxySettings(8000, **settings), upstream):
            pass
        assert "secret" not in str(caught.value)
    for text in ('alice = ["sk-secret"]', "sk-secret", ""):
        (tmp_path / "tenants.toml").write_text(text)
        with pytest.raises(threadkeep.UsageError) as caught:
            read_tenants(tmp_path / "tenants.toml")
        assert "secret" not in str(caught.value)
