"""Cut a message into the statements worth scoring, each with the context it needs to make sense."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from threadkeep.extract.rules.words import having, words
from threadkeep.extract.sentences import spans

LONGEST = 400
"""A longer sentence is scored clause by clause."""

_LONG_MESSAGE = 12  # sentences; the middle of a longer message is more often pasted than typed
_EDGE = 3  # sentences at either end that are not its middle

_FENCED = re.compile(r"^[ \t]*+```.*+\n(?:(?![ \t]*+```).*+\n)*+[ \t]*+```", re.MULTILINE)
_NUMBERED = re.compile(r"\d[.)]\s+$")
_CLAUSES = re.compile(r"[^\s,;，；][^,;，；]*+")
_NOT_PROSE = re.compile(
    r"""[{}\[<$|@=+/\\]                       # starts like data, markup, a prompt or a diff
      | [\w./-]{1,80}+ (?: :\d | \s?[=(]\S | \s=\s )   # file:line, an assignment or a call
      | "[^"]{1,80}+": | (?:def|class|func|import)\s\w++[(:{]
      | (?!(?:use|never|always|avoid|no|do|dont|only|pass|prefer|please)\b)   # a command with a flag
        [a-z][\w.-]*+ (?:\s[a-z][\w-]*+){0,2} \s(?:--?[a-zA-Z]|->|=)
      | \w{0,40}(?:Error|Exception|Warning): | (?:error|warning|fatal|hint): | ;
    """,
    re.VERBOSE,
)
# A question can set a rule only as a polite request, and only a few requests are about lasting behaviour.
_REQUEST = re.compile(
    r"""(?:   (?:can|could|would|will)\s(?:you|u|we)\s(?:please\s|also\s|just\s|try\sto\s)*
                (?:not|never|always|only|stop|avoid|keep|stick|refrain|quit|mind|use|call|answer|reply|respond|leave
                  |drop|forget|scrap|ignore|switch)
            | from\snow\son | going\sforward | from\shere\son
            | \sok(?:ay)?(?=\?) | please(?=\?)
            | puedes | podrías | peux-tu | pourrais-tu | pouvez-vous | kannst\sdu | könntest\sdu | puoi | potresti
            | você\spode | kun\sje | wil\sje | можешь
          )\b | 能不能 | 以后 | 今後 | 앞으로""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(
    r"(?:always|never|ever|every\s(?:single\s)?time|no\sexceptions|from\snow\son|at\sall\stimes)[.!]*", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"""(?:\w++[,']?\s?){0,4}? \b(?:do|doing|use|touch|change|edit|keep|leave|mention|avoid|include|suggest|run)
        \s(?:it|that|them|those|this)\b (?:\s(?:again|alone|out|that\sway|ever|please|anymore))*+ [.!]*""",
    re.VERBOSE | re.IGNORECASE,
)
# "Never:" and "Things to avoid:" complete each item under them. "Ground rules:" only vouches for them.
_GOVERNS = re.compile(
    r"""\W*+ (?:\w++\s){0,3}? (?:never|always|do\snot|don['’]?ts?|must\snot|avoid|forbidden|off.limits|not\sallowed)
        (?:\s\w++){0,4} \W*+""",
    re.VERBOSE | re.IGNORECASE,
)
_VOUCHES = re.compile(
    r"""\W*+ (?:[\w']++\s){0,4}? (?:rules|guidelines|constraints|conventions|restrictions|preferences)
        (?:\s\w++){0,4} \W*+""",
    re.VERBOSE | re.IGNORECASE,
)


class Place(IntEnum):
    """Where in its message a statement stands."""

    TYPED = auto()
    BURIED = auto()  # in the middle of a long message
    STEP = auto()  # in a numbered list
    LISTED = auto()  # under a heading such as "Rules:"


class Statement(NamedTuple):
    text: str
    """What is kept: verbatim pieces joined by a space."""
    scored: str
    """What is judged."""
    place: Place = Place.TYPED


def statements(message: str) -> list[Statement]:
    """The statements of one message, in order. Code, data, headings and plain questions are left out."""
    if "```" in message:
        message = _FENCED.sub("", message)
    found: list[Statement] = []
    cuts = spans(message)
    middle = range(_EDGE, len(cuts) - _EDGE) if len(cuts) > _LONG_MESSAGE else range(0)
    heading, previous, last_end = "", "", 0
    for n, (start, end) in enumerate(cuts):
        sentence, gap = message[start:end], message[last_end:start]
        last_end = end
        if heading and "\n" in gap and gap.isspace() and (gap.count("\n") > 1 or previous[-1] not in ":："):
            heading = ""  # A line with no bullet ends the list.
        place = Place.BURIED if n in middle else Place.TYPED
        if heading and _VOUCHES.fullmatch(heading):
            place = Place.LISTED
        elif len(gap) > 2 and _NUMBERED.search(gap[-8:]):
            place = Place.STEP
        if _is_heading(sentence, gap):
            heading = sentence if _GOVERNS.fullmatch(sentence) or _VOUCHES.fullmatch(sentence) else ""
        elif heading and place is not Place.LISTED and "\n" in gap and len(sentence) <= LONGEST:
            found.append(Statement(f"{heading} {sentence}", f"{heading.strip(':：*')} {sentence}"))
        elif len(sentence) < 45 and (joined := _with_previous(previous, sentence)):
            if found and found[-1].text == previous:
                found.pop()
            found.append(joined)
        elif len(sentence) > LONGEST:
            found += [Statement(clause, clause, place) for clause in _clauses(sentence) if _is_prose(clause)]
        elif _is_prose(sentence):
            found.append(Statement(sentence, sentence, place))
        previous = sentence
    return found


def _is_heading(sentence: str, gap: str) -> bool:
    if "#" in gap and sentence.count(" ") < 3 and not _GOVERNS.match(sentence):  # "# Never push" is a rule writ large.
        return True
    return len(sentence) <= 80 and sentence.endswith((":", "：", ":**"))


def _with_previous(previous: str, sentence: str) -> Statement | None:
    """Join "Always." or "Never do that again." to the sentence that it is about."""
    if not 0 < len(previous) <= 200:
        return None
    if _EMPHASIS.fullmatch(sentence) and previous[-1] != "?":
        return Statement(f"{previous} {sentence}", f"{previous.rstrip('.!')}, {sentence}")
    if _POINTS_BACK.fullmatch(sentence) and having(words(sentence), "not", "never", "always", "avoid"):
        return Statement(f"{previous} {sentence}", sentence)
    return None


def _clauses(sentence: str) -> Iterator[str]:
    return (clause[0].rstrip() for clause in _CLAUSES.finditer(sentence) if 15 < len(clause[0]) <= LONGEST)


def _is_prose(sentence: str) -> bool:
    if sentence[-1] in "?？":
        return bool(_REQUEST.search(sentence.lower()))
    if sentence.isascii() and " " not in sentence:
        return False
    return sentence[-1] not in "{}[(\\" and not _NOT_PROSE.match(sentence)
