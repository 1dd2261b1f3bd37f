"""The built-in strategies, one to a file."""

from __future__ import annotations

from threadkeep.compaction.strategies.keep import Keep
from threadkeep.compaction.strategy import Strategy
from threadkeep.errors import UsageError

BUILT_IN: dict[str, type[Strategy]] = {"keep": Keep}


def strategy_for(choice: str | Strategy) -> Strategy:
    if isinstance(choice, str) and choice in BUILT_IN:
        return BUILT_IN[choice]()
    if isinstance(choice, Strategy) and not isinstance(choice, type):
        return choice
    raise UsageError(
        f"Unknown strategy {choice!r}. Choose from {', '.join(BUILT_IN)}, or pass an object with `name` and `compact`."
    )
