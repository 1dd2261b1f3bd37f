"""Whether one line reads as a person's prose or as a machine's text."""

import re

_WINDOW = 600  # Enough of a line to judge it, however long it is.

# A prompt or a banner: what comes under it is output.
PROMPT = re.compile(
    r"""\s*(?:[$❯➜]\ +[\w./~]|>>>|In\ \[\d+\]:|PS\ [A-Z]:\\|={3,}\ .{1,200}\ ={3}
    |(?:\(\S{1,40}\)\ )?[\w.-]{1,40}@[\w.-]{1,60}[:\ ]\S{0,200}\ ?[$\#%]\ )""",
    re.VERBOSE,
)
_MACHINE = re.compile(
    r"""
      \s*(?:Traceback\ \(most|File\ ".*",\ line\ \d|at\ \S+\ ?\(.*\)$|at\ \S+:\d+|Caused\ by:|goroutine\ \d)
    | During\ handling\ of\ the\ above | The\ above\ exception\ was
    | \s*(?:[\w.]*(?:Error|Exception)|error(?:\[\w+\])?|fatal|panic|warning|hint|remote|bash|zsh|sh):\ | E\ {3}
    | \s*\[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d:\d\d | \s*\[?\d\d:\d\d:\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d:\d\d
    | \s*\[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL|PASS(?:ED)?|FAIL(?:ED)?)\b | npm\ (?:ERR!|WARN|error|warn)
    | \s*[^\s:]+\.\w+(?::\d+:|-\d+-|\(\d+,\d+\):) | \s*\d+(?:→|\t)                        # search hits, listings
    | diff\ --git\ | @@\ -\d | (?:---|\+\+\+)\ (?:[ab]/|/|FAIL|PASS) | commit\ [0-9a-f]{40}
    | [-dl][-rwxst]{9} | ===\ RUN | (?:ok|\?)\ +\t | \s*[│┃┌└├╭╰⎿⏺]
    | \s*(?:(?:async\ )?def\ \w+\(|class\ \w+(?:\(.*\))?:$|func\ [\w(].*[{(]$|function\ ?\w*\(|\#include\ |\#!/)
    | \s*(?:import\ [\w.]+(?:\ as\ \w+)?;?$|from\ [\w.]+\ import\ |(?:const|let|var)\ \w+\ =|package\ [\w.]+;?$)
    | \s*(?:[\])}]+[,;]?$|[{\[]$|\{?"[^"]+":\ ?[\d"\[{tfn])
    """,
    re.VERBOSE,
)
BULLET = re.compile(r"\s*(?:[-*•+]|\d{1,3}[.)]|\#{1,6})\s+(?=\S)")
_CODE_SPAN = re.compile(r"`[^`]{1,200}`")
_WORD = re.compile(r"(?<!\S)[\"'“‘(¿¡*_]*+(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963'’-])++[\"”).,;:!?*_।]*+(?!\S)")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")
_COLUMNS = re.compile(r"\S(?: {3,}|\t)\S|\S\s[:+-]?=\s")

_OPENERS = (
    r"never|always|don['’]?t|do not|please|from now on|going forward|remember|make sure|also|btw|by the way|"
    r"one more thing|(?:can|could|would) (?:you|we)|i['’](?:m|d|ve|ll)|(?:i|we) (?:want|need|think|prefer|use)|let['’]s"
)
_OPENER = re.compile(rf"(?:{_OPENERS})\b", re.IGNORECASE)
_PERSONAL = re.compile(rf"\b(?:{_OPENERS}|i|my|me|we|our|why|what|how|thanks|ok|okay|yes)\b|[?？]$", re.IGNORECASE)
_LABEL = re.compile(r"(?:(?:error|exception|fatal|warning|hint|note|remote):|[\s→]\#|//|^[\#>])\s*$", re.IGNORECASE)
_SENTENCE_START = re.compile(r"(?<=\s)[¿¡]?[^\W\d_]|(?<=[!-~])[\u3040-\u30ff\u4e00-\u9fff]|(?<=[。！？])\w")


def is_machine(line: str) -> bool:
    """Whether the line has a form that only programs, logs and terminals produce."""
    line = line[:_WINDOW].rstrip()
    return line.endswith((");", "){", ") {")) or bool(PROMPT.match(line) or _MACHINE.match(line))


def is_prose(line: str) -> bool:
    """Whether the line is mostly words, in any language."""
    line = line[:_WINDOW]
    bullet = BULLET.match(line)
    line = line[bullet.end() :] if bullet else line
    line = (_CODE_SPAN.sub("code", line) if "`" in line else line).strip()
    pieces = line.split()
    if sum(map(str.isalpha, pieces)) * 3 >= max(15, len(pieces) * 2):
        return True  # by any of the tests below
    if not line.isascii() and len(_UNSPACED.findall(line)) * 4 > len(line):
        return True
    words, tokens = len(_WORD.findall(line)), len(pieces)
    if bullet or _OPENER.match(line):
        return words > 0
    if _COLUMNS.search(line):
        return words >= 5 and words * 3 >= tokens * 2
    return words >= 2 and words * 2 >= tokens


def is_personal(line: str) -> bool:
    """Whether the line is prose in which someone speaks to someone."""
    return is_prose(line) and not is_machine(line) and bool(_PERSONAL.search(line[:_WINDOW].rstrip()))


def appended_remark(line: str) -> int:
    """Where a sentence that was typed at the end of a pasted line begins, or `len(line)` if there is none."""
    indent = len(line) - len(line.lstrip())
    finished = line.rstrip().endswith((".", "!", "?", "。", "！", "？"))
    capitalised, lower_case = [], []
    for match in _SENTENCE_START.finditer(line, max(indent + 1, len(line) - _WINDOW)):
        at = match.start()
        # After "Error:" or "#" the machine is still speaking.
        if _LABEL.search(line, max(0, at - 16), at):
            continue
        opens = bool(_OPENER.match(line, at))
        if line[at].islower():
            lower_case += [at] if opens else []
        elif opens or (finished and not line[at + 1 : at + 2].isupper()):
            capitalised.append(at)
    for at in capitalised + lower_case:
        rest = line[at:].rstrip()
        enough = (
            len(rest.split()) >= (4 if at in lower_case else 2 if _OPENER.match(rest) else 3)
            or len(_UNSPACED.findall(rest)) > 4
        )
        if enough and is_prose(rest) and not rest.endswith((",", ";", "{", '")', "')")):
            return at
    return len(line)
