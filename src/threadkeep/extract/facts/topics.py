"""Tie a value to the nearest words that say what it is a value of, and compare such words."""

import re
from functools import lru_cache

from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import NOUNS, PEOPLE, VAGUE, WORDS, head, is_adjective, keywords, pairs, tokens

DEFINITE = frozenset({"the", "my", "our", "his", "her", "their", "'s", "each"})
_OCCASIONS = pairs("occasion")
_SCHEDULED = WORDS["event"] | {"birthday", "anniversary"}
_TELLING = {"date": _SCHEDULED, "time": _SCHEDULED, "money": WORDS["sum"]}
_ASPECTS = {
    **dict.fromkeys(("date", "time"), WORDS["aspect of a date"]),
    **dict.fromkeys(("money", "number"), WORDS["sum"] | WORDS["heads"] | {"number", "list", "length", "size", "money"}),
    **dict.fromkeys(("name", "text"), WORDS["feature"] | WORDS["role"] | WORDS["aspect of a name"]),
}
_EMPTY = VAGUE - NOUNS - {"topic", "style", "tone"} | WORDS["no topic"] | WORDS["not name"]
_KINDRED = [frozenset(group.split("/")) for group in WORDS["kindred"]]
_DUE = re.compile(r"\b[Dd]ue\b")
_STEM = 5  # Letters that "photos" and "photographer" share.


def is_empty(noun: Spot) -> bool:
    """Whether a phrase names nothing in particular, as "the way" does, but "the open day" does not."""
    last = head(noun.text)
    if is_adjective(last):
        return True
    first, _, rest = noun.text.partition(" ")
    particular = noun.article in DEFINITE or noun.subject or last == "night"
    compound = rest and particular and (noun.article == "my" or not (is_adjective(first) or first.endswith("est")))
    return last in _EMPTY and not compound


def topic_of(value: Spot, found: list[Spot], clause: Clause) -> tuple[str, str]:
    """The thing that a value is said of, and the attribute of it, if that is named too: "the date of the fair"."""
    nouns = [s for s in found if s.kind == "text" and s is not value and s.article != "former"]
    if not nouns:
        return "", ""
    aspects = [s for s in nouns if head(s.text) in _ASPECTS[value.kind] or (s.link == "as" and s.article in DEFINITE)]
    ranked = sorted(((_aptness(s, value, found, clause), -abs(s.start - value.start), n) for n, s in enumerate(nouns)))
    apt = [nouns[n] for score, _, n in reversed(ranked) if score > 0]
    thing = next((s for s in apt if s not in aspects), None)
    aspect = next((s for s in aspects if s.article != "a" or s.link != "for"), None)
    if thing and aspect and (thing.article in DEFINITE or thing.link in ("for", "of")):
        return _whole(thing, value, found), aspect.text
    topic = aspect if aspect and not is_empty(aspect) else apt[0] if apt else None
    return _whole(topic, value, found) if topic else "", ""


def _aptness(noun: Spot, value: Spot, found: list[Spot], clause: Clause) -> int:
    """How well a noun would do as the topic. An agent does less well than what it acts on."""
    last, definite = head(noun.text), noun.article in DEFINITE
    duty = value.subject and value.kind == "name" and noun.article == "the" and last in VAGUE and not noun.link
    ruled = noun.subject and clause.needed and last in VAGUE and last != noun.text  # "Pages must load in 2 seconds."
    if (is_empty(noun) and not (ruled or (duty and clause.progressive))) or (
        value.subject and noun.article in ("his", "her")
    ):
        return 0
    if noun.link in ("with", "because", "like") and last not in NOUNS:
        return 0
    acted_on = not (noun.subject or noun.link) and clause.verb not in ("", "be") and definite
    acted_on &= not (clause.needed and clause.subject.lower().startswith("the "))  # "The form must reach the bank."
    score = 2 * definite + (last in NOUNS) + 3 * (last in _TELLING.get(value.kind, ())) + 3 * acted_on
    score += 2 * (noun.subject and not noun.link) + (noun.link in ("for", "of", "as", "on")) + (noun is found[0])
    if value.kind != "text":
        score += not noun.link and noun.start < value.start
    score -= 2 * (noun.link in ("after", "before", "since"))
    return min(score, 1) if last in PEOPLE else score


def _whole(noun: Spot, value: Spot, found: list[Spot]) -> str:
    """The noun with the name that qualifies it: "Lisbon trip", "Ana's birthday"."""
    before = next((s for s in found if s.kind == "name" and s is not value and 0 < noun.start - s.end < 4), None)
    if before and (noun.article == "'s" or noun.start - before.end == 1):
        return f"{before.text}'s {noun.text}" if noun.article == "'s" else f"{before.text} {noun.text}"
    return " ".join(noun.text.split(" ")[-4:])


def occasion_of(text: str) -> str:
    """The event that a verb stands for: "we leave" is a departure."""
    verbs = (VERBS[word][0] if word in VERBS else word for word in reversed(tokens(text.replace("going to be", ""))))
    return next((_OCCASIONS[verb] for verb in verbs if verb in _OCCASIONS), "")


@lru_cache(maxsize=20_000)
def stems(text: str) -> frozenset[str]:
    """The content words of a text, cut so that forms of one word meet."""
    words = keywords(_DUE.sub("deadline", text) if "ue" in text else text)
    found = (VERBS[word][0] if word in VERBS and word not in NOUNS else word for word in words)
    return frozenset(word[:_STEM] if word.isalpha() else word for word in found if word not in WORDS["no topic"])


_KIN_STEMS = [stems(" ".join(group)) for group in _KINDRED]


def kindred(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two sets of stems have words for much the same thing, as "allocation" and "budget" are."""
    return not _kin_of(one).isdisjoint(other)


@lru_cache(maxsize=16)  # One turn is set against many facts.
def _kin_of(said: frozenset[str]) -> frozenset[str]:
    return frozenset[str]().union(*(group for group in _KIN_STEMS if not group.isdisjoint(said)))
