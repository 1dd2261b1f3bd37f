"""Every error that threadkeep raises on purpose."""

from collections.abc import Mapping


class ThreadkeepError(Exception):
    """The base of all our errors. The message is written for the person who has to act on it."""


class UsageError(ThreadkeepError, ValueError):
    """An argument is wrong: an unknown strategy or tokenizer, a budget that is no positive number."""


class FormatError(ThreadkeepError, ValueError):
    """A request or file is in no format that we read, or is past a stated limit."""


class StrategyError(ThreadkeepError):
    """A strategy broke a promise: its result does not fit, or is not valid."""


class StoreError(ThreadkeepError):
    """The store cannot be opened, read or written. What the failed call was to write was not written."""


class NotFoundError(ThreadkeepError, LookupError):
    """This scope has no such message, fact, pin or thread."""


class BudgetError(ThreadkeepError):
    """What is never cut leaves no room for the conversation. `items` holds the tokens of each such part."""

    def __init__(self, budget: int, items: Mapping[str, int]) -> None:
        super().__init__(budget, dict(items))
        self.budget = budget
        self.items = {name: tokens for name, tokens in items.items() if tokens}
        self.needed = sum(self.items.values())

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {tokens:,}" for name, tokens in self.items.items())
        return (
            f"A budget of {self.budget:,} tokens cannot hold what is never cut: {parts}. "
            f"Raise the budget to at least {self.needed:,}, or shorten those parts."
        )
