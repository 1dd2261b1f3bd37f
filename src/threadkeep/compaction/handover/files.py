"""The files that the agent changed, read or came across, with its latest edits and what those files define."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from threadkeep.compaction.checkpoint import CHANGED, Entry, quote, quote_lines
from threadkeep.compaction.clip.outline import definitions
from threadkeep.compaction.scenes import ToolUse
from threadkeep.extract.actions import Action
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask

DELETED, READ, NAMED, EDITS, DEFINED = "Deleted", "Read", "Named in output", "Latest edits of", "Defined in"
LINES = "Some lines, as last read, of"

_NAMES = 6  # on one line, and from one output
_EDITS = 1400  # characters
_DEFINITIONS = 16

_LISTED = re.compile(r"«([^»]*)»(?: (?:in )?«([^»]*)»)?")
_PATH = re.compile(r"(?<![\w./~@:-])(?!\.\./|[ab]/)[\w.~@-]*+(?:/[\w.@-]++)++(?<=\w)")
_EXTENSION = re.compile(r"\w\.[a-z]{1,4}\Z")
_SYMBOL = re.compile(r"\b[A-Za-z][a-z\d]*+(?:[A-Z_]|\.[A-Za-z])[\w.]*\w")
_NUMBERED = re.compile(r"\A\s*\d+[→\t:]")
_NAME = re.compile(r"\w{4,}")


@dataclass(eq=False)
class _File:
    path: str
    label: str = NAMED
    edits: str = ""
    definitions: list[str] = field(default_factory=list)
    uses: list[tuple[int, ToolUse, Action]] = field(default_factory=list)
    """Since the last note, each with its scene. They are read only if there is room to tell of them."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Files:
    def __init__(self, previous: Sequence[Entry]) -> None:
        self._by_name: dict[str, list[_File]] = {}
        self._latest: dict[_File, None] = {}  # in the order of their last use
        for label in (NAMED, READ, DELETED, CHANGED, DEFINED, EDITS):
            for entry in reversed([entry for entry in previous if entry.label == label]):
                for names, more in reversed(_LISTED.findall(entry.text)):
                    self._restore(label, names, more)

    def note(self, n: int, use: ToolUse, action: Action) -> None:
        """A call in scene `n` read, changed or deleted a file."""
        file = self._touch(action.target, {"read": READ, "changed": CHANGED, "deleted": DELETED}[action.verb])
        file.uses.append((n, use, action))

    def come_across(self, output: str) -> None:
        paths = [path for path in dict.fromkeys(_PATH.findall(output[:6000])) if _EXTENSION.search(path)]
        for path in reversed(paths[: 2 * _NAMES]):
            self._touch(path, NAMED)

    def changed(self, *, roomy: bool) -> Iterator[Entry]:
        """Like the other lists, the latest first."""
        files = list(self._having(CHANGED, DELETED))
        if roomy or len(files) <= _NAMES:
            return (Entry(file.label, quote(mask(file.path))) for file in files)
        return chain(self.listed(CHANGED), self.listed(DELETED))

    def listed(self, label: str, whole: int = 0) -> Iterator[Entry]:
        """The first `whole` with their paths, and the rest by folder."""
        known = {file.name for file in self._having(CHANGED, DELETED, READ)} if label == NAMED else set()
        files = [file for file in self._having(label) if file.name not in known]
        for n in range(0, len(files), _NAMES):
            line = files[n : n + _NAMES] if n < whole else sorted(files[n : n + _NAMES], key=lambda file: file.path)
            told = []
            for folder, same in groupby(line, lambda file: file.path.removesuffix(file.name)):
                names = [file.name for file in same]
                by_folder = n >= whole and len(names) > 1 and folder
                told += (
                    [f"{quote(', '.join(names))} in {quote(folder)}"]
                    if by_folder
                    else [quote(folder + name) for name in names]
                )
            yield Entry(label, mask(", ".join(told)))

    def edits(self, without: Collection[int]) -> Iterator[Entry]:
        for file in self._having(CHANGED):
            diffs = [use.secrets.readable(action.diff) for n, use, action in file.uses[-6:] if n not in without]
            shown = ""
            for diff in filter(None, reversed([file.edits, *diffs])):
                if len(diff) > _EDITS - len(shown):
                    shown = diff[: _EDITS - len(shown)].rpartition("\n")[0] + f"\n…\n{shown}"
                    break
                shown = f"{diff}\n{shown}"
            if shown.strip("…\n"):
                yield Entry(EDITS, f"{self._in_short(file)} {quote_lines(shown)}")

    def defined(self, without: Collection[int], mentioned: str) -> Iterator[Entry]:
        """Of a file's definitions, those first whose names are `mentioned`."""
        names = set(_NAME.findall(mentioned))
        for file in self._having(CHANGED, READ):
            found = dict.fromkeys(file.definitions)
            for n, use, action in file.uses[-6:]:
                if n not in without and action.verb == "read":
                    found |= dict.fromkeys(definitions(use.output))
                elif n not in without:
                    diff = use.secrets.readable(action.diff)
                    gone, new = (definitions("\n".join(re.findall(rf"^\{sign} (.*)", diff, re.M))) for sign in "-+")
                    found = dict.fromkeys([*(line for line in found if line not in gone), *new])
            best = set(sorted(found, key=lambda line: _defines(line) not in names)[:_DEFINITIONS])
            if lines := [shorten(line, 110) for line in found if line in best]:
                yield Entry(DEFINED, f"{self._in_short(file)} {quote_lines(chr(10).join(lines))}")

    def lines_in_play(self, without: Collection[int], steps: Sequence[str]) -> Iterator[Entry]:
        """Of the files read since the last note, the lines that use a name which several of these steps have."""
        spread = Counter(name for step in steps for name in set(_SYMBOL.findall(step)))
        unshown = {name for name, count in spread.items() if count > 1}
        for file in self._having(CHANGED, READ):
            reads = [use.output for n, use, action in file.uses[-3:] if action.verb == "read" and n not in without]
            lines: list[str] = []
            for line in (_NUMBERED.sub("", line).strip() for text in reversed(reads) for line in text.splitlines()):
                if len(line) < 140 and len(lines) < _DEFINITIONS and unshown & (names := {*_SYMBOL.findall(line)}):
                    lines.append(line)
                    unshown -= names
            if lines:
                yield Entry(LINES, f"{self._in_short(file)} {quote_lines(chr(10).join(lines))}")

    def _restore(self, label: str, names: str, more: str) -> None:
        if label == EDITS:
            self._touch(names, CHANGED).edits = more
        elif label == DEFINED:
            self._touch(names, READ).definitions = more.splitlines()
        else:
            for name in reversed(names.split(", ")) if more else [names]:
                self._touch(more + name, label)

    def _touch(self, path: str, label: str) -> _File:
        """One file may be named from the root and from the working folder. The fuller path stays."""
        path = path.removeprefix("./")
        same = self._by_name.setdefault(path.rpartition("/")[2], [])
        known = [file for file in same if file.path == path] or [
            file for file in same if file.path.endswith(f"/{path}") or path.endswith(f"/{file.path}")
        ]
        file = known[0] if len(known) == 1 else _File(path)
        same += [] if file in same else [file]
        file.path = max(file.path, path, key=len)
        if label != NAMED or file.label == NAMED:
            file.label = file.label if label == READ and file.label == CHANGED else label
            self._latest.pop(file, None)
            self._latest[file] = None
        return file

    def _having(self, *labels: str) -> Iterator[_File]:
        return (file for file in reversed(self._latest) if file.label in labels)

    def _in_short(self, file: _File) -> str:
        """Its path stands in a list above."""
        return quote(mask(file.name if len(self._by_name[file.name]) == 1 else file.path))


def _defines(line: str) -> str:
    names = re.findall(r"(\w+)\s*(?:\((?![^()]*\) \w+\()|[<\[:=]|struct\b|interface\b|\Z)", line)
    return next((name for name in names if name not in ("func", "function")), "")
