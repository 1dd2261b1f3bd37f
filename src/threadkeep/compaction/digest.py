"""The digest: what was asked, done, found and failed, in order. The older an entry, the less room it gets."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from threadkeep.compaction.checkpoint import Entry, entry_line, quote
from threadkeep.compaction.scenes import RECENT, Deed, Scene
from threadkeep.extract.gist import closing_question, reply_gist, request_gist, shorten
from threadkeep.extract.secrets import mask
from threadkeep.extract.todos import Todos, is_planning

_USER, _ANSWER, _FINDING, _DID, _FAILED = "User asked", "Agent answered", "Agent noted", "Did", "Failed"
SUMMARY = "Summary"
"""The label of an entry that a model wrote."""

_GAP = Entry("Earlier", "older entries were left out")
_WORTH = {SUMMARY: 30.0, _USER: 3.0, _ANSWER: 1.8, _DID: 1.5, _FINDING: 1.0, _FAILED: 1.0}
_SHORT_ANSWER = re.compile(r"[^.!,\n]{1,20}[.!,\n]|.{1,60}\Z")
_FOLDERS = re.compile(r"(?<![\w.:/~-])[\w.~-]*+(?:/[\w.@-]++(?=/)){3,}+/")
_STRETCH = 12  # scenes of work that one line sums up
_OLD_REQUESTS = 40  # that are read from before the recent scenes
_TRIES = 20  # entries that do not fit, after which the room counts as full
_FADE = 12  # entries after which one is worth half


class _Candidate(NamedTuple):
    entry: Entry | int
    """A number stands for what was said in that scene, which is read only if there is room for it."""
    worth: float


class Digest:
    """`apart` is the user's sentences that stand elsewhere, or must stand nowhere. `goal` is the scene that set it."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        previous: Sequence[Entry],
        apart: Collection[str],
        goal: int | None,
        count: Callable[[str], int],
    ) -> None:
        self._scenes, self._apart, self._goal = scenes, apart, goal
        self._count = cache(count)
        self._incomplete = _GAP in previous or len(scenes) > RECENT
        self._restored = [
            _Candidate(entry, _WORTH[entry.label])
            for entry in previous
            if entry.label in _WORTH
            and not (entry.label == _USER and any(sentence in entry.text for sentence in apart))
        ]
        self._turn, self._finding = cache(self._read_turn), cache(self._read_finding)

    def within(self, tokens: int, end: int) -> list[Entry]:
        """The best entries that fit about the scenes before `end`."""
        candidates = [*self._restored, *self._candidates(end)]
        worth = [each.worth / (1 + (len(candidates) - n) / _FADE) for n, each in enumerate(candidates)]
        chosen: dict[Entry, int] = {}
        tokens, misses = tokens - self._cost(_GAP), 0
        for n in sorted(range(len(candidates)), key=lambda n: -worth[n]):
            if not (entry := self._entry(candidates[n])) or entry in chosen:
                continue
            if (cost := self._cost(entry)) <= tokens:
                chosen[entry] = n
                tokens -= cost
            elif tokens < 12 or (misses := misses + 1) == _TRIES:
                break
        entries = sorted(chosen, key=chosen.__getitem__)
        oldest = next(filter(None, map(self._entry, candidates)), None)
        return [_GAP, *entries] if entries and (self._incomplete or oldest not in chosen) else entries

    def _entry(self, candidate: _Candidate) -> Entry | None:
        return self._turn(candidate.entry) if isinstance(candidate.entry, int) else candidate.entry

    def _cost(self, entry: Entry) -> int:
        return self._count(entry_line(entry)) + 1

    def _candidates(self, end: int) -> Iterator[_Candidate]:
        deeds: list[Deed] = []
        start = begun = max(0, end - RECENT)
        asked = (n for n in reversed(range(start)) if self._scenes[n].request)
        for n in sorted(islice(asked, _OLD_REQUESTS)):
            yield from self._said(n)
        for n in range(start, end):
            scene = self._scenes[n]
            if deeds and (not scene.deeds or n - begun >= _STRETCH):
                yield from _work(deeds)
                deeds = []
            if not deeds:
                begun = n
            yield from self._said(n)
            deeds += scene.deeds
        yield from _work(deeds)

    def _said(self, n: int) -> list[_Candidate]:
        scene = self._scenes[n]
        if scene.role == "user":
            return [_Candidate(n, _WORTH[_USER])] if scene.request and n != self._goal else []
        return self._finding(n) if scene.deeds else [_Candidate(n, _WORTH[_ANSWER])] if scene.said else []

    def _read_finding(self, n: int) -> list[_Candidate]:
        text, telling = reply_gist(self._scenes[n].said, self._length(n))
        return [_Candidate(Entry(_FINDING, quote(text)), _WORTH[_FINDING] * telling)] if telling > 0.6 else []

    def _read_turn(self, n: int) -> Entry | None:
        scene, length = self._scenes[n], self._length(n)
        if scene.role == "user":
            text = request_gist(mask(scene.typed[:20_000]), length, self._apart)
            if not scene.typed.strip():
                text = f"pasted {quote(shorten(mask(scene.request[:2000]), length // 2))}"
            return Entry(_USER, shorten(text, length)) if text else None
        text = reply_gist(scene.said, length)[0]
        # A reply of "yes" or "2" means nothing without the question.
        following = self._scenes[n + 1].request if n + 1 < len(self._scenes) else ""
        question = shorten(closing_question(scene.said), length) if _SHORT_ANSWER.match(following) else ""
        text = text if question in text else f"{text} … {question}"
        return Entry(_ANSWER, quote(text)) if text else None

    def _length(self, n: int) -> int:
        age = len(self._scenes) - n
        return 260 if age < 40 else 180 if age < 160 else 130


def open_todos(scenes: Sequence[Scene], previous: Sequence[str]) -> list[str]:
    todos = Todos(previous)
    for scene in scenes[-RECENT:]:
        if scene.role == "assistant":
            todos.read_text(scene.said)
            for deed in scene.deeds:
                if is_planning(deed.tool) and not deed.flagged:
                    todos.read_call(deed.arguments, deed.result)
    return [shorten(mask(todo), 160) for todo in todos.open]


def _work(deeds: list[Deed]) -> Iterator[_Candidate]:
    """One line for a stretch of work, and one for each of its last failures."""
    done: dict[str, dict[str, None]] = {}
    failures: dict[str, str] = {}
    recovered = set()
    for deed in deeds:
        for verb, target in deed.actions:
            name = target.rpartition("/")[2] if verb in ("changed", "read") else target
            name = _briefly(name.partition("(")[0] if verb == "called" else name, 60)
            if deed.error:
                failures[name] = deed.error
                recovered.discard(name)
            else:
                done.setdefault(verb, {})[name] = None
                recovered.add(name)
    for name, error in list(failures.items())[-2:]:
        text = f"{quote(name)} with {quote(_briefly(error, 140))}" + ("; it later worked" if name in recovered else "")
        yield _Candidate(Entry(_FAILED, text), _WORTH[_FAILED] * (0.5 if name in recovered else 1))
    changed = done.get("changed", {})
    read = {name: None for name in done.get("read", {}) if name not in changed}
    lists = (("read", read, 3), ("changed", changed, 6), ("called", done.get("called"), 4), ("ran", done.get("ran"), 2))
    parts = [_listed(verb, list(names), most) for verb, names, most in lists if names]
    if parts:
        yield _Candidate(Entry(_DID, "; ".join(parts)), _WORTH[_DID] * (1 if changed or "called" in done else 0.5))


def _briefly(text: str, characters: int) -> str:
    """Details holds the paths in full. Here they would crowd out what is said about them."""
    return shorten(_FOLDERS.sub("…/", text[:2000]), characters)


def _listed(verb: str, names: list[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"{verb} {', '.join(map(quote, names[-most:])) if verb == 'ran' else quote(', '.join(names[-most:]))}{more}"
