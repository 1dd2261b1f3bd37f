"""Tie a value to the nearest words that say what it is a value of, and compare such words."""

import re
from functools import lru_cache

from threadkeep.extract.facts.grammar import VERBS
from threadkeep.extract.facts.spelling import is_name
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.values import NOT_NAMES, phrase
from threadkeep.extract.facts.words import FILLER, NOUNS, PEOPLE, STOP, VAGUE, WORDS, head, keywords, pairs, tokens

_PURPOSE = re.compile(
    r"(?: (?:a|per|each) \w+| each| max| total)? (?P<link>for|as|on|to do|to handle|is) "
    r"(?P<article>(?:the|our|my|an?) )?"
)
_DONE_TO = re.compile(r"(?<!for)(?<!of)(?<!with) (?:us|me|it)(?= )")
_MOVED = re.compile(r" (?:moved|pushed|changed|rescheduled) to (?:the )?$")
_OCCASIONS = pairs("occasion")
_NO_TOPIC = STOP | FILLER | NOT_NAMES | WORDS["adverb"] | WORDS["hedge"] | WORDS["judgement"] | WORDS["no topic"]
_TELLING = {
    "date": WORDS["event"] | {"birthday", "anniversary"},
    "time": WORDS["event"],
    "money": WORDS["sum"],
}
_KINDRED = [frozenset(group.split("/")) for group in WORDS["kindred"]]
_STEM = 5  # Letters that "photos" and "photographer" share.


def topic_of(piece: str, spot: Spot, others: list[Spot]) -> str:
    """The noun after "for" or "as", or the nearest one before the value that can have such a value, or the nearest."""
    blanked = piece
    for other in others:
        if other.kind != "name" or other is spot:
            blanked = blanked[: other.start] + "#" * len(other.text) + blanked[other.end :]
    if done_to := _DONE_TO.search(blanked, 0, spot.start):  # In "the airline moved us", the airline is no topic.
        blanked = "#" * done_to.end() + blanked[done_to.end() :]
    before, telling = nouns(blanked[: spot.start]), _TELLING.get(spot.kind, NOUNS)
    purpose = _PURPOSE.match(blanked, spot.end)
    after = next(iter(nouns(phrase(blanked[purpose.end() :]))), "") if purpose else ""
    if after and purpose and spot.kind in ("name", "text") and purpose["link"] not in ("on", "is"):
        return after
    following = nouns(blanked[spot.end :])[:1] if spot.kind != "name" else []
    near = [*reversed(before), after, *following]
    if told := next((noun for noun in near if head(noun) in telling), ""):
        return told
    if spot.kind in ("date", "time") and (occasion := occasion_of(blanked[: spot.start])) == "deadline":
        return next((noun for noun in before if head(noun) not in PEOPLE and not noun.istitle()), occasion)
    roles = spot.kind == "name" and not piece[: spot.start].endswith((" at ", " in ", " to "))
    roles |= bool(_MOVED.search(piece, 0, spot.start))  # "The dentist moved to Monday."
    near = near[: len(before) + 1] if " is " not in piece[: spot.start] else before
    return next(
        (noun for noun in near if not noun.rpartition(" ")[2].istitle() and (roles or head(noun) not in PEOPLE)), ""
    )


@lru_cache(maxsize=64)
def nouns(text: str) -> list[str]:
    """The runs of words that are neither function words nor verbs."""
    runs: list[list[str]] = [[]]
    prior = ""
    for index, word in enumerate(text.split()):
        lower = word.lower().rstrip(",:")
        named = (
            prior in WORDS["determiner"]
            or (not index and lower.endswith("ing") and text.startswith(f"{word} is "))
            or (head(lower) in NOUNS and prior not in WORDS["before verb"])
        )
        verb = not named and (lower in VERBS or lower.endswith(("ed", "ly")) or prior in WORDS["before verb"])
        if lower == "due" and named:
            runs.append([lower])
        elif verb or lower in _NO_TOPIC or not word[0].isalpha() or (head(lower) in VAGUE and head(lower) not in NOUNS):
            runs.append([])
        else:
            runs[-1].append(
                lower if not index and not word[1:2].isupper() and head(lower) in NOUNS else word.rstrip(",:")
            )
        prior = lower
    if runs[0] and runs[0][0].istitle() and not is_name(runs[0][0].removesuffix("'s")):
        runs[0][0] = runs[0][0].lower()
    return [" ".join(run[-3:]) for run in runs if run]


def occasion_of(text: str) -> str:
    """The event that a verb stands for: "we leave" is a departure."""
    verbs = (VERBS[word][0] if word in VERBS else word for word in reversed(tokens(text.replace("going to be", ""))))
    return next((_OCCASIONS[verb] for verb in verbs if verb in _OCCASIONS), "")


@lru_cache(maxsize=20_000)
def stems(text: str) -> frozenset[str]:
    """The content words of a text, cut so that forms of one word meet."""
    words = keywords(re.sub(r"\b[Dd]ue\b", "deadline", text))
    found = (VERBS[word][0] if word in VERBS and word not in NOUNS else word for word in words)
    return frozenset(word[:_STEM] if word.isalpha() else word for word in found if word not in WORDS["no topic"])


_KIN_STEMS = [stems(" ".join(group)) for group in _KINDRED]


def kindred(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two sets of stems have words for much the same thing, as "allocation" and "budget" are."""
    return any(one & group and other & group for group in _KIN_STEMS)
