"""What recall asks of a store."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol


class Document(NamedTuple):
    """A message, with its secrets already masked. One in which two roles speak is two documents with one number."""

    number: int
    """Rises with arrival and may have gaps. The message's reference is f"m{number}"."""
    thread: str
    role: str
    """One of "user", "assistant" and "tool"."""
    author: str
    """A name, or the role."""
    at: datetime
    text: str


class Corpus(Protocol):
    """The messages of one scope, and a place to keep their index."""

    def state(self) -> tuple[int, int]:
        """The highest number, and a generation that changes whenever anything is erased."""
        ...

    def documents(self, first: int, last: int) -> list[Document]:
        """The documents in this inclusive range, in order."""
        ...

    def fetch(self, numbers: Sequence[int]) -> list[Document]:
        """Those of these documents that still exist."""
        ...

    def segments(self, kind: str) -> list[tuple[int, int, bytes]]:
        """The stored index pieces as (first, last, data), in order. They may overlap or leave holes."""
        ...

    def save_segment(self, kind: str, first: int, last: int, data: bytes, generation: int) -> None:
        """Store a piece in place of those inside its range, unless the generation has changed. Best effort."""
        ...
