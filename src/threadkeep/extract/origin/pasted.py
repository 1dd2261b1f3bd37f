"""Pasted material that has no markup: logs, code, quotations, and documents that the user introduces."""

import re
from collections.abc import Iterator
from itertools import accumulate

from threadkeep.extract.origin.blocks import ADOPTS
from threadkeep.extract.origin.lines import BULLET, appended_remark, is_machine, is_personal, is_prose

_DOCUMENT = r"""
    e-?mails?|mail|letter|message|article|document|doc|text|passage|paragraph|essay|post|review|transcript|memo
  | thread|ticket|report|notes|readme|page|excerpt|snippet|contract|policy|comment|tweet|story|abstract|newsletter
"""
_INTRODUCTION = re.compile(
    rf"""
    (?: \b(?:summari[sz]e|translate|proofread|paraphrase|tl;?dr)\b[^\n:.?]{{0,60}}+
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
    | ^(?=From:\ .{{1,200}}\n(?:To|Sent|Date|Subject):\ |-{{3,20}}\ ?(?:Forwarded|Original)\ message)
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_CUES = re.compile(r"[:：]|\n\r?\n")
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
_DIFF_LINE = (" ", "+", "-", "\\", "index ", "new file", "deleted file")


def pasted(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each pasted stretch, in order."""
    document = _document(text) if text and not text.isspace() and _CUES.search(text) else None
    if not document:
        yield from _machine_text(text)
        return
    start, end = document
    yield from _machine_text(text[:start])
    yield start, end
    yield from ((end + first, end + last) for first, last in _machine_text(text[end:]))


def _document(text: str) -> tuple[int, int] | None:
    """The text that follows "Summarise this e-mail:" or the like, near the start of the message."""
    introduction = _INTRODUCTION.search(text, 0, 1500)
    if not introduction or ADOPTS.search(introduction[0]):
        return None
    # "Always translate like so: …" and "Summarise the log in this format: …" lead to orders, not to a document.
    sentence = re.split(r"[.!?\n]", text[: introduction.start()])[-1] + introduction[0]
    if re.search(
        r"\b(?:always|never|when(?:ever)?|from now|format|as follows|like|rules?|style|way)\b", sentence, re.I
    ):
        return None
    if introduction["stop"] and not _POINTS_AHEAD.search(introduction[0]):
        return None
    start = len(text) - len(text[introduction.end() :].lstrip())
    if start == len(text) or (BULLET.match(text, start) and not _POINTS_AHEAD.search(introduction[0])):
        return None
    return start, _document_end(text, start)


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
    kinds = "".join(_kinds(lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    previous = -1  # Where the last pasted paragraph ended, as long as nothing else has followed it.
    for paragraph in re.finditer(r"[^ ]+", kinds):
        runs = _runs(paragraph[0], continues=previous >= 0)
        previous = -1
        for first, last in ((paragraph.start() + a, paragraph.start() + b) for a, b in runs):
            line = lines[last - 1]
            final = last == len(lines)
            if final and kinds[-1] == "i" and is_personal(line):
                line = ""
            elif final:
                line = line[: appended_remark(line)]
            yield starts[first], starts[last - 1] + len(line)
            previous = last if last == paragraph.end() else -1


def _kinds(lines: list[str]) -> Iterator[str]:
    """A letter a line: m machine, q quoted, p prose, b bullet, i indented prose, n neither, and a space if blank."""
    in_diff = False
    for number, line in enumerate(lines):
        in_diff = line.startswith(("@@ -", "diff --git")) or (in_diff and line.startswith(_DIFF_LINE))
        if in_diff:
            yield "m"
        elif not line or line.isspace():
            yield " "
        elif line.startswith("> ") or line.rstrip() == ">":
            yield "q"
        elif _TEMPLATE_TAG.match(line) or (number == 0 and _opens_with_words(line)):
            yield "b"
        elif is_machine(line):
            yield "m"
        elif not is_prose(line):
            yield "n"
        elif line.startswith(("  ", "\t")):
            yield "i"
        else:
            yield "b" if BULLET.match(line) and not line.startswith("#") else "p"


def _opens_with_words(line: str) -> bool:
    """A message's first line is the user's if it starts as a sentence, whatever was pasted on to its end."""
    opening = " ".join(line[:200].split()[:4])
    return line[:1].isalpha() and is_prose(opening) and not is_machine(line[:60]) and not is_machine(opening)


def _runs(kinds: str, *, continues: bool) -> list[tuple[int, int]]:
    """Which lines of one paragraph are pasted, given their kinds and whether pasted text came just before."""
    if "m" in kinds and (kinds.count("p") + kinds.count("b")) * 3 <= len(kinds):
        # Logs hold sentences too: among machine lines, prose is part of the paste.
        first = len(kinds[: kinds.index("m")].rstrip("ni"))
        return [(first, len(kinds) - len(kinds[kinds.rindex("m") :].lstrip("mni")))]
    runs = []
    for run in re.finditer(r"q+|[mni]+", kinds):
        lines = run[0]
        follows = continues and run.start() == 0 and (len(lines) == len(kinds) or len(lines) > 1)
        if "q" in lines or "m" in lines or follows or lines.count("n") >= max(3, len(lines) / 2):
            # Indented lines under the user's own line or bullet continue it.
            own = len(lines) - len(lines.lstrip("i")) if run.start() or not continues else 0
            runs.append((run.start() + own, run.end()))
    return runs
