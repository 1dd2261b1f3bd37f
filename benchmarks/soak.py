"""Two proxies on one PostgreSQL serve many conversations at once, and one is killed midway.

    python benchmarks/soak.py [--seconds 300] [--conversations 200]

It starts its own database and upstream on loopback, prints what it found as JSON, and exits with 1 on any fault.
Every turn goes to either proxy by chance, all under one API key and with no thread header. It needs Linux, for /proc.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from threadkeep.memory.upkeep.admin import Admin

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.postgres import Postgres, sql

BUDGET = 700
MARK = re.compile(r"talk\d+x")
SYSTEM = {"role": "system", "content": "You plan journeys."}
WARM = 2 * 256  # conversations; with fewer, the 256 that a proxy keeps in memory are still being filled
FLAT = 1.05
_SIZE = """
SELECT SUM(pg_total_relation_size(oid)) - (SELECT SUM(length(item)) FROM messages)
FROM pg_class WHERE relkind = 'r' AND relnamespace = 'threadkeep'::regnamespace"""


class Proxy:
    def __init__(self, upstream: str, db: str, log: Path) -> None:
        options = ["--port", "0", "--budget", str(BUDGET), "--upstream", upstream, "--db", db]
        with log.open("wb") as output:
            self.process = subprocess.Popen([sys.executable, "-m", "threadkeep", "serve", *options], stderr=output)
        self.log, self.url = log, ""

    async def ready(self) -> None:
        while not (found := re.search(r"Listening on (\S+)", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            await asyncio.sleep(0.1)
        self.url = found[1]

    def mebibytes(self) -> float:
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Soak:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.chance, self.numbers = options, random.Random(0), itertools.count()
        self.counts, self.faults = Counter(), Counter()
        self.proxies: list[Proxy] = []
        self.acknowledged: dict[str, list[str]] = {}
        self.received: dict[str, list[dict]] = {}
        self.waits: list[float] = []
        self.end = self.cpu_per_turn = 0.0

    async def upstream(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Streams slowly, so that replies are under way when the proxy dies."""
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            length = re.search(rb"content-length: (\d+)", (await reader.readuntil(b"\r\n\r\n")).lower())[1]
            body = json.loads(await reader.readexactly(int(length)))
            mark = body["user"]
            self.received[mark] = body["messages"]
            self.faults["requests with another conversation's words"] += set(MARK.findall(str(body))) != {mark}
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")
            writer.write(_event({"role": "assistant", "content": f"For {mark}, "}))
            await asyncio.sleep(self.options.pace / 2)
            words = " ".join(f"take line {self.chance.randrange(1000)} to the next town," for _ in range(14))
            writer.write(_event({"content": words}, "stop") + b"data: [DONE]\n\n")
            await writer.drain()
        writer.close()

    async def client(self) -> None:
        """One conversation after another."""
        await asyncio.sleep(self.chance.random() * self.options.pace)
        async with httpx.AsyncClient(timeout=120, trust_env=False, verify=False) as http:
            while time.monotonic() < self.end:
                mark, history = f"talk{next(self.numbers)}x", []
                for n in range(self.chance.randint(4, 9)):
                    if (started := time.monotonic()) > self.end:
                        break
                    history.append({"role": "user", "content": f"I am booked as {mark}. How do I reach stop {n}?"})
                    history.append({"role": "assistant", "content": await self.turn(http, mark, history)})
                    self.acknowledged[mark] = [message["content"] for message in history]
                    await asyncio.sleep(min(started + self.options.pace, self.end) - time.monotonic())

    async def turn(self, http: httpx.AsyncClient, mark: str, history: list[dict]) -> str:
        body = {"model": "gpt-4o", "stream": True, "user": mark, "messages": [SYSTEM, *history]}
        before, proxy, started = self.received.get(mark, []), self.chance.choice(self.proxies), time.monotonic()
        try:
            response = await http.post(f"{proxy.url}/v1/chat/completions", json=body)
        except httpx.TransportError as error:
            self.faults["turns that a living proxy failed"] += proxy.process.poll() is None
            self.counts["turns cut off by the kill"] += not isinstance(error, httpx.ConnectError)
            # The first try may have compacted, and its header is lost.
            before, proxy = before if isinstance(error, httpx.ConnectError) else [], self.proxies[0]
            response = await http.post(f"{proxy.url}/v1/chat/completions", json=body)
        else:
            self.waits.append(time.monotonic() - started - self.options.pace / 2)
        said = response.raise_for_status().headers
        compacted = said["x-threadkeep-compacted"] == "true"
        self.counts.update({"turns": 1, "compactions": compacted})
        self.faults["turns served without the store"] += said["x-threadkeep-mode"] != "thread"
        self.faults["prefixes changed without a compaction"] += (
            not compacted and self.received[mark][: len(before)] != before
        )
        chunks = map(json.loads, re.findall(r"^data: (\{.*)", response.text, re.MULTILINE))
        reply = "".join(chunk["choices"][0]["delta"]["content"] for chunk in chunks)
        self.faults["replies for another conversation"] += MARK.findall(reply) != [mark]
        return reply

    async def run(self, db: str, folder: Path) -> dict:
        async with await asyncio.start_server(self.upstream, "127.0.0.1", 0, backlog=1024) as server:
            with ExitStack() as stack:
                for n in range(2):
                    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
                    self.proxies.append(Proxy(url, db, folder / f"{n}.log"))
                    stack.callback(self.proxies[-1].kill)
                await asyncio.wait_for(asyncio.gather(*(proxy.ready() for proxy in self.proxies)), 120)
                self.end = time.monotonic() + self.options.seconds
                memory, *_ = await asyncio.gather(
                    self.watch(), *(self.client() for _ in range(self.options.conversations))
                )
                self.proxies[0].process.terminate()
                self.proxies[0].process.wait(60)
        self.check_the_log(db)
        growth = statistics.mean(memory[-2:]) / statistics.mean(memory[5:7])
        if len(self.acknowledged) >= WARM:
            self.faults["memory that is not flat"] += growth > FLAT
        waits = statistics.quantiles(self.waits, n=20)
        [(size,)] = sql(db, _SIZE)
        return {
            "conversations": len(self.acknowledged),
            **self.counts,
            "ms added to a turn, p50 and p95": [round(1000 * waits[n]) for n in (9, 18)],
            "ms of the survivor's CPU for a turn": round(1000 * self.cpu_per_turn),
            "bytes stored for a message, beyond its own": round(size / self.counts["messages"]),
            "MiB of the survivor, at each tenth": [round(each) for each in memory],
            "its growth since just after the kill": round(growth, 3),
            "faults": dict(self.faults),
        }

    async def watch(self) -> list[float]:
        memory = []
        for tenth in range(1, 11):
            await asyncio.sleep(self.options.seconds / 10)
            memory.append(self.proxies[0].mebibytes())
            if tenth == 5:
                self.proxies[1].kill()
                cpu, turns = self.proxies[0].cpu_seconds(), self.counts["turns"]
        self.cpu_per_turn = (self.proxies[0].cpu_seconds() - cpu) / max(1, self.counts["turns"] - turns)
        return memory

    def check_the_log(self, db: str) -> None:
        threads, logged = defaultdict(list), defaultdict(list)
        for scope, item in sql(db, "SELECT scope, item FROM messages WHERE state = 'current' ORDER BY position"):
            threads[scope].append(json.loads(item)["content"])
        for texts in threads.values():
            marks = set(MARK.findall(" ".join(texts)))
            self.faults["threads that mix conversations"] += len(marks) != 1
            logged[marks.pop()].append(texts)
        for mark, texts in self.acknowledged.items():
            self.faults["conversations not in exactly one thread"] += len(logged[mark]) != 1
            found = max(logged[mark], key=len, default=[])
            self.counts["messages"] += len(texts)
            self.faults["conversations with a lost message"] += found != texts
        twice = sql(db, "SELECT 1 FROM views GROUP BY scope, thread, anchor, previous HAVING COUNT(*) > 1")
        self.faults["compactions made twice"] += len(twice)
        with Admin(db) as admin:
            self.faults["problems that the doctor found"] += len(admin.doctor().problems)


def _event(delta: dict, finish: str | None = None) -> bytes:
    chunk = {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--conversations", type=int, default=200, help="at any one time")
    parser.add_argument("--pace", type=float, default=15, help="seconds between a conversation's turns")
    soak = Soak(parser.parse_args())
    with Postgres(fsync="on") as server, tempfile.TemporaryDirectory() as folder:
        os.environ["THREADKEEP_USAGE"] = folder  # not among the user's own savings
        found = asyncio.run(soak.run(server.url(), Path(folder)))
    print(json.dumps(found, indent=2))
    return int(any(found["faults"].values()))


if __name__ == "__main__":
    sys.exit(main())
