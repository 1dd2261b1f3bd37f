"""The default strategy: a checkpoint that holds the conversation, and then the latest turns as they were."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from threadkeep.compaction.handover.note import Note
from threadkeep.compaction.handover.stated import Stated
from threadkeep.compaction.layout import LEAST_REQUEST
from threadkeep.compaction.scenes import Scene, scenes_of
from threadkeep.compaction.shrink import Focus, fair_shares, question_in, shrink, smallest
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.wire import Message
from threadkeep.wire.meter import MESSAGE_TOKENS

_WHOLE = 0.45  # of the room; a request up to this size stays word for word
_REPLY = 0.20
_MOST_FOR_ONE_STEP = 0.60
_WORTH_CLIPPING = 200  # tokens; with fewer, a clipped step says too little

# Who gets room, in this order, up to this share of it.
# A low target is for the cache's sake, and is no reason to lose these: their shares are of the room before it.
_NEEDED = (
    ("asked", 0.25),
    ("latest", 0.25),
    ("first", 0.20),
    ("rules", 0.40),
    ("carried", 0.20),
    ("standing", 0.20),
    ("asked", _WHOLE),
    ("last step", 0.08),
    ("user", 0.10),
    ("standing", _WHOLE),
    ("carried", _WHOLE),
    ("reply", _REPLY),
    ("work", 0.05),
    ("user", 0.25),
    ("agent", 0.10),
    ("facts", 0.08),
    ("latest", _WHOLE),
    ("standing", 0.60),
    ("carried", 0.60),
    ("first", _WHOLE),
    ("rules", 0.70),
    ("user", 0.50),
    ("agent", 0.15),
    ("work", 0.20),
    ("last step", 0.25),
)
_MOST_NEEDED = 0.80  # beyond this, the next step would bring the next cut
# These share what the target leaves.
_WANTED = (
    ("talk", 0.20),
    ("agent", 0.45),
    ("facts", 0.12),
    ("recent", 0.15),
    ("agent", 0.60),
    ("work", 0.32),
    ("pasted", 0.10),
    ("user", 1.0),
    ("agent", 1.0),
    ("asked", 1.0),
    ("latest", 1.0),
    ("first", 1.0),
    ("standing", 1.0),
    ("last step", 0.60),
    ("pasted", 0.25),
    ("recent", 1.0),
)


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
        note = Note(job, scenes, stated, len(scenes))
        granted, room = _grant(job, note.fixed, note.wants(), Counter())
        return note.write(granted, room, len(scenes), (), [])


def _clipped_only(job: Job, scenes: list[Scene], stated: Stated) -> Draft | None:
    """A short history with one huge message needs no checkpoint."""
    has_more = job.previous or job.goal or job.rules or job.earlier_rules or job.facts or job.summary
    if has_more or len(scenes) * MESSAGE_TOKENS > job.room:
        return None
    sizes = [job.meter.messages(scene.step) for scene in scenes]
    shares = fair_shares(sizes, job.room - job.reserved)
    cut = [n for n, share in enumerate(shares) if share < sizes[n]]
    if scenes[0].role != "user" or len(cut) > 1:
        return None
    if any(shares[n] < job.room * _WHOLE or sizes[n] < job.most * _MOST_NEEDED for n in cut):
        return None
    messages = _shrunk(job, scenes, stated, dict(enumerate(shares)))
    said = "\n".join(message.text for message in messages if message.role == "user")
    if not messages or not all(sentence in said for sentence in stated.sentences_to_keep):
        return None
    return Draft(messages, rules=[rule.text for rule in stated.rules])


def _with_turns(job: Job, scenes: list[Scene], stated: Stated) -> Draft | None:
    # A client may add its own notices after the turn that the model is to answer.
    last = next((n for n in reversed(range(len(scenes))) if scenes[n].role != "system"), 0)
    note, meter = Note(job, scenes, stated, last), job.meter
    sizes = [meter.messages(scene.step) for scene in scenes]
    name = "asked" if scenes[last].role == "user" and scenes[last].request else "last step"
    carried = [n for n in note.standing.scenes if n < last]
    talk = takewhile(lambda n: not scenes[n].uses, reversed(range(last)))
    wants = note.wants() + Counter({name: sum(sizes[last:]) + job.reserved})
    wants.update(carried=sum(sizes[n] for n in carried), talk=sum(sizes[n] for n in talk), recent=sum(sizes[:last]))
    if name == "asked" and last and not scenes[last - 1].uses and sizes[last - 1] <= job.most * _REPLY:
        wants["reply"] = sizes[last - 1]  # what the user is answering
    floor = sum(smallest(scene.step, meter) for scene in scenes[last:]) + job.reserved
    least = wants[name] if scenes[last].is_expansion and wants[name] <= job.most * _MOST_FOR_ONE_STEP else floor
    if least > job.most * _MOST_FOR_ONE_STEP or least > job.most - note.fixed - LEAST_REQUEST * (name != "asked"):
        return None
    granted, room = _grant(job, note.fixed, wants, Counter({name: least}))
    shares = dict(enumerate(fair_shares(sizes[last:], granted[name] - job.reserved), last))
    shares |= _recent(scenes, sizes, last, granted["reply"] + granted["talk"] + granted["recent"], job)
    start, carried = min(shares), [n for n in carried if n not in shares]
    kept = zip(carried, fair_shares([sizes[n] for n in carried], granted["carried"]), strict=True)
    shares |= {
        n: share for n, share in kept if share >= min(sizes[n], max(LEAST_REQUEST, smallest(scenes[n].step, meter)))
    }
    messages = _shrunk(job, scenes, stated, shares)
    return note.write(granted, room, start, [n for n in shares if n < start], messages) if messages else None


def _grant(job: Job, fixed: int, wants: Counter[str], granted: Counter[str]) -> tuple[Counter[str], int]:
    """The tokens for each part, and the room that they take with the `fixed` ones."""

    def raise_to(name: str, tokens: float, room: float) -> None:
        more = min(wants[name], max(int(tokens), LEAST_REQUEST)) - granted[name]
        granted[name] += max(0, min(more, int(room) - fixed - granted.total()))

    # A chat whose requests can never all stay would otherwise be cut a little at every turn.
    outgrown = wants["user"] > job.most * _WHOLE or wants["left out"]
    for name, share in _NEEDED:
        basis = job.room if name == "user" and outgrown else job.most
        raise_to(
            name, basis * share, job.most if name in ("asked", "latest") else max(job.room, job.most * _MOST_NEEDED)
        )
    for name in ("asked", "last step"):  # the model has not seen it yet, so it is whole if the budget can hold it
        if wants[name] - granted[name] <= job.most - fixed - granted.total():
            granted[name] = wants[name]
    for name, share in _WANTED:
        raise_to(name, job.room * share, job.room)
    return granted, max(job.room, fixed + granted.total())


def _recent(scenes: Sequence[Scene], sizes: Sequence[int], end: int, room: int, job: Job) -> dict[int, int]:
    """The newest scenes before `end` that fit, with the tokens for each. The oldest may have its output clipped."""
    shares = {}
    for n in reversed(range(end)):
        if sizes[n] > room:
            if scenes[n].uses and not scenes[n].is_expansion:
                shares |= {n: room} if room >= smallest(scenes[n].step, job.meter) + _WORTH_CLIPPING else {}
            break
        shares[n], room = sizes[n], room - sizes[n]
    return shares


def _shrunk(job: Job, scenes: list[Scene], stated: Stated, shares: Mapping[int, int]) -> list[Message]:
    """The messages of these scenes within their shares, or none if that cannot be done."""
    asked = question_in(next((scene.typed for scene in reversed(scenes) if scene.typed), job.goal or ""))
    messages: list[Message] = []
    for n, share in sorted(shares.items()):
        scene = scenes[n]
        keep = stated.sentences_to_keep if scene.role == "user" else ()
        step = shrink(scene.step, share, job.meter, Focus(f"{asked}\n{scene.said[-500:]}", keep, job.hint))
        if step is None:
            return []
        messages += step
    return messages
