"""Runs a saved conversation through a thread, so that there are compactions to look at."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from threadkeep.memory.memory import Memory
from threadkeep.memory.scope import moment
from threadkeep.serve.inspector.timeline import request_ends
from threadkeep.tokens import tokenizer_for
from threadkeep.transcripts import Transcript
from threadkeep.wire import Meter, Request
from threadkeep.wire.request import system_length

_LEAST_BUDGET, _MOST_BUDGET = 2000, 128_000


def replay(
    memory: Memory,
    transcripts: Sequence[Transcript],
    budget: int | None,
    *,
    strategy: str = "keep",
    tokenizer: object = None,
) -> Iterator[int]:
    """Yields the number of messages that each step got through. System prompts and tools are left aside.

    Without a budget, each conversation gets one that shows a handful of compactions.
    """
    for number, transcript in enumerate(transcripts, 1):
        # In one scope, each would be told the facts of the others.
        own, name = memory.scope(f"conversation {number}"), transcript.title.strip() or "Untitled"
        yield from _replay(own, transcript, name, budget, strategy, tokenizer)


def _replay(
    memory: Memory, transcript: Transcript, name: str, budget: int | None, strategy: str, tokenizer: object
) -> Iterator[int]:
    request = Request.read(transcript.request, format=transcript.format)
    meter, head = Meter(request, tokenizer_for(tokenizer, request.model)), system_length(transcript.messages)
    messages = transcript.messages[head:]
    roles, sizes = [""] * len(messages), [0] * len(messages)
    for message in request.messages:
        if (n := (message.index or 0) - head) >= 0:
            roles[n], sizes[n] = message.role, sizes[n] + meter.message(message)
    budget = budget or min(max(round(sum(sizes) // 5, -3), _LEAST_BUDGET), _MOST_BUDGET)
    latest = next(filter(None, transcript.times), moment())
    times = [moment(latest := each or latest) for each in transcript.times[head:]]
    model, format = request.model.name or None, request.format.name
    thread = memory.thread(
        name, budget, strategy=strategy, tokenizer=tokenizer, format=format, model=model, recall=False
    )
    # Between compactions a thread only appends, so the requests that are sure to fit need no call of their own.
    ends, done, tokens = [end + 1 for end in request_ends(roles)], 0, 0
    for before, end in zip([0, *ends], ends, strict=False):
        tokens += sum(sizes[before:end])
        if tokens > budget * 0.97 or end == ends[-1]:
            tokens = thread.turn(messages[:end], times=times).result.report.tokens_after
            yield end - done
            done = end
    if messages[done:]:
        memory.add(messages[done:], name, at=times[-1] if times else None)
    yield len(messages) - done + head
