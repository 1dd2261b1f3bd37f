"""Cut a message into the statements worth reading, each with the context that it needs to make sense."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threadkeep.extract.sentences import spans

LONGEST = 400
"""A longer sentence is read in parts."""
_HEAD, _TAIL = 30_000, 10_000  # The characters that are read at each end of a huge message.

_FENCED = re.compile(r"^[ \t]*+```.*+\n(?:(?![ \t]*+```).*+\n)*+[ \t]*+```", re.MULTILINE)
_QUOTED = re.compile(r"^[ \t]*+>.*+", re.MULTILINE)
_PART = re.compile(rf"\S(?:.{{0,{LONGEST - 2}}}(?:[,;，；]|$)|.{{0,{LONGEST - 2}}}(?=\s)|\S*+)")
_NOT_PROSE = re.compile(
    r"""[{}\[<$|=+/\\]                                  # starts like data, markup, a prompt or a diff
      | [\w./-]{1,80}+ (?: :\d{1,6}[:,] | \s?=\S | \(\S | \s=\s )   # file:line, an assignment or a call
      | "[^"]{1,80}+": | (?:def|class|func|import)\s\w++[(:{]
      | \w{0,40}(?:Error|Exception|Warning): | (?:error|warning|fatal|hint): | ;
    """,
    re.VERBOSE,
)
_EMPHASIS = re.compile(
    r"(?:always|never|ever|every\s(?:single\s)?time|no\sexceptions|from\snow\son|at\sall\stimes)[.!]*", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"(?:\w++,?\s){0,2}?(?:never|always|don['’]?t|do\snot)\s(?:ever\s)?\w++\s(?:it|that|them|those|this)(?:\s\w++)?[.!]*",
    re.IGNORECASE,
)
# "Never:" and "Things to avoid:" complete each item under them. "Ground rules:" only vouches for them.
_GOVERNS = re.compile(
    r"""\W*+ (?:\w++\s){0,3}? (?:never|always|do\snot|don['’]?ts?|must\snot|avoid|forbidden|off.limits|not\sallowed)
        (?:\s\w++){0,4} \W*+""",
    re.VERBOSE | re.IGNORECASE,
)
_VOUCHES = re.compile(r"\W*+(?:[\w']++\s){0,4}?(?:rules|guidelines|conventions)(?:\s\w++){0,4}\W*+", re.IGNORECASE)
_SPEAKER = re.compile(
    r"""(?!(?:Note|Update|Edit|Correction|Also|Context|Background|Question|Problem|Goal|Reminder|Important|PS|FYI|BTW)\b)
        ([A-ZÀ-Þ][^\W\d_]{1,20}(?:\ [A-ZÀ-Þ][^\W\d_]{1,20})?|[\u3040-\u9fff]{2,4})(?::\ |：)\s*+""",
    re.VERBOSE,
)
_FIRST_PERSON = re.compile(
    r"\b(?:i|im|ive|my|mine|me|we|our|ich|meine?|je|j|mon|ma|yo|mi|soy|vivo|eu|meu|minha|sou|moro)\b|[我私僕]",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    text: str
    """What is kept: verbatim pieces joined by a space."""
    plain: str
    """What is read."""
    speaker: str = ""
    """Whose line it is, in a pasted dialogue."""
    listed_as_rule: bool = False


def statements(message: str) -> list[Statement]:
    """The statements of one message, in order. Code, data, quotations and headings are left out."""
    if len(message) > _HEAD + _TAIL:
        message = f"{message[:_HEAD]}\n{message[-_TAIL:]}"
    for mark, pattern in (("```", _FENCED), (">", _QUOTED)):
        message = pattern.sub("", message) if mark in message else message
    found: list[Statement] = []
    cuts = spans(message)
    speakers = _speakers(message, cuts) if ":" in message or "：" in message else {}
    heading, previous, speaker, last_end = "", "", "", 0
    for start, end in cuts:
        sentence, gap = message[start:end], message[last_end:start]
        last_end, speaker = end, "" if "\n" in gap else speaker
        if heading and "\n" in gap and gap.isspace() and (gap.count("\n") > 1 or previous[-1] not in ":："):
            heading = ""  # A line with no bullet ends the list.
        if label := speakers.get(start):
            speaker = label[1]
            found += (Statement(f"{label[0]}{part}", part, speaker) for part in _parts(message[label.end() : end]))
        elif _heads_a_list(sentence, gap):
            heading = sentence
        elif heading and "\n" in gap and len(sentence) <= LONGEST:
            found.append(_item(heading, sentence))
        elif found and found[-1].text == previous and (joined := _joined(previous, sentence)):
            found[-1] = joined._replace(speaker=speaker)
        else:
            found += (Statement(part, part, speaker) for part in _parts(sentence))
        previous = sentence
    return found


def speaks_of_self(sentence: str) -> bool:
    return bool(_FIRST_PERSON.search(sentence))


def _speakers(message: str, cuts: list[tuple[int, int]]) -> dict[int, re.Match[str]]:
    """The labels of a dialogue, by offset. It takes two names, since one is as likely to be "Disclaimer:"."""
    labels = {start: label for start, end in cuts if (label := _SPEAKER.match(message, start, end))}
    speaking = sum(speaks_of_self(message[labels[a].end() : b]) for a, b in cuts if a in labels)
    return labels if speaking * 2 >= len(labels) and len({label[1] for label in labels.values()}) > 1 else {}


def _heads_a_list(sentence: str, gap: str) -> bool:
    is_heading = ("#" in gap and " " not in sentence) or sentence.endswith((":", "：", ":**"))
    return is_heading and len(sentence) <= 80 and bool(_GOVERNS.fullmatch(sentence) or _VOUCHES.fullmatch(sentence))


def _item(heading: str, sentence: str) -> Statement:
    if _VOUCHES.fullmatch(heading):
        return Statement(sentence, sentence, listed_as_rule=True)
    return Statement(f"{heading} {sentence}", f"{heading.strip(':：*')} {sentence}")


def _joined(previous: str, sentence: str) -> Statement | None:
    """Join "Always." or "Never do that again." to the sentence that it is about."""
    if len(sentence) > 45 or len(previous) > 200 or previous[-1] == "?":
        return None
    if _EMPHASIS.fullmatch(sentence) or _POINTS_BACK.fullmatch(sentence):
        return Statement(f"{previous} {sentence}", f"{previous.rstrip('.!')}, {sentence[0].lower()}{sentence[1:]}")
    return None


def _parts(sentence: str) -> Iterator[str]:
    for part in _PART.findall(sentence) if len(sentence) > LONGEST else [sentence]:
        if 0 < len(part) <= LONGEST and part[-1] not in "{}[(\\" and not _NOT_PROSE.match(part):
            yield part
