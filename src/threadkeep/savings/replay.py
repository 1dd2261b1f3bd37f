"""What a saved conversation would have cost through threadkeep: each of its requests is fitted, and none is sent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import accumulate, pairwise

from threadkeep.errors import UsageError
from threadkeep.memory.memory import Memory
from threadkeep.prices import Prices, cache_prices
from threadkeep.savings.alone import is_cache_alive, is_cache_hit
from threadkeep.savings.call import Call
from threadkeep.savings.report import Priced, Spent, priced
from threadkeep.tokens import tokenizer_for
from threadkeep.transcripts.transcript import LoggedCall, Transcript
from threadkeep.usage import Usage
from threadkeep.wire import Meter, Request, steps_of


@dataclass(frozen=True)
class Replay:
    rows: list[Priced]
    budget: int


@dataclass(frozen=True)
class _Sizes:
    """Our counts, and how they compare with the provider's."""

    before: Sequence[int]
    """Of the request that ends before each message, and last of the whole."""
    scale: float = 1.0
    unlogged: int = 0
    """The provider's tokens for the system prompt and tools that a log leaves out."""

    def billed(self, tokens: int) -> int:
        return self.unlogged + round(tokens * self.scale)

    def matched_to(self, calls: Sequence[LoggedCall], compactions: Sequence[int]) -> _Sizes:
        growth = [
            (b.usage.prompt - a.usage.prompt, self.before[b.position] - self.before[a.position])
            for a, b in pairwise(calls)
            if b.usage.prompt >= a.usage.prompt and not any(a.position < each <= b.position for each in compactions)
        ]
        theirs, ours = sum(each[0] for each in growth), sum(each[1] for each in growth)
        scale = min(2.0, max(0.5, theirs / ours)) if ours > 0 else 1.0
        return _Sizes(self.before, scale, max(0, calls[0].usage.prompt - round(self.before[calls[0].position] * scale)))


def replay(
    transcript: Transcript, name: str, budget_for: Callable[[str, int], int], prices: Prices, model: str | None = None
) -> Replay:
    """`budget_for` takes the model, and the tokens of the client's own prompt and tools. `model` replaces the log's.

    The client's side is the usage in its log. If there is none, both sides are estimated.
    """
    whole = Request.read(transcript.request, format=transcript.format, model=model)
    meter = Meter(whole, tokenizer_for(None, whole.model))
    counts = [0] * len(transcript.messages)
    for message in whole.messages:
        counts[message.index or 0] += meter.message(message)
    sizes = _Sizes(list(accumulate(counts, initial=sum(meter.outside().values()))))
    calls = [each._replace(model=model or each.model) for each in transcript.calls if each.position]
    if is_logged := bool(calls):
        sizes = sizes.matched_to(calls, transcript.compactions)
    else:
        calls = list(_assumed_calls(transcript, whole, sizes))
    fixed = sizes.billed(sizes.before[0])
    budget = budget_for(whole.model.name, fixed)
    if budget <= fixed:
        raise UsageError(f"A budget of {budget:,} tokens cannot hold the client's prompt and tools, about {fixed:,}.")
    ours = list(_fitted(transcript, name, whole, calls, sizes, budget))
    if not is_logged:
        return Replay(list(priced(ours, prices)), budget)
    rows = [
        Priced(call, Spent.on(call, [call.usage or Usage()], prices), Spent.on(call, [logged.usage], prices))
        for call, logged in zip(ours, calls, strict=True)
    ]
    return Replay(rows, budget)


def _assumed_calls(transcript: Transcript, whole: Request, sizes: _Sizes) -> Iterator[LoggedCall]:
    """A call for each reply, on the whole history, with a cache that never misses while it is alive."""
    model, last = whole.model.name, None
    for step in (step for step in steps_of(whole.messages) if step[0].role == "assistant" and step[0].index):
        start, end = step[0].index or 0, max(each.index or 0 for each in step if each.role == "assistant") + 1
        at = transcript.times[start] if transcript.times else None
        is_alive = last and (not (at and last.at) or is_cache_alive(at - last.at, for_an_hour=False))
        cached = last.usage.prompt if last and is_alive else 0
        new = {"cache_write" if cache_prices(model).write > 1 else "input": sizes.before[start] - cached}
        last = LoggedCall(
            start, at, model, Usage(cache_read=cached, output=sizes.before[end] - sizes.before[start], **new)
        )
        yield last


def _fitted(
    transcript: Transcript, name: str, whole: Request, calls: Sequence[LoggedCall], sizes: _Sizes, budget: int
) -> Iterator[Call]:
    """Behind threadkeep the client never reaches its limit, so its own compactions are left undone."""
    time = next(filter(None, transcript.times), None) or datetime.now(UTC)
    times = [time := each or time for each in transcript.times or [None] * len(transcript.messages)]
    room = max(1, int((budget - sizes.unlogged) / sizes.scale))
    has_diverged, size = False, 0
    with Memory(":memory:") as memory:
        thread = memory.thread("replay", room, format=whole.format.name, model=whole.model.name, recall=False)
        for last, logged in pairwise([calls[0], *calls] if calls else []):
            end, at = logged.position, logged.at or times[logged.position - 1]
            before = after = sizes.before[end]
            call = Call(at, transcript.project, transcript.id or name, name, logged.model, logged.usage, before, after)
            if has_diverged or before > room / 4:
                report = thread.turn(transcript.until(end), times=times[:end]).result.report
                call = replace(call, tokens_after=report.tokens_after, compacted=report.compacted)
            they_compacted = any(last.position < each <= end for each in transcript.compactions)
            has_diverged = has_diverged or call.compacted or they_compacted
            if has_diverged:
                kept = sizes.billed(sizes.before[0]) if call.compacted else size
                usage = _billed(sizes.billed(call.tokens_after), kept, sizes, logged, last, they_compacted)
                call = replace(call, usage=usage)
            else:
                call = replace(call, tokens_after=before)
            size = call.usage.prompt if call.usage else 0
            yield call


def _billed(size: int, kept: int, sizes: _Sizes, logged: LoggedCall, last: LoggedCall, they_compacted: bool) -> Usage:
    """A prompt whose first `kept` tokens were in the one before. Where the client's cache missed, so does ours."""
    theirs = logged.usage
    if they_compacted and logged.at and last.at:
        is_warm = is_cache_alive(logged.at - last.at, for_an_hour=bool(theirs.cache_write_1h))
    else:
        is_warm = is_cache_hit(theirs, last.usage)
    # A hit still leaves the end of the last prompt unread, where a provider caches in blocks.
    unread = 0 if they_compacted else max(0, last.usage.prompt - theirs.cache_read)
    cached = max(0, min(size, kept - unread if is_warm else min(theirs.cache_read, sizes.billed(sizes.before[0]))))
    kind = "cache_write_1h" if theirs.cache_write_1h else "cache_write" if theirs.cache_write else "input"
    return Usage(cache_read=cached, output=theirs.output, **{kind: size - cached})
