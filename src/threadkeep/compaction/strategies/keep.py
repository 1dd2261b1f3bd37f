"""The default strategy: a checkpoint with the goal, rules, facts, digest and details, then the recent turns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from threadkeep.compaction.brief import Brief
from threadkeep.compaction.checkpoint import SECTION_TOKENS
from threadkeep.compaction.handover import Handover
from threadkeep.compaction.layout import LEAST_REQUEST
from threadkeep.compaction.recent import carried, recent
from threadkeep.compaction.scenes import Scene, scenes_of
from threadkeep.compaction.shrink import Focus, fair_shares, question_in, shrink, smallest
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.wire import Message
from threadkeep.wire.meter import MESSAGE_TOKENS

_WHOLE = 0.45  # of the room; a request up to this size stays word for word
_OVERSIZED = 0.20  # a larger step may be clipped
_CARRIED = 0.20
_FRAME = 150  # tokens, roughly, of tags and headings
_MOST_FOR_ONE_STEP = 0.60

_USERS = ("latest", "goal", "rules")  # whose shares are of the room before any target

# Who gets room, in this order, up to this share of it. What is left goes to older turns.
_LADDER = (
    ("latest", 0.25),
    ("goal", 0.25),
    ("rules", 0.40),
    ("latest", _WHOLE),
    ("goal", _WHOLE),
    ("last step", 0.12),
    ("rules", 0.70),
    ("carried", _CARRIED),
    ("facts", 0.12),
    ("earlier", 0.30),
    ("closing", 0.10),
    ("todos", 0.08),
    ("digest", 0.08),
    ("details", 0.50),
    ("last step", 0.18),
    ("digest", 0.17),
)


class Keep:
    name = "keep"

    def compact(self, job: Job) -> Draft:
        scenes = scenes_of(job)
        brief = Brief(scenes, job, ask_for_facts=True)
        job = _with_room_for_the_user(job, scenes, brief)
        if draft := _clipped_only(job, scenes, brief):
            return draft
        handover = Handover(job, scenes, brief)
        wants, free = Counter(handover.wants()), job.room - handover.fixed
        if scenes:
            granted, shares = _share(job, scenes, brief, wants.copy(), free)
            if shares and (messages := _shrunk(job, scenes, brief, shares)):
                return handover.write(granted, shares, messages)
            wants["last step"] = job.meter.messages(scenes[-1].step)
        # The last step is too much even when clipped, as a large batch of calls can be.
        return handover.write(_grant(job, free, wants, {}), (), [])


def _clipped_only(job: Job, scenes: list[Scene], brief: Brief) -> Draft | None:
    """A short history with one huge message needs no checkpoint."""
    if job.previous or job.goal or job.rules or job.facts or job.summary or len(scenes) * MESSAGE_TOKENS > job.room:
        return None
    sizes = [job.meter.messages(scene.step) for scene in scenes]
    shares = fair_shares(sizes, job.room - job.reserved)
    cut = [share for size, share in zip(sizes, shares, strict=True) if share < size]
    if scenes[0].role != "user" or len(cut) > 1 or any(share < job.room * _WHOLE for share in cut):
        return None
    messages = _shrunk(job, scenes, brief, dict(enumerate(shares)))
    said = "\n".join(message.text for message in messages if message.role == "user")
    if not messages or not all(sentence in said for sentence in brief.sentences_to_keep):
        return None
    return Draft(messages, rules=[rule.text for rule in brief.rules], operations=brief.operations)


def _with_room_for_the_user(job: Job, scenes: list[Scene], brief: Brief) -> Job:
    """A low target is for the cache's sake, and is no reason to cut what the user said."""
    count, whole = job.meter.text, int(job.most * _WHOLE)
    rules = "\n".join([*brief.pinned, *(rule.text for rule in brief.rules)])
    goal, latest = min(count(brief.goal), whole), min(count(brief.latest), job.most)
    # Beside them the rest needs a little, or the next step would bring the next cut.
    needed = _FRAME + count(rules) + goal + latest + 2 * SECTION_TOKENS + job.room // 3
    return replace(job, room=max(job.room, min(job.most, needed)))


def _share(
    job: Job, scenes: list[Scene], brief: Brief, wants: Counter[str], free: int
) -> tuple[Counter[str], dict[int, int]]:
    """The tokens for each section of the checkpoint, and for each scene that stays."""
    last, meter = len(scenes) - 1, job.meter
    # If the request itself is the last step, it is not repeated, and that step takes its place on the ladder.
    name = "latest" if brief.latest_at == last else "last step"
    wants[name] = meter.messages(scenes[last].step) + job.reserved
    wants["goal"] *= brief.goal_at != last
    wants["carried"] = sum(carried(scenes, int(job.room * _CARRIED), meter).values())
    floor = smallest(scenes[last].step, meter) + job.reserved
    least = wants[name] if scenes[last].is_expansion and wants[name] <= job.room * _MOST_FOR_ONE_STEP else floor
    granted = _grant(job, free, wants, {name: least} if least <= job.room * _MOST_FOR_ONE_STEP else {})
    if granted[name] < floor:
        return granted, {}
    outlasting = carried(scenes, granted["carried"], meter)
    refunds = Counter(outlasting)
    for at, section in ((brief.latest_at, "latest"), (brief.goal_at, "goal")):
        if at is not None:
            refunds[at] += granted[section]
    room, oversized = free - granted.total(), int(job.room * _OVERSIZED)
    return granted, outlasting | recent(scenes, granted[name] - job.reserved, room, oversized, refunds, meter)


def _grant(job: Job, free: int, wants: Counter[str], floors: Mapping[str, int]) -> Counter[str]:
    granted = Counter[str]()

    def raise_to(name: str, tokens: int) -> None:
        granted[name] += max(0, min(tokens - granted[name], free - granted.total()))

    for name, share in _LADDER:
        least = max(floors.get(name, 0), LEAST_REQUEST if name in ("latest", "goal") else 0)
        raise_to(name, min(wants[name], max(int((job.most if name in _USERS else job.room) * share), least)))
    # A message gives up its bulk only after older turns have gone, unless it could never be whole.
    for name in ("latest", "goal", "last step", "rules"):
        left = free - granted.total()
        raise_to(name, wants[name] if wants[name] - granted[name] <= left else granted[name] + left // 2)
    return granted


def _shrunk(job: Job, scenes: list[Scene], brief: Brief, shares: Mapping[int, int]) -> list[Message]:
    """The messages of these scenes within their shares, or none if that cannot be done."""
    asked = question_in(brief.latest or brief.goal)
    messages: list[Message] = []
    for n, share in sorted(shares.items()):
        scene = scenes[n]
        query = question_in(scene.typed) if n == brief.latest_at else f"{asked}\n{scene.said[-500:]}"
        keep = brief.sentences_to_keep if scene.role == "user" else ()
        step = shrink(scene.step, share, job.meter, Focus(query, keep, job.hint))
        if step is None:
            return []
        messages += step
    return messages
