"""Observation masking."""

from dataclasses import dataclass, replace

from threadkeep.compaction.layout import Layout
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategies.settings import at_least
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.wire import Format, Message, Path

_BLANK = "[threadkeep: old output left out]"


@dataclass(frozen=True)
class Mask:
    """Blanks the tool output of all but the last few steps. If that is not enough, the oldest turns go."""

    outputs: int = 3
    name = "mask"

    def __post_init__(self) -> None:
        at_least(self, outputs=0)

    def compact(self, job: Job) -> Draft:
        layout = self.masked(job)
        return layout.draft(layout.newest(layout.free)[1])

    def masked(self, job: Job) -> Layout:
        layout = Layout(job)
        with_output = [n for n, scene in enumerate(layout.scenes) if scene.role == "assistant" != scene.step[-1].role]
        for n in with_output[: max(0, len(with_output) - self.outputs)]:
            layout.scenes[n] = _blanked(layout.scenes[n], job.meter.request.format)
        return layout


def _blanked(scene: Scene, format: Format) -> Scene:
    def blank(message: Message) -> Message:
        changes: dict[Path, object] = {
            part.path: format.text_block(_BLANK, message) if part.media else _BLANK
            for part in message.parts
            if part.path and (part.media or (part.kind in ("result", "text") and len(part.text) > len(_BLANK)))
        }
        return format.edit(message, changes)

    return replace(
        scene, step=tuple(each if each.role in ("assistant", "system") else blank(each) for each in scene.step)
    )
