"""Tasks made from a seed. Each split has a file in phrasings/, with topics and the frames that carry their clauses."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import cycle
from random import Random
from typing import Any, NamedTuple, TypeVar

from threadkeep.env.grading.wording import words
from threadkeep.env.task import AT, HiddenQuery, StatedValue, Task, turn_id
from threadkeep.extract.facts import Turn
from threadkeep.facts import USER

MIN_TURNS, MAX_TURNS = 4, 200

_BLANK = re.compile(r"\{(\w+)\}")
_SENTENCE_START = re.compile(r"(?:^|(?<=[^.][.!?] ))[a-z]")
_POINTS_ELSEWHERE = re.compile(r"[@#]|\b(?:it|its|they|them)\b")
_MOST_QUERIES, _QUERIES_A_TOPIC = 24, (3, 4, 5, 6)
_UNSETTLED = ("plan", "decision")
_ASKS = {"{date}": "When", "{time}": "When", "{weekday}": "When", "{person}": "Who", "{money}": "How much"}
_ASKS |= {"{city}": "Where", "{venue}": "Where", "{n}": "How many"}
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


class _Kind(NamedTuple):
    """A line of a topic. `called` is its subject as the user says it, such as "my aunt"."""

    called: str
    attribute: str
    type: str
    values: str
    clauses: str

    @property
    def subject(self) -> str:
        return re.sub("^(the|my|our) ", "", self.called)

    def wordings(self, mark: str, *, understood: bool) -> list[str]:
        """The clauses that start with this mark, or with none. Only an `understood` subject may be left out."""
        found = [(clause[0] * (clause[0] in "~>"), clause.lstrip("~>")) for clause in self.clauses.split("; ")]
        return [text for start, text in found if start == mark and (understood or "@" in text or "#" in text)]

    def as_the_users(self) -> _Kind | None:
        """Said with no word of its subject, as people often do, it is a fact about the user."""
        clauses = [clause for clause in self.clauses.split("; ") if not _POINTS_ELSEWHERE.search(clause)]
        kind = self._replace(called=USER, clauses="; ".join(clauses))
        return kind if clauses and self.called != USER and kind.wordings("", understood=True) else None

    def query(self, history: Sequence[StatedValue]) -> HiddenQuery:
        question = f"{_ASKS.get(self.values, 'What')} is the {self.attribute} of {self.called}?"
        return HiddenQuery(question, self.subject, self.attribute, self.type, tuple(history))


class _Line(NamedTuple):
    """A sentence about the query with index `query`."""

    query: int
    text: str
    value: str
    tentative: bool
    prompt: str
    """The assistant's question, if the sentence is a bare answer."""


@cache
def phrasings(name: str) -> dict[str, Any]:
    return tomllib.loads(files("threadkeep.env").joinpath("phrasings", f"{name}.toml").read_text(encoding="utf-8"))


def generate(seed: int, difficulty: str, split: str, turns: int | None = None) -> Task:
    level = _LEVELS[difficulty]
    length = turns or level.turns
    writer = _Writer(f"{split} {difficulty} {seed}", phrasings(split))
    kinds = writer.kinds(min(_MOST_QUERIES, round(length / level.turns_a_query)))
    said = writer.spread(writer.lines(kinds, list(_plots(writer, kinds, level))), length)
    histories: list[list[StatedValue]] = [[] for _ in kinds]
    for index, lines in enumerate(said):
        for line in lines:
            histories[line.query].append(StatedValue(index, line.text, line.value, (), line.tentative))
    queries = tuple(map(_Kind.query, kinds, histories))
    return Task(seed, difficulty, split, "", tuple(writer.conversation(said, kinds)), queries)


def _plots(writer: _Writer, kinds: Sequence[_Kind], level: _Level) -> Iterator[list[str]]:
    """For each query, the moves that the user makes: state, hedge, confirm, correct or withdraw."""
    corrected, tentative = round(level.corrected * len(kinds)), round(level.tentative * len(kinds))
    for n, kind in enumerate(kinds):
        if tentative and kind.type in _UNSETTLED:
            tentative -= 1
            yield ["hedge", "confirm"] if writer.chance(0.25) else ["hedge"]
        elif corrected:
            corrected -= 1
            if level.eventful and n and kind.type in _UNSETTLED and "{n}" not in kind.values and writer.chance(0.4):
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

    def __init__(self, seed: str, phrases: dict[str, Any]) -> None:
        self.phrases = phrases
        self._random = Random(seed).random
        self._used: set[frozenset[str]] = set()

    def chance(self, share: float) -> bool:
        return self._random() < share

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self._random() * len(items))]

    def shuffled(self, items: list[_Item]) -> list[_Item]:
        return sorted(items, key=lambda _: self._random())

    def fill(self, text: str, **given: str) -> str:
        pools = self.phrases["pools"]
        return _BLANK.sub(lambda blank: given.get(blank[1]) or self.fill(self.pick(pools[blank[1]])), text)

    def fresh(self, choices: str) -> str:
        """One of these, between slashes, that this conversation has not had, as long as such are easy to find."""
        for _ in range(30):
            if words(text := self.fill(self.pick(choices.split("/")))) not in self._used:
                break
        self._used.add(words(text))
        return text

    def kinds(self, number: int) -> list[_Kind]:
        """A few from each of a few topics, always with the topic's plan, so that something can be tentative."""
        found: list[_Kind] = []
        topics = iter(self.shuffled(list(self.phrases["topics"].values())))
        while len(found) < number:
            subjects, plan, *others = next(topics).splitlines()
            called = self.fresh(subjects)
            lines = [plan, *self.shuffled(others)][: self.pick(_QUERIES_A_TOPIC)]
            if called == USER or all(kind.called != called for kind in found):
                found += [_Kind(called, *line.split(" | ")) for line in lines]
        return self.shuffled(found[:number])

    def sentence(self, move: str, kind: _Kind, value: str, old: str = "", *, same: bool = False) -> str:
        """`same` says that the last statement was on this subject too, so that it needs no name."""
        unnamed = same and kind.called.startswith("the ")
        forms = ["the {} for @", "the {} of @", "@'s {}", *["the {}"] * 5 * unnamed]
        matter = ("my {}" if kind.called == USER else self.pick(forms)).format(kind.attribute)
        clauses, understood = self.phrases["any"], unnamed or kind.called == USER
        if move == "hedge" and (own := kind.wordings("~", understood=understood)) and self.chance(0.7):
            move, clauses = "unsure", own
        elif move == "correct" and (own := self._changes(kind, understood)) and self.chance(0.4):
            clauses = own
        elif self.chance(0.85):
            clauses = kind.wordings("", understood=understood)
        clause = self.fill(self.pick(clauses), matter=matter, old=old)
        clause = re.sub("@(?!')", "it", clause) if unnamed and self.chance(0.3) else clause
        text = self.fill(self.pick(self.phrases[move]), clause=clause, matter=matter, old=old)
        text = text.replace("@", kind.called).replace("#", kind.subject).replace("*", value)
        return re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", text)

    def _changes(self, kind: _Kind, understood: bool) -> list[str]:
        pool = _BLANK.match(kind.values)
        shared = self.phrases["changes"].get(pool and pool[1], [])
        return kind.wordings(">", understood=understood) + [text for text in shared if understood or "{" in text]

    def lines(self, kinds: list[_Kind], plots: Sequence[list[str]]) -> list[_Line]:
        """The moves of all the plots, mixed, with those of each in their order. Some `kinds` become the user's."""
        lines: list[_Line] = []
        values = [""] * len(kinds)
        for n in self.shuffled([n for n, plot in enumerate(plots) for _ in plot]):
            kind, move, old = kinds[n], plots[n].pop(0), values[n]
            value = values[n] = self.fresh(kind.values) if move == "correct" or not old else old
            same = bool(lines) and bool(lines[-1].value) and kinds[lines[-1].query].called == kind.called
            alone = not (same or old or plots[n]) and sum(other.attribute == kind.attribute for other in kinds) == 1
            if alone and (own := kind.as_the_users()) and self.chance(0.5):
                kind = kinds[n] = own
            bare = move == "state" and self.chance(0.08)
            prompt = re.sub(r"\b(?:my|our)\b", "your", self.sentence("ask", kind, value)) if bare else ""
            text = self.sentence("answers" if bare else move, kind, value, old, same=same)
            lines.append(_Line(n, text, "" if move == "withdraw" else value, move == "hedge", prompt))
        return lines

    def spread(self, lines: Sequence[_Line], length: int) -> list[list[_Line]]:
        """The lines of each turn. Some turns have two, and the turns left over have none."""
        turns: list[list[_Line]] = []
        for line in lines:
            if turns and _can_follow(line, turns[-1]) and self.chance(0.22):
                turns[-1].append(line)
            else:
                turns.append([line])
        told = iter(turns)
        return [next(told) if full else [] for full in self.shuffled([n < len(turns) for n in range(length)])]

    def decoy(self, kind: _Kind) -> str:
        """Now and then, a rival value in the very words of a fact, but supposed, quoted or denied. Else nothing."""
        value = self.fill(self.pick(kind.values.split("/")))
        return self.sentence("decoy", kind, value) if words(value) not in self._used and self.chance(0.4) else ""

    def conversation(self, said: Sequence[Sequence[_Line]], kinds: Sequence[_Kind]) -> Iterator[Turn]:
        phrases, reply, hurried = self.phrases, "", self.chance(0.15)
        noise = cycle(self.shuffled(phrases["noise"]))
        for index, lines in enumerate(said):
            previous, reply = reply, self.fill(self.pick(phrases["replies"]))
            if lines:
                previous = lines[0].prompt or previous
                parts = [self.pick(phrases["openers"])] if not lines[0].prompt and self.chance(0.4) else []
                first, *second = (line.text for line in lines)
                parts += [first[:-1] + ", and" if second and first[-1] == "." and self.chance(0.35) else first, *second]
                parts += [self.pick(phrases["closers"])] if self.chance(0.2) else []
                text = self.fill(" ".join(parts))
            elif not (text := self.decoy(self.pick(kinds))):
                text, _, reply = self.fill(next(noise)).partition(" | ")
            text = text.lower().rstrip(".") if hurried else _SENTENCE_START.sub(lambda start: start[0].upper(), text)
            yield Turn(turn_id(index), text, at=AT, previous=previous)
