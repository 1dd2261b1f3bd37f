"""Tell the default extractor a few messages of one conversation."""

from datetime import UTC, datetime

import pytest

from threadkeep.extract.facts import PatternExtractor, Turn
from threadkeep.facts import Ledger

MONDAY = datetime(2025, 1, 6, 9, tzinfo=UTC)
MISREAD = pytest.mark.xfail(reason="the shipped encoder misreads this", strict=True)


def tell(*messages, ledger=None, author="user", at=None, previous=""):
    ledger, earlier = Ledger() if ledger is None else ledger, []
    first = ledger.next_id
    for number, text in enumerate(messages):
        before, turn = ledger.all(), Turn(f"{author}{first}-{number}", text, author, at, previous, tuple(earlier))
        operations = PatternExtractor().extract(turn, ledger)
        assert ledger.all() == before
        for operation in operations:
            ledger.apply(operation, author=author, at=at)
        earlier.append(turn)
    return ledger


def held(ledger, now=None):
    return [fact.describe() for fact in ledger.active(now)]


def values(ledger, now=None):
    return [fact.object for fact in ledger.active(now)]
