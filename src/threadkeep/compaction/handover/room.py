"""Shares the room among the parts of a compacted request.

In the note:   standing, rules, facts, work; the `first` and `latest` requests, the other messages of the `user`,
               the rest of what they `pasted`, and the `agent`'s words.
As messages:   the turn to answer (`asked` if it is the user's, else `last step`), the `reply` before it, the `talk`
               and the other `recent` steps before that, and the system messages that are `carried` along.
"""

from collections import Counter

from threadkeep.compaction.layout import LEAST_REQUEST
from threadkeep.compaction.strategy import Job

WHOLE = 0.45
"""Of the room. A request up to this size stays word for word."""
REPLY = 0.20
MOST_NEEDED = 0.80
"""Beyond this, the next step would bring the next cut."""

# Round by round, each part is raised to this share of the room, if it wants that much and there is any left.
# A low target is for the cache's sake, and is no reason to lose these, so they may go beyond it.
_NEEDED = (
    {"asked": 0.25, "latest": 0.25, "first": 0.20, "rules": 0.40, "carried": 0.20, "standing": 0.20},
    {"asked": WHOLE, "last step": 0.08, "user": 0.10, "carried": WHOLE, "standing": 0.60},
    {"reply": REPLY, "work": 0.05, "user": 0.25, "agent": 0.10, "facts": 0.08},
    {"latest": WHOLE, "standing": 0.75, "carried": 0.60, "first": WHOLE, "rules": 0.70, "user": 0.50},
)
_USEFUL = {"agent": 0.12, "work": 0.20, "last step": 0.25, "recent": 0.06}
# These are shares of the target, and stay within it.
_WANTED = (
    {"talk": 0.20, "agent": 0.45, "facts": 0.12, "recent": 0.15},
    {"agent": 0.60, "work": 0.32, "pasted": 0.10},
    dict.fromkeys(("user", "agent", "asked", "latest", "first", "standing"), 1.0),
    {"last step": 0.60, "pasted": 0.25, "recent": 1.0},
)


def share(job: Job, fixed: int, wants: Counter[str], floors: Counter[str]) -> tuple[Counter[str], int]:
    """The tokens for each part, and the room that they take with the `fixed` ones."""
    granted = floors.copy()

    def raise_to(name: str, tokens: float, room: float) -> None:
        more = min(wants[name], max(int(tokens), LEAST_REQUEST)) - granted[name]
        granted[name] += max(0, min(more, int(room) - fixed - granted.total()))

    # A chat whose requests can never all stay would otherwise be cut a little at every turn.
    outgrown = wants["user"] > job.most * WHOLE or wants["left out"]
    ceiling = max(job.room, job.most * MOST_NEEDED)
    for name, part in (rung for rungs in _NEEDED for rung in rungs.items()):
        room = job.most if name in ("asked", "latest") else ceiling
        raise_to(name, part * (job.room if name == "user" and outgrown else job.most), room)
    for name in ("asked", "last step"):  # the model has not seen it yet, so it is whole if the budget can hold it
        if (rest := wants[name] - granted[name]) <= job.most - fixed - granted.total():
            granted[name], ceiling = wants[name], min(job.most, ceiling + rest)
    for name, part in _USEFUL.items():
        raise_to(name, part * job.most, ceiling)
    for name, part in (rung for rungs in _WANTED for rung in rungs.items()):
        raise_to(name, part * job.room, job.room)
    return granted, max(job.room, fixed + granted.total())
