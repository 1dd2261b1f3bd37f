"""Proxies to test, an upstream that a test drives byte by byte, and an agent for each SDK."""

import json
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import httpx
import openai

from threadkeep.savings.log import calls_in, usage_folder
from threadkeep.serve.proxy import ProxySettings, running

PATIENCE = 90
RULE = "Never modify anything in the vendor folder."
TASK = f"Read every file of the project and look for unused imports. {RULE}"
FORMATS = ("chat", "responses", "anthropic")
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}
KEY = "sk-test-0123456789abcdef"
_SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


def client_of(url):
    return httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False)


@contextmanager
def proxied(upstream, budget=8000, **settings):
    """An HTTP client of a proxy that runs in this process."""
    with running(ProxySettings(budget, **settings), upstream) as [url], client_of(url) as client:
        yield client


@contextmanager
def served(log, *arguments):
    """The real command: its process and its URL."""
    command = [sys.executable, "-m", "threadkeep", "serve", "--port", "0", *map(str, arguments)]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        until(lambda: "Listening" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process, re.search(r"Listening on (\S+)", log.read_text())[1]
    finally:
        process.kill()
        process.wait()


def until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.01)


def ask(*texts, format="chat", **fields):
    """A request whose messages alternate from the user's."""
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    model = "claude-fable-5-1" if format == "anthropic" else "gpt-4o-mini"
    return {"model": model, "input" if format == "responses" else "messages": messages} | fields


def long_talk(turns=30):
    return [TASK, *(listing(f"notes_{n}.txt", 8) for n in range(2 * turns - 1)), "What is left to do?"]


def listing(path, lines=14):
    return "\n".join(f"{path}:{n}: value_{n} = compute({n * 7919 % 1000})" for n in range(lines))


def spent():
    """The usage that this test's proxies have recorded."""
    return sum((Counter(call.usage._asdict()) for call in calls_in(usage_folder().iterdir()) if call.usage), Counter())


def metric(client, name):
    found = re.search(rf"^threadkeep_{re.escape(name)} (\S+)$", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0


@contextmanager
def driven(respond):
    """The URL of an upstream that calls `respond(handler)` for each request. `handler.body` is what came."""

    class Handler(BaseHTTPRequestHandler):
        timeout = PATIENCE

        def log_message(self, *arguments):
            pass

        def begin(self, status=200, headers=(("content-type", "text/event-stream"),)):
            self.send_response(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            respond(self)

        do_GET = do_DELETE = do_CONNECT = do_POST  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Agent:
    """A tool loop through a real SDK, which resends its whole history. Every other reply is streamed."""

    def __init__(self, format):
        self.format, self.stream = format, False
        self.history = [{"role": "user", "content": TASK}]

    def run(self, url, steps):
        """Whether the model finished within these steps."""
        anthropics = self.format == "anthropic"
        kind, base = (anthropic.Anthropic, str(url)) if anthropics else (openai.OpenAI, f"{url}/v1")
        with kind(base_url=base, api_key=KEY, max_retries=0, timeout=PATIENCE) as client:
            for _ in range(steps):
                self.stream = not self.stream
                if not (results := getattr(self, f"_{self.format}")(client)):
                    return True
                self.history += [{"role": "user", "content": results}] if anthropics else results
        return False

    # The history goes in `extra_body`, since an SDK takes far longer to check it than the proxy takes to fit it.
    def _chat(self, client):
        tools = [{"type": "function", "function": {"name": "read_file", "parameters": _SCHEMA}}]
        request = {"model": "gpt-4o-mini", "tools": tools, "messages": [], "extra_body": {"messages": self.history}}
        if self.stream:
            with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
                message = stream.get_final_completion().choices[0].message
        else:
            message = client.chat.completions.create(**request).choices[0].message
        self.history.append(message.model_dump(exclude_none=True))
        calls = message.tool_calls or []
        return [{"role": "tool", "tool_call_id": c.id, "content": _read(c.function.arguments)} for c in calls]

    def _responses(self, client):
        tools = [{"type": "function", "name": "read_file", "parameters": _SCHEMA}]
        request = {"model": "gpt-5", "tools": tools, "input": [], "extra_body": {"input": self.history}}
        if self.stream:
            with client.responses.stream(**request) as stream:
                output = stream.get_final_response().output
        else:
            output = client.responses.create(**request).output
        self.history += [item.model_dump(exclude_none=True) for item in output]
        calls = [item for item in output if item.type == "function_call"]
        return [{"type": "function_call_output", "call_id": c.call_id, "output": _read(c.arguments)} for c in calls]

    def _anthropic(self, client):
        request = {"model": "claude-fable-5-1", "tools": [{"name": "read_file", "input_schema": _SCHEMA}]}
        request |= {"max_tokens": 1000, "messages": [], "extra_body": {"messages": self.history}}
        if self.stream:
            with client.messages.stream(**request) as stream:
                content = stream.get_final_message().content
        else:
            content = client.messages.create(**request).content
        self.history.append({"role": "assistant", "content": [b.model_dump(exclude_none=True) for b in content]})
        calls = [block for block in content if block.type == "tool_use"]
        return [{"type": "tool_result", "tool_use_id": c.id, "content": listing(c.input["path"])} for c in calls]


def _read(arguments):
    return listing(json.loads(arguments)["path"])
