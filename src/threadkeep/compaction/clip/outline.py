"""What kind of text this is, the pieces that it may be cut into, and which of them carry its structure."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain, zip_longest
from typing import Literal

from threadkeep.compaction.clip.markers import GAP
from threadkeep.extract.sentences import spans

Kind = Literal["log", "code", "diff", "prose"]

_NUMBER = r"(?:[ ]{0,8}+\d++(?:→|\t|:|[ ]?\|))?+"
_DEFINITION = re.compile(
    rf"""\n{_NUMBER}(?P<indent>[ \t]{{0,16}}+)
    (?:(?:export|default|pub(?:\(\w+\))?|async|abstract)\ )*+
    (?: (?:def|class|func|function|fn|interface|struct|enum|trait|impl|module)[ <][\w(*]
      | type\ \w++\ (?:struct|interface|=) | (?:public|private|protected|static)\ [^\n;=(]{{1,120}}+\(
      | const\ \w++\ =\ (?:async\ )?\(
      | (?!if|for|while|switch|return|else)[a-z][\w*]*+\ [\w* ]{{1,80}}+\([^\n;]{{0,160}}\)\ ?\{{?(?=\n(?<=\{{\n)|\n\{{)
    )""",
    re.VERBOSE,
)
_HEADING = re.compile(rf"\n{_NUMBER}(?P<indent>)#{{1,4}} \S")
_LISTING = re.compile(r"^ {0,8}\d+[→\t]", re.MULTILINE)
_HUNK = re.compile(r"\n@@ -\d")
_SENTENCE_END = re.compile(r"[^\W\d]{2}[.!?][\"”)]?(?:\s|$)|[。！？]")
_SYMBOL = re.compile(r"[\d=_/{}<>\[\]|]")
_SAMPLE = 3000


def definitions(code: str) -> list[str]:
    """The lines that define a function, a class or a type."""
    code = f"\n{code}"
    starts = (match.end("indent") for match in _DEFINITION.finditer(code))
    return [code[start : start + 300].partition("\n")[0].rstrip("{: ") for start in starts]


class Outline:
    """A text as pieces: lines, and sentences or phrases where a line is longer than `longest` characters."""

    def __init__(self, text: str, longest: int) -> None:
        self.text = text
        self.kind = _kind(text)
        self.bounds = _bounds(text, longest, prose=self.kind == "prose")
        self.size = len(self.bounds) - 1
        # Signatures, headings or file headers; and within them, a diff's hunk headers.
        self._sections: list[int] = []
        self._hunks: list[int] = []
        self._depth: dict[int, int] = {}
        if self.kind == "diff":
            header = r"\ndiff --git " if "diff --git " in text else r"\n\+\+\+ "
            self._sections = [self.at(match.start()) for match in re.finditer(header, "\n" + text)]
            self._hunks = [self.at(match.start()) for match in _HUNK.finditer("\n" + text)]
        elif self.kind != "log":
            for pattern in (_DEFINITION, _HEADING) if self.kind == "code" else (_HEADING,):
                self._depth = {self.at(match.start()): len(match["indent"]) for match in pattern.finditer("\n" + text)}
                if self._depth:
                    break
            self._sections = list(self._depth)

    def __getitem__(self, i: int) -> str:
        return self.text[self.bounds[i] : self.bounds[i + 1]]

    def at(self, offset: int) -> int:
        """The piece that holds this offset."""
        return bisect_right(self.bounds, offset) - 1

    def headers(self, i: int) -> list[int]:
        """The pieces that say where piece `i` is: its function or heading, or its file and hunk."""
        levels = (self._sections, self._hunks)
        return [level[position - 1] for level in levels if (position := bisect_right(level, i))]

    def skeleton(self) -> list[int]:
        """The pieces that name the text's sections, outermost first."""
        return sorted(self._sections, key=lambda i: self._depth.get(i, 0))

    def changes(self) -> Iterator[int]:
        """A diff's hunk headers and changed lines: the first hunk of every file, then the second, and so on."""
        files: dict[int, list[range]] = {}
        for start, end in zip(self._hunks, [*self._hunks[1:], self.size], strict=False):
            files.setdefault(bisect_right(self._sections, start), []).append(range(start, end))
        hunks = [hunk for turn in zip_longest(*files.values()) for hunk in turn if hunk]
        # The start of each hunk comes before the bulk of any, or one new file would crowd out the rest.
        for hunk in chain((hunk[:24] for hunk in hunks), (hunk[24:] for hunk in hunks)):
            for i in hunk:
                if self[i].startswith(("@@", "+", "-")) and not self[i].startswith(("+++ ", "--- ")):
                    yield from self.headers(i)
                    yield i


def _kind(text: str) -> Kind:
    middle = len(text) // 2
    sample = text if len(text) < 2 * _SAMPLE else text[:_SAMPLE] + text[middle : middle + _SAMPLE]
    if _HUNK.search("\n" + sample) and "+++ " in text:
        return "diff"
    lines = sample.count("\n") + 1
    if "Traceback (most" in sample or "= FAILURES =" in text:
        return "log"
    if len(_DEFINITION.findall("\n" + sample)) >= 2 or len(_LISTING.findall(sample)) * 2 > lines > 2:
        return "code"
    sentences = len(_SENTENCE_END.findall(sample))
    return "prose" if sentences * 400 > len(sample) > len(_SYMBOL.findall(sample)) * 16 else "log"


def _bounds(text: str, longest: int, *, prose: bool) -> list[int]:
    lengths = [len(line) + 1 for line in text.split("\n")]
    lengths[-1] -= 1
    bounds = [0, *accumulate(filter(None, lengths))]
    if not prose and max(lengths) <= longest:
        return bounds
    # Break after a space or punctuation, so that a word or number stays in one piece.
    phrase = re.compile(
        rf".{{{longest // 8},{longest // 2}}}(?:[;。]|[.,] |\}},)|.{{1,{longest // 2}}}[\s,，]|.{{{longest // 2}}}"
    )
    cuts = [0]
    for end in bounds[1:]:
        start = cuts[-1]
        stops = [end]
        if end - start > (min(longest, 160) if prose else longest) and GAP.match(text, start):
            cuts.append(end)
            continue
        if prose and end - start > min(longest, 160):
            stops = [start + first for first, _ in spans(text[start:end])][1:] + stops
        for stop in stops:
            while stop - cuts[-1] > longest and (match := phrase.match(text, cuts[-1], stop)):
                cuts.append(match.end())
            cuts.append(stop)
    return _whole_lines(text, cuts) if prose else cuts


def _whole_lines(text: str, cuts: list[int]) -> list[int]:
    """Rejoin hard-wrapped sentences, so that a cut does not fall in the middle of one."""
    kept = [0]
    for cut in cuts[1:-1]:
        wrapped = text[cut - 1] == "\n" and text[cut].islower() and text[cut - 2 : cut - 1] not in ".!?\n]"
        if not wrapped or cut - kept[-1] > 300:
            kept.append(cut)
    return [*kept, cuts[-1]]
