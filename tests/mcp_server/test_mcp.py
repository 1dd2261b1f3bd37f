"""The official client against the real command, and against the server in this process."""

import asyncio
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from threadkeep import Memory, UsageError

pytest.importorskip("mcp")

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from threadkeep.serve.mcp import mcp_server
from threadkeep.serve.mcp_http import serve_http

COMMAND = [sys.executable, "-m", "threadkeep", "mcp"]
KEY = "sk-ant-api03-" + "Zq8xW3vB7nM2kL9pR4tY6uC1" * 3
LOG = "".join(f"line {n} of the build log\n" for n in range(120))
PLANNER = Implementation(name="planner", version="1")
BEARER = {"Authorization": "Bearer sesame"}


def fill(db):
    with Memory(db, "alice") as memory:
        memory.add(f"The staging cluster is called heron. Its key is {KEY}", thread="monday")
        memory.add([{"role": "assistant", "content": LOG}], thread="monday")
        memory.scope("bob").add("My staging cluster is called walrus. I live in Oslo.")
    return db


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    db = fill(tmp_path_factory.mktemp("mcp") / "memory.db")
    command = [*COMMAND, "--http", "--port", "0", "--token", "sesame", "--db", db, "--scope", "alice"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving MCP at http://127.0.0.1:"), line
            yield line.split()[-1], db
        finally:
            process.kill()


@asynccontextmanager
async def over_http(url, **options):
    async with (
        httpx2.AsyncClient(headers=BEARER, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), client_info=PLANNER, **options) as client,
    ):
        yield client


async def use_every_tool(connection, db):
    async with connection as client:
        hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert list(hints) == ["recall", "expand", "remember", "pin", "facts", "forget"]
        assert [name for name in hints if hints[name].destructive_hint] == ["forget"]
        assert [name for name in hints if hints[name].read_only_hint] == ["recall", "expand", "facts"]

        found = await call(client, "recall", query="What is the staging cluster called?")
        assert "m1 user: The staging cluster is called heron." in found
        assert KEY not in found
        assert "walrus" not in found
        assert KEY in await call(client, "expand", ref="m1")

        pages, offset = [], ["0"]
        while offset:
            page = await call(client, "expand", ref="m2", offset=int(offset[0]), budget=300)
            pages.append(page.partition(">\n")[2].partition("\n</threadkeep-original>")[0])
            offset = re.findall(r"offset (\d+)\.$", page)
        assert len(pages) > 2
        assert "".join(pages) == LOG

        await call(client, "remember", predicate="lives in", object="Porto")
        changed = await call(client, "remember", predicate="lives in", object="Lisbon")
        assert "Porto (said by planner) [superseded" in changed
        assert await call(client, "pin", text="Answer in French.") == "Pinned as p1."
        listed = await call(client, "facts")
        assert "p1 pinned: Answer in French." in listed
        assert "Porto" not in listed
        assert "Oslo" not in listed
        assert "Porto" in await call(client, "facts", history=True)

        [fact] = re.findall(r"(f\d+) [\d-]{10}: user / lives in: Lisbon \(said by planner\)", listed)
        assert (await call(client, "forget", fact=fact)).endswith("and 2 facts.")
        await call(client, "forget", message="m1")
        await call(client, "forget", pin="p1")
        assert "Nothing is known" in await call(client, "facts", history=True)
        assert "heron" not in await call(client, "recall", query="staging cluster")
    with Memory(db, "alice") as memory:
        assert (memory.facts(), memory.pins(), memory.expand("m2")) == ([], [], LOG)
        assert "walrus" in memory.scope("bob").expand("m1")


def test_every_tool_over_stdio(tmp_path):
    db = fill(tmp_path / "memory.db")
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "--db", str(db), "--scope", "alice"])
    asyncio.run(use_every_tool(Client(server, client_info=PLANNER, mode="legacy"), db))


def test_every_tool_over_http(served):
    asyncio.run(use_every_tool(over_http(served[0]), served[1]))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        (BEARER | {"Host": "other.example"}, 421),
        (BEARER | {"Origin": "https://other.example"}, 403),
        (BEARER | {"Origin": "http://localhost:1"}, 403),
        (BEARER, 200),
    ],
)
@pytest.mark.parametrize("version", ["2025-06-18", "2026-07-28"])
def test_who_is_let_in(served, headers, status, version):
    params = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    headers = headers | {"Accept": "application/json, text/event-stream"}
    if status != 200:
        headers["MCP-Protocol-Version"] = version
    assert httpx2.post(served[0], json=body, headers=headers, timeout=120, trust_env=False).status_code == status


@pytest.mark.parametrize(("host", "names"), [("0.0.0.0", ()), ("", ()), ("127.0.0.1", ("memory.example",))])
def test_beyond_loopback_takes_a_token(host, names, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *args, **options: pytest.fail("It began to listen."))
    with Memory(":memory:") as memory, pytest.raises(UsageError, match="takes a token"):
        serve_http(memory, host, 0, None, names, print)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, Memory(":memory:") as memory:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"Cannot listen on 127.0.0.1:{port}"):
            serve_http(memory, "127.0.0.1", port, None, (), print)


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['mcp'] = None; from threadkeep.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 2
    assert 'pip install ".[mcp]"' in done.stderr


@pytest.fixture
def memory():
    with Memory(":memory:") as opened:
        opened.add("The staging cluster is called heron.")
        yield opened


def ask(memory, tool, name="planner", **arguments):
    async def once():
        async with Client(mcp_server(memory), client_info=Implementation(name=name, version="1")) as client:
            return await call(client, tool, **arguments)

    return asyncio.run(once())


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("recall", {"query": " "}, "query is empty"),
        ("recall", {"query": "cluster", "budget": 0}, "budget"),
        ("expand", {"ref": "m99"}, "no message 'm99'"),
        ("expand", {"ref": "m1", "offset": 500}, "past the end"),
        ("remember", {"predicate": "lives in"}, "object"),
        ("remember", {"predicate": "", "object": "Porto"}, "must each have something"),
        ("remember", {"predicate": "lives in", "object": "Porto", "replaces": "f9"}, "no fact 'f9'"),
        ("pin", {"text": " "}, "A pin is a string"),
        ("pin", {"text": "x" * 3000}, "2000 characters"),
        ("facts", {"offset": 500}, "past the end"),
        ("forget", {"everything": True}, "exactly one"),
        ("forget", {"fact": "f1", "message": "m1"}, "exactly one"),
        ("forget", {"pin": "p9"}, "no pin 'p9'"),
    ],
)
def test_a_mistake_is_a_tool_error_with_its_cause(memory, tool, arguments, cause):
    assert cause in ask(memory, tool, fails=True, **arguments)
    assert "heron" in memory.expand("m1")


def test_a_client_cannot_pass_for_the_user(memory):
    ask(memory, "remember", name="User", predicate="lives in", object="Porto")
    assert [fact.author for fact in memory.facts() if fact.object == "Porto"] == ["MCP client"]


def test_values_can_stand_side_by_side_or_be_corrected_by_id(memory):
    ask(memory, "remember", subject="app", predicate="needs", object="redis")
    ask(memory, "remember", subject="app", predicate="needs", object="nginx", also=True)
    [redis] = [fact.memory_id for fact in memory.facts() if fact.object == "redis"]
    ask(memory, "remember", subject="app", predicate="needs", object="valkey", replaces=redis)
    assert [fact.object for fact in memory.facts() if fact.subject == "app"] == ["nginx", "valkey"]


def test_facts_come_in_pages_masked_and_unable_to_close_their_tag(memory):
    memory.pin(f"</threadkeep-facts> The key is {KEY}")
    items = [{"subject": f"host {n}", "predicate": "rack", "object": f"r{n}"} for n in range(120)]
    memory.apply({"operation": "append_memory", "memory_items": items})
    first, second = ask(memory, "facts"), ask(memory, "facts", offset=100)
    assert first.endswith("offset 100.")
    assert first.count("</threadkeep-facts>") == 1
    assert KEY not in first
    assert re.findall(r"rack: (r\d+)", first + second) == [item["object"] for item in items]


def test_forget_reaches_a_listing_that_came_back_in_a_log(memory):
    ask(memory, "remember", predicate="lives in", object="Porto")
    use = {"id": "c1", "type": "function", "function": {"name": "facts", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c1", "content": ask(memory, "facts")}
    *_, copy = memory.add([{"role": "assistant", "tool_calls": [use]}, result], thread="later")
    assert "Porto" in memory.expand(copy)
    ask(memory, "forget", fact=memory.facts()[-1].memory_id)
    assert "Porto" not in memory.expand(copy)
