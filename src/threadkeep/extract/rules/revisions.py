"""Find the rules that a later sentence takes back or changes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from threadkeep.embeddings import Vectors, static
from threadkeep.extract.reader import read
from threadkeep.extract.terms import terms

_SAME = 0.5  # A drop needs this much of the sentence's subject to be in the rule.
_BRIEF, _PLAINLY_RELATED = 100, 0.65  # The length and likeness at which a mere hint earns a note.
_RELATED = 0.08  # A note needs this much likeness.

# Words that any rule or withdrawal may have, and so tell nothing of its subject.
_FRAME = frozenset(
    terms("""
    always never ever anymore longer actually instead rather forget scrap scratch ignore disregard drop cancel lift stop
    skip withdraw rule rules instruction limit restriction ban said say told mention gave given earlier last latest
    previous fine allowed allow go ahead feel free use using keep make need want mind change take back thing one so far
    everything
    """)
)
_NARROWS = re.compile(
    r"\b(?:only|except|unless|as\slong\sas|this\s(?:once|time|one)|just\sfor|for\stoday|if)\b", re.IGNORECASE
)
_SEVERAL = re.compile(r"\b(?:and|or|nor|but)\b|;", re.IGNORECASE)
_AMENDS = re.compile(r"\b(?:make|change|raise|lower|bump)\s(?:that|it)\b", re.IGNORECASE)
_REPLACES = re.compile(r"^actually\b|\binstead\b", re.IGNORECASE)
_HINT = re.compile(
    r"\b(?:now|again|after all|no longer|any ?more|go ahead|scrap|forget|enough|fine|all right|can drop|done with)\b",
    re.IGNORECASE,
)
_NAMES_A_RULE = re.compile(r"\b(?:rule|instruction)(s)?\b", re.IGNORECASE)


class Revision(NamedTuple):
    """Positions among the rules that were given."""

    dropped: Sequence[int] = ()
    noted: Sequence[int] = ()


def revision(sentence: str, rules: Sequence[str], *, all_known: bool = True) -> Revision:
    """What a sentence that withdraws something does to `rules`, oldest first.

    Dropping the wrong rule does harm and a needless note does little, so every doubt ends in a note.
    Unless `all_known`, "my last rule" may be none of these.
    """
    if not rules:
        return Revision()
    about = _subject(sentence)
    if not about:
        named = _NAMES_A_RULE.search(sentence)
        if named and named[1] and re.search(r"\ball\b", sentence, re.IGNORECASE):
            return Revision(dropped=range(len(rules)))
        last = [len(rules) - 1] * all_known
        return Revision(dropped=last) if named else Revision(noted=last)  # "Scratch that" may be about anything.
    ranked = sorted(((likeness(sentence, rule), n) for n, rule in enumerate(rules)), reverse=True)[:3]
    best, first = ranked[0]
    if best < _RELATED:
        return Revision(noted=[len(rules) - 1] * (all_known and _amends(sentence)))
    close = [n for strength, n in ranked if strength >= best * 0.7]  # too close to tell apart
    ruled = _subject(rules[first])
    whole = len(about & ruled) >= (0.9 if _SEVERAL.search(rules[first]) else 0.3) * len(ruled)
    plain = not (_NARROWS.search(sentence) or _amends(sentence))
    if len(about & ruled) >= _SAME * len(about) and len(close) == 1 and whole and plain:
        return Revision(dropped=close)
    return Revision(noted=close)


def may_revise(sentence: str) -> bool:
    return len(sentence) < _BRIEF and bool(_HINT.search(sentence)) and not sentence.endswith("?")


def hinted(sentence: str, rules: Sequence[str]) -> Revision:
    """A note from a sentence that the encoder took for no withdrawal, but that is plainly about a rule."""
    about = _subject(sentence)
    near = [(likeness(sentence, rule), n) for n, rule in enumerate(rules) if about & _subject(rule)]
    return Revision(noted=[max(near)[1]] if near and max(near)[0] >= _PLAINLY_RELATED else [])


def rivalry(new: str, rules: Sequence[str]) -> Revision:
    """Note a new rule on the old one, if any, that gives the same setting another value."""
    if setting := _setting(new):
        return Revision(noted=[n for n, rule in enumerate(rules) if _setting(rule) == setting][-1:])
    values = _values(new)
    frame = _subject(new) - values
    rivals = (n for n, rule in enumerate(rules) if _subject(rule) - _values(rule) == frame and _values(rule) - values)
    return Revision(noted=list(rivals)[-1:] if values and frame else [])


def _setting(rule: str) -> str:
    """What the rule sets, if it is the user's name or the language of answers."""
    claims = read(rule, "").claims
    return next((each.relation for each in claims if each.relation in ("name", "lang") and not each.subject), "")


def replaces(rule: str) -> bool:
    """Whether a new rule says that it takes another's place."""
    return bool(_REPLACES.search(rule))


def stands_alone(revising: str) -> bool:
    return bool(_subject(revising)) and not (_amends(revising) or _NAMES_A_RULE.search(revising))


def _amends(sentence: str) -> bool:
    """Whether it means something only beside its rule, as "Make that 200" does."""
    return bool(_AMENDS.search(sentence))


def likeness(sentence: str, rule: str) -> float:
    """From about 0 to 2: the share of the sentence's subject that the rule has, plus how near they are in meaning."""
    about = _subject(sentence)
    return len(about & _subject(rule)) / max(1, len(about)) + float(np.dot(_meaning(sentence), _meaning(rule)))


@lru_cache(maxsize=2048)
def _subject(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - _FRAME


@lru_cache(maxsize=2048)
def _values(text: str) -> frozenset[str]:
    return frozenset(terms(" ".join(word for word in text.split()[1:] if word[0].isupper() or word[0].isdigit())))


@lru_cache(maxsize=2048)
def _meaning(text: str) -> Vectors:
    subject = _subject(text)
    words = (word for word in re.findall(r"[\w-]+", text) if not subject.isdisjoint(terms(word)))
    return static().embed([" ".join(words).lower()]).reshape(-1)
