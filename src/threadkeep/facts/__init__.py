"""Durable facts, the five operations that change them, and the ledger that applies those."""

from threadkeep.facts.fact import STATUSES, TYPES, USER, Fact
from threadkeep.facts.judgements import accumulates
from threadkeep.facts.ledger import Ledger
from threadkeep.facts.operation import OPERATIONS, Operation

__all__ = ["OPERATIONS", "STATUSES", "TYPES", "USER", "Fact", "Ledger", "Operation", "accumulates"]
