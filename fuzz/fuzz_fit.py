"""Requests in the three formats, through `Thread.fit`: a start of the history, all of it, and all of it again."""

import io
import json

import engine
import promises
import seeds

from threadkeep import Memory


def check(request, random):
    budget = random.choice(promises.BUDGETS)
    with Memory(":memory:") as memory:
        thread = memory.thread("t", budget)
        with engine.refusals():
            promises.kept(thread.fit, _start(request, random), budget)
        with engine.refusals():
            first = promises.kept(thread.fit, request, budget)
            assert json.dumps(thread.fit(request).request, sort_keys=True) == json.dumps(first.request, sort_keys=True)
        memory.export(file := io.BytesIO())
        memory.scope("copy").import_(io.BytesIO(file.getvalue()))


def _start(value, random):
    if isinstance(value, dict):
        return value | {key: _start(value[key], random) for key in ("messages", "input") if key in value}
    return value[: random.randint(0, len(value))] if isinstance(value, list) else value


if __name__ == "__main__":
    engine.run(check, list(seeds.requests()), ["threadkeep.wire", "threadkeep.memory.arrivals"])
