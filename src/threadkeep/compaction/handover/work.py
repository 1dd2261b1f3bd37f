"""The state of the work: what was changed, how the last run of each command went, and what is open.

It holds only what the log shows. Where that leaves doubt, a line of the output is quoted and no verdict is given.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from threadkeep.compaction.checkpoint import CHANGED, TO_DO, Entry, entry_line, quote
from threadkeep.compaction.handover.files import DEFINED, DELETED, EDITS, LINES, NAMED, READ, Files
from threadkeep.compaction.scenes import Scene, ToolUse
from threadkeep.extract.actions import Action, is_check, process_polled, process_started
from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.errors import error_lines, exit_code
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.extract.todos import Todos, is_planning

_RAN, _CALLED, _SEARCHED = "Last run of", "Last call of", "Last search for"
_DOUBTFUL = f"{TO_DO}, unless the user has since said otherwise"
_ORDER = (CHANGED, DELETED, READ, NAMED, DEFINED, LINES, EDITS, _SEARCHED, _CALLED, _RAN, TO_DO, _DOUBTFUL)
_STALE = "; files were changed after that"
_FAILED = "» failed with «"
_RECENT = 400  # scenes whose output is searched for paths
_RESULT = 800  # characters
_ROOMY = 1000  # tokens

_SUBJECT = re.compile(r"«([^»]*)»")
_RUNNING = re.compile(r"still running as «([^»]*)»")
_MOVES_HEAD = re.compile(r"\bgit (?:commit|checkout|switch|merge|rebase|reset|stash|push)\b")
_FILTERS = re.compile(r"(?: 2>&1)?(?: \| (?:head|tail|tee)\b[^&;]*)?\Z")
_EDIT_FAILED = re.compile(r"apply_patch verification failed|Failed to (?:find|read|apply)|invalid (?:patch|hunk)", re.I)
_HARNESS = re.compile(r"</?\w+>|Output:|(?:Chunk ID|Wall time|Original token count|Exit code):|Process exited ")
_TALLY = re.compile(r"\b\d+ (?:passed|passing|tests?|issues?|errors?|problems?)\b")


class Work:
    def __init__(self, scenes: Sequence[Scene], previous: Sequence[Entry], count: Callable[[str], int]) -> None:
        self._scenes, self._count, self._files = scenes, count, Files(previous)
        self._todos = Todos(entry.text.strip("«»") for entry in previous if entry.label.startswith(TO_DO))
        self._asked_since = any(entry.label == _DOUBTFUL for entry in previous)
        # The last result of each command, with its scene, the oldest first.
        self._results: dict[tuple[str, str], tuple[int, str, Entry | ToolUse]] = {}
        self._processes: dict[str, Action] = {}
        self._changed_at = -2
        for entry in previous:
            if entry.label in (_RAN, _CALLED, _SEARCHED) and (subject := _SUBJECT.match(entry.text)):
                self._note_result(entry.label, -1, subject[1], entry)
                self._processes |= dict.fromkeys(_RUNNING.findall(entry.text), Action("ran", subject[1]))
        for n, scene in enumerate(scenes):
            if scene.role == "user" and self._todos.open and not is_chatter(scene.typed):
                self._todos.read_request(scene.typed)
                self._asked_since = True
            elif scene.role == "assistant" and "- [" in scene.step[0].text and self._todos.read_text(scene.said):
                self._asked_since = False
            for use in scene.uses:
                if use.refusal is None:
                    self._read(n, use)

    def within(self, tokens: int, without: Collection[int] = ()) -> list[Entry]:
        """What fits. The results in the scenes `without` are still to be seen there."""
        told: list[Entry] = []
        kinds = [(share, iter(entries)) for share, entries in self._by_need(without, tokens)]
        for share, entries in kinds:  # a kind that fills its share waits for what the others leave
            room = int(tokens * share)
            for entry in entries:
                if entry in told:
                    continue
                if (cost := self._count(entry_line(entry)) + 1) > room:
                    kinds += [(1.0, chain([entry], entries))] if share < 1 else []
                    break
                told.append(entry)
                room, tokens = room - cost, tokens - cost
        age = {f"«{subject}": n for n, (_, subject, _) in enumerate(self._results.values())}
        return sorted(told, key=lambda entry: (_ORDER.index(entry.label), age.get(entry.text.partition("»")[0], 0)))

    def _by_need(self, without: Collection[int], tokens: int) -> Iterator[tuple[float, Iterable[Entry]]]:
        """Each kind with the share that it may take of what is left."""
        label, roomy = _DOUBTFUL if self._asked_since else TO_DO, tokens >= _ROOMY
        yield 0.4, (Entry(label, quote(shorten(mask(todo), 200))) for todo in self._todos.open)
        yield 0.5, self._files.changed(roomy=roomy)
        # Of the results that later changes have overtaken, a few say enough.
        checks = enumerate(islice(self._newest(_RAN, without, checks=True), 6))
        yield 0.4, (entry for n, entry in checks if n < 3 or not entry.text.endswith(_STALE))
        yield 0.2, islice((entry for entry in self._newest(_RAN, without) if _MOVES_HEAD.search(entry.text[:250])), 2)
        yield 0.3, islice((entry for entry in islice(self._newest(_CALLED, without), 500) if _FAILED in entry.text), 1)
        yield 0.5, islice(self._files.listed(READ, whole=6 * roomy), 4 + tokens // _ROOMY)
        yield 0.4, islice(self._files.listed(NAMED), 4)
        yield 0.6, self._newest(_CALLED, without)
        yield 0.3, islice(self._newest(_RAN, without, checks=False), 5)
        yield 0.5, islice(self._files.edits(without), 8)
        said = (part.text for scene in self._scenes[-100:] for m in scene.step if m.role != "tool" for part in m.parts)
        yield 0.7, islice(self._files.defined(without, " ".join(said)), 12)
        yield 0.5, islice(self._newest(_SEARCHED, without), 6)
        if roomy:
            steps = [
                " ".join(part.text[:50_000] for m in scene.step for part in m.parts) for scene in self._scenes[-25:]
            ]
            yield 0.9, islice(self._files.lines_in_play(without, steps), 4)

    def _newest(self, wanted: str, without: Collection[int], checks: bool | None = None) -> Iterator[Entry]:
        for (label, _), (n, subject, result) in reversed(self._results.items()):
            if label == wanted and n not in without and checks in (None, is_check(subject)):
                text = result.text if isinstance(result, Entry) else f"«{subject}» {_outcome(result, label, subject)}"
                is_stale = n < self._changed_at and label == _RAN and (is_check(subject) or _MOVES_HEAD.search(subject))
                yield Entry(label, text.removesuffix(_STALE) + _STALE if is_stale else text)

    def _read(self, n: int, use: ToolUse) -> None:
        if is_planning(use.tool) and not use.flagged:
            self._todos.read_call(use.arguments, use.result)
            self._asked_since = False
        polled = self._processes.get(process_polled(use.arguments))
        actions = [polled] if polled else use.actions
        if actions and not polled and (process := process_started(use.result)):
            self._processes[process] = actions[-1]
        commands = [action.target for action in actions if action.verb == "ran"]
        for action in actions:
            if action.verb == "called" or (action.verb == "searched" and len(actions) == 1):
                self._note_result(_CALLED if action.verb == "called" else _SEARCHED, n, action.target, use)
            elif action.verb == "read" and not use.flagged:
                self._files.note(n, use, action)
            elif action.verb in ("changed", "deleted") and _took_effect(use, beside_a_command=bool(commands)):
                self._files.note(n, use, action)
                self._changed_at = n
        if commands:
            self._note_result(_RAN, n, "; ".join(commands), use)
        if n >= len(self._scenes) - _RECENT and any(action.verb in ("searched", "ran") for action in actions):
            self._files.come_across(use.result)

    def _note_result(self, label: str, n: int, subject: str, result: Entry | ToolUse) -> None:
        subject = quote(shorten(subject, 240))[1:-1]
        key = label, _FILTERS.sub("", subject)  # it is the same command however its output is trimmed
        self._results.pop(key, None)
        self._results[key] = n, subject, result


def _took_effect(change: ToolUse, *, beside_a_command: bool) -> bool:
    """Beside a command, an error may be that command's."""
    return (beside_a_command or not change.error) and not _EDIT_FAILED.search(change.result[:600])


def _outcome(use: ToolUse, label: str, subject: str) -> str:
    output, code = _unwrapped(use.output), exit_code(use.output)
    errors = [] if label == _SEARCHED else error_lines(output, 2)
    if use.flagged or (code and label != _SEARCHED) or (errors and label == _CALLED):
        return "failed with " + ", ".join(quote(shorten(line, 200)) for line in errors or [use.error])
    still_running = process_polled(use.arguments) if "<status>running" in use.result[:200] else ""
    if code is None and (process := process_started(use.result) or still_running):
        return f"was still running as {quote(process)}"
    if errors:  # as in `pytest | tail`, which succeeds whatever the tests do
        return "printed " + ", ".join(quote(shorten(line, 200)) for line in errors)
    lines = [line for line in output.splitlines() if line.strip() and not _HARNESS.match(line.strip())]
    if lines and not (label == _RAN and is_check(subject)):
        return f"gave {quote(shorten(' '.join(lines), 160 if _MOVES_HEAD.search(subject) else _RESULT))}"
    last = next(filter(_TALLY.search, reversed(lines[-6:])), lines[-1] if lines else "")
    ending = f"ended with {quote(shorten(last, 120))}" if last else "gave no output"
    return f"{'succeeded' if code == 0 else 'reported no error'}, and {ending}"


def _unwrapped(output: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(output)["output"])
    return output
