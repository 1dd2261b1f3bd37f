"""Keep a long-running LLM agent inside its token budget without losing the thread."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from threadkeep.errors import (
    BudgetError,
    FormatError,
    NotFoundError,
    StoreError,
    StrategyError,
    ThreadkeepError,
    UsageError,
)

if TYPE_CHECKING:
    from threadkeep.compaction.budget_manager import BudgetManager
    from threadkeep.compaction.checker import check_strategy
    from threadkeep.compaction.compact import acompact, compact
    from threadkeep.compaction.helper.session import Helper
    from threadkeep.compaction.report import Report, Result
    from threadkeep.compaction.strategy import Draft, Job, Strategy
    from threadkeep.facts import Fact, Operation
    from threadkeep.integrations.wrap import wrap
    from threadkeep.memory.memory import Memory
    from threadkeep.memory.threads.thread import Thread
    from threadkeep.memory.upkeep.admin import Admin
    from threadkeep.recall import Hit, Recall
    from threadkeep.store import Pin

__version__ = "0.2.0"

__all__ = [
    "Admin",
    "BudgetError",
    "BudgetManager",
    "Draft",
    "Fact",
    "FormatError",
    "Helper",
    "Hit",
    "Job",
    "Memory",
    "NotFoundError",
    "Operation",
    "Pin",
    "Recall",
    "Report",
    "Result",
    "StoreError",
    "Strategy",
    "StrategyError",
    "Thread",
    "ThreadkeepError",
    "UsageError",
    "acompact",
    "check_strategy",
    "compact",
    "wrap",
]

# Loaded on first use, so that `threadkeep --help` does not wait for NumPy.
_HOMES = {
    "compaction.compact": ("acompact", "compact"),
    "compaction.report": ("Report", "Result"),
    "compaction.strategy": ("Draft", "Job", "Strategy"),
    "compaction.budget_manager": ("BudgetManager",),
    "compaction.checker": ("check_strategy",),
    "compaction.helper.session": ("Helper",),
    "facts": ("Fact", "Operation"),
    "integrations.wrap": ("wrap",),
    "memory.upkeep.admin": ("Admin",),
    "memory.memory": ("Memory",),
    "memory.threads.thread": ("Thread",),
    "recall": ("Hit", "Recall"),
    "store": ("Pin",),
}

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"threadkeep.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'threadkeep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
