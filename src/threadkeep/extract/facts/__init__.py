"""Find durable facts in what people type."""

from threadkeep.extract.facts.extractor import PatternExtractor
from threadkeep.extract.facts.turn import Extractor, Turn

__all__ = ["Extractor", "PatternExtractor", "Turn"]
