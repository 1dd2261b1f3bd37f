"""The built-in strategies, one to a file, and how a strategy is found by its name."""

from pkgutil import resolve_name

from threadkeep.compaction.strategies.adaptive import Adaptive
from threadkeep.compaction.strategies.budget import Budget
from threadkeep.compaction.strategies.checkpoint import SummaryCheckpoint
from threadkeep.compaction.strategies.codex import Codex
from threadkeep.compaction.strategies.drift import Compressor, DriftAdapter
from threadkeep.compaction.strategies.hierarchical import Hierarchical
from threadkeep.compaction.strategies.keep import Keep
from threadkeep.compaction.strategies.mask import Mask
from threadkeep.compaction.strategies.none import NoCompaction
from threadkeep.compaction.strategies.protected import Protected
from threadkeep.compaction.strategies.salience import Salience
from threadkeep.compaction.strategies.semantic import Semantic
from threadkeep.compaction.strategies.summary import Summary
from threadkeep.compaction.strategies.truncate import Truncate
from threadkeep.compaction.strategy import Strategy
from threadkeep.errors import UsageError

_CLASSES = (
    Keep,
    NoCompaction,
    Truncate,
    Mask,
    SummaryCheckpoint,
    Codex,
    Summary,
    Protected,
    Hierarchical,
    Salience,
    Semantic,
    Budget,
    Adaptive,
)
BUILT_IN: dict[str, type] = {each.name: each for each in _CLASSES}
_GROUP = "threadkeep.strategies"


def strategy_for(choice: object) -> Strategy:
    """A built-in name, the name of an entry point, "module:Class", a class, or an object."""
    found = _named(choice) if isinstance(choice, str) else choice
    if isinstance(found, type):
        try:
            found = found()
        except TypeError as error:
            raise UsageError(f"The strategy {choice!r} cannot be made without arguments: {error}") from None
    if isinstance(found, Strategy):
        return found
    if isinstance(found, Compressor):
        return DriftAdapter(found)
    raise UsageError(f"{choice!r} is no strategy: it needs a `name` and a `compact` method.")


def _named(name: str) -> object:
    if name in BUILT_IN:
        return BUILT_IN[name]
    from importlib.metadata import entry_points

    installed = {point.name: point.value for point in entry_points(group=_GROUP)}
    if name not in installed and ":" not in name:
        raise UsageError(
            f"Unknown strategy {name!r}. Choose from {', '.join([*BUILT_IN, *installed])}, or give module:Class."
        )
    try:
        return resolve_name(installed.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"Cannot load the strategy {name!r}: {error}. Is its folder on PYTHONPATH?") from None
