"""Checks a strategy's settings when it is made, and not at the first compaction, which may be hours later."""

from threadkeep.errors import UsageError


def at_least(strategy: object, **least: int) -> None:
    for name, bound in least.items():
        value = getattr(strategy, name)
        if isinstance(value, bool) or not hasattr(value, "__index__") or value < bound:
            raise UsageError(f"`{name}` of {type(strategy).__name__} is a whole number from {bound}; got {value!r}.")
