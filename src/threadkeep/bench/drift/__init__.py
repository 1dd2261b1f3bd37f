"""Goal drift: what is left of a goal and its constraints after each compaction of a scripted conversation."""

from threadkeep.bench.drift.benchmark import DRIFT, drift
from threadkeep.bench.drift.loading import BUILT_IN, templates_named
from threadkeep.bench.drift.output import documents
from threadkeep.bench.drift.trial import Setup

__all__ = ["BUILT_IN", "DRIFT", "Setup", "documents", "drift", "templates_named"]
