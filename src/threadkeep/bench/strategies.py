"""The strategies that a benchmark is to compare."""

from collections.abc import Sequence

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
