"""What went wrong, according to a tool's output.

A line counts by its form, anchored at its start, and not by its words: source code, diffs and search hits
are full of the word "error".
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST = 400

# Only lines with one of these are looked at, which skips nearly all of an ordinary output.
_HINTS = (
    "err", "fail", "exception", "fatal", "panic", "not ", "n't ", "no ", "denied", "refused", "traceback",
    "timed out", "fault", "killed", "abort", "conflict", "reject", "unknown ", "invalid ", "unable ", "critical",
    "interrupt", "✗", "✕", "✘", "●", "错误", "失败", "エラー",
)  # fmt: skip
_UNWORDED = re.compile(r"\n(?:E   |[^\s:]{1,200}+:\d++:\d++: )")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[A-Za-z]")
_WRAPPER = re.compile(r"</?(?:tool_use_error|error|stderr|bash-stderr|output)>")

_SOURCE = re.compile(
    r"""
      \s*\d+(?:→|\t|\ ?\|\ |:(?!\d))                      # a numbered listing
    | [^\s:]+\.\w+[:-]\d+[:-](?!\d+:\ \S|\ \S)            # a search hit; compilers put one space after the place
    | [+-](?!-{2}\ FAIL)                                  # a diff or a list
    | \s*(?:\#(?!\d)|//|/\*|\*\ |["'`])                   # a comment or a string
    | \s*(?:raise|throw|return|except|catch|if|elif|else|def|class|func|import|from|const|let|var|echo|assert)\b
    | \s+[\w.]+:\ (?:[Ii]f|[Ww]hen|Raised|On|For|In\ case)\b     # a docstring's list of exceptions
    | \s*[\w.]+\(.*[(),;]$                                # a call
    | \s+\w+:\s+(?:\S+[,;]|.*[{(\[]|["'`].*,|[\w.\[\]|\ ]+\ =\ .*|str|string|bool|Exception)$   # a field
    """,
    re.VERBOSE,
)
_HARMLESS = re.compile(r"(?:^|: |\[)(?:warning|note|help|hint|info)\b[:\]]|\b(?:PASS(?:ED)?|XFAIL|INFO|DEBUG|WARN)\b")
_STAMP = r"(?:(?:\[[^\]]{1,60}\]|[\d\#][\w:.,/+-]*|[A-Z][a-z]{2}\ +\d+|[\w.-]+(?:\[\d+\]:|\ +[|-])|-)\ +){0,6}"

# From the most telling form, which names a cause, to the least, which only says that something failed.
_FORMS = [
    (
        4,
        r"""
          (?:E\ +|Uncaught\ |Caused\ by:\ |Exception\ in\ thread\ "[^"]*"\ )?
          (?:[\w$]+\.)*(?:[A-Z]\w*(?:Error|Exception|DoesNotExist|NotFound)|Exception)(?:\ \[\w+\])?:\ \S
        | (?:panic|fatal(?:\ error)?):\ \S | thread\ '.*\ panicked\ at
        """,
    ),
    (
        3,
        r"""
          \S+?(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+\ -)\ (?:fatal\ )?error\b      # compilers
        | [^\s:]+\.\w+:\d+:\d+:\ [^\s/\#]                                          # Go, linters
        | \d+:\d+\ +error[ ]
        | (?:[\w./-]+:\ )?(?i:error|fatal|错误|エラー)(?:\[\w+\]|\ [A-Z]+\d+)?(?::\ +|：)\S
        | E\ {3,}\w | (?:[\w$]+\.)*[A-Z]\w*(?:Error|Interrupt)$
        | [\w./()-]+(?::\d+)?:\ .*(?i:command\ not\ found|:\ not\ found|no\ such\ file|permission\ denied|syntax\ error
            |connection\ refused|not\ permitted|not\ a\ directory|no\ module\ named|(?:invalid|unknown)\ option
            |no\ matches\ found)
        | [\w./-]+:\ (?:\(\d+\)\ )?(?i:cannot|can't|could\ not|couldn't|unable\ to|failed\ to)[ ]
        | (?:Segmentation\ fault|Killed$|Aborted\b|Permission\ denied|command\ not\ found|unknown\ (?:command|flag))
        | CONFLICT\ \( | !\ \[(?:remote\ )?rejected\] | '.*'\ is\ not\ recognized
        """,
    ),
    (
        2,
        rf"""
          (?:-{{3}}\ FAIL:|FAILED|FAIL:|not\ ok\ \d+|[✗✕✘])\ +\S | \S+::\S+\ (?:FAILED|ERROR)\b | ●\ .*\ ›[ ]
        | .*\ \.\.\.\ (?:FAIL|FAILED|ERROR)$
        | {_STAMP}(?:[\w.-]+\ +)?\[?(?:ERROR|FATAL|CRITICAL|SEVERE|错误)\]?(?:[:：]|\ +(?![=\ ]))
        | {_STAMP}(?:\[error\]|\#\#\[error\]|Error:\ |npm\ (?:ERR!|error))
        | .*(?:\blevel=|"(?:level|severity)":\ ?")(?i:error|fatal)\b | \{{\ ?"errors?":\ ?(?:"[^"]|\{{\ ?"|\[\ ?[{{"])
        | (?:Failed\ to|Unable\ to|Could\ not|Cannot\ (?:find|connect|open|read))[ ]
        | (?:File|Path|Directory)\ (?:does\ not\ exist|not\ found) | (?:Command|Request|Operation)\ timed\ out
        """,
    ),
    (
        1,
        r"""
          Traceback\ \(most\ recent | FAIL(?:ED)?(?:\s|$) | (?i:build|compilation)\ (?i:failed|failure)\b
        | g?make(?:\[\d+\])?:\ \*{3}
        | (?:=+\ |Tests?:\ +|Found\ |test\ result:\ .*)?(?:\d+\ \w+,\ )*[1-9]\d*\ (?:failed|failing|errors?)
          (?:$|[,.;]|\ in\ |\ generated)
        """,
    ),
]
_RANKED = [(rank, re.compile(form, re.VERBOSE)) for rank, form in _FORMS]
_TRACEBACK_END = re.compile(r"^Traceback \(most recent call last\):\r?\n(?:[ \t].*+\n)++(?=[\w.]++(?::|\r?$))", re.M)

_EXIT_CODE = re.compile(
    r"""
    (?: <(?:returncode|exit_code)>
      | ^\[?(?:Error:\ )?(?:Exit\ (?:code|status)|Return\ ?code):?
      | ^\[?(?:The\ )?(?:Process|Command)\ (?:exited|finished|failed|completed)\ with\ (?:exit\ )?(?:code|status):?
      | [{,]\s?"(?:exit_?code|returncode)":
    )\ ?(-?\d{1,10})\b
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)


class ErrorLine(NamedTuple):
    """A line that reports an error: how telling it is (1 to 4), where it starts, and its stripped text."""

    rank: int
    start: int
    text: str


def error_lines(text: str, limit: int = 3) -> list[str]:
    """The distinct lines that best say what went wrong, most telling first.

    A stated exit code of 0 does not hide them, since `pytest | tail` succeeds whatever the tests do.
    """
    return list(dict.fromkeys(error.text for error in find_errors(text)))[: max(limit, 0)]


def failed(text: str) -> bool:
    """Whether a command's output shows failure: by the exit code if its harness states one, else by its lines."""
    code = exit_code(text)
    return bool(find_errors(text) if code is None else code)


def exit_code(text: str) -> int | None:
    stated = _EXIT_CODE.search(text[:300]) or _EXIT_CODE.search(text, max(0, len(text) - 200))
    return int(stated[1]) if stated else None


def find_errors(text: str) -> list[ErrorLine]:
    """Every line that reports an error, most telling first."""
    raised = {match.end() for match in _TRACEBACK_END.finditer(text)} if "Traceback (" in text else set()
    found = []
    for start in raised.union(_candidates(text)):
        line = _COLOUR.sub("", text[start : start + _LONGEST].partition("\n")[0]).rstrip()
        bare = _WRAPPER.sub("", line).strip()
        if start in raised:
            found.append(ErrorLine(4, start, bare))
        elif rank := 3 if line.startswith("<tool_use_error>") and bare else _rank(line, bare):
            found.append(ErrorLine(rank, start, bare))
    # Of chained exceptions the last is the one that escaped; of other errors the first tends to cause the rest.
    return sorted(found, key=lambda error: (-error.rank, -error.start if error.start in raised else error.start))


def _rank(line: str, bare: str) -> int:
    rank = next((rank for rank, form in _RANKED if form.match(bare)), 0)
    if not rank or (rank < 4 and _HARMLESS.search(bare, 0, 80) and "error" not in bare[:12].lower()):
        return 0
    return 0 if _SOURCE.match(line) and "is not recognized" not in line else rank


def _candidates(text: str) -> Iterator[int]:
    """The starts of the lines that are worth a closer look."""
    lower = text.replace("İ", "i").lower()  # The one letter whose lower case is longer, which would shift offsets.
    for hint in _HINTS:
        at = lower.find(hint)
        while at >= 0:
            yield lower.rfind("\n", 0, at) + 1
            end = lower.find("\n", at)
            at = lower.find(hint, end) if end >= 0 else -1
    for match in _UNWORDED.finditer("\n" + text):
        yield match.start()
