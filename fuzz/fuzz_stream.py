"""Streamed replies, in pieces of several sizes: at most one response comes out, which a thread can then record."""

import json

import engine
from mutation import damaged
from support.histories import FORMATS, User, request
from support.strict import Strict

from threadkeep import Memory
from threadkeep.wire.stream import Collector, errors_in, events_in


def check(events, random):
    line_end = random.choice(("\n", "\n", "\r\n"))
    lines = [f"data: {each if isinstance(each, str) else json.dumps(each)}" for each in _listed(events)]
    data = damaged((line_end * 2).join([*lines, ""]).encode(errors="surrogatepass"), random)
    errors_in(events_in(data))
    unstreamed = Collector("chat", streamed=False)
    assert unstreamed.feed(data.removeprefix(b"data: ").partition(b"\n")[0]) is None
    assert isinstance(unstreamed.end(), dict | None)
    for format in FORMATS:
        collector, size = Collector(format, streamed=True), random.choice((64, 500, 10**6))
        given = [collector.feed(data[start : start + size]) for start in range(0, len(data), size)]
        found = [each for each in [*given, collector.end()] if each is not None]
        assert len(found) <= 1
        if found and random.random() < 0.1:
            with Memory(":memory:") as memory, engine.refusals():
                thread = memory.thread("t", 1000)
                thread.fit(request(format, [User("Go.")]))
                thread.record(found[0])


def _listed(value):
    return value if isinstance(value, list) else [value]


if __name__ == "__main__":
    with Strict(steps=3) as provider:
        streams = [provider.answer(format, request(format, [User("Go.")]), {})[1] for format in FORMATS * 2]
    engine.run(check, streams, ["threadkeep.wire.stream", "threadkeep.wire.reply"])
