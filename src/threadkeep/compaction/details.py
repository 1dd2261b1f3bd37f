"""The details that the agent is most likely to need next, each under the file or command that it came from."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from threadkeep.compaction.checkpoint import Detail, detail_line
from threadkeep.compaction.scenes import RECENT, Deed, Scene
from threadkeep.extract.gist import shorten
from threadkeep.extract.literals import json_keys, literals
from threadkeep.extract.secrets import mask

# The worth of one mention. What an agent has used, it uses again; what scrolled past, it mostly does not.
_IN_CALL, _BY_USER, _BY_AGENT = 3.0, 2.0, 2.5
_IN_OUTPUT = {"read": 1.0, "called": 1.0, "ran": 0.35, "searched": 0.35}
_USED_BEFORE, _CONSTANT, _WITH_DIGITS = 2.0, 1.5, 0.6  # factors
# The worth of naming a source for its own sake.
_SOURCE = {"changed": 16.0, "read": 8.0, "ran": 0.8, "called": 1.5, "searched": 0.0}

_FADE = 6.0  # scenes after which a mention counts about a third
_CROWD = 25  # literals in one text, beyond which each counts for less
_LONG_LINE = 80  # literals under one source, at which one more is worth half
_CHARACTERS, _CANDIDATES, _SEARCHED = 1_500_000, 2000, 20_000  # bounds on the work
_LONGEST_PATH, _LONGEST_COMMAND = 300, 70

_FROM_USER, _FROM_AGENT = ("the user gave", ""), ("the agent mentioned", "")
_FILE_VERBS = ("changed", "read")
_ORDER = (*_FILE_VERBS, "ran", "called", "searched")

_Source = tuple[str, str]
"""A verb and its target. A file is always under "read", so that reading and changing it make one line."""


@dataclass(slots=True)
class _Literal:
    shown: str
    source: _Source
    claim: float = 0.0
    """How strongly it belongs to that source."""
    score: float = 0.0
    used: bool = False


class Details:
    def __init__(self, scenes: Sequence[Scene], previous: Sequence[Detail], count: Callable[[str], int]) -> None:
        self._count = cache(count)
        self._literals: dict[str, _Literal] = {}
        self._sources = defaultdict[_Source, float](float)
        self._changed: set[str] = set()
        self._unread = _CHARACTERS
        for age, scene in enumerate(reversed(scenes[-RECENT:])):
            self._read(scene, _faded(age))
        self._restore(previous, _faded(len(scenes)))
        self._ranked = self._rank()

    def within(self, tokens: int, visible: str = "") -> list[Detail]:
        """The best that fit, less those that the request shows anyway."""
        known, shown = literals(visible), visible[-_SEARCHED:]
        groups: dict[_Source, list[str]] = {}
        placed: dict[str, _Source] = {}
        for word, source in self._ranked:
            heading = source not in groups
            if (word in known or word in shown or word in source[1]) if word else not heading:
                continue
            text = self._literals[word].shown if word else ""
            # A longer name shows the shorter ones within it, so they give up their place.
            within = [part for part in _parts(word) if part in placed]
            cost = self._cost(text, source, groups.get(source)) - sum(self._count(f" {part}") for part in within)
            if cost <= tokens:
                tokens -= cost
                for part in within:
                    groups[placed.pop(part)].remove(part)
                groups.setdefault(source, []).extend([text] if word else [])
                placed |= {word: source} if word == text != "" else {}
                shown += f" {text} {source[1] if heading else ''}"
            elif tokens < 2:
                break
        groups = {source: words for source, words in groups.items() if words or self._sources.get(source)}
        details = [self._detail(source, words) for source, words in groups.items()]
        return sorted(details, key=lambda detail: _ORDER.index(detail.verb) if detail.verb in _ORDER else len(_ORDER))

    def _read(self, scene: Scene, weight: float) -> None:
        if scene.role == "user":
            self._mention(mask(scene.request[:20_000]), _FROM_USER, _BY_USER * weight)
            return
        for deed in scene.deeds:
            if sources := self._touched(deed, weight):
                self._mention(deed.input, sources[0], _IN_CALL * weight, used=True)
                if self._unread > 0:
                    self._unread -= len(deed.output)
                    self._mention(deed.output, sources[0], _IN_OUTPUT[sources[0][0]] * weight)
        self._mention(scene.said, _FROM_AGENT, _BY_AGENT * weight)

    def _touched(self, deed: Deed, weight: float) -> list[_Source]:
        # A file that could not be read or changed may not even exist.
        actions = [(verb, target) for verb, target in deed.actions if not (deed.error and verb in _FILE_VERBS)]
        return [self._source(verb, target, weight) for verb, target in actions]

    def _source(self, verb: str, target: str, weight: float) -> _Source:
        is_file = verb in _FILE_VERBS
        source = ("read" if is_file else verb, shorten(target, _LONGEST_PATH if is_file else _LONGEST_COMMAND))
        if verb == "changed":
            self._changed.add(source[1])
        # An agent comes back to a file long after it has forgotten a command.
        self._sources[source] += _SOURCE.get(verb, 0.0) * (weight**0.5 if is_file else weight)
        return source

    def _mention(self, text: str, source: _Source, weight: float, *, used: bool = False) -> None:
        words, keys = literals(text), json_keys(text)
        weight *= min(1.0, _CROWD / max(1, len(words))) ** 0.4
        # A bare number means something from the user or beside its key, and nothing out of a log or a reply.
        numbers = used or keys or source == _FROM_USER
        for word, times in words.items():
            if not (numbers or any(map(str.isalpha, word))):
                continue
            shown = f"{keys[word]}={word}" if word in keys else word
            self._score(word, shown, source, weight * times**0.3).used |= used

    def _score(self, word: str, shown: str, source: _Source, weight: float) -> _Literal:
        literal = self._literals.get(word) or self._literals.setdefault(word, _Literal(shown, source))
        literal.score += weight
        # A symbol is best placed under a file, and under no source only if it has no other.
        claim = weight * (4 if source[0] == "read" else 1 if source[1] else 0.001)
        if claim > literal.claim:
            literal.shown, literal.source, literal.claim = shown, source, claim
        return literal

    def _restore(self, previous: Sequence[Detail], weight: float) -> None:
        """A checkpoint keeps no scores, but its order stands for them."""
        for verb, target, words in previous:
            source = self._source(verb, target, weight)
            for n, shown in enumerate(words):
                word = shown if "://" in shown else shown.rpartition("=")[2]
                self._score(word, shown, source, 2 * _IN_CALL * weight / (1 + n / 8))

    def _rank(self) -> list[tuple[str, _Source]]:
        """Literals, and sources for their own sake (with an empty word), by worth for their length."""
        worth = {word: _worth(word, literal) for word, literal in self._literals.items()}
        ranked = [(score / _length(source[1]), "", source) for source, score in self._sources.items() if score]
        listed = Counter[_Source]()
        for word in heapq.nlargest(_CANDIDATES, worth, key=worth.__getitem__):
            source = self._literals[word].source
            listed[source] += 1
            ranked.append((worth[word] / (1 + listed[source] / _LONG_LINE), word, source))
        return [(word, source) for _, word, source in sorted(ranked, key=lambda entry: -entry[0])]

    def _detail(self, source: _Source, words: list[str]) -> Detail:
        verb, target = source
        return Detail("changed" if verb == "read" and target in self._changed else verb, target, tuple(words))

    def _cost(self, text: str, source: _Source, listed: list[str] | None) -> int:
        heading = self._count(detail_line(self._detail(source, [])) + "\n") if listed is None else 0
        return heading + (self._count(f" {text}") + (0 if listed else 2) if text else 0)


def _parts(word: str) -> list[str]:
    """What a dotted name or a path begins and ends with."""
    cuts = [n for n, character in enumerate(word) if character in "./"]
    return list({*(word[:n] for n in cuts), *(word[n + 1 :] for n in cuts)})


def _worth(word: str, literal: _Literal) -> float:
    # In code, a word with digits is seldom typed again. From a person or a service, it is an id.
    incidental = literal.source[0] in ("read", "ran", "searched") and any(map(str.isdigit, word))
    factor = (_USED_BEFORE if literal.used else 1) * (
        _WITH_DIGITS if incidental else _CONSTANT if word.isupper() else 1
    )
    return literal.score * factor / _length(word)


def _length(word: str) -> float:
    return float((6 + len(word)) ** 0.7)


def _faded(age: int) -> float:
    return float((1 + age / _FADE) ** -1.5)
