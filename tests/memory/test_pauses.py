"""A cut is free once the provider's cache has expired."""

from datetime import UTC, datetime, timedelta

import pytest
from support import provider
from support.histories import Reply, User, busywork, request

import threadkeep

START = datetime(2025, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    ("format", "ttl", "steps", "minutes", "is_cut"),
    [
        ("anthropic", "5m", 30, 10, True),
        ("anthropic", "5m", 30, 4, False),
        ("anthropic", "5m", 12, 10, False),
        ("anthropic", "1h", 30, 10, False),
        ("anthropic", "1h", 30, 70, True),
        ("responses", None, 30, 70, False),
    ],
)
def test_a_thread_that_is_well_filled_is_cut_after_a_pause(format, ttl, steps, minutes, is_cut):
    events = [User("Read the handlers."), *busywork(steps)]
    fields = {"cache_control": {"type": "ephemeral", "ttl": ttl}} if ttl else {}
    before, after = (
        request(format, each, **fields) for each in (events, [*events, Reply("Done."), User("Now tidy them.")])
    )
    times = [START] * (len(provider.items(after)) - 1) + [START + timedelta(minutes=minutes)]
    with threadkeep.Memory(":memory:") as memory:
        thread = memory.thread("t", 8000, tokenizer="o200k_base")
        assert not thread.turn(before, times=times[:-2]).result.report.compacted
        result = thread.turn(after, times=times).result
        assert result.report.compacted == is_cut
        assert thread.fit(after).request == result.request
