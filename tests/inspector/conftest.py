from types import SimpleNamespace

import pytest

import threadkeep
from threadkeep.serve import inspector

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
SECRET = "ghp_" + "a1B2" * 9
RULE = "Never push to main."
BUDGET = 1500


def conversation():
    said = [
        f"Tidy up the exporter. {RULE} Always answer in French.",
        "I live in Porto.",
        f"The banner shows {SCRIPT} and my token is {SECRET}",
        "You don't have to answer in French any more.",
        *(f"Step {n}, please. " + "The exporter prints another dull row. " * 12 for n in range(30)),
        "Here is the log:\n" + "\n".join(f"2025-03-01 10:00:{n % 60:02} INFO row {n} written" for n in range(400)),
    ]
    turns = [[{"role": "user", "content": text}, {"role": "assistant", "content": "Done."}] for text in said]
    return [message for turn in turns for message in turn][:-1]


@pytest.fixture
def shown():
    """A served store, with the requests that its thread really sent."""
    with threadkeep.Memory(":memory:", scope="ana") as memory:
        thread, messages, sent = memory.thread("work", BUDGET, model="gpt-4o", recall=False), conversation(), []
        memory.scope("bo").add("My name is Bo.", "other", at="2020-01-01")
        for end in range(1, len(messages) + 1, 2):
            if end == 21:
                memory.pin("Deploys happen on Tuesdays.")
            sent.append(thread.fit(messages[:end]))
        plan = {"predicate": "trip", "object": "Oslo", "type": "plan", "requires_confirmation": True, "confidence": 0.5}
        memory.apply({"operation": "append_memory", "memory_items": [plan]}, at="2021-01-01")
        with inspector.serving(inspector.Site(memory)) as url:
            yield SimpleNamespace(url=url, memory=memory, sent=sent, messages=messages)
