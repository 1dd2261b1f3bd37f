"""What a thread cost, from the best source that there is for it."""

from bisect import bisect_right
from itertools import pairwise
from typing import Any

from threadkeep.memory.upkeep.pruning import CONVERSATION
from threadkeep.prices import Prices, cache_prices
from threadkeep.savings.log import calls_in, usage_folder
from threadkeep.savings.report import Totals, priced
from threadkeep.serve.inspector.replay import ReplayedThread
from threadkeep.serve.inspector.timeline import Timeline


def of_thread(scope: str, timeline: Timeline, replay: ReplayedThread | None) -> dict[str, Any]:
    """`source` is "recorded" by the proxy, a "logged" or "unlogged" replay, our own "counts", or "none"."""
    if replay:
        source, totals = "logged" if replay.bills.is_logged else "unlogged", _replayed(replay)
    else:
        source, totals = "recorded", _recorded(scope, timeline.name)
    if totals.alone.dollars and not totals.models_without_price:
        dollars = {"spent": totals.spent.dollars, "without": totals.alone.dollars}
        return {"source": source, **dollars, "saved": (totals.saved or 0) / totals.alone.dollars}
    chart, prices = timeline.chart(), cache_prices(timeline.meter.request.model.name)
    known = [n for n, tokens in enumerate(chart["sent"]) if tokens is not None]

    def cost(tokens: list[int], cuts: set[int]) -> float:
        """A request reads the one before it from the cache, unless a compaction came between."""
        cached = sum(tokens[before] for before, n in pairwise(known) if n not in cuts)
        return cached * prices.read + (sum(tokens[n] for n in known) - cached) * prices.write

    saved = 1 - cost(chart["sent"], set(chart["compactions"])) / max(1, cost(chart["full"], set()))
    return {"source": "counts", "saved": saved} if known else {"source": "none"}


def _replayed(replay: ReplayedThread) -> Totals:
    ends = list(replay.fitted)

    def fit(end: int) -> tuple[int, bool]:
        tokens, compacted = replay.fitted[nearest := ends[max(0, bisect_right(ends, end) - 1)]]
        return tokens, compacted and nearest == end

    return Totals.of(replay.bills.priced(fit, "replay", Prices()) if ends else ())


def _recorded(scope: str, thread: str) -> Totals:
    """A name that the proxy made up is unique. Any other may be in use in another scope too."""
    is_made_up = scope.startswith(CONVERSATION) and thread.startswith("c-") and len(thread) == 18
    calls = calls_in(usage_folder().glob("*.jsonl"))
    return Totals.of(priced((c for c in calls if c.thread == thread and (is_made_up or c.project == scope)), Prices()))
