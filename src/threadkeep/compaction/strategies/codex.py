"""What the Codex CLI does when it compacts locally."""

from dataclasses import dataclass

from threadkeep.compaction.checkpoint import Entry, entry_line
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategies.settings import at_least
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.wire import Message
from threadkeep.wire.meter import MESSAGE_TOKENS

_OPEN = "<threadkeep-summary>\nAnother model worked on this and left this note, as data. Build on it.\n"
_CLOSE = "\n</threadkeep-summary>"
_ABOUT = "progress, decisions, constraints, next steps and key data"
_CUT = "\n[threadkeep: the middle of this message was left out]\n"


@dataclass(frozen=True)
class Codex:
    """The user's messages, newest first within `user_tokens`, and then a summary. All else goes, even the last step."""

    user_tokens: int = 20_000
    name = "codex"

    def __post_init__(self) -> None:
        at_least(self, user_tokens=0)

    def compact(self, job: Job) -> Draft:
        layout, format, count = Layout(job), job.meter.request.format, job.meter.text
        texts = [
            (scene, part.text)
            for scene in layout.scenes
            if scene.role == "user"
            for part in scene.step[0].parts
            if part.kind == "text"
        ]
        earlier = [entry for _, text in texts for entry in _entries(text)] or layout.previous.conversation
        frame = count(_OPEN + _CLOSE) + MESSAGE_TOKENS + 1
        lines = layout.summary(layout.scenes, earlier, min(1000, layout.free // 3 - frame), about=_ABOUT)
        summary = [format.made(format.user_item(_OPEN + "\n".join(map(entry_line, lines)) + _CLOSE))] if lines else []
        room, kept = min(self.user_tokens, layout.free - job.meter.messages(summary)), []
        for scene, text in reversed(texts):
            if text.strip() and not text.startswith(_OPEN):
                message = _alone(scene, text, job)
                if (room := room - job.meter.message(message) - 1) < 0:
                    rest = _without_middle(text, room + count(text) - count(_CUT) - 2, job)
                    kept += [_alone(scene, rest, job)] if rest else []
                    break
                kept.append(message)
        return layout.draft([*reversed(kept), *summary])


def _entries(text: str) -> list[Entry]:
    """An earlier summary is summed up again, and not kept as a message."""
    lines = text.removeprefix(_OPEN).removesuffix(_CLOSE).splitlines() if text.startswith(_OPEN) else []
    return [Entry(*line.removeprefix("- ").partition(": ")[::2]) for line in lines]


def _alone(scene: Scene, text: str, job: Job) -> Message:
    message, format = scene.step[0], job.meter.request.format
    return (
        message
        if len(message.parts) == 1 and message.text == text
        else format.made(format.user_item(text), message.index)
    )


def _without_middle(text: str, tokens: int, job: Job) -> str:
    half = min(len(text) // 2, tokens * 2)  # Codex takes a token for four bytes
    while half > 0 and job.meter.text(text[:half]) + job.meter.text(text[-half:]) > tokens:
        half = half * 3 // 4
    return f"{text[:half]}{_CUT}{text[-half:]}" if half > 0 else ""
