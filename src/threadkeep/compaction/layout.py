"""The parts that strategies share: what is never cut, the newest turns, a summary, and the finished draft."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from threadkeep.compaction.checkpoint import FIRST_REQUEST, SECTION_TOKENS, Checkpoint, Entry
from threadkeep.compaction.clip import clip
from threadkeep.compaction.clip.steps import Focus, question_in, shrink
from threadkeep.compaction.handover.stated import seen
from threadkeep.compaction.helper.summaries import HAND_OVER, extract_of, summary_of
from threadkeep.compaction.scenes import Scene, scenes_of
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.errors import BudgetError
from threadkeep.extract.chatter import is_chatter
from threadkeep.wire import Message, steps_of
from threadkeep.wire.meter import MESSAGE_TOKENS
from threadkeep.wire.rules.alternation import GAP

LEAST_REQUEST = 40
"""Tokens for a few words of a request, under their heading."""

NO_HELPER = "No helper model was at hand, so the summary is extractive."


def never_cut(job: Job, *, carry_goal: bool = False) -> Checkpoint:
    """A checkpoint with the stated goal, rules and pins, and with its opening lines if there is room for them."""
    count, previous = job.meter.text, job.previous or Checkpoint()
    pinned = previous.pinned if job.rules is None else list(job.rules)
    bare = Checkpoint(goal=job.goal or (previous.goal if carry_goal else ""), pinned=pinned)
    sections = {name: count(text) + 2 for name, text in bare.sections().items()}
    items = {"goal": sections.get("goal", 0), "rules and pins": sections.get("pinned", 0)}
    items["the shortest checkpoint"] = count(Checkpoint().render()) + MESSAGE_TOKENS + LEAST_REQUEST
    if sum(items.values()) > job.room:
        raise BudgetError(job.room, items)
    full = replace(bare, replaces=999_999, seen="99:a1b2c3", footnote=job.footnote)
    return full if count(full.render()) + 4 * LEAST_REQUEST <= job.room else bare


class Layout:
    """A strategy adds to `note`, chooses messages within `free`, and ends with `draft`."""

    def __init__(self, job: Job) -> None:
        self.job, self.scenes = job, scenes_of(job)
        self.previous = job.previous or Checkpoint()
        self.note = replace(never_cut(job), seen="")

    @property
    def free(self) -> int:
        """Tokens that the note, as it is now, leaves."""
        return self.job.room - self.job.meter.text(self.note.render()) - MESSAGE_TOKENS

    @property
    def first_request(self) -> str:
        earlier = (entry.text for entry in self.previous.conversation if entry.label == FIRST_REQUEST)
        return next(earlier, "") or next((s.masked_request for s in self.scenes if not is_chatter(s.request)), "")

    def state_goal(self, tokens: int, goal: str = "") -> str:
        """Puts the goal in the note, within `tokens` unless it was stated, and returns the whole of it."""
        goal = self.note.goal or goal or self.previous.goal or self.first_request
        self.note.goal = self.note.goal or clip(goal, max(0, tokens - SECTION_TOKENS), self.job.meter.text)
        return goal

    def size(self, scenes: Sequence[Scene]) -> int:
        return sum(self.job.meter.messages(scene.step) for scene in scenes)

    def turns_back(self, turns: int) -> int:
        """Where the last `turns` turns begin. A request that has no reply yet comes on top of them."""
        starts = [n for n, scene in enumerate(self.scenes[:-1]) if scene.role == "user" and scene.request]
        return starts[-turns] if 0 < turns < len(starts) else 0 if turns else max(0, len(self.scenes) - 1)

    def newest(self, room: int, start: int = 0) -> tuple[int, list[Message]]:
        """The newest scenes from `start` on that fit, and where they begin. The last is clipped if it must be."""
        scenes, room = self.scenes, room - self.job.reserved
        asked = next((scene.typed for scene in reversed(scenes) if scene.typed), "")
        last = scenes and shrink(scenes[-1].step, room, self.job.meter, Focus(question_in(asked), (), self.job.hint))
        if not last:
            return len(scenes), []
        first, room = len(scenes) - 1, room - self.job.meter.messages(last)
        while first > start and (room := room - self.size(scenes[first - 1 : first])) >= 0:
            first -= 1
        return first, [*(message for scene in scenes[first:-1] for message in scene.step), *last]

    def chosen(self, older: Collection[int], start: int, newest: list[Message]) -> list[Message]:
        """The `older` scenes and then the newest, which begin at `start`, with a marker in each gap."""
        format, messages = self.job.meter.request.format, []
        for n, following in pairwise([*sorted(older), start]):
            messages += [*self.scenes[n].step, *([format.made(format.user_item(GAP))] if following > n + 1 else [])]
        return messages + newest

    @property
    def gap(self) -> int:
        """The tokens of such a marker."""
        return self.job.meter.text(GAP) + MESSAGE_TOKENS + 1

    def summary(
        self,
        scenes: Sequence[Scene],
        earlier: Sequence[Entry],
        tokens: int,
        *,
        about: str = HAND_OVER,
        apart: Collection[str] = (),
    ) -> list[Entry]:
        """By the helper model, or else extractive, which the report then says."""
        if not self.note.replaces or not (scenes or earlier):
            return []
        tokens -= SECTION_TOKENS // 2
        if not scenes and sum(self.job.meter.text(entry.text) + 6 for entry in earlier) <= tokens:
            return list(earlier)
        if written := summary_of(self.job, scenes, earlier, tokens, about=about, apart=apart):
            return [written]
        if not self.job.help.notes:
            self.job.help.note(NO_HELPER)
        return extract_of(self.job, scenes, earlier, tokens, apart)

    def draft(self, messages: Sequence[Message], **fields: Any) -> Draft:
        note, count = self.note, self.job.meter.text
        note.seen = note.seen and seen(scenes_of(replace(self.job, steps=steps_of(messages))))
        if note.replaces:
            given = {message.index for scene in self.scenes for message in scene.step}
            note.replaces = self.previous.replaces + len(given - {message.index for message in messages} - {None})
        elif self.free - self.job.meter.messages(messages) > 8:
            note.closing = "Earlier messages were left out."
        sections = {name: count(text) for name, text in note.sections().items()}
        return Draft(messages, note.render(), sections, [*note.pinned, *(rule.text for rule in note.rules)], **fields)
