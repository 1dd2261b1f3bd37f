"""A task: several conversations, a question about them, and the answer that only the scorers see."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Utterance:
    role: str
    content: str


@dataclass(frozen=True)
class TaskSession:
    session_id: int
    agent: str
    turns: tuple[Utterance, ...]


@dataclass(frozen=True)
class Gold:
    answer: str
    required_facts: tuple[str, ...] = ()
    forbidden_stale_facts: tuple[str, ...] = ()


@dataclass(frozen=True)
class SmbTask:
    """The fields are those of the task file. `sessions` are in the order of their ids."""

    id: str
    suite: str
    sessions: tuple[TaskSession, ...]
    question: str
    gold: Gold

    def transcript(self) -> str:
        return "\n".join(turn.content for session in self.sessions for turn in session.turns)
