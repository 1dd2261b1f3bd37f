"""What an extractor is given, and what it must do."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from threadkeep.facts import USER, Ledger, Operation


@dataclass(frozen=True, slots=True)
class Turn:
    """What one person typed, with secrets already masked."""

    id: str
    text: str
    author: str = USER
    at: datetime | None = None
    previous: str = ""
    """The assistant's message just before, which a bare answer needs."""


class Extractor(Protocol):
    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        """The operations that `turn` calls for, to be applied in order. Reads `ledger` and never changes it."""
        ...
