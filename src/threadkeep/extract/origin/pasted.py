"""Pasted material that has no markup: logs, code, quotations, and documents that the user introduces."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from threadkeep.extract.origin.blocks import ADOPTS
from threadkeep.extract.origin.lines import BULLET, PROMPT, appended_remark, is_machine, is_personal, is_prose

_DOCUMENT = r"""
    e-?mails?|mail|letter|message|article|document|doc|text|passage|paragraph|essay|post|review|transcript|memo
  | thread|ticket|report|notes|readme|page|excerpt|snippet|contract|policy|comment|tweet|story|abstract|newsletter
"""
_INTRODUCTION = re.compile(
    rf"""
    (?: \b(?:summari[sz]e|translate|proofread|paraphrase|tl;?dr)
        (?:(?:\ (?:this|these|the\ following|into|to|in|for)|[^\n:.?]{{0,30}}?\ (?:{_DOCUMENT}))\b[^\n:.?]{{0,60}}+)?
      | \b(?:(?:rewrite|review|read|analy[sz]e|classify|check|edit|improve|explain|(?:reply|respond|response)\ to
            |look\ at|think\ (?:of|about)|extract\ [^\n:.]{{0,40}}?from|got|received|found)
          \ (?:this|these|the\ following|an?)
          |(?:here(?:['’]s|\ is|\ are)|below\ is|this\ is)\ (?:the|an?|their|his|her))
        \ (?:[\w'’-]+\ ){{0,2}}?(?:{_DOCUMENT})\b[^\n:.?]{{0,60}}+
      | \b(?:the|this|their)\ (?:{_DOCUMENT})\ (?:says|said|reads)
      | \b(?:he|she|they|customer|vendor|client|someone)\ (?:wrote|sent\ (?:me\ )?this)
      | \b(?:résume[rz]?|tradui[st]|traduce|resum[ea]\ est[ea]|übersetze|fasse\ (?:diese|den|die|das))\b
        [^\n:.?]{{0,60}}+
      | (?:总结|翻译|概括|要約|翻訳)[^\n:：。]{{0,20}}+
    )(?::(?=\s)|：|(?P<stop>[.?](?=\r?\n\r?\n)))
    """,
    re.IGNORECASE | re.VERBOSE,
)
# An introduction in ASCII has one of these words.
_VERBS = """summarise summarize translate proofread paraphrase tl tldr wrote sent
    traduis traduit traduce resume resuma fasse"""
_NEEDED = frozenset(re.sub(r"e-\?mails\?|\|", " ", f"{_DOCUMENT} email emails mails {_VERBS}").encode().split())
_LETTERS = bytes(n if chr(n).isalpha() else ord(" ") for n in range(256))
_FORWARDED = re.compile(
    r"^(?:From: .{1,200}\n(?:To|Sent|Date|Subject): |-{3,20} ?(?:Forwarded|Original) message)", re.I | re.MULTILINE
)
_NEAR_THE_START = 1500  # characters
_EDITS = re.compile(r"edit|improve|check|review|rewrite|look", re.IGNORECASE)
_ENDS = re.compile(r"[:：.?](?:(?<=:)\s|(?<=：)|\r?\n\r?\n)")  # as an introduction does
_STANDING = re.compile(r"\b(?:always|never|when(?:ever)?|from now|format|as follows|like|rules?|style|way)\b", re.I)
_POINTS_AHEAD = re.compile(rf"\b(?:following|below|this\ (?:{_DOCUMENT}))\b", re.IGNORECASE | re.VERBOSE)
_QUOTES = {'"""': '"""', "'''": "'''", "---": "\n---", '"': '"', "“": "”", "«": "»", "「": "」"}
_HEADING = re.compile(r"(?:Hi|Hello|Hey|Dear)\b.{0,30}$|(?:From|To|Cc|Date|Sent|Subject):|\#|---")
_SIGN_OFF = re.compile(
    r"""^(?:(?:Best|Kind|Warm)(?:\ regards|\ wishes)?|Regards|Sincerely|Cheers|(?:Many\ t|T)hanks
    |Thank\ you|Yours\ \w+),(?:\ |\r?\n)[^\n.]{1,40}+(?:\s{1,4}P\.?S\b.*+)?""",
    re.VERBOSE | re.MULTILINE,
)
_ABOUT_THE_REPLY = re.compile(
    r"""(?<=[.!?"”]\ )[^.!?\n]{0,200}?\b(?:your\ (?:summar|answer|repl|translation|response)
    |(?:keep|make)\ (?:it|the\ summary)
    |(?:answer|reply|respond|summari[sz]e)\ (?:it\ |only\ )?in|bullet|when\ you\ (?:answer|reply|summari))""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE_TAG = re.compile(r"\s*</?(?:task|instructions?|pr_description|issue\w*|user_\w+|query|feedback|rules)>")
_ODD_LINES = 3
_DIFF_LINE = (" ", "+", "-", "\\", "index ", "new file", "deleted file")


def pasted(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each pasted stretch, in order."""
    document = _document(text)
    if not document:
        yield from _machine_text(text)
        return
    start, end = document
    yield from _machine_text(text[:start])
    yield start, end
    yield from ((end + first, end + last) for first, last in _machine_text(text[end:]))


def _document(text: str) -> tuple[int, int] | None:
    """The text that follows "Summarise this e-mail:" or the like, near the start of the message."""
    introduction = _introduction(text)
    before = introduction.start() + 300 if introduction else _NEAR_THE_START
    header = ("---" in text or "m: " in text or "M: " in text) and _FORWARDED.search(text, 0, before)
    if header and not (introduction and introduction.start() <= header.start()):
        return header.start(), _document_end(text, header.start())
    if not introduction or ADOPTS.search(introduction[0]):
        return None
    # "Always translate like so: …" and "Summarise the log in this format: …" lead to orders, not to a document.
    sentence = re.split(r"[.!?\n]", text[: introduction.start()])[-1] + introduction[0]
    if _STANDING.search(sentence):
        return None
    if introduction["stop"] and not _POINTS_AHEAD.search(introduction[0]):
        return None
    start = len(text) - len(text[introduction.end() :].lstrip())
    if start == len(text) or (BULLET.match(text, start) and not _POINTS_AHEAD.search(introduction[0])):
        return None
    # "Edit this page: no inline styles" goes on with the same request.
    if text[start].islower() and _EDITS.match(introduction[0]) and "\n" not in text[introduction.end() : start]:
        return None
    return start, _document_end(text, start)


def _introduction(text: str) -> re.Match[str] | None:
    """The pattern is slow, so it sees only the clause before each mark that could end it."""
    ends = list(_ENDS.finditer(text, 0, _NEAR_THE_START))
    if len(ends) > 1 and not _may_introduce(text[: ends[-1].start()]):
        return None
    for end in ends:
        clause = max(text.rfind(mark, 0, end.start()) for mark in ("\n", ":", ". ")) + 1
        start = max(clause, end.start() - 250)
        if _may_introduce(text[start : end.start()]) and (found := _INTRODUCTION.search(text, start, end.end())):
            return found
    return None


def _may_introduce(said: str) -> bool:
    return not said.isascii() or not _NEEDED.isdisjoint(said.lower().encode().translate(_LETTERS).split())


def _document_end(text: str, start: int) -> int:
    for opener, closer in _QUOTES.items():
        if text.startswith(opener, start) and (close := text.rfind(closer, start + len(opener))) >= 0:
            return close + len(closer)
    if sign_offs := list(_SIGN_OFF.finditer(text, start)):
        return sign_offs[-1].start() + appended_remark(sign_offs[-1][0])
    earlier, _, last = text[start:].rstrip().rpartition("\n")
    line_start = start + len(earlier) + bool(earlier)
    has_body = any(line.strip() and not _HEADING.match(line) for line in earlier.split("\n", 20))
    if has_body and is_prose(last) and not is_machine(last) and not BULLET.match(last):
        return line_start
    remark = _ABOUT_THE_REPLY.search(last, max(0, len(last) - 600))
    return line_start + (remark.start() if remark else len(last) if is_prose(last) else appended_remark(last))


def _machine_text(text: str) -> Iterator[tuple[int, int]]:
    lines = text.rstrip().split("\n")
    if not _may_have_runs(lines):
        return
    kinds = "".join(_kinds(lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    continues = False
    for paragraph in re.finditer(r"[^ ]+", kinds):
        runs = _runs(paragraph[0], continues=continues)
        continues = bool(runs) and runs[-1][1] == len(paragraph[0])
        for first, last in ((paragraph.start() + a, paragraph.start() + b) for a, b in runs):
            line = lines[last - 1]
            length = len(line)
            if last == len(lines):
                is_own = kinds[-1] == "w" or (kinds[-1] == "i" and is_personal(line))
                length = 0 if is_own else appended_remark(line)
            yield starts[first], starts[last - 1] + length


def _may_have_runs(lines: list[str]) -> bool:
    """A paste shows in a machine's line, a quotation, or a paragraph with several lines that are no prose."""
    if any(line.startswith((">", "@@ -", "diff --git")) or is_machine(line) for line in lines if line):
        return True
    paragraphs = (list(run) for filled, run in groupby(lines, lambda line: bool(line.strip())) if filled)
    return any(len(each) >= _ODD_LINES and len(each) - sum(map(is_prose, each)) >= _ODD_LINES for each in paragraphs)


def _kinds(lines: list[str]) -> Iterator[str]:
    """A letter for each line, so that paragraphs can be judged with patterns.

    `$` prompt, `m` other machine text, `q` quotation, `b` bullet, `p` sentence, `w` loose words, `i` indented prose,
    `n` none of these, and a space for a blank line.
    """
    in_diff = False
    for number, line in enumerate(lines):
        in_diff = line.startswith(("@@ -", "diff --git")) or (in_diff and line.startswith(_DIFF_LINE))
        if in_diff:
            yield "m"
        elif not line or line.isspace():
            yield " "
        else:
            yield "p" if number == 0 and _opens_with_words(line) else _kind(line[:600])


def _kind(line: str) -> str:
    if line.startswith("> ") or line.rstrip() == ">":
        return "q"
    if _TEMPLATE_TAG.match(line):
        return "b"
    if is_machine(line):
        return "$" if PROMPT.match(line) else "m"
    if not is_prose(line):
        return "n"
    if line.startswith((" ", "\t")):
        return "i"
    if BULLET.match(line) and not line.startswith("#"):
        return "b"
    return "p" if line.rstrip().endswith((".", "!", "?", "。")) or is_personal(line) else "w"


def _opens_with_words(line: str) -> bool:
    """A message's first line is the user's if it starts as a sentence, whatever was pasted on to its end."""
    opening = " ".join(line[:200].split()[:4])
    return line[:1].isalpha() and is_prose(opening) and not is_machine(line[:60]) and not is_machine(opening)


def _runs(kinds: str, *, continues: bool) -> list[tuple[int, int]]:
    """Which lines of one paragraph are pasted, given their kinds and whether pasted text came just before."""
    first, last = len(kinds) - len(kinds.lstrip("qbpwin")), len(kinds.rstrip("qbpwin"))
    core = kinds[first:last]
    # Logs hold sentences too: between machine lines prose is part of the paste, unless it is a plan with commands.
    if core and core.count("b") * 4 <= len(core) and (core[0] == "$" or core.count("p") * 2 <= len(core)):
        rest = kinds[last:].lstrip("wni" if "$" in core else "ni")
        before = kinds[:first].rstrip("ni")
        own = len(kinds) - len(kinds.lstrip("i")) if not continues else 0
        return [(max(len(before), min(own, 1)), len(kinds) - len(rest))]
    runs = []
    for run in re.finditer(r"q+|[$mni]+", kinds):
        lines = run[0]
        follows = continues and run.start() == 0 and (len(lines) == len(kinds) or len(lines) > 1)
        if lines.strip("ni") or follows or lines.count("n") >= max(_ODD_LINES, len(lines) / 2):
            # Indented lines under the user's own line or bullet continue it.
            own = len(lines) - len(lines.lstrip("i")) if run.start() or not continues else 0
            runs.append((run.start() + own, run.end()))
    return runs
