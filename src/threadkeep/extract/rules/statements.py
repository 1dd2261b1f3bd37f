"""Cut a message into the statements worth scoring, each with the context it needs to make sense."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threadkeep.extract.rules.words import having, words
from threadkeep.extract.sentences import spans

LONGEST = 400
"""A longer sentence is scored clause by clause."""

_CLAUSES = re.compile(r"[^\s,;，；][^,;，；]*+")
_NOT_PROSE = re.compile(
    r"""[{}\[<$|@=+/\\]                       # starts like data, markup, a prompt or a diff
      | [\w./-]{1,80}+ (?: :\d | \s?[=(]\S | \s=\s )   # file:line, an assignment or a call
      | "[^"]{1,80}+": | (?:def|class|func|import)\s\w++[(:{]
    """,
    re.VERBOSE,
)
# A question can set a rule only as a polite request, and only a few requests are about lasting behaviour.
_REQUEST = re.compile(
    r"""\b(?: (?:can|could|would|will)\s(?:you|u|we)\s(?:please\s|also\s|just\s|try\sto\s)*
                (?:not|never|always|only|stop|avoid|keep|stick|refrain|quit|mind|use|call|answer|reply|respond|leave)
            | from\snow\son | going\sforward | from\shere\son
            | ok(?:ay)?(?=\?) | please(?=\?)
            | puedes | podrías | peux-tu | pourrais-tu | pouvez-vous | kannst\sdu | könntest\sdu | puoi | potresti
            | você\spode | kun\sje | wil\sje | можешь
          )\b | 能不能 | 以后 | 今後 | 앞으로""",
    re.VERBOSE | re.IGNORECASE,
)
_EMPHASIS = re.compile(
    r"(?:always|never|ever|every\s(?:single\s)?time|no\sexceptions|from\snow\son|at\sall\stimes)[.!]*", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"""(?:\w++[,']?\s?){0,4}? \b(?:do|doing|use|touch|change|edit|keep|leave|mention|avoid|include|suggest|run)
        \s(?:it|that|them|those|this)\b (?:\s(?:again|alone|out|that\sway|ever|please|anymore))*+ [.!]*""",
    re.VERBOSE | re.IGNORECASE,
)
_GOVERNING = ("not", "dont", "never", "always", "avoid", "ban", "only", "consult")


class Statement(NamedTuple):
    text: str
    """What is kept: verbatim pieces joined by a space."""
    scored: str
    """What the classifier reads."""
    listed: bool = False
    """Whether it stands under a heading such as "Rules:"."""


def statements(message: str) -> list[Statement]:
    """The statements of one message, in order. Code, data and plain questions are left out."""
    found: list[Statement] = []
    heading, listed, previous, last_end = "", False, "", 0
    for start, end in spans(message):
        sentence, gap = message[start:end], message[last_end:start]
        last_end = end
        if (heading or listed) and "\n" in gap and gap.isspace() and (gap.count("\n") > 1 or previous[-1] not in ":："):
            heading, listed = "", False  # A line with no bullet ends the list.
        if sentence[-1] in ":：" and len(sentence) <= 80:
            said = words(sentence)
            heading = sentence if having(said, *_GOVERNING) and not having(said, "was", "fault") else ""
            listed = not heading and having(said, "rule") and not having(said, "was", "they")
        elif heading and "\n" in gap and len(sentence) <= LONGEST:
            found.append(Statement(f"{heading} {sentence}", f"{heading[:-1]} {sentence}"))
        elif len(sentence) < 45 and (joined := _with_previous(previous, sentence)):
            if found and found[-1].text == previous:
                found.pop()
            found.append(joined)
        else:
            found += (Statement(piece, piece, listed) for piece in _pieces(sentence) if _is_prose(piece))
        previous = sentence
    return found


def _with_previous(previous: str, sentence: str) -> Statement | None:
    """Join "Always." or "Never do that again." to the sentence that it is about."""
    if not 0 < len(previous) <= 200:
        return None
    if _EMPHASIS.fullmatch(sentence) and previous[-1] != "?":
        return Statement(f"{previous} {sentence}", f"{previous.rstrip('.!')}, {sentence}")
    if _POINTS_BACK.fullmatch(sentence) and having(words(sentence), "not", "never", "always", "avoid"):
        return Statement(f"{previous} {sentence}", sentence)
    return None


def _pieces(sentence: str) -> Iterator[str]:
    if len(sentence) <= LONGEST:
        yield sentence
    else:
        yield from (clause[0].rstrip() for clause in _CLAUSES.finditer(sentence) if 15 < len(clause[0]) <= LONGEST)


def _is_prose(sentence: str) -> bool:
    if sentence[-1] in "?？":
        return bool(_REQUEST.search(sentence))
    if sentence.isascii() and " " not in sentence:
        return False
    return sentence[-1] not in "{}[(\\" and not _NOT_PROSE.match(sentence)
