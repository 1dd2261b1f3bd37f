"""Whether the words around a stored value make it the answer to a query."""

import re
from functools import lru_cache
from itertools import islice

from threadkeep.env.grading.key import CLAUSE_END, Key
from threadkeep.env.grading.wording import Words, group, label, roots
from threadkeep.facts import Fact

MOST_EXTRA_WORDS = 4
"""Beside the value, in an object. With more it is a passage, and no fact."""
_MOST_LABEL_WORDS = 6
_VERBS = {
    "has": re.compile(r"\b(?:has|have|had)\b"),
    "is at": re.compile(r"\b(?:on|in|at|to|about|for|by)$"),
    "is": re.compile(r"\b(?:is|am|are|be)\b"),
}
_BARE = label("value").union(_VERBS)
_YEAR = re.compile(r"20\d\d")


def only_value(key: Key, extra: Words, cited: Words) -> bool:
    """Whether the rest of an object is a few words of its source or of the query, and so no second candidate."""
    if len(extra) > MOST_EXTRA_WORDS or "or" in extra:
        return False
    harmless = (key.known, group("hedges"), group("neutral"), group("cancelled"))
    return all(
        word in cited or _YEAR.fullmatch(word) or any(roots([word]) <= known for known in harmless) for word in extra
    )


def points_to(key: Key, subject: str, predicate: str, rest: Words, topic: Words) -> bool:
    """Whether a fact labelled thus is about the query. `rest` holds the roots of its object, but for the value."""
    who, what = label(subject) - group("self"), _relation(predicate)
    if len(who) + len(what) > _MOST_LABEL_WORDS or not _right_subject(key, who, what | rest, topic):
        return False
    if not _same_sense(key, label(predicate) | rest):
        return False
    if what <= _BARE and rest & key.known:  # "user / note: allergic to nuts"
        what = rest & key.known
    elif what and what <= _BARE and not who.isdisjoint(key.attribute_words):  # "rent / is: £900"
        return True
    hits = what & key.known
    return bool(hits) and 2 * len(hits) >= len(what) and not key.specific.isdisjoint(who | what | rest)


def is_note(fact: Fact, sources: list[str]) -> bool:
    """Whether the label says nothing, or the object is one or more whole clauses of a source, word for word."""
    if not _relation(fact.predicate) and not label(fact.subject) - group("self"):
        return True
    return any(_clauses(fact.object) <= _clauses(text) for text in sources)


def _clauses(text: str) -> set[str]:
    return {clause.strip(" .!?").casefold() for clause in CLAUSE_END.split(text)}


def names_exactly(key: Key, subject: str, predicate: str) -> bool:
    """Whether the label is the query's own, so that any value under it is an answer, right or wrong."""
    return (label(subject) | label(predicate)) - group("self") == key.subject | key.attribute


@lru_cache(maxsize=4096)
def _relation(predicate: str) -> Words:
    """The words of a predicate that say something, or else its bare verb."""
    if said := label(predicate) - group("neutral") - group("hedges"):
        return said
    bare = (name for name, pattern in _VERBS.items() if pattern.search(predicate.lower()))
    return frozenset(islice(bare, 1))


def _right_subject(key: Key, who: Words, what: Words, topic: Words) -> bool:
    if key.personal and key.aliases.isdisjoint(who | what):
        return False
    if (who & group("people")) - key.aliases - key.asked:
        return False
    return 2 * len(who - key.known - topic - group("together")) <= len(who)


def _same_sense(key: Key, said: Words) -> bool:
    """ "Dislikes" does not answer what someone likes, nor "old date" when something is."""
    if (said & group("past")) - key.asked:
        return False
    if negations := said & group("negative"):
        return not ("not" in negations and len(negations) > 1) and (key.negative or key.denied)
    return not (key.negative and said & group("liking"))
