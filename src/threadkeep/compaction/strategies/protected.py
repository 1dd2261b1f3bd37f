"""Goal and constraints in a core that no summary touches."""

from dataclasses import dataclass, field
from itertools import groupby

from threadkeep.compaction.checkpoint import rule_line
from threadkeep.compaction.handover.stated import Stated
from threadkeep.compaction.layout import Layout
from threadkeep.compaction.strategies.checkpoint import SummaryCheckpoint
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.extract.gist import shorten
from threadkeep.extract.goals import goal_change
from threadkeep.extract.secrets import mask

_MOST_CHANGES = 8

_Move = tuple[str, str]
"""A new goal and its reason."""


@dataclass
class Protected:
    """The core is the goal, its changes and the rules. It is re-asserted at the end of every checkpoint.

    The goal changes when the user says so in the conversation, when `goal=` differs from the last one, or through
    `update_goal`. Everything else is summarised, as by the `checkpoint` strategy.
    """

    rest: SummaryCheckpoint = field(default_factory=SummaryCheckpoint)
    _update: _Move | None = field(default=None, init=False)
    name = "protected"

    def update_goal(self, goal: str, reason: str = "") -> None:
        """Takes effect at the next compaction."""
        self._update = mask(goal), mask(reason)

    def compact(self, job: Job) -> Draft:
        layout = Layout(job)
        note, book, count = layout.note, Stated(layout.scenes, job), job.meter.text
        goal, changes = self._goal(layout)
        if not job.goal:
            layout.state_goal(layout.free // 2, goal)
        room = layout.free * 2 // 3 - 30
        kept = {rule for rule in book.ranked_rules if (room := room - count(f"{rule_line(rule)}\n")) >= 0}
        note.rules = [rule for rule in book.rules if rule in kept]
        note.changes = [line for line in reversed(changes) if (room := room - count(f"- {line}\n")) >= 0][::-1]
        closing = f'The goal and the rules above still hold. The goal: "{shorten(goal, 160)}"'
        note.closing = closing if goal and count(closing) < room else ""
        note.seen = "99:a1b2c3" if note.replaces and note.rules else ""
        return self.rest.laid_out(layout, tuple(book.sentences_apart))

    def _goal(self, layout: Layout) -> tuple[str, list[str]]:
        """The goal now, and how it came to be that."""
        previous, stated = layout.previous, layout.job.goal or ""
        goal, changes = previous.goal or stated or layout.first_request, list(previous.changes)
        first = layout.first_request
        later = [scene for scene in layout.scenes if scene.masked_request != first]
        said = [change for scene in later if scene.typed and (change := goal_change(scene.masked_typed))]
        callers = [*filter(None, [self._update]), (stated, "")]
        moves = _unlogged(said, [line for line in changes if not line.endswith(tuple(map(_to, callers)))])
        if self._update and not any(line.endswith(_to(self._update)) for line in changes):
            moves.append(self._update)
        elif stated and previous.goal not in ("", stated):
            moves.append((stated, ""))
        for move in moves:
            if move[0] != goal:
                changes.append(f'From "{shorten(goal, 120)}" {_to(move)}')
                goal = move[0]
        return goal, changes[-_MOST_CHANGES:]


def _to(move: _Move) -> str:
    new, reason = move
    return f'to "{shorten(new, 200)}"' + (f', because "{shorten(reason, 200)}"' if reason else "")


def _unlogged(said: list[_Move], logged: list[str]) -> list[_Move]:
    """The turns that a compaction kept are read again by the next. A user may also return to an earlier goal."""
    moves = [next(same) for _, same in groupby(said, lambda move: move[0])]
    for n in range(min(len(moves), len(logged)), 0, -1):
        if all(line.endswith(_to(move)) for line, move in zip(logged[-n:], moves, strict=False)):
            return moves[n:]
    return moves
