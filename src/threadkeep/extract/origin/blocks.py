"""Stretches of a message that announce themselves: tagged blocks, code fences and clients' notices."""

import re
from collections.abc import Iterator
from heapq import merge
from typing import Literal

from threadkeep.extract import clients
from threadkeep.extract.origin.lines import appended_remark, is_machine, is_prose
from threadkeep.extract.origin.recalled import recalled

Origin = Literal["typed", "pasted", "output", "injected"]
Block = tuple[int, int, Origin]

_PASTED_TAGS = r"""
    documents?|doc|article|e-?mail|transcript|(?:\w{1,20}_)?examples?|example_\w+|file|file_contents?|attachment
  | logs?|code|data|quote|blockquote|html|web_?page|search_results?|pasted(?:[_-]\w+)?|untrusted(?:[_-]\w+)?
  | output|stdout|stderr|tool_(?:response|result|output|use_error)|returncode
"""
_OPENING = re.compile(
    rf"""
      <(?:(?P<injected>{clients.INJECTED_TAGS})|(?P<pasted>{_PASTED_TAGS}))(?:\ [^<>\n]{{0,400}}+)?(?<!/)>
    | (?P<fence>`{{3,}}+|~{{3,}}+)
    | (?P<notice>\[(?:threadkeep:|Request\ interrupted|Image\ \#\d|Image:\ |Pasted\ text\ \#\d|TASK\ RESUMPTION)
        [^\]\n]{{0,600}}+\])
    | ^(?:
        (?P<caveat>Caveat:\ The\ messages\ below(?:[^\n]{{0,400}}?asks\ you\ to\.|[^\n<]*+))
      | (?P<preamble>\#\ [A-Z]{{1,12}}\.md\ instructions(?:\ for\ |\r?$))
      | (?P<summary>{clients.SUMMARY_OPENING})
      | (?P<hook>Operation\ stopped\ by\ hook:|[A-Z][\w:]{{2,40}}\ (?:operation\ blocked\ by\ hook
          |hook\ (?:feedback|success|error|blocking\ error|additional\ context)):)
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
# Each opening holds one of these, and they are far quicker to look for.
_SIGNS = ("<", "[", "```", "~~~", "hook", "Caveat", ".md instructions", "This session", "Another lang")
_FENCE_INFO = re.compile(r"[\w+#.:/ =\"-]{0,60}\r?\n")
_SUMMARY_END = re.compile(
    r"""(?:Please\ c|C)ontinue\ the\ conversation\ from\ where[^.\n]{0,200}\.
    (?:\ (?:Continue\ with\ the\ last|Resume\ directly|Pick\ up\ the\ last)[^.\n]{0,300}\.)*""",
    re.VERBOSE,
)
# "Follow these rules:" makes the block that comes next the user's own.
ADOPTS = re.compile(
    r"""\b(?:(?:follow|obey|apply|stick\ to)\ (?:these|this|the\ following)|(?:my|our))\ (?:\w+\ )?
    (?:rules|instructions|conventions|guidelines|constraints|requirements|plan)\b[^:\n]{0,40}:\s*\Z""",
    re.IGNORECASE | re.VERBOSE,
)


def blocks(text: str) -> Iterator[Block]:
    """The blocks in order. Whatever is inside one, other markup included, belongs to it."""
    at, ours = 0, list[Block]((start, end, "injected") for start, end in recalled(text))
    for start, end, origin in merge(_marked(text), ours) if ours else _marked(text):
        if end > at:
            yield max(start, at), end, origin
            at = end


def _marked(text: str) -> Iterator[Block]:
    if clients.WHOLLY_INJECTED.match(text):
        yield 0, len(text), "injected"
        return
    if not any(map(text.__contains__, _SIGNS)):
        return
    unclosed: set[str] = set()
    at = 0
    while opening := _OPENING.search(text, at):
        found = _extent(text, opening, unclosed)
        yield from found
        at = max(found[-1][1] if found else 0, opening.end())


def _extent(text: str, opening: re.Match[str], unclosed: set[str]) -> list[Block]:
    start, end = opening.span()
    match opening.lastgroup:
        case "injected" | "pasted":
            return _tagged(text, opening, unclosed)
        case "fence":
            return _fenced(text, opening, unclosed)
        case "preamble":
            close = _find(text, "</INSTRUCTIONS>", end, unclosed)
            end = close + len("</INSTRUCTIONS>") if close >= 0 else _open_end(text, end)
        case "summary":
            closings = list(_SUMMARY_END.finditer(text, end))
            end = closings[-1].end() if closings else len(text)
        case "hook":
            end = _open_end(text, end)
    return [(start, end, "injected")]


def _tagged(text: str, opening: re.Match[str], unclosed: set[str]) -> list[Block]:
    start, inside = opening.span()
    name = opening["injected"] or opening["pasted"]
    origin: Origin = "injected" if opening["injected"] else "pasted"
    if text.endswith("`", 0, start):
        return []
    close = _find(text, f"</{name}>", inside, unclosed)
    if close < 0:
        # A tag that opens a line was cut short; one inside a sentence is being talked about.
        cut_short = (start == 0 or text[start - 1] == "\n") and (start == 0 or text.startswith("\n", inside))
        return [(start, _open_end(text, inside), origin)] if cut_short and origin == "injected" else []
    end = close + len(name) + 3
    if name == "command-args":
        return [(start, inside, origin), (close, end, origin)]
    if name == "system-reminder" and (relayed := clients.TYPED_MEANWHILE.match(text, inside, close)):
        return [(start, relayed.start(1), origin), (relayed.end(1), end, origin)]
    if name == "code" and "\n" not in text[inside:close]:
        return [(start, end, "typed")]
    return [(start, end, origin)]


def _fenced(text: str, opening: re.Match[str], unclosed: set[str]) -> list[Block]:
    start, inside = opening.span()
    fence = opening["fence"][:20]
    info = _FENCE_INFO.match(text, inside)
    before = text[max(0, start - 200) : start]
    opens_line = not before.rpartition("\n")[2].strip()
    if not info or not (opens_line or " " not in info[0].strip()):
        return []
    closing = re.compile(rf"^[ \t]*+{fence}{fence[0]}*+(?!\w)|(?<={fence[:3]})\r?$", re.MULTILINE)
    close = None if fence in unclosed else closing.search(text, info.end())
    if not close:
        unclosed.add(fence)
        return [(start, _open_end(text, inside), "pasted")] if opens_line and fence[0] == "`" else []
    adopted = info[0].strip() in ("", "text", "md", "markdown") and ADOPTS.search(before)
    return [(start, close.end(), "typed" if adopted else "pasted")]


def _find(text: str, closer: str, start: int, unclosed: set[str]) -> int:
    """`str.find` that remembers its misses and gives up after many, so unclosed tags cannot make it quadratic."""
    at = -1 if closer in unclosed or len(unclosed) > 50 else text.find(closer, start)
    if at < 0:
        unclosed.add(closer)
    return at


def _open_end(text: str, start: int) -> int:
    """Where a block without a closing mark ends: with the message, short of any last words from the user."""
    earlier, _, last = text[start:].rstrip().rpartition("\n")
    if not earlier.strip():
        return len(text)
    line_start = start + len(earlier) + 1
    if not last[0].isspace() and is_prose(last) and not is_machine(last):
        return line_start
    return line_start + appended_remark(last)
