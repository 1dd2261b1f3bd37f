"""The settings of a compaction, checked once."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from threadkeep.compaction.helper.session import Helper
from threadkeep.compaction.strategies import strategy_for
from threadkeep.compaction.strategies.none import NoCompaction
from threadkeep.compaction.strategy import Strategy
from threadkeep.errors import UsageError
from threadkeep.extract.origin import Origin
from threadkeep.tokens import positive
from threadkeep.wire import Message

OriginChoice = Mapping[int, Origin] | Callable[[dict[str, Any]], Origin | None]
"""Origins by the index of a message, or a function of the message; None leaves it to us."""


@dataclass(frozen=True)
class Options:
    budget: int
    strategy: Strategy
    goal: str | None
    rules: tuple[str, ...] | None
    target: float
    origin: OriginChoice | None
    helper: Helper | None

    @classmethod
    def checked(
        cls,
        budget: int,
        strategy: object = "keep",
        goal: str | None = None,
        rules: str | Iterable[str] | None = None,
        target: float = 1.0,
        origin: OriginChoice | None = None,
        helper: object = None,
    ) -> Options:
        if isinstance(target, bool) or not isinstance(target, int | float) or not 0 < target <= 1:
            raise UsageError(f"The target is the share of the room to fill, above 0 and at most 1; got {target!r}.")
        if not isinstance(goal, str | None):
            raise UsageError(f"The goal must be a string, not {type(goal).__name__}.")
        if not (origin is None or callable(origin) or isinstance(origin, Mapping)):
            raise UsageError("The origin must map message indexes to origins, or be a function of a message.")
        stated = goal if goal and goal.strip() else None
        chosen = helper if helper is None or isinstance(helper, Helper) else Helper(helper)
        return cls(positive(budget, "budget"), strategy_for(strategy), stated, _rules(rules), target, origin, chosen)

    @property
    def limit(self) -> int:
        """The size beyond which a request is cut."""
        return sys.maxsize if isinstance(self.strategy, NoCompaction) else self.budget

    def origin_of(self, message: Message) -> Origin | None:
        if self.origin is None or message.index is None:
            return None
        return checked_origin(self.origin(message.item) if callable(self.origin) else self.origin.get(message.index))


def checked_origin(origin: Origin | None) -> Origin | None:
    if origin is not None and origin not in get_args(Origin):
        raise UsageError(f"Unknown origin {origin!r}. Choose from {', '.join(get_args(Origin))}.")
    return origin


def _rules(rules: str | Iterable[str] | None) -> tuple[str, ...] | None:
    if rules is None:
        return None
    listed = list(rules) if isinstance(rules, Iterable) and not isinstance(rules, str) else [rules]
    if not all(isinstance(rule, str) for rule in listed):
        raise UsageError("The rules must be strings.")
    return tuple(dict.fromkeys(rule for rule in listed if rule.strip()))
