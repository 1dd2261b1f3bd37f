"""A sliding window."""

from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategy import Draft, Job


class Truncate:
    """The newest turns that fit. The task and the rules go with the old ones."""

    name = "truncate"

    def compact(self, job: Job) -> Draft:
        layout = Layout(job)
        return layout.draft(layout.newest(layout.free)[1])
