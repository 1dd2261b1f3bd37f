"""A running summary ahead of the last few turns."""

from dataclasses import dataclass

from threadkeep.compaction.checkpoint import SECTION_TOKENS
from threadkeep.compaction.handover.stated import Stated
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategies.settings import at_least
from threadkeep.compaction.strategy import Draft, Job


@dataclass(frozen=True)
class Summary:
    """The user's facts stand beside the summary, so a weak summariser cannot lose them.

    A thread renews it once the turns before the last `turns` pass `threshold` tokens, even within the budget.
    """

    turns: int = 5
    tokens: int = 200
    threshold: int = 300
    name = "summary"

    def __post_init__(self) -> None:
        at_least(self, turns=0, tokens=1, threshold=0)

    def is_due(self, job: Job) -> bool:
        layout = Layout(job)
        return layout.size(layout.scenes[: layout.turns_back(self.turns)]) > self.threshold

    def compact(self, job: Job) -> Draft:
        layout = Layout(job.with_all_room())  # the number of turns sets the depth of the cut
        stated, room = Stated(layout.scenes, job), layout.free // 6 - SECTION_TOKENS // 2
        lines = stated.fact_lines
        layout.note.facts = [line for line in lines if (room := room - job.meter.text(f"- {line}\n")) >= 0]
        tokens = min(self.tokens + SECTION_TOKENS, layout.free // 3)
        start, messages = layout.newest(layout.free - tokens, layout.turns_back(self.turns))
        layout.note.conversation = layout.summary(
            layout.scenes[:start], layout.previous.conversation, tokens, apart=stated.corrected
        )
        return layout.draft(messages)
