"""What a policy sees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

from threadkeep.extract.facts import Turn
from threadkeep.facts import Fact


@dataclass(frozen=True, slots=True)
class Observation:
    episode_id: str
    difficulty: str
    phase: str
    """"ingest", then "evaluation", then "done"."""
    current_turn: Turn | None
    recent_turns: tuple[Turn, ...]
    """The few before the current one."""
    working_summary: str
    durable_memory: tuple[Fact, ...]
    token_budget_remaining: int
    """Negative when memory is over its budget."""
    step_count: int
    future_query_queue_size: int
    """0 until memory freezes, since it tells how many facts there are to find."""
    done: bool
    info: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON types."""
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "current_turn": self.current_turn and _plain(self.current_turn),
            "recent_turns": [_plain(turn) for turn in self.recent_turns],
            "durable_memory": [fact.to_dict() for fact in self.durable_memory],
        }

    @classmethod
    def from_dict(cls, value: Mapping[str, Any]) -> Observation:
        """The inverse of `to_dict`, so that a policy can play against a server."""
        given: dict[str, Any] = {field.name: value[field.name] for field in fields(cls)}
        given |= {
            "current_turn": value["current_turn"] and _turn(value["current_turn"]),
            "recent_turns": tuple(map(_turn, value["recent_turns"])),
            "durable_memory": tuple(map(Fact.from_dict, value["durable_memory"])),
        }
        return cls(**given)


class Step(NamedTuple):
    observation: Observation
    reward: float
    done: bool


def _plain(turn: Turn) -> dict[str, Any]:
    at = turn.at and turn.at.isoformat()
    return {"id": turn.id, "text": turn.text, "author": turn.author, "at": at, "previous": turn.previous}


def _turn(value: Mapping[str, Any]) -> Turn:
    at = value["at"] and datetime.fromisoformat(value["at"])
    return Turn(value["id"], value["text"], value["author"], at, value["previous"])
