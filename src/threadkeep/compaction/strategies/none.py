"""The control: no compaction."""

from threadkeep.compaction.strategy import Draft, Job


class NoCompaction:
    """The one strategy that is not held to the budget. A request is repaired if it is broken, and never cut."""

    name = "none"

    def compact(self, job: Job) -> Draft:
        return Draft([message for step in job.steps for message in step])
