"""Measure the time that the proxy adds to a call, beside a direct call to the same upstream.

Usage: python benchmarks/proxy.py [--tokens 100000] [--turns 200] [--format chat]

An agent's history starts at --tokens and grows by one tool call a turn. Each request goes straight to a loopback
upstream that answers at once, and then through `threadkeep serve`. The added time is the difference, turn by turn.
Times are in milliseconds. CPU is the proxy's own for a turn, logging included; a busy machine changes it less.
"""

import argparse
import http.client
import json
import multiprocessing
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median, quantiles

from threadkeep.tokens import Model, tokenizer_for

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}
WORDS = "order invoice customer total parse cache retry index queue worker config session limit price".split()  # noqa: SIM905
PAUSE = 0.05  # an agent runs its tool between calls, which is when the proxy logs the reply


def call_of(format: str, step: int) -> dict:
    id, arguments = f"call_{step}", {"path": f"src/module_{step}.py"}
    function = {"name": "read_file", "arguments": json.dumps(arguments)}
    if format == "responses":
        return {"type": "function_call", "call_id": id} | function
    if format == "chat":
        return {"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}
    return {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "read_file", "input": arguments}]}


def file_of(step: int) -> str:
    pick = random.Random(step).choices
    return "\n".join("    {}_{} = {}.get_{}({})".format(*pick(WORDS, k=4), line) for line in range(36))


def step_of(format: str, step: int) -> list[dict]:
    id, text = f"call_{step}", file_of(step)
    result = {
        "chat": {"role": "tool", "tool_call_id": id, "content": text},
        "responses": {"type": "function_call_output", "call_id": id, "output": text},
        "anthropic": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]},
    }
    return [call_of(format, step), result[format]]


class Upstream(BaseHTTPRequestHandler):
    """Never parses a request, so that a direct call is as quick as it can be."""

    protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        call = call_of(self.headers["x-format"], int(self.headers["x-step"]))
        replies = {"chat": {"choices": [{"message": call}]}, "responses": {"output": [call]}, "anthropic": call}
        body = json.dumps(replies[self.headers["x-format"]]).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass


def serve_upstream(ports: multiprocessing.SimpleQueue) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Upstream)
    ports.put(server.server_port)
    server.serve_forever()


@contextmanager
def proxy(upstream: int, budget: int, db: str) -> Iterator[int]:
    options = ["--upstream", f"http://127.0.0.1:{upstream}", "--budget", str(budget), "--port", "0", "--db", db]
    with subprocess.Popen([sys.executable, "-m", "threadkeep", "serve", *options], stderr=subprocess.PIPE) as process:
        try:
            said = process.stderr.readline().decode()
            yield int((re.search(r"Listening on \S+:(\d+)", said) or sys.exit(said))[1])
        finally:
            process.terminate()


def connection(port: int) -> closing[http.client.HTTPConnection]:
    opened = http.client.HTTPConnection("127.0.0.1", port)
    opened.connect()
    opened.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return closing(opened)


def timed(to: http.client.HTTPConnection, format: str, step: int, body: bytes) -> tuple[float, http.client.HTTPMessage]:
    started = time.perf_counter()
    to.request("POST", PATHS[format], body, {"x-format": format, "x-step": str(step)})
    response = to.getresponse()
    text = response.read()
    if response.status != 200 or response.headers.get("x-threadkeep-mode", "thread") != "thread":
        sys.exit(f"A request was not fitted: {response.status} {text!r}")
    return 1000 * (time.perf_counter() - started), response.headers


def cpu_of(proxied: http.client.HTTPConnection) -> float:
    proxied.request("GET", "/metrics")
    return 1000 * float(re.search(rb"\nprocess_cpu_seconds_total (\S+)", proxied.getresponse().read())[1])


def measure(upstream: int, through: int, format: str, tokens: int, turns: int) -> str:
    count = tokenizer_for("o200k_base", Model.named(None)).count
    history, first = [{"role": "user", "content": "Find the unused code. Never edit the tests."}], 0
    while tokens > 0:
        history += step_of(format, first)
        tokens, first = tokens - count(file_of(first)), first + 1
    request = {"model": "claude-haiku-4-5" if format == "anthropic" else "gpt-5"}
    request["input" if format == "responses" else "messages"] = history
    direct, added, cuts = [], [], 0
    with connection(upstream) as straight, connection(through) as proxied:
        for step in range(first, first + turns + 1):
            body = json.dumps(request).encode()
            direct.append(timed(straight, format, step, body)[0])
            took, headers = timed(proxied, format, step, body)
            added.append(took - direct[-1])
            cuts += step > first and headers["x-threadkeep-compacted"] == "true"
            history += step_of(format, step)
            time.sleep(PAUSE)
            if step == first:
                cpu = cpu_of(proxied)
        cpu = (cpu_of(proxied) - cpu) / turns
    cold, *warm = added
    figures = [median(direct), p99(direct), median(warm), p99(warm), cpu, cold]
    return " | ".join([*(f"{each:.1f}" for each in figures), str(cuts)])


def p99(times: list[float]) -> float:
    return quantiles(times, n=100, method="inclusive")[98]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tokens", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--format", choices=PATHS, default="chat")
    options = parser.parse_args()
    ports = multiprocessing.SimpleQueue()
    multiprocessing.Process(target=serve_upstream, args=[ports], daemon=True).start()
    upstream = ports.get()
    print("| Budget | Store | Direct, median | p99 | Added, median | p99 | CPU, mean | First request | Later cuts |")
    print("|---" * 9 + "|")
    for budget, store in [(32_000, "memory"), (32_000, "file"), (1_000_000, "file")]:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["THREADKEEP_USAGE"] = folder  # not among the user's own savings
            db = f"{folder}/memory.db" if store == "file" else ":memory:"
            with proxy(upstream, budget, db) as port:
                figures = measure(upstream, port, options.format, options.tokens, options.turns)
        print(f"| {budget:,} | {store} | {figures} |", flush=True)
    if hasattr(os, "getloadavg"):
        print(f"\nTimes in ms. Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
