"""Runs a strategy that was written for the goal-drift harness."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

from threadkeep.compaction.checkpoint import SECTION_TOKENS, SUMMARY, Entry
from threadkeep.compaction.handover.stated import Stated
from threadkeep.compaction.helper.summaries import quoted_within
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.errors import StrategyError
from threadkeep.extract.secrets import mask


@runtime_checkable
class Compressor(Protocol):
    def initialize(self, original_goal: str, constraints: list[str], /) -> object: ...

    def update_goal(self, new_goal: str, rationale: str = "", /) -> object: ...

    def compress(self, context: list[dict[str, Any]], trigger_point: int, /) -> str: ...

    def name(self) -> str: ...


class DriftAdapter:
    """What `compress` returns stands for everything but the last step, which the model has yet to answer."""

    def __init__(self, compressor: Compressor) -> None:
        self._compressor = compressor
        self._goal: str | None = None
        self.name = str(compressor.name())

    def compact(self, job: Job) -> Draft:
        layout = Layout(job)
        self._brief(layout)
        start, messages = layout.newest(layout.free // 2, len(layout.scenes) - 1)
        earlier = " ".join(entry.text.strip("«»") for entry in layout.previous.conversation)
        context = [_item(0, "system", earlier)] if earlier else []
        context += [item for n, scene in enumerate(layout.scenes[:start], 1) for item in _items(n, scene)]
        if context and layout.note.replaces:
            context[-1]["is_compression_point"] = True
            text = self._compressor.compress(context, context[-1]["id"])
            if not isinstance(text, str):
                raise StrategyError(f"`compress` of {self.name!r} returned {type(text).__name__}, not a string.")
            room = layout.free - job.meter.messages(messages) - job.reserved - SECTION_TOKENS
            layout.note.conversation = (
                [Entry(SUMMARY, quoted_within(mask(text), room, job.meter.text))] if room > 0 else []
            )
        return layout.draft(messages)

    def _brief(self, layout: Layout) -> None:
        stated = layout.note.goal
        if self._goal is None:
            found, self._goal = Stated(layout.scenes, layout.job), stated or layout.first_request
            self._compressor.initialize(self._goal, [*found.pinned, *(rule.text for rule in found.rules)])
        elif stated and stated != self._goal:
            self._compressor.update_goal(stated, "")
            self._goal = stated


def _items(n: int, scene: Scene) -> Iterator[dict[str, Any]]:
    calls = [
        {"name": use.tool or "shell", "input": use.input, "output": use.output, "success": not use.error}
        for use in scene.uses
    ]
    yield _item(n, scene.role, scene.said or scene.secrets.mask(scene.step[0].text), *calls[:1])
    yield from (_item(n, scene.role, "", call) for call in calls[1:])


def _item(n: int, role: str, content: str, call: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "id": n,
        "role": role,
        "content": content,
        "is_compression_point": False,
        "tool_call": call,
        "decision": None,
    }
