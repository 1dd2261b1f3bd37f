"""Conversations typed or pasted as text, with a label such as "User:" or "## Assistant" on each turn."""

import re
from typing import NamedTuple

from threadkeep import limits
from threadkeep.errors import FormatError
from threadkeep.transcripts.notes import left_out
from threadkeep.transcripts.titles import title_for
from threadkeep.transcripts.transcript import Transcript

_ROLES = {
    "system": "system",
    **dict.fromkeys(("user", "human", "you"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatgpt", "claude", "gemini"), "assistant"),
}
_NAME = rf"(?a:{'|'.join(_ROLES)})"
_SPACE = r"[^\S\n]*+"
_TIME = rf"[\[(]\d[\d:./TZ+APM, -]{{3,30}}[\])]{_SPACE}"
_LABEL = rf"""
    (?P<indent>{_SPACE}) (?P<heading>\#{{1,6}}{_SPACE})? (?:{_TIME})?
    (?P<bold>\*\*|__)? (?P<bracket>\[)? (?P<name>{_NAME}) (?:\ said)? (?(bracket)\]) {_SPACE} (?:{_TIME})?
    (?: (?(bold)(?:[:：](?P=bold)|(?P=bold){_SPACE}[:：])|[:：])
      | (?(heading)|(?(bold)|(?(bracket)|(?!)))) (?(bold)(?P=bold)) {_SPACE} $ )
"""
# A fence can open on the line of a label. Backticks later on that line make it inline code.
_FENCE = rf"{_SPACE} (?P<fence>`{{3,}}+|~{{3,}}+) (?P<info>[^`\n]*+) $"
_LINE = re.compile(rf"^(?:(?P<label>{_LABEL})|(?={_SPACE}[`~]{{3}})) (?:{_FENCE})?", re.I | re.M | re.X)
_RULE = re.compile(r"\n\s*+(?:-{3,}|\*{3,}|={3,})\Z")


class _Label(NamedTuple):
    role: str
    start: int
    end: int
    indent: int
    is_heading: bool


def read(text: str, name: str) -> list[Transcript]:
    labels, notes = _turn_labels(_labels(text, name))
    if not labels:
        raise _unlabelled(text, name)
    ends = [label.start for label in labels[1:]] + [len(text)]
    turns = [(label.role, _turn(text[label.end : end])) for label, end in zip(labels, ends, strict=True)]
    messages = [{"role": role, "content": content} for role, content in turns if content]
    above = [line for line in text[: labels[0].start].split("\n") if line.strip("=-*#_ \t")]
    notes += left_out(max(len(above) - 1, 0), "line", "between the title and the first turn")
    title = title_for(messages, above[0].strip("#*= \t") if above else None)
    return [Transcript(messages, "text", title=title, notes=tuple(notes))]


def _labels(text: str, name: str) -> list[_Label]:
    """The labels outside code fences. A fence that is never closed hides none."""
    labels: list[_Label] = []
    fence, before_fence = "", 0
    for line in _LINE.finditer(text):
        if line["label"]:
            role, indent = _ROLES[line["name"].lower()], len(line["indent"].expandtabs(4))
            labels.append(_Label(role, line.start(), line.end("label"), indent, bool(line["heading"])))
            if len(labels) > limits.MAX_MESSAGES:
                raise FormatError(f"{name}: more than the limit of {limits.MAX_MESSAGES:,} messages. Split the file.")
        if not line["fence"] or not line["fence"].startswith(fence):
            continue
        if fence and not line["label"] and not line["info"].strip():
            del labels[before_fence:]
            fence = ""
        else:
            fence, before_fence = line["fence"], len(labels)
    return labels


def _turn_labels(labels: list[_Label]) -> tuple[list[_Label], list[str]]:
    """Set aside what only looks like a label: "## System" in a reply, "  user: root" in pasted YAML."""
    styles = [[label for label in labels if label.is_heading is is_heading] for is_heading in (True, False)]
    styles = [style for style in styles if any(label.role != "system" for label in style)]
    if not styles:
        return [], []
    labels = max(styles, key=lambda style: (len({label.role for label in style} - {"system"}), -style[0].start))
    margin = labels[0].indent + 1
    labels = [label for label in labels if label.indent <= margin]
    # Later on, "System: Ubuntu 24.04" is far likelier than a new system prompt.
    first = next((label.start for label in labels if label.role != "system"), 0)
    kept = [label for label in labels if label.role != "system" or label.start <= first]
    return kept, ['a "System" label after the first turn was read as part of its turn'] * (len(kept) < len(labels))


def _turn(text: str) -> str:
    """Without the rule that some exporters draw between turns."""
    text = text.strip()
    last_line = text.rfind("\n")
    return text[:last_line].rstrip() if last_line >= 0 and _RULE.match(text, last_line) else text


def _unlabelled(text: str, name: str) -> FormatError:
    start = len(text) - len(text.lstrip())
    first, _, rest = text[start : start + 4096].partition("\n")
    second = rest.partition("\n")[0]
    if any(0 < first.count(mark) <= second.count(mark) and f"{mark} " not in first for mark in ",;\t"):
        cause = "this looks like a table (CSV), which is not read"
    else:
        cause = f"not JSON (it starts with {first[:30]!r}), and no line starts a turn"
    line = text.count("\n", 0, start) + 1
    return FormatError(f'{name}, line {line}: {cause}. Expected JSON messages, or "User:" and "Assistant:" labels.')
