"""Exports. One that is refused leaves nothing behind, and one that is taken gives a memory that works."""

import io
import json

import engine
import seeds
from mutation import damaged
from support.histories import Reply, User, request, small_talk

from threadkeep import FormatError, Memory

_HISTORY = request("anthropic", seeds.EVENTS)
_LONGER = request("anthropic", [*seeds.EVENTS, Reply("Okay."), User("Where do I live?")])


def check(rows, random):
    rows = rows if isinstance(rows, list) else [rows]
    lines = [*map(json.dumps, rows), json.dumps({"type": "end", "rows": len(rows) - 1})]
    with Memory(":memory:") as memory:
        try:
            memory.import_(io.BytesIO(damaged("\n".join(lines).encode(), random)))
        except FormatError:
            assert not memory.threads()
            assert not memory.pins()
            return
        memory.scope("copy").import_(io.BytesIO(_exported(memory)))
        uses = [
            lambda: (memory.threads(), memory.facts(history=True), memory.conflicts(), memory.expand("m1")),
            lambda: memory.recall("Where do I live?"),
            lambda: memory.thread("t", 500).fit(_LONGER),
            lambda: (memory.pin("Be kind."), memory.add([{"role": "user", "content": "I live in Rome."}], "t")),
            lambda: memory.forget(**random.choice(({"thread": "t"}, {"message": "m1"}, {"fact": "f1"}))),
        ]
        for use in random.sample(uses, 2):
            with engine.refusals():
                use()


def _exported(memory):
    memory.export(file := io.BytesIO())
    return file.getvalue()


if __name__ == "__main__":
    with Memory(":memory:") as memory:
        memory.thread("t", 500).fit(_HISTORY)
        memory.pin("Use metric units.")
        memory.thread("t", 500).fit(_LONGER)
        memory.add(request("chat", small_talk(1)), "gone")
        memory.forget(thread="gone")
        memory.scope("copy").import_(io.BytesIO(_exported(memory)))  # a seed that is refused would test nothing
        rows = [json.loads(line) for line in _exported(memory).splitlines()[:-1]]
    engine.run(check, [rows], ["threadkeep.memory.upkeep.transfer", "threadkeep.facts.fact", "threadkeep.store.table"])
