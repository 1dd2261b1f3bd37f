"""Find every typed value in a few words, wherever it stands: dates, times, money, numbers and names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.spelling import may_be_name
from threadkeep.extract.facts.values import FREQUENCY, MONEY, name, quantity
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import NOUNS, STOP, WORDS, any_of, head, tokens

_DIGIT = re.compile(r"\d")
_NUMERIC_DATE = re.compile(r"\d(?:st|nd|rd|th|[/-]\d)|[Qq]\d")
_NO_DATE = re.compile(
    r"(?:once|twice|\dx|\S+ (?:times|days|nights|mornings|hours)) (?:a|per|each|every) |Q\d [a-z]{4}", re.IGNORECASE
)
_SPAN = re.compile(r"(?<=from )([A-Za-z]+ \d\d?) to (?=\d\d? [A-Za-z])")  # "From May 1 to 9 June" is two dates.
_TOOLS = WORDS["software"] - WORDS["also a word"]
_LOWER_CASE = _TOOLS | WORDS["number"]
_START = re.compile(r"(?<![\w'’./:$€£#-])\w[\w'.+#-]*")
_ONE_OF_TIME = re.compile(r"[Oo]ne (?:hour|week|month|year)\b")
_CODE = re.compile(r"[a-z]{2,6}-[a-z]+-?\d\b|v\d+(?:\.\d+)*\b|[\w.+-]+@[\w-]+\.[\w.-]*\w")
_GIVES_WAY = re.compile(
    r"""\b(?: (?: not | instead\ of | rather\ than | said | was | were | (?:gave|given)\ up )
              (?:\ (?:on|at|in|for|to|from|with|by))?
            | (?: replac\w+ | swap\w* | chang\w+ | switch\w* | trad(?:ed|ing) | dropp(?:ed|ing) ) (?:\ (?:from|out|in))?
            | place\ of | (?:up|down)\ from | ditch\w* | against | forget | scratch | scrap | gone\ off | goodbye
            ) \ (?:(?:the|my|an?)\ )?$""",
    re.VERBOSE | re.IGNORECASE,
)
_MOVES = re.compile(
    r"""\b(?: mov | chang | switch | push | bump | shift | went | gone | grow | grew | rais | cut | slip | drop | pass
            | resched | reduc | [id][ne]creas | migrat | upgrad | reassign | transferr | lower | brought
            | ris | rose )""",
    re.VERBOSE | re.IGNORECASE,
)
_TAKES_OVER = re.compile(r"\b(?:over|up|down|inherit\w+) (?:\S+ ){0,4}from (?!.* to )")
_FAULTED = re.compile(
    rf" (?:is|was|are|were|seems|feels|turned out(?: to be)?|proved|got) (?:\w+ ){{0,2}}?"
    rf"(?:too|not|{any_of('fault')})\b"
)


@dataclass(slots=True)
class Spot:
    kind: str
    """date, time, money, number, name or text."""
    text: str
    start: int
    end: int
    article: str = ""
    link: str = ""
    """The preposition before it."""
    subject: bool = False
    """It comes before the verb."""
    old: bool = False
    """It is named as the value that gives way."""


def spots(piece: str, *, wordy: bool, opening: bool = True) -> list[Spot]:
    """The values in `piece`, in order and not overlapping. Numbers and names only if `wordy`.

    A capital on the `opening` word of a sentence does not make it a name.
    """
    found: list[Spot] = []
    for kind, text, start in _candidates(piece, wordy, opening):
        end = start + len(text)
        if text and start >= 0 and all(end <= other.start or other.end <= start for other in found):
            found.append(Spot(kind, text, start, end))
    return found


def mark_olds(piece: str, found: list[Spot]) -> None:
    """Mark the values that the wording sets aside."""
    for spot in found:
        is_topic = spot.kind == "text" and spot.article in ("the", "my", "our")
        spot.old = (
            spot.start > 0 and not is_topic and bool(_GIVES_WAY.search(piece, max(0, spot.start - 24), spot.start))
        )
    if found and found[-1].link == "from" and _TAKES_OVER.search(piece):
        found[-1].old = True
    for spot, following in pairwise(found):  # In "moved from Monday to Friday", Monday gives way.
        spot.old |= spot.link in ("from", "off") and following.link in ("to", "onto") and bool(_MOVES.search(piece))
    if found and found[0].start < 5 and _FAULTED.match(piece, found[0].end):
        found[0].old = True


def _candidates(piece: str, wordy: bool, opening: bool) -> Iterator[tuple[str, str, int]]:
    """The most certain kinds come first. Each search is skipped where a glance at the words rules it out."""
    words, digits = tokens(piece), _DIGIT.search(piece)
    counts = digits or not WORDS["number"].isdisjoint(words)
    if counts and (not piece.isascii() or "$" in piece or not WORDS["currency"].isdisjoint(words)):
        yield from (("money", found[0], found.start()) for found in MONEY.finditer(piece))
    if not WORDS["calendar"].isdisjoint(words) or (digits and _NUMERIC_DATE.search(piece)):
        padded = f"on {piece}"  # Some dates are only dates after a preposition.
        padded = _SPAN.sub(lambda span: f"{span[1]} __ ", padded) if " from " in padded else padded
        for pattern in (
            (FREQUENCY, DATE) if "days" in piece or "very " in piece or "ngs" in piece or "nights" in piece else (DATE,)
        ):
            dates = (found for found in pattern.finditer(padded) if not _NO_DATE.match(padded, found.start()))
            yield from (("date", found[0], found.start() - 3) for found in dates)
    if counts or "noon" in words or "midnight" in words:
        yield from (("time", found[0], found.start()) for found in TIME.finditer(piece))
    if not wordy:
        return
    if counts or not piece[1:].replace("I ", "").islower() or len(words) < 9 or not WORDS["software"].isdisjoint(words):
        for found in _START.finditer(piece):
            if found[0].isalpha() and found[0].islower() and found[0] not in _LOWER_CASE and "@" not in piece:
                continue
            yield *_word(piece, found, opening and not found.start()), found.start()


def _word(piece: str, found: re.Match[str], opening: bool) -> tuple[str, str]:
    """The name or number that starts at this word, if any."""
    word, rest = found[0].removesuffix("'s"), piece[found.start() :]
    lower = word.lower()
    if word[0].isdigit() or (lower in WORDS["number"] and (lower != "one" or _ONE_OF_TIME.match(rest))):
        return "number", "" if re.match(r"\d+(?:st|nd|rd|th|0s)\b", word) else quantity(rest)
    if word.islower():
        code = _CODE.match(rest) if not word.isalpha() or "@" in rest else None
        return "name", code[0] if code else word if word in _TOOLS else ""
    if (
        (lower in STOP and not (found.start() and lower != "the" and word != "I" and " " in name(rest)))
        or (lower in WORDS["not name"] and not (found.start() and " " in name(rest)))
        or (word[:3].isupper() and (head(lower) in NOUNS or not found.start()))
    ):
        return "name", ""
    text = "" if opening and lower in WORDS["adverb"] else name(rest)
    if (
        opening
        and word.istitle()
        and not rest.startswith(f"{word} it is")
        and not (may_be_name(word) or lower in _TOOLS)
    ):
        text = text if " " in text and lower not in VERBS and (lower not in NOUNS or text.istitle()) else ""
    if home := re.match(r"\w+'s (?:place|house|flat|apartment|office)\b", rest):
        return "name", home[0]
    return "name", text if " " in text and not rest.startswith(f"{text} ") else text.removesuffix("'s")
