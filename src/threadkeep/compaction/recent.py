"""Which messages stay beside a checkpoint."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.shrink import fair_shares, smallest
from threadkeep.wire import Meter

_WORTH_CLIPPING = 120  # tokens; with fewer, a clipped step says too little
_MOST_CARRIED = 8


def recent(
    scenes: Sequence[Scene], last: int, room: int, oversized: int, refunds: Mapping[int, int], meter: Meter
) -> dict[int, int]:
    """The newest scenes that fit, with the tokens for each.

    The last scene has `last` tokens, and the others share `room`. One that does not fit is clipped to `oversized`
    tokens at most, if it is larger than that or holds tool output. `refunds` holds the tokens set aside for scenes
    that are kept in any case: these stay whole or not at all, and taking one frees its tokens.
    """
    shares = {len(scenes) - 1: last}
    for n in reversed(range(len(scenes) - 1)):
        step, available = scenes[n].step, room + refunds.get(n, 0)
        size = meter.messages(step)
        if size > available:
            if n in refunds or scenes[n].is_expansion or (size <= oversized and not scenes[n].deeds):
                break
            size = max(min(oversized, available), smallest(step, meter) + _WORTH_CLIPPING)
            if size > available:
                break
        shares[n], room = size, available - size
    lacking = [meter.messages(scenes[n].step) - share for n, share in shares.items()]
    return {n: share + more for (n, share), more in zip(shares.items(), fair_shares(lacking, room), strict=True)}


def carried(scenes: Sequence[Scene], room: int, meter: Meter) -> dict[int, int]:
    """Instructions that outlive their place: later system messages, and what a client put ahead of the task."""
    system = {scene.step[0].text: n for n, scene in enumerate(scenes[:-1]) if scene.role == "system"}
    newest = sorted(system.values())[-_MOST_CARRIED:]
    sizes = [meter.messages(scenes[n].step) for n in newest]
    shares = {
        n: share
        for n, size, share in zip(newest, sizes, fair_shares(sizes, room), strict=True)
        if share >= min(size, _WORTH_CLIPPING)
    }
    room -= sum(shares.values())
    for n, scene in enumerate(scenes[:-1]):
        if scene.role == "assistant":
            break
        # Never clipped, since a block that loses its tags would pass for the user's words.
        if (
            scene.role == "user"
            and not (scene.request or scene.summary)
            and (size := meter.messages(scene.step)) <= room
        ):
            shares[n], room = size, room - size
    return shares
