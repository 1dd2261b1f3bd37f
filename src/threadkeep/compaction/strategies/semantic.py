"""Chunks by topic, kept by how much they matter to the goal."""

from itertools import pairwise

import numpy as np

from threadkeep import embeddings
from threadkeep.compaction.budget_manager import relevances
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategy import Draft, Job

_NEWEST = 0.3  # of the room
_LARGEST_CHUNK = 0.25
_READ = 2000  # scenes


class Semantic:
    """Splits the older turns where the topic changes, and keeps the best chunks word for word."""

    name = "semantic"

    def compact(self, job: Job) -> Draft:
        layout = Layout(job)
        goal = layout.state_goal(layout.free // 6)
        start, newest = layout.newest(
            max(int(layout.free * _NEWEST), min(layout.size(layout.scenes[-1:]), layout.free))
        )
        room = layout.free - job.meter.messages(newest) - job.reserved
        first = max(0, start - _READ)
        texts = [scene.outline for scene in layout.scenes[first:start]]
        chunks = _chunks(texts, [layout.size([scene]) for scene in layout.scenes[first:start]], layout, first)
        scores = relevances(goal, [" ".join(texts[n - first] for n in chunk) for chunk in chunks])
        kept: list[int] = []
        for _, chunk in sorted(zip(scores, chunks, strict=True), key=lambda pair: (-pair[0], -pair[1].start)):
            if (cost := layout.size(layout.scenes[chunk.start : chunk.stop]) + layout.gap) <= room:
                kept += chunk
                room -= cost
        return layout.draft(layout.chosen(kept, start, newest))


def _chunks(texts: list[str], sizes: list[int], layout: Layout, first: int) -> list[range]:
    """A chunk ends where a scene is unusually unlike the two before it, or where it would grow too large to keep."""
    if not texts:
        return []
    vectors = embeddings.static().embed(texts)
    likeness = np.array([max(np.vecdot(vectors[max(0, n - 2) : n], vectors[n])) for n in range(1, len(texts))] or [0.0])
    unusual = float(likeness.mean() - likeness.std() / 2)
    starts, size = [0], sizes[0]
    for n in range(1, len(texts)):
        answers = layout.scenes[first + n - 1].role == "user"  # a reply stays with its request
        if size + sizes[n] > layout.free * _LARGEST_CHUNK or (likeness[n - 1] < unusual and not answers):
            starts.append(n)
            size = 0
        size += sizes[n]
    return [range(first + start, first + end) for start, end in pairwise([*starts, len(texts)])]
