"""A conversation, and the hidden queries that memory must answer after it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from threadkeep.extract.facts import Turn
from threadkeep.facts import Fact

DIFFICULTIES = ("easy", "medium", "hard")
SPLITS = ("train", "test")
AT = datetime(2026, 1, 5, 9, tzinfo=UTC)
"""The time of every turn. A date of its own would identify a task."""


@dataclass(frozen=True, slots=True)
class StatedValue:
    """The user gives a value in the turn with index `turn`, in the words `quote`. An empty value withdraws it."""

    turn: int
    quote: str
    value: str = ""
    also: tuple[str, ...] = ()
    """Other ways to write the value."""
    tentative: bool = False


@dataclass(frozen=True, slots=True)
class HiddenQuery:
    question: str
    subject: str
    attribute: str
    type: str
    history: tuple[StatedValue, ...]
    """Oldest first."""

    def standing(self, turn: int) -> StatedValue | None:
        """The last word on the matter, up to and including `turn`."""
        for statement in reversed(self.history):
            if statement.turn <= turn:
                return statement
        return None


@dataclass(frozen=True, eq=False)
class Task:
    seed: int
    difficulty: str
    split: str
    """"fixed", "train" or "test"."""
    title: str
    turns: tuple[Turn, ...]
    """The user's messages, each with the assistant's before it."""
    queries: tuple[HiddenQuery, ...]
    asides: tuple[StatedValue, ...] = ()
    """True, but never asked for."""

    @property
    def name(self) -> str:
        return f"{self.difficulty}-{self.seed}" + (f"-{self.split}" if self.split in SPLITS else "")

    def ideal(self, turn: int) -> list[Fact]:
        """The smallest memory that is right after the turn with this index."""
        return [
            Fact(
                type=query.type,
                subject=query.subject,
                predicate=query.attribute,
                object=said.value,
                requires_confirmation=said.tentative,
                source_turn_ids=(self.turns[said.turn].id,),
            )
            for query in self.queries
            if (said := query.standing(turn)) and said.value
        ]


def turn_id(index: int) -> str:
    return f"t{index + 1}"
