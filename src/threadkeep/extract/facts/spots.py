"""Find every typed value in a few words, wherever it stands: dates, times, money, numbers, names and choices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.grammar import VERBS
from threadkeep.extract.facts.spelling import is_name
from threadkeep.extract.facts.values import FREQUENCY, MONEY, NOT_NAMES, name, phrase, quantity
from threadkeep.extract.facts.words import NOUNS, STOP, WORDS, any_of, head, tokens

_DIGIT = re.compile(r"\d")
_NUMERIC_DATE = re.compile(r"\d(?:st|nd|rd|th|[/-]\d)|[Qq]\d")
_NO_DATE = re.compile(
    r"(?:once|twice|\dx|\S+ (?:times|days|nights|mornings|hours)) (?:a|per|each|every) |Q\d [a-z]{4}", re.IGNORECASE
)
_TOOLS = WORDS["software"] - WORDS["also a word"]
_LOWER_CASE = _TOOLS | WORDS["number"]
_START = re.compile(r"(?<![\w'’./:$€£#-])\w[\w'.+#-]*")
_CODE = re.compile(r"[a-z]{2,6}-[a-z]+-?\d\b|v\d+(?:\.\d+)*\b|[\w.+-]+@[\w-]+\.[\w.-]*\w")
_CHOOSES = re.compile(
    r"""\b(?: (?:go|going|went|gone|stick|sticking)\ with | (?<=will\ )(?:do|use) | (?<=it\ is\ all\ )about
            | must\ (?:be|have)
            | (?:host|deploy|runn?|putt?)(?:ing)?\ it\ on | we\ are\ doing | we\ m(?:ay|ight)\ do
            | (?:went|gone|opt\w*|decided)\ for | chose | chosen | picked
            | (?:settled?|decided|agreed|landed)\ on | leaning(?:\ more)?\ to(?:wards?)?
            | (?:switch|chang|swapp?)(?:e|ed|ing)?\ (?:[\w']+\ ){0,3}?(?:to|for) | replac\w+\ (?:\w+\ ){1,3}?with
            | make\ (?:it|that) | meant | (?<=I\ )mean | (?<=it\ is\ )actually )\ (?:actually\ )?""",
    re.VERBOSE | re.IGNORECASE,
)
_PREFERRED = re.compile(r"(?:\b[\w-]+ ){1,3}?(?=instead\b|rather than |it is$|after all$)")
_REJECTS = re.compile(r"(?:^not|instead of|rather than|in place of|replaces|replacing|I said|I told you) ", re.I)
_GIVES_WAY = re.compile(
    r"""\b(?: not | instead\ of | rather\ than | place\ of | replac\w+ | said | was | were | swap\w* | chang\w+
            | switch\w*
            | (?:up|down)\ from | ditch\w* | against | forget
            | scratch )\ (?:(?:on|at|in|for|to|from|out|the|an?)\ )*$""",
    re.VERBOSE | re.IGNORECASE,
)
_MOVES_FROM = re.compile(
    r"""\b(?: mov | chang | switch | push | bump | shift | went | gone | grow | grew | rais | cut | slip | drop
            | resched | reduc | [id][ne]creas | migrat | upgrad )\w*\ .*\b(?:from|off)\ (?:the\ )?$""",
    re.VERBOSE | re.IGNORECASE,
)
_FAULTED = re.compile(
    rf" (?:is|was|are|were|seems|feels|turned out(?: to be)?|proved|got) (?:\w+ ){{0,2}}?"
    rf"(?:too|not|{any_of('fault')})\b"
)
_IS = re.compile(
    rf"(?:(?:^|(?<=[Tt]he )|(?<=[Oo]ur )|(?<=[Mm]y ))(?:\w+ )?{any_of('feature')}s? (?:is|are|will be)"
    rf"|^(?!I |We |It |You )\w+s will be|^{any_of('feature')}:) ",
    re.I,
)


@dataclass(slots=True)
class Spot:
    kind: str
    """date, time, money, number, name or text."""
    text: str
    start: int
    end: int
    old: bool = False
    """It is named as the value that gives way."""


def spots(piece: str, *, wordy: bool, opening: bool = True) -> list[Spot]:
    """The values in `piece`, in order and not overlapping. Numbers, names and choices only if `wordy`.

    A capital on the `opening` word of a sentence does not make it a name.
    """
    found: list[Spot] = []
    for kind, text, start in _candidates(piece, wordy, opening):
        end = start + len(text)
        if text and start >= 0 and all(end <= other.start or other.end <= start for other in found):
            found.append(Spot(kind, text, start, end, bool(_GIVES_WAY.search(piece, max(0, start - 24), start))))
    found.sort(key=lambda spot: spot.start)
    for spot, following in pairwise(found):  # In "moved from Monday to Friday", Monday gives way.
        spot.old |= bool(_MOVES_FROM.search(piece, 0, spot.start)) and " to " in piece[spot.end : following.start]
    if found and found[0].start < 5 and _FAULTED.match(piece, found[0].end):
        found[0].old = True
    return found


def _candidates(piece: str, wordy: bool, opening: bool) -> Iterator[tuple[str, str, int]]:
    """The most certain kinds come first. Each search is skipped where a glance at the words rules it out."""
    words, digits = tokens(piece), _DIGIT.search(piece)
    counts = digits or not WORDS["number"].isdisjoint(words)
    if counts and (not piece.isascii() or "$" in piece or not WORDS["currency"].isdisjoint(words)):
        yield from (("money", found[0], found.start()) for found in MONEY.finditer(piece))
    if not WORDS["calendar"].isdisjoint(words) or (digits and _NUMERIC_DATE.search(piece)):
        padded = f"on {piece}"  # Some dates are only dates after a preposition.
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
    chooses = not WORDS["choosing"].isdisjoint(words)
    leads = [*_CHOOSES.finditer(piece), *_REJECTS.finditer(piece)] if chooses else []
    for lead in leads + (list(_IS.finditer(piece)) if "be" in words or not WORDS["feature"].isdisjoint(words) else []):
        text = phrase(piece[lead.end() :])
        yield "text", text if _is_a_choice(text) else "", piece.find(text, lead.end())
    if chooses and (preferred := _PREFERRED.search(piece)):
        run = preferred[0].split()
        text = " ".join(run[max((n + 1 for n, word in enumerate(run) if not _is_a_choice(word)), default=0) :])
        yield "text", text, preferred.end() - len(text) - 1


def _word(piece: str, found: re.Match[str], opening: bool) -> tuple[str, str]:
    """The name or number that starts at this word, if any."""
    word, rest = found[0].removesuffix("'s"), piece[found.start() :]
    lower = word.lower()
    if word[0].isdigit() or (lower in WORDS["number"] and lower != "one"):
        return "number", "" if re.match(r"\d+(?:st|nd|rd|th)\b", word) else quantity(rest)
    if word.islower():
        code = _CODE.match(rest) if not word.isalpha() or "@" in rest else None
        return "name", code[0] if code else word if word in _TOOLS else ""
    if (
        lower in STOP
        or (lower in WORDS["not name"] and not (found.start() and " " in name(rest)))
        or (word[:3].isupper() and (head(lower) in NOUNS or not found.start()))
    ):
        return "name", ""
    text = name(rest)
    if opening and word.istitle() and not rest.startswith(f"{word} it is") and not (is_name(word) or lower in _TOOLS):
        text = text if " " in text and lower not in VERBS and lower not in NOUNS else ""
    if home := re.match(r"\w+'s (?:place|house|flat|apartment|office)\b", rest):
        return "name", home[0]
    return "name", text if " " in text and not rest.startswith(f"{text} ") else text.removesuffix("'s")


def _is_a_choice(text: str) -> bool:
    lower = text.lower()
    verb = (lower in VERBS and head(lower) not in NOUNS) or lower.endswith(("ed", "ly"))
    return (
        bool(text)
        and not verb
        and lower not in STOP
        and lower not in NOT_NAMES
        and WORDS["judgement"].isdisjoint(lower.split())
    )
