"""Our own recalled passages and facts, which a caller may put in a user message. They are old words, not new ones."""

import re

_HEADING = r"\#\#\ [A-Z][a-z]{2}\ \d\d?\ [A-Z][a-z]{2}\ \d{4}"
_PASSAGE = r"m\d{1,15}\ [^:\n]{1,60}:\ [^\n]*+(?:\n\ \ [^\n]*+)*+"
_FACTS = r"""(?:Known\ from|How\ the\ user|Corrected)\ [a-z ]{1,30},\ as\ of\ [\d-]{10}:(?:\r?\n-\ [^\n]*+)++
    |^(?:-\ )?user\ /\ [^:\n]{1,60}:\ [^\n]*+"""
_RECALLED = re.compile(
    rf"""(?:Past\ messages\ \(history[^\n]*+|^{_HEADING}(?=\r?\nm\d)
        |^(?=m\d{{1,15}}\ (?:user|assistant|tool):\ ){_PASSAGE})
    (?:\r?\n[ \t>]*+(?:{_HEADING}|{_PASSAGE}))*+
    |{_FACTS}""",
    re.VERBOSE | re.MULTILINE,
)
_ONE_PASSAGE = re.compile(rf"^[ \t>]*+({_PASSAGE})", re.VERBOSE | re.MULTILINE)
# Each of the above holds one of these, and they are far quicker to look for.
_SIGNS = ("Past messages (", "\nm", " user: ", " assistant: ", " tool: ", ", as of ", "user / ")


def recalled(text: str) -> list[tuple[int, int]]:
    """The start and end of each stretch."""
    return [match.span() for match in _RECALLED.finditer(text)] if any(map(text.__contains__, _SIGNS)) else []


def passages(text: str) -> list[str]:
    """The recalled passages in a text. Each begins with its message's reference."""
    return [passage for start, end in recalled(text) for passage in _ONE_PASSAGE.findall(text[start:end])]
