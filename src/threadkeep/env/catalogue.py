"""The 30 fixed tasks, and which task a seed stands for."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from threadkeep.env.generator import MAX_TURNS, MIN_TURNS, generate
from threadkeep.env.task import AT, DIFFICULTIES, SPLITS, HiddenQuery, StatedValue, Task, turn_id
from threadkeep.errors import UsageError
from threadkeep.extract.facts import Turn

CANONICAL = {"easy": 1101, "medium": 2201, "hard": 3301}
FIXED = {first + n: difficulty for difficulty, first in CANONICAL.items() for n in range(10)}
"""The difficulty of each fixed seed."""
MAX_SEED = 2**63 - 1


def task_for(
    seed: int | None = None, difficulty: str | None = None, *, split: str | None = None, turns: int | None = None
) -> Task:
    """A fixed task, or a generated one for any other seed. With `split`, every seed generates.

    With no seed, it is the difficulty's canonical one. With no difficulty, generated tasks take the three in turn.
    """
    _check_choice("difficulty", difficulty, DIFFICULTIES)
    _check_choice("split", split, SPLITS)
    _check_number("seed", seed, 0, MAX_SEED)
    _check_number("turns", turns, MIN_TURNS, MAX_TURNS)
    seed = CANONICAL[difficulty or "easy"] if seed is None else seed
    if split or seed not in FIXED:
        return generate(seed, difficulty or DIFFICULTIES[seed % 3], split or "train", turns)
    if difficulty not in (None, FIXED[seed]):
        raise UsageError(f"Seed {seed} is a fixed {FIXED[seed]} task. Give a split to generate a {difficulty} one.")
    if turns is not None:
        raise UsageError(f"Seed {seed} is a fixed task, and so is its length. Give a split to generate one.")
    return _fixed(seed)


def _check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise UsageError(f"The {name} must be one of {', '.join(choices)}, not {value!r:.60}.")


def _check_number(name: str, value: object, least: int, most: int) -> None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most):
        raise UsageError(f"The {name} must be a whole number from {least} to {most}, not {value!r:.60}.")


@cache
def _fixed(seed: int) -> Task:
    data = tomllib.loads(files("threadkeep.env").joinpath("tasks", f"{seed}.toml").read_text(encoding="utf-8"))
    turns: list[Turn] = []
    previous = ""
    for line in data["conversation"].strip().splitlines():
        speaker, _, text = line.partition(": ")
        if speaker == "User":
            turns.append(Turn(turn_id(len(turns)), text, at=AT, previous=previous))
        previous = text if speaker == "Assistant" else ""
    queries = tuple(
        HiddenQuery(
            f["question"], f["subject"], f["attribute"], f["type"], tuple(_statement(v, turns) for v in f["values"])
        )
        for f in data["facts"]
    )
    asides = tuple(_statement(aside, turns) for aside in data.get("asides", ()))
    return Task(seed, FIXED[seed], "fixed", data["title"], tuple(turns), queries, asides)


def _statement(given: Mapping[str, Any], turns: Sequence[Turn]) -> StatedValue:
    [index] = (n for n, turn in enumerate(turns) if given["quote"] in turn.text)
    return StatedValue(
        index, given["quote"], given.get("value", ""), tuple(given.get("also", ())), given.get("tentative", False)
    )
