"""Tasks made from a seed. What can be asked is in phrasings/queries.toml, and each split has a file of its words."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from itertools import cycle
from random import Random
from typing import Any, NamedTuple, TypeVar

from threadkeep.env.task import Query, Statement, Task, turn_id
from threadkeep.extract.facts import Turn

MIN_TURNS, MAX_TURNS = 4, 200

_AT = datetime(2026, 1, 5, 9, tzinfo=UTC)
_BLANK = re.compile(r"\{(\w+)\}")
_MOST_QUERIES = 24
_Item = TypeVar("_Item")


class _Level(NamedTuple):
    turns: int
    turns_a_query: float
    corrected: float
    """This and `tentative` are shares of the queries."""
    tentative: float
    eventful: bool
    """Whether there are second corrections and withdrawals."""


_LEVELS = {
    "easy": _Level(12, 2, 0, 0, False),
    "medium": _Level(16, 2.3, 0.3, 0.2, False),
    "hard": _Level(26, 3.2, 0.6, 0.15, True),
}


@dataclass(frozen=True, slots=True)
class _Line:
    """A sentence about the query with index `query`."""

    query: int
    text: str
    value: str
    tentative: bool
    prompt: str = ""
    """The assistant's question, if the sentence is a bare answer."""


@cache
def phrasings(name: str) -> dict[str, Any]:
    return tomllib.loads(files("threadkeep.env").joinpath("phrasings", f"{name}.toml").read_text(encoding="utf-8"))


def generate(seed: int, difficulty: str, split: str, turns: int | None = None) -> Task:
    level = _LEVELS[difficulty]
    length = turns or level.turns
    writer = _Writer(f"{split} {difficulty} {seed}", phrasings(split))
    names = writer.shuffled(list(phrasings("queries")))[: min(_MOST_QUERIES, round(length / level.turns_a_query))]
    stories = [
        writer.story(n, name, moves)
        for n, (name, moves) in enumerate(zip(names, _plots(writer, names, level), strict=True))
    ]
    said = writer.spread(writer.interleaved([lines for _, lines in stories]), length)
    histories: list[list[Statement]] = [[] for _ in names]
    for index, lines in enumerate(said):
        for line in lines:
            histories[line.query].append(Statement(index, line.text, line.value, (), line.tentative))
    queries = tuple(Query(*head, tuple(history)) for (head, _), history in zip(stories, histories, strict=True))
    return Task(seed, difficulty, split, "", _AT, tuple(writer.conversation(said)), queries)


def _plots(writer: _Writer, names: Sequence[str], level: _Level) -> Iterator[list[str]]:
    """For each query, the moves that the user makes: state, hedge, correct or withdraw."""
    corrected, tentative = round(level.corrected * len(names)), round(level.tentative * len(names))
    for name in names:
        can = writer.words["say"][name]
        if tentative and "hedge" in can:
            tentative -= 1
            yield ["hedge", "state"] if writer.chance(0.25) else ["hedge"]
        elif corrected and "correct" in can:
            corrected -= 1
            if level.eventful and "withdraw" in can and writer.chance(0.5) and len(names) > 1:
                yield ["state", "withdraw"]
            else:
                yield ["state", "correct", "correct"] if level.eventful and writer.chance(0.3) else ["state", "correct"]
        else:
            yield ["state"]


def _can_follow(line: _Line, turn: Sequence[_Line]) -> bool:
    """A withdrawal stands alone, since one operation cannot both delete and write."""
    return len(turn) == 1 and turn[0].query != line.query and not line.prompt and bool(line.value and turn[0].value)


class _Writer:
    """Draws only through `Random.random`, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: str, words: dict[str, Any]) -> None:
        self.words = words
        self._random = Random(seed).random
        self._used: set[str] = set()

    def chance(self, share: float) -> bool:
        return self._random() < share

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self._random() * len(items))]

    def shuffled(self, items: list[_Item]) -> list[_Item]:
        return sorted(items, key=lambda _: self._random())

    def fill(self, text: str, **given: str) -> str:
        return _BLANK.sub(lambda blank: given.get(blank[1]) or self.fresh(self.words["pools"][blank[1]]), text)

    def fresh(self, choices: Sequence[str]) -> str:
        """One that this conversation has not had, as long as such are easy to find."""
        for _ in range(30):
            choice = self.pick(choices)
            if (text := self.fill(choice) if "{" in choice else choice) not in self._used:
                break
        if len(text) > 2:
            self._used.add(text)
        return text

    def story(self, index: int, name: str, moves: Sequence[str]) -> tuple[tuple[str, str, str, str], list[_Line]]:
        query, say = phrasings("queries")[name], self.words["say"][name]
        subject, value, lines = self.fill(query["subject"]), "", []
        for n, move in enumerate(moves):
            old = value
            if move == "correct" or n == 0:
                value = self.fresh(self.words["pools"][query["values"]])
            bare = moves[0] == move == "state" and "ask" in say and self.chance(0.2)
            prompt = self.fill(self.pick(say["ask"]), it=subject) if bare else ""
            text = self.fill(self.pick(self.words["answers"] if bare else say[move]), it=subject, value=value, old=old)
            text = re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", text[0].upper() + text[1:])
            lines.append(_Line(index, text, "" if move == "withdraw" else value, move == "hedge", prompt))
        return (self.fill(query["question"], it=subject), subject, query["attribute"], query["type"]), lines

    def interleaved(self, stories: Sequence[Sequence[_Line]]) -> list[_Line]:
        """All the lines, with those of each story in their order."""
        waiting = [iter(lines) for lines in stories]
        return [next(waiting[n]) for n in self.shuffled([n for n, lines in enumerate(stories) for _ in lines])]

    def spread(self, lines: Sequence[_Line], length: int) -> list[list[_Line]]:
        """The lines of each turn. Some turns have two, and the turns left over have none."""
        turns: list[list[_Line]] = []
        for line in lines:
            if turns and _can_follow(line, turns[-1]) and self.chance(0.15):
                turns[-1].append(line)
            else:
                turns.append([line])
        told = iter(turns)
        return [next(told) if full else [] for full in self.shuffled([n < len(turns) for n in range(length)])]

    def conversation(self, said: Sequence[Sequence[_Line]]) -> Iterator[Turn]:
        words, reply, hurried = self.words, "", self.chance(0.15)
        noise = cycle(self.shuffled(words["noise"]))
        for index, lines in enumerate(said):
            if lines:
                previous = f"{reply} {lines[0].prompt}".strip()
                parts = [self.pick(words["openers"])] if not lines[0].prompt and self.chance(0.3) else []
                parts += (line.text for line in lines)
                parts += [self.pick(words["closers"])] if self.chance(0.25) else []
                text, reply = " ".join(parts), self.fill(self.pick(words["replies"]))
            else:
                previous = reply
                text, _, reply = self.fill(next(noise)).partition(" | ")
            yield Turn(turn_id(index), text.lower().rstrip(".") if hurried else text, at=_AT, previous=previous)
