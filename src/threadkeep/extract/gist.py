"""The sentences of a message that best stand for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from threadkeep.extract.literals import has_literal
from threadkeep.extract.sentences import sentences
from threadkeep.extract.terms import terms

_ENDS = (*".!?:;,…。！？",)
_READ = 6000  # characters at each end of a message
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_HEADING = re.compile(r"^#{1,6} .*$", re.MULTILINE)
_DECORATION = re.compile(r"\*\*|^</?[a-z_-]{1,30}>|^#{1,6} |^\|.*$|^(?i:thought|reasoning): ?", re.MULTILINE)
_FINDING = re.compile(
    r"""\b(?: (?:root\ )?cause[sd]? | because | (?:issue|problem|bug|reason|fix|solution)\ (?:is|was) | turns\ out
      | found | confirm(?:s|ed) | reproduced | decided | chose | instead | recommend | means
      | fixed | added | removed | replaced | updated | implemented | created | committed | pushed | reverted
      | booked | cancell?ed | pass(?:es|ed)? | fail(?:s|ed|ing) | remain(?:s|ing) | still | not\ yet )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_INTENTION = re.compile(
    r"(?:(?:now|next|first|then|finally|so|ok(?:ay)?|wait|actually|also|but),? ){0,2}"
    r"(?:let me|let's|i'll|i will|i need to|i should|i want to|i'm going to|i'm \w+ing|we need to)\b",
    re.IGNORECASE,
)
_PLEASANTRY = re.compile(
    r"(?:you're (?:absolutely )?(?:right|welcome)|(?:great|good) (?:question|catch|point|idea|choice)|i'd be happy|"
    r"i'm (?:glad|happy)|thanks?\b|here(?:'s| is| are)|i hope|feel free|let me know)",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"""\b(?: please | can\ you | could\ you | would\ you | let's | i(?:\ want|\ need|'d\ like) )\b
      | ^(?: now | next | then | also | find | fix | add | make | write | run | update | change | remove | create
           | implement | check | explain | show | tell | give | help )\b""",
    re.VERBOSE | re.IGNORECASE,
)


def reply_gist(text: str, characters: int) -> tuple[str, float]:
    """What the assistant found, decided or did, and how telling that is: about 1 for a clear finding."""
    return _best(_prose(_HEADING.sub("", text)), characters, _reply_score)


def request_gist(text: str, characters: int, without: Collection[str] = ()) -> str:
    """What the user asked, less any sentence that is part of one of those given."""
    said = _prose(text)
    said = [sentence for sentence in said if not any(sentence in other or other in sentence for other in without)]
    if sum(map(len, said)) + len(said) <= characters:
        return _joined(said)
    return _best(said, characters, _request_score)[0]


def closing_question(text: str) -> str:
    return next((sentence for sentence in reversed(_prose(text)[-3:]) if sentence.endswith(("?", "？"))), "")


def shorten(text: str, characters: int) -> str:
    """On one line, and cut after a word where there is one."""
    line = " ".join(text[: 4 * characters + 100].split())
    if len(line) <= characters:
        return line
    space = line.rfind(" ", characters // 2, characters)
    return line[: space if space > 0 else characters].rstrip(",;:") + "…"


def _joined(said: list[str]) -> str:
    """A list item or heading has no full stop to part it from what follows."""
    return " ".join([*(each if each.endswith(_ENDS) else f"{each};" for each in said[:-1]), *said[-1:]])


def _prose(text: str) -> list[str]:
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]}\n{text[-_READ:]}"
    return sentences(_DECORATION.sub("", _CODE.sub("\n", text)))


def _best(said: list[str], characters: int, score: Callable[[str, int], float]) -> tuple[str, float]:
    """The best sentence, with the next best if that is nearly as good and most of it fits."""
    ranked = sorted(((score(sentence, n), -n) for n, sentence in enumerate(said)), reverse=True)[:2]
    chosen: dict[int, str] = {}
    for value, n in ranked:
        if not chosen or (value >= ranked[0][0] * 0.6 and len(said[-n]) * 0.7 <= characters):
            chosen[-n] = shorten(said[-n], characters)
            characters -= len(chosen[-n]) + 1
    return _joined([chosen[n] for n in sorted(chosen)]), ranked[0][0] if ranked else 0.0


def _reply_score(sentence: str, position: int) -> float:
    score = 0.3 + 0.3 / (1 + position) + 0.5 * bool(_FINDING.search(sentence)) + 0.15 * has_literal(sentence)
    if _INTENTION.match(sentence) or _PLEASANTRY.match(sentence):
        score *= 0.35
    if sentence.endswith((":", "?")):
        score *= 0.5
    return score * min(1.0, len(sentence.encode(errors="replace")) / 45)


def _request_score(sentence: str, position: int) -> float:
    specific = has_literal(sentence) or any(map(str.isdigit, sentence))
    score = 0.5 + 0.3 / (1 + position) + 0.15 * specific
    score += 0.45 if _ASKING.search(sentence) else 0.3 * sentence.endswith(("?", "？"))
    return score * min(1.0, len(terms(sentence[:400])) / 5) * (0.5 if sentence.endswith(":") else 1)
