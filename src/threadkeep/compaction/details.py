"""The details that the agent is most likely to need next, each under the file or command that it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from threadkeep.compaction.checkpoint import Detail, detail_line
from threadkeep.compaction.scenes import Deed, Scene
from threadkeep.extract.gist import shorten
from threadkeep.extract.literals import labelled, literals
from threadkeep.extract.secrets import mask

# What an agent has used, it uses again; what it only saw, it mostly does not.
_CALL, _USER, _AGENT, _OUTPUT = 3.0, 2.0, 1.5, 1.0
_FILE, _CHANGED_FILE, _COMMAND = 6.0, 12.0, 1.5
_FADE = 6.0  # scenes after which a mention counts about a third
_CROWD = 25  # literals in one text, beyond which each counts for less
_SCENES, _CHARACTERS = 400, 1_500_000  # how far back we read
_CANDIDATES = 3000
_LONGEST_COMMAND = 110

_FROM_USER, _FROM_AGENT = ("the user gave", ""), ("the agent mentioned", "")
_FILE_VERBS = ("changed", "read")
_ORDER = ("changed", "read", "ran", "called", "searched")

_Source = tuple[str, str]
"""A verb and its target. A file is always under "read", so that reading and changing it make one line."""


@dataclass(slots=True)
class _Literal:
    shown: str
    source: _Source
    claim: float = 0.0
    """How strongly it belongs to that source."""
    score: float = 0.0


class Details:
    def __init__(self, scenes: Sequence[Scene], previous: Sequence[Detail], count: Callable[[str], int]) -> None:
        self._count = cache(count)
        self._literals: dict[str, _Literal] = {}
        self._sources: dict[_Source, float] = {}
        self._changed: set[str] = set()
        characters = 0
        for age, scene in enumerate(reversed(scenes[-_SCENES:])):
            characters += self._read(scene, _faded(age), outputs=characters < _CHARACTERS)
        self._restore(previous, _faded(len(scenes)))
        self._ranked = self._rank()

    def within(self, tokens: int, visible: str = "") -> list[Detail]:
        """The best that fit, less those that the request shows anyway."""
        known, shown = set(literals(visible)), ""
        groups: dict[_Source, list[str]] = {}
        for word, source in self._ranked:
            heading = source not in groups
            if word in known or (word and (word in shown or word in source[1])) or not (word or heading):
                continue
            text = self._literals[word].shown if word else ""
            cost = (self._heading_cost(source) if heading else 0) + (self._count(f" {text},") if word else 0)
            if cost <= tokens:
                tokens -= cost
                groups.setdefault(source, []).extend([text] if word else [])
                shown += f" {text} {source[1] if heading else ''}"
            elif tokens < 4:
                break
        details = [self._detail(source, words) for source, words in groups.items()]
        return sorted(details, key=lambda detail: _ORDER.index(detail.verb) if detail.verb in _ORDER else len(_ORDER))

    def _read(self, scene: Scene, weight: float, *, outputs: bool) -> int:
        """Returns the characters of output that it read."""
        if scene.role == "user":
            self._mention(mask(scene.request[:20_000]), _FROM_USER, _USER * weight, 0.1)
            return 0
        read = 0
        for deed in scene.deeds:
            if source := self._note(deed, weight):
                self._mention(deed.input, source, _CALL * weight, 1.0)
                if outputs:
                    self._mention(deed.output, source, _OUTPUT * weight, 1.0)
                    read += len(deed.output)
        self._mention(scene.said, _FROM_AGENT, _AGENT * weight, 0.0)
        return read

    def _note(self, deed: Deed, weight: float) -> _Source | None:
        """Scores what the deed touched, and returns the first of that."""
        sources = []
        for verb, target in deed.actions:
            if verb in _FILE_VERBS:
                source, worth = ("read", shorten(target, 300)), _FILE * weight
                if verb == "changed" and not deed.error:
                    self._changed.add(source[1])
                    worth = _CHANGED_FILE * weight**0.5  # what was changed stays of interest for long
            else:
                source, worth = (verb, shorten(target, _LONGEST_COMMAND)), _COMMAND * weight * (verb != "searched")
            self._sources[source] = self._sources.get(source, 0.0) + worth
            sources.append(source)
        return sources[0] if sources else None

    def _mention(self, text: str, source: _Source, weight: float, claim: float) -> None:
        words = labelled(text)
        weight *= min(1.0, _CROWD / max(1, len(words))) ** 0.5
        self._score(words.items(), source, weight, claim)

    def _score(self, words: Iterable[tuple[str, str]], source: _Source, weight: float, claim: float) -> None:
        # A symbol is best placed under a file, and a line that exists anyway costs no heading.
        claim *= weight * (4 if source[0] == "read" else 1)
        for word, shown in words:
            literal = self._literals.get(word) or self._literals.setdefault(word, _Literal(shown, source))
            literal.score += weight
            if claim > literal.claim:
                literal.shown, literal.source, literal.claim = shown, source, claim

    def _restore(self, previous: Sequence[Detail], weight: float) -> None:
        """A checkpoint keeps no scores, but its order stands for them."""
        for verb, target, words in previous:
            source = ("read" if verb in _FILE_VERBS else verb, target)
            if verb == "changed":
                self._changed.add(target)
            worth = {"changed": _CHANGED_FILE * weight**0.5, "read": _FILE * weight, "ran": _COMMAND * weight}
            self._sources[source] = self._sources.get(source, 0.0) + worth.get(verb, 0.0)
            for n, shown in enumerate(words):
                word = shown if "://" in shown else shown.rpartition("=")[2]
                self._score([(word, shown)], source, 2 * _CALL * weight / (1 + n / 8), 1.0 if target else 0.1)

    def _rank(self) -> list[tuple[str, _Source]]:
        """Literals, and sources for their own sake (with an empty word), by worth for their length."""
        ranked = [(each.score / (6 + len(word)) ** 0.7, word, each.source) for word, each in self._literals.items()]
        ranked += [
            (score / (6 + len(source[1])) ** 0.7, "", source) for source, score in self._sources.items() if score
        ]
        ranked.sort(key=lambda entry: -entry[0])
        return [(word, source) for _, word, source in ranked[:_CANDIDATES]]

    def _detail(self, source: _Source, words: list[str]) -> Detail:
        verb, target = source
        return Detail("changed" if verb == "read" and target in self._changed else verb, target, tuple(words))

    def _heading_cost(self, source: _Source) -> int:
        return self._count(detail_line(self._detail(source, []))) + 3


def _faded(age: int) -> float:
    return float((1 + age / _FADE) ** -1.5)
