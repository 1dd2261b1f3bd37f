"""What an extractor is given, and what it must do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from threadkeep.facts import USER, Ledger, Operation

EARLIER = 20
"""How many of a thread's earlier turns an extractor is given."""


@dataclass(frozen=True, slots=True)
class Turn:
    """What one person typed, with secrets already masked."""

    id: str
    text: str
    author: str = USER
    at: datetime | None = None
    previous: str = ""
    """The assistant's message just before, which a bare answer needs."""
    earlier: Sequence[Turn] = field(default=(), repr=False, compare=False)
    """The thread's latest typed turns before this one, oldest first. They show whether a role-play is going on."""


class Extractor(Protocol):
    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        """The operations that `turn` calls for, to be applied in order. Reads `ledger` and never changes it."""
        ...
