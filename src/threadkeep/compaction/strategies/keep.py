"""The default strategy: a checkpoint that holds the conversation, and then the latest turns as they were."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from threadkeep.compaction.clip.steps import Focus, fair_shares, question_in, shrink, smallest
from threadkeep.compaction.handover.room import MOST_NEEDED, REPLY, WHOLE, share
from threadkeep.compaction.handover.stated import Stated
from threadkeep.compaction.handover.writer import Handover
from threadkeep.compaction.layout import LEAST_REQUEST
from threadkeep.compaction.scenes import Scene, scenes_of
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.wire import Message
from threadkeep.wire.meter import MESSAGE_TOKENS

_MOST_FOR_ONE_STEP = 0.60
_LEAST_RESULT = 60  # tokens
_FEW = 4  # steps
_WORTH_CLIPPING = 250  # tokens; with fewer, a clipped step says too little


@dataclass(frozen=True)
class Keep:
    """Without `turns` the checkpoint stands alone, as it must beside a client's own summary."""

    turns: bool = True
    name = "keep"

    def compact(self, job: Job) -> Draft:
        scenes = scenes_of(job)
        stated = Stated(scenes, job, ask_for_facts=True)
        if self.turns and scenes and (draft := _clipped_only(job, scenes, stated) or _with_turns(job, scenes, stated)):
            return draft
        # Also when the last step is too much even if clipped, as a large batch of calls can be.
        note = Handover(job, scenes, stated, len(scenes))
        granted, room = share(job, note.fixed, note.wants(), Counter())
        return note.write(granted, room, len(scenes), (), [])


def _clipped_only(job: Job, scenes: list[Scene], stated: Stated) -> Draft | None:
    """A short history with one huge message needs no checkpoint."""
    has_more = job.previous or job.goal or job.rules or job.earlier_rules or job.facts or job.summary
    if has_more or len(scenes) * MESSAGE_TOKENS > job.room:
        return None
    sizes = [job.meter.messages(scene.step) for scene in scenes]
    shares = fair_shares(sizes, job.room - job.reserved)
    cut = [n for n, tokens in enumerate(shares) if tokens < sizes[n]]
    if scenes[0].role != "user" or len(cut) > 1:
        return None
    if any(shares[n] < job.room * WHOLE or sizes[n] < job.most * MOST_NEEDED for n in cut):
        return None
    messages = _shrunk(job, scenes, stated, dict(enumerate(shares)))
    said = "\n".join(message.text for message in messages if message.role == "user")
    if not messages or not all(sentence in said for sentence in stated.sentences_to_keep):
        return None
    return Draft(messages, rules=[rule.text for rule in stated.rules])


def _with_turns(job: Job, scenes: list[Scene], stated: Stated) -> Draft | None:
    # A client may add its own notices after the turn that the model is to answer.
    last = next((n for n in reversed(range(len(scenes))) if scenes[n].role != "system"), 0)
    note, meter = Handover(job, scenes, stated, last), job.meter
    sizes = [meter.messages(scene.step) for scene in scenes]
    name = "asked" if scenes[last].role == "user" and scenes[last].request else "last step"
    carried = [n for n in note.standing.scenes if n < last]
    talk = takewhile(lambda n: not scenes[n].uses, reversed(range(last)))
    wants = note.wants() + Counter({name: sum(sizes[last:]) + job.reserved})
    wants.update(carried=sum(sizes[n] for n in carried), talk=sum(sizes[n] for n in talk), recent=sum(sizes[:last]))
    if name == "asked" and last and not scenes[last - 1].uses and sizes[last - 1] <= job.most * REPLY:
        wants["reply"] = sizes[last - 1]  # what the user is answering
    floor = sum(smallest(scene.step, meter) for scene in scenes[last:]) + job.reserved
    least = wants[name] if scenes[last].is_expansion and wants[name] <= job.most * _MOST_FOR_ONE_STEP else floor
    if least > job.most * _MOST_FOR_ONE_STEP or least > job.most - note.fixed - LEAST_REQUEST * (name != "asked"):
        return None
    # Each result of a batch should say something.
    useful = min(wants[name], floor + _LEAST_RESULT * len(scenes[last].uses), int(job.most * _MOST_FOR_ONE_STEP))
    least = max(least, min(useful, job.most - note.fixed - 4 * LEAST_REQUEST))
    granted, room = share(job, note.fixed, wants, Counter({name: least}))
    shares = dict(enumerate(fair_shares(sizes[last:], granted[name] - job.reserved), last))
    shares |= _recent(scenes, sizes, last, granted["reply"] + granted["talk"] + granted["recent"], job)
    start = min(shares)
    carried = [n for n in carried if n < start]
    for n, tokens in zip(carried, fair_shares([sizes[n] for n in carried], granted["carried"]), strict=True):
        if tokens >= min(sizes[n], max(LEAST_REQUEST, smallest(scenes[n].step, meter))):
            shares[n] = tokens
    messages = _shrunk(job, scenes, stated, shares)
    return note.write(granted, room, start, [n for n in shares if n < start], messages) if messages else None


def _recent(scenes: Sequence[Scene], sizes: Sequence[int], end: int, room: int, job: Job) -> dict[int, int]:
    """The newest scenes before `end` that fit, with the tokens for each. A few clipped ones say more than one whole."""
    least: dict[int, int] = {}
    whole = 0
    for n in reversed(range(end)):
        can_be_clipped = scenes[n].uses and not scenes[n].is_expansion
        tokens = min(sizes[n], smallest(scenes[n].step, job.meter) + _WORTH_CLIPPING) if can_be_clipped else sizes[n]
        whole += sizes[n]
        if whole > room and (len(least) >= _FEW or sum(least.values()) + tokens > room):
            break
        least[n] = tokens
    more = fair_shares([sizes[n] - tokens for n, tokens in least.items()], room - sum(least.values()))
    return {n: tokens + extra for (n, tokens), extra in zip(least.items(), more, strict=True)}


def _shrunk(job: Job, scenes: list[Scene], stated: Stated, shares: Mapping[int, int]) -> list[Message]:
    """The messages of these scenes within their shares, or none if that cannot be done."""
    asked = question_in(next((scene.typed for scene in reversed(scenes) if scene.typed), job.goal or ""))
    messages: list[Message] = []
    for n, tokens in sorted(shares.items()):
        scene = scenes[n]
        keep = stated.sentences_to_keep if scene.role == "user" else ()
        step = shrink(scene.step, tokens, job.meter, Focus(f"{asked}\n{scene.said[-500:]}", keep, job.hint))
        if step is None:
            return []
        messages += step
    return messages
