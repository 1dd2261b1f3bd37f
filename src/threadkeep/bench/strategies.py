"""The strategies that a benchmark is to compare."""

from __future__ import annotations

from collections.abc import Sequence

from threadkeep.compaction.report import Report
from threadkeep.compaction.strategies import BUILT_IN, strategy_for
from threadkeep.errors import UsageError


def chosen(names: Sequence[str]) -> list[str]:
    """With "all" spelled out. A wrong name fails here, and not an hour into the run."""
    listed = list(dict.fromkeys(each for name in names for each in (BUILT_IN if name == "all" else [name])))
    if not listed:
        raise UsageError(f"Name at least one strategy: {', '.join(BUILT_IN)}, or all.")
    for name in listed:
        strategy_for(name)
    return listed


def helper_failed(report: Report) -> bool:
    """The strategy then went on without its model, which a benchmark must not pass over."""
    return any(note.startswith("The helper model failed") for note in report.notes)
