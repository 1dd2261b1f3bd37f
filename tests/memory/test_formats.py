"""A thread keeps to its format, although most turns, and what is left after a cut, may show none."""

import pytest
from support import provider
from support.histories import FORMATS, Reply, User, busywork, items_of, small_talk

import threadkeep

EVENTS = [
    User("Fix the loader."),
    Reply("Which?"),
    User("Ours."),
    *busywork(3, parallel=2),
    Reply("Done."),
    *small_talk(16),
]


def is_reply(item):
    return item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call")


@pytest.mark.parametrize("echoes", [False, True], ids=["full history", "our output"])
@pytest.mark.parametrize("model", [None, "claude-sonnet-4-5", "llama-3.1-8b"])
@pytest.mark.parametrize("format", FORMATS)
def test_each_turn_fits_is_valid_and_extends_the_last(format, model, echoes):
    items, sent, done = items_of(format, EVENTS), [], 0
    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 1200, model=model)
        for n in (n for n in range(1, len(items)) if is_reply(items[n]) and not is_reply(items[n - 1])):
            result = thread.fit([*sent, *items[done:n]] if echoes else items[:n])
            provider.check(result.request, format)
            assert not threadkeep.compact(
                result.request, 1200, model=model, format=result.report.format
            ).report.compacted
            assert result.report.compacted or result.request[: len(sent)] == sent
            sent, done = result.request, n
        assert (memory.threads()[0].compactions > 1, len(thread.history())) == (True, done)
