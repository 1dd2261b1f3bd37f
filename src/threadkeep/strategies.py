"""The built-in strategies, for those who want other settings than their names give."""

from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategies.adaptive import Adaptive
from threadkeep.compaction.strategies.checkpoint import SummaryCheckpoint
from threadkeep.compaction.strategies.codex import Codex
from threadkeep.compaction.strategies.hierarchical import Hierarchical
from threadkeep.compaction.strategies.mask import Mask
from threadkeep.compaction.strategies.protected import Protected
from threadkeep.compaction.strategies.summary import Summary
from threadkeep.prices import CachePrices

__all__ = [
    "Adaptive",
    "CachePrices",
    "Codex",
    "Hierarchical",
    "Layout",
    "Mask",
    "Protected",
    "Summary",
    "SummaryCheckpoint",
]
