"""A summary of all but the last few turns, as most agents do it."""

from dataclasses import dataclass

from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategies.settings import at_least
from threadkeep.compaction.strategy import Draft, Job


@dataclass(frozen=True)
class SummaryCheckpoint:
    """Only the system prompt is put back. Goal and rules last for as long as each summary happens to repeat them."""

    turns: int = 3
    tokens: int = 500
    name = "checkpoint"

    def __post_init__(self) -> None:
        at_least(self, turns=0, tokens=1)

    def compact(self, job: Job) -> Draft:
        return self.laid_out(Layout(job))

    def laid_out(self, layout: Layout, apart: tuple[str, ...] = ()) -> Draft:
        tokens = min(self.tokens, layout.free // 3)
        start, messages = layout.newest(layout.free - tokens, layout.turns_back(self.turns))
        layout.note.conversation = layout.summary(
            layout.scenes[:start], layout.previous.conversation, tokens, apart=apart
        )
        return layout.draft(messages)
