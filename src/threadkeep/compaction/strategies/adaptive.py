"""Chooses the method and the depth for each compaction."""

from dataclasses import dataclass, replace

from threadkeep.compaction.strategies.keep import Keep
from threadkeep.compaction.strategies.mask import Mask
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.errors import UsageError
from threadkeep.prices import CachePrices, cache_prices

_SHALLOWEST, _DEEPEST = 0.9, 0.25
_LEAST_ROOM = 400
_RECENT = 20  # steps from which growth is judged
_PAYBACK = 0.5  # of the time until the next cut


@dataclass(frozen=True)
class Adaptive:
    """Cuts no deeper than the cache repays, and by the gentlest method that gets there.

    If blanking old tool output is enough, every turn stays. Otherwise it writes `keep`'s checkpoint, and asks the
    helper model only for talk, which extraction serves less well than it does tool work.
    """

    prices: CachePrices | None = None
    name = "adaptive"

    def __post_init__(self) -> None:
        prices = CachePrices(0, 0) if self.prices is None else self.prices
        if not isinstance(prices, CachePrices) or not all(isinstance(p, int | float) and p >= 0 for p in prices):
            raise UsageError(f"`prices` of Adaptive is like CachePrices(read=0.1, write=1.25); got {self.prices!r}.")

    def compact(self, job: Job) -> Draft:
        meter, job = job.meter, job.with_all_room()
        recent = [meter.messages(step) for step in job.steps[-_RECENT:]] or [0]
        share = depth(job.room, sum(recent) / len(recent), self.prices or cache_prices(meter.request.model.name))
        never_cut = sum(map(meter.text, [job.goal or "", *(job.rules or ())]))
        job = replace(job, room=min(job.room, max(int(job.room * share), never_cut + _LEAST_ROOM)))
        layout = Mask().masked(job)
        if job.previous:  # masking adds nothing to an earlier checkpoint, and must take nothing from it
            stated = layout.note
            layout.note = replace(job.previous, goal=stated.goal or job.previous.goal, pinned=stated.pinned, seen="")
        if layout.size(layout.scenes) + job.reserved <= layout.free:
            method, draft = "blanking old tool output", layout.draft(layout.newest(layout.free)[1])
        else:
            is_work = sum(bool(scene.uses) for scene in layout.scenes[-100:]) * 4 > len(layout.scenes[-100:])
            method = "a checkpoint" if is_work or not job.help.helper else "a checkpoint with a model's summary"
            draft = Keep().compact(replace(job, help=replace(job.help, helper=None)) if is_work else job)
        return replace(draft, notes=[f"Chose {method}, and a cut to {share:.0%} of the room.", *draft.notes])


def depth(room: int, growth: float, prices: CachePrices) -> float:
    """The largest share of the room to keep at which the cut pays for itself well before the next one.

    Keeping S tokens and removing D rewrites S once and saves reading D on each request, so it pays back after
    (S / D) x (write - read) / read requests. The next cut comes after D / growth.
    """
    premium = max(0.0, prices.write - prices.read) / max(prices.read, 0.001)
    shares = (percent / 100 for percent in range(int(_SHALLOWEST * 100), int(_DEEPEST * 100), -5))
    return next((s for s in shares if s / (1 - s) * premium * growth <= _PAYBACK * (1 - s) * room), _DEEPEST)
