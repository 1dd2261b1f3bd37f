"""Find durable facts in what people type."""

from threadkeep.extract.facts.extractor import PatternExtractor, may_hold_fact
from threadkeep.extract.facts.turn import EARLIER, Extractor, Turn

__all__ = ["EARLIER", "Extractor", "PatternExtractor", "Turn", "may_hold_fact"]
