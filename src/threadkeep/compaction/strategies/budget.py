"""The budget manager's eviction, applied to the steps of a history."""

from threadkeep.compaction.budget_manager import RELEVANT, relevances, worth
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategy import Draft, Job

_IMPORTANCE = {"system": 1.0, "user": 0.7, "assistant": 0.4}
_READ = 2000  # scenes that compete, beside the first request
_LAST_OF_ROOM = 0.6


class Budget:
    """Evicts the steps least worth keeping, just enough of them. The last step and the pins never leave."""

    name = "budget"

    def compact(self, job: Job) -> Draft:
        layout = Layout(job)
        scenes = layout.scenes
        start, last = layout.newest(int(layout.free * _LAST_OF_ROOM), len(scenes) - 1)
        requests = [n for n, scene in enumerate(scenes) if scene.request]
        rivals = sorted({*range(max(0, start - _READ), start), *(n for n in requests[:1] if n < start)})
        texts = [scenes[n].outline for n in rivals]
        # Each of the recent requests that a step bore on counts as a use of it.
        *earlier, now = [relevances(scenes[n].request, texts) for n in requests[-4:]] or [[0.0] * len(texts)]
        scores = {
            n: worth(
                age=(len(scenes) - n) / 2,
                relevance=now[k],
                importance=1.0 if n in (*requests[:1], *requests[-1:]) else _IMPORTANCE.get(scenes[n].role, 0.4),
                uses=sum(each[k] >= RELEVANT for each in earlier),
            )
            for k, n in enumerate(rivals)
        }
        room = layout.free - job.meter.messages(last) - job.reserved
        kept = {n for n in rivals if layout.size([scenes[n]]) <= room}  # one that can never fit must not evict the rest

        def gaps(*around: int) -> int:
            return sum(n in kept and n + 1 not in kept and n + 1 != start for n in around)

        excess = layout.size([scenes[n] for n in kept]) + gaps(*kept) * layout.gap - room
        for n in sorted(kept, key=scores.__getitem__):
            if excess <= 0:
                break
            before = gaps(n - 1, n)
            kept.remove(n)
            excess += (gaps(n - 1) - before) * layout.gap - layout.size([scenes[n]])
        return layout.draft(layout.chosen(kept, start, last))
