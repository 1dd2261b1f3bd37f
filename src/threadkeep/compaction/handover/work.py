"""The state of the work: what was changed, how the last run of each command went, and what is open.

It holds only what the log shows. Where that leaves doubt, a line of the output is quoted and no verdict is given.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice

from threadkeep.compaction.checkpoint import CHANGED, TO_DO, Entry, entry_line, quote, quote_lines
from threadkeep.compaction.scenes import Scene, ToolUse
from threadkeep.extract.actions import Action, is_check, process_polled, process_started
from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.errors import error_lines, exit_code
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.extract.todos import Todos, is_planning

W = dict(full=6, diffs=1, diffchars=700, seen=12, chars=240)
_DELETED, _RAN, _CALLED, _DIFF = "Deleted", "Last run of", "Last call of", "Latest edit of"
_READ, _SEEN = "Read", "Named in output"
_DOUBTFUL = f"{TO_DO}, unless the user has since said otherwise"
_STALE = "; files were changed after that"
_FAILED = "» failed with «"
_RECENT = 400  # scenes whose output is read

_QUOTED = re.compile(r"«([^»]*)»")
_RUNNING = re.compile(r"still running as «([^»]*)»")
_FILTERS = re.compile(r"(?: 2>&1)?(?: \| (?:head|tail|tee)\b[^&;]*)?\Z")
_PATH = re.compile(r"(?<![\w./~@:-])[\w.~@-]*+(?:/[\w.@-]++)++(?<=\w)")
_EXTENSION = re.compile(r"\w\.[a-z]{1,4}\Z")
_EDIT_FAILED = re.compile(r"apply_patch verification failed|Failed to (?:find|read|apply)|invalid (?:patch|hunk)", re.I)
_HARNESS = re.compile(r"</?\w+>|Output:|(?:Chunk ID|Wall time|Original token count|Exit code):|Process exited ")


class Work:
    def __init__(self, scenes: Sequence[Scene], previous: Sequence[Entry], count: Callable[[str], int]) -> None:
        self._count = count
        # By label and subject, the oldest first. A result is read only if there is room to tell of it.
        self._told: dict[tuple[str, str], Entry | tuple[int, ToolUse, Action]] = {}
        self._files: dict[str, str] = {}
        self._paths: dict[str, list[str]] = {}
        self._processes: dict[str, str] = {}
        self._changed_at, self._asked_since = -2, False
        self._restore(previous)
        self._todos = Todos(entry.text.strip("«»") for entry in previous if entry.label.startswith(TO_DO))
        for n, scene in enumerate(scenes):
            if scene.role == "user" and self._todos.open and not is_chatter(scene.typed):
                self._todos.read_request(scene.typed)
                self._asked_since = True
            elif scene.role == "assistant" and "- [" in scene.step[0].text and self._todos.read_text(scene.said):
                self._asked_since = False
            for use in scene.uses:
                self._read(n, use, closely=n >= len(scenes) - _RECENT)

    def within(self, tokens: int, without: Collection[int] = ()) -> list[Entry]:
        """What fits, the most needed first. The results in the scenes `without` are still to be seen there."""
        told: list[Entry] = []
        kinds = [(share, iter(entries)) for share, entries in self._by_need(without)]
        for share, entries in kinds:  # a kind that fills its share waits for what the others leave
            room = int(tokens * share)
            for entry in entries:
                if (cost := self._count(entry_line(entry)) + 1) > room:
                    kinds += [(1.0, chain([entry], entries))] if share < 1 else []
                    break
                told.append(entry)
                room, tokens = room - cost, tokens - cost
        order = (CHANGED, _DELETED, _READ, _SEEN, _DIFF, _CALLED, _RAN, TO_DO, _DOUBTFUL)
        age = {key: n for n, key in enumerate(self._told)}
        return sorted(told, key=lambda e: (order.index(e.label), age.get(_key(e.label, _subject(e)), 0)))

    def _by_need(self, without: Collection[int]) -> Iterator[tuple[float, Iterable[Entry]]]:
        """Each kind with the share that it may take of what is left."""

        def newest(*labels: str, checks: bool | None = None) -> Iterator[Entry]:
            for (label, subject), told in reversed(self._told.items()):
                if label in labels and checks in (None, is_check(subject)):
                    if isinstance(told, Entry):
                        yield self._dated(told, -1)
                    elif told[0] not in without or label in (CHANGED, _DELETED):
                        yield self._dated(_entry(label, *told[1:]), told[0])

        label = _DOUBTFUL if self._asked_since else TO_DO
        yield 0.4, (Entry(label, quote(shorten(mask(todo), 200))) for todo in self._todos.open)
        yield 0.5, newest(CHANGED, _DELETED)
        yield 0.4, newest(_RAN, checks=True)
        yield 0.3, (entry for entry in islice(newest(_CALLED), 500) if _FAILED in entry.text)
        yield 0.5, self._by_folder(_READ)
        yield 0.4, islice(self._by_folder(_SEEN), 6)
        yield 0.6, (entry for entry in newest(_CALLED) if _FAILED not in entry.text)
        yield 0.4, islice(newest(_RAN, checks=False), 6)
        yield 0.6, islice(newest(_DIFF), 6)

    def _dated(self, entry: Entry, at: int) -> Entry:
        stale = entry.label == _RAN and at < self._changed_at and is_check(_subject(entry))
        return Entry(entry.label, entry.text.removesuffix(_STALE) + _STALE) if stale else entry

    def _restore(self, previous: Sequence[Entry]) -> None:
        self._asked_since = any(entry.label == _DOUBTFUL for entry in previous)
        for entry in previous:
            if entry.label in (CHANGED, _DELETED, _RAN, _CALLED, _DIFF):
                self._told[_key(entry.label, _subject(entry))] = entry
                if entry.label in (CHANGED, _DELETED):
                    self._known_as(_subject(entry))
                self._processes |= dict.fromkeys(_RUNNING.findall(entry.text), _subject(entry))
        for entry in reversed(previous):
            if entry.label in (_READ, _SEEN):
                names, folder, *_ = (*_QUOTED.findall(entry.text), "", "")
                for name in reversed(names.split(", ")):
                    self._name(folder + name, entry.label)

    def _read(self, n: int, use: ToolUse, *, closely: bool) -> None:
        if use.refusal is not None:
            return
        if is_planning(use.tool) and not use.flagged:
            self._todos.read_call(use.arguments, use.result)
            self._asked_since = False
        polled = self._processes.get(process_polled(use.arguments))
        actions = [Action("ran", polled)] if polled else use.actions
        if len(commands := [action.target for action in actions if action.verb == "ran"]) > 1:
            actions = [*(action for action in actions if action.verb != "ran"), Action("ran", "; ".join(commands))]
        for action in actions:
            if action.verb in ("changed", "deleted"):
                self._read_change(n, use, action, alone=not commands)
            elif action.verb == "read" and not use.flagged:
                self._name(action.target, _READ)
            elif action.verb in ("ran", "called"):
                self._tell(_RAN if action.verb == "ran" else _CALLED, n, use, action)
                self._processes |= {process: _short(action.target)} if (process := process_started(use.result)) else {}
        if closely and any(action.verb in ("searched", "ran") for action in actions):
            paths = [path for path in dict.fromkeys(_PATH.findall(use.result[:6000])) if _EXTENSION.search(path)]
            for path in reversed(paths[: W["seen"]]):
                self._name(path, _SEEN)

    def _read_change(self, n: int, use: ToolUse, action: Action, *, alone: bool) -> None:
        if (alone and use.error) or _EDIT_FAILED.search(use.result[:600]):
            return
        action = action._replace(target=self._known_as(action.target))
        for label in (CHANGED, _DELETED, _DIFF):
            self._told.pop(_key(label, action.target), None)
        self._tell(CHANGED if action.verb == "changed" else _DELETED, n, use, action)
        if action.diff:
            self._tell(_DIFF, n, use, action)
        self._changed_at = n

    def _tell(self, label: str, n: int, use: ToolUse, action: Action) -> None:
        key = _key(label, action.target)
        self._told.pop(key, None)
        self._told[key] = n, use, action

    def _name(self, path: str, label: str) -> None:
        path = self._known_as(path)
        self._files[path] = _READ if self._files.pop(path, None) == _READ else label

    def _known_as(self, path: str) -> str:
        """One file may be named from the root and from the working folder. Its first name stays."""
        path = path.removeprefix("./")
        same = self._paths.setdefault(path.rpartition("/")[2], [])
        known = [each for each in same if f"/{each}".endswith(f"/{path}") or path.endswith(f"/{each}")]
        if path not in same and len(known) != 1:
            same.append(path)
        return path if path in same else known[0]

    @cached_property
    def _folders(self) -> dict[tuple[str, str], list[str]]:
        """The names of the files that were only read or named, the latest first. A name that stands above is left out."""
        named = {path.rpartition("/")[2] for label, path in self._told if label in (CHANGED, _DELETED)}
        changed = {path for _, path in self._told}
        named |= {path.rpartition("/")[2] for path, label in self._files.items() if label == _READ}
        folders: dict[tuple[str, str], list[str]] = {}
        for path, label in reversed(self._files.items()):
            folder, slash, name = path.rpartition("/")
            if path not in changed and (label == _READ or name not in named):
                folders.setdefault((label, folder + slash), []).append(name)
                named.add(name)
        return folders

    def _by_folder(self, wanted: str) -> Iterator[Entry]:
        for (label, folder), names in self._folders.items():
            for n in range(0, len(names) if label == wanted else 0, 6):
                listed = mask(", ".join(names[n : n + 6]))
                one = len(names[n : n + 6]) == 1 or not folder
                yield Entry(label, quote(mask(folder) + listed) if one else f"{quote(listed)} in {quote(mask(folder))}")


def _key(label: str, target: str) -> tuple[str, str]:
    """A check is the same check however its output is filtered."""
    return label, _FILTERS.sub("", _short(target)) if label == _RAN and is_check(target) else _short(target)


def _subject(entry: Entry) -> str:
    return next(iter(_QUOTED.findall(entry.text)), "")


def _short(target: str) -> str:
    return quote(shorten(target, W["chars"]))[1:-1]


def _entry(label: str, use: ToolUse, action: Action) -> Entry:
    subject = quote(_short(action.target))
    if label == _DIFF:
        diff = use.secrets.readable(action.diff)
        shown = diff if len(diff) <= W["diffchars"] else diff[: W["diffchars"]].rpartition("\n")[0] + "\n…"
        return Entry(label, f"{subject} {quote_lines(shown)}")
    return Entry(label, f"{subject} {_outcome(use, label)}" if label in (_RAN, _CALLED) else subject)


def _outcome(use: ToolUse, label: str) -> str:
    output, code = _unwrapped(use.output), exit_code(use.output)
    errors = error_lines(output, 2)
    if use.flagged or code or (errors and label == _CALLED):
        return "failed with " + ", ".join(quote(shorten(line, 200)) for line in errors or [use.error])
    if code is None and (process := process_started(use.result) or _polled_and_running(use)):
        return f"was still running as {quote(process)}"
    if errors:  # as in `pytest | tail`, which succeeds whatever the tests do
        return "printed " + ", ".join(quote(shorten(line, 200)) for line in errors)
    lines = [line for line in output.splitlines() if line.strip() and not _HARNESS.match(line.strip())]
    if label == _CALLED:
        return f"returned {quote(shorten(' '.join(lines), 500))}"
    ending = f"ended with {quote(shorten(lines[-1], 120))}" if lines else "printed nothing"
    return f"succeeded, and {ending}" if code == 0 else ending


def _polled_and_running(use: ToolUse) -> str:
    return process_polled(use.arguments) if "<status>running" in use.result[:200] else ""


def _unwrapped(output: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(output)["output"])
    return output
