"""What a saved conversation would have cost through threadkeep: each of its requests is fitted, and none is sent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate, pairwise

from threadkeep.errors import UsageError
from threadkeep.memory.memory import Memory
from threadkeep.prices import Prices, cache_prices
from threadkeep.savings.alone import is_cache_alive, is_cache_hit
from threadkeep.savings.call import BilledCall
from threadkeep.savings.report import Priced, Spent, priced
from threadkeep.tokens import tokenizer_for
from threadkeep.transcripts.transcript import LoggedCall, Transcript
from threadkeep.usage import Usage
from threadkeep.wire import Meter, Request, steps_of

Fit = Callable[[int], tuple[int, bool]]
"""For the request with so many messages: our count of it once fitted, and whether it was cut just then."""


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


class Bills:
    """The client's side is the usage in its log. If there is none, both sides are estimated."""

    def __init__(self, transcript: Transcript, model: str | None = None, tokenizer: object = None) -> None:
        """`model` replaces the one that the log names."""
        self._transcript = transcript
        self.request = whole = Request.read(transcript.request, format=transcript.format, model=model)
        meter = Meter(whole, tokenizer_for(tokenizer, whole.model))
        counts = [0] * len(transcript.messages)
        for message in whole.messages:
            counts[message.index or 0] += meter.message(message)
        sizes = _Sizes(list(accumulate(counts, initial=sum(meter.outside().values()))))
        logged = [each._replace(model=model or each.model) for each in transcript.calls if each.position]
        self.is_logged = bool(logged)
        self.sizes = sizes.matched_to(logged, transcript.compactions) if logged else sizes
        self._calls = logged or list(_assumed_calls(transcript, whole, sizes))
        time = next(filter(None, transcript.times), None) or datetime.now(UTC)
        self.times = [time := each or time for each in transcript.times or [None] * len(counts)]
        """Of each message. One without a time is as old as the one before it."""

    def priced(self, fit: Fit, name: str, prices: Prices) -> list[Priced]:
        ours = list(self._fitted(fit, name))
        if not self.is_logged:
            return list(priced(ours, prices))
        return [
            Priced(call, Spent.on(call, [call.usage or Usage()], prices), Spent.on(call, [logged.usage], prices))
            for call, logged in zip(ours, self._calls, strict=True)
        ]

    def _fitted(self, fit: Fit, name: str) -> Iterator[BilledCall]:
        """Behind threadkeep the client never reaches its limit, so its own compactions are left undone."""
        transcript, sizes, has_diverged, size = self._transcript, self.sizes, False, 0
        for last, logged in pairwise([*self._calls[:1], *self._calls]):
            end, usage = logged.position, logged.usage
            after, compacted = fit(end)
            they_compacted = any(last.position < each <= end for each in transcript.compactions)
            if has_diverged := has_diverged or compacted or they_compacted:
                kept = sizes.billed(sizes.before[0]) if compacted else size
                usage = _billed(sizes.billed(after), kept, sizes, logged, last, they_compacted)
            at, before, size = logged.at or self.times[end - 1], sizes.before[end], usage.prompt
            where = transcript.project, transcript.id or name, name
            yield BilledCall(at, *where, logged.model, usage, before, after if has_diverged else before, compacted)


def replay(
    transcript: Transcript, name: str, budget_for: Callable[[str, int], int], prices: Prices, model: str | None = None
) -> Replay:
    """`budget_for` takes the model, and the tokens of the client's own prompt and tools."""
    bills = Bills(transcript, model)
    sizes, request = bills.sizes, bills.request
    budget = budget_for(request.model.name, fixed := sizes.billed(sizes.before[0]))
    if budget <= fixed:
        raise UsageError(f"A budget of {budget:,} tokens cannot hold the client's prompt and tools, about {fixed:,}.")
    room = max(1, int((budget - sizes.unlogged) / sizes.scale))
    with Memory(":memory:") as memory:
        thread = memory.thread("replay", room, format=request.format.name, model=request.model.name, recall=False)

        def fit(end: int) -> tuple[int, bool]:
            if sizes.before[end] <= room / 4:  # most sessions are short, and need not be read at all
                return sizes.before[end], False
            report = thread.turn(transcript.until(end), times=bills.times[:end]).result.report
            return report.tokens_after, report.compacted

        return Replay(bills.priced(fit, name, prices), budget)


def _assumed_calls(transcript: Transcript, whole: Request, sizes: _Sizes) -> Iterator[LoggedCall]:
    """A call for each reply, on the whole history, with a cache that never misses while it is alive."""
    model, last = whole.model.name, None
    kind = "cache_write" if cache_prices(model).write > 1 else "input"
    for step in (step for step in steps_of(whole.messages) if step[0].role == "assistant" and step[0].index):
        start, end = step[0].index or 0, max(each.index or 0 for each in step if each.role == "assistant") + 1
        at = transcript.times[start] if transcript.times else None
        is_alive = last and (not (at and last.at) or is_cache_alive(at - last.at, for_an_hour=False))
        cached = last.usage.prompt if last and is_alive else 0
        new = {kind: sizes.before[start] - cached}
        last = LoggedCall(
            start, at, model, Usage(cache_read=cached, output=sizes.before[end] - sizes.before[start], **new)
        )
        yield last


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
