"""What a stored fact has to say in order to answer one query."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from threadkeep.env.grading.wording import Words, group, label, roots, synonyms, words
from threadkeep.env.task import HiddenQuery, StatedValue, Task
from threadkeep.facts import USER

CLAUSE_END = re.compile(r"(?<!\b[A-Z][a-z])(?<!Mrs)[.!?,;:] | (?:and|but|so|because) ")
_ASKS = ("when", "where", "who", "how much", "how many", "how long")
_NAMING = ("name", "title")


class Key:
    """The words that may label an answer: the query's own, their synonyms, and those that the user said it in."""

    def __init__(self, task: Task, query: HiddenQuery) -> None:
        self.subject, self.attribute = label(query.subject) - group("self"), label(query.attribute)
        self.attribute_words = synonyms(self.attribute)
        self.asked, specific, self.generic = _cues(query.question, query.subject, query.attribute, query.type)
        if self.generic.isdisjoint(label("date")) and any(word.isdigit() for word in words(query.history[0].value)):
            self.generic |= label("amount")
        self.forms = {said.value: _forms(said, self.asked) for said in query.history if said.value}
        """For each value that was ever given, the sets of words that are enough to give it."""
        self.spellings = {said.value: words(" ".join((said.value, *said.also))) for said in query.history}
        self.spelling = frozenset().union(*self.spellings.values())
        self.clauses = label(" ".join(_clauses(task, query.history))) - roots(self.spelling) - group("hedges")
        names = label(" ".join(_names(task, query.subject))) if query.attribute not in _NAMING else frozenset()
        self.aliases = synonyms(self.subject) | names
        self.specific = specific | names | (self.clauses - _generic() - group("neutral") - {"not"})
        """Words that tell this query from others. `generic` ones, such as "date", need one of these beside them."""
        self.known = self.specific | self.generic | self.clauses
        self.personal = query.attribute not in _NAMING and bool(
            self.subject & group("people") or query.subject[0].isupper()
        )
        """Whether it is about someone else, whom an answer must name."""
        self.negative = bool(self.asked & group("negative"))
        self.denied = bool(label(" ".join(_clauses(task, query.history[:1]))) & group("negative"))
        """Whether the user first put it as a denial, as in "no calls after six"."""

    def values_in(self, found: Words) -> list[str]:
        if found.isdisjoint(self.spelling):
            return []
        return [value for value, forms in self.forms.items() if any(form <= found for form in forms)]


@cache
def _generic() -> Words:
    return frozenset().union(*map(group, (*_ASKS, "which")))


@lru_cache(maxsize=4096)
def _cues(question: str, subject: str, attribute: str, type: str) -> tuple[Words, Words, Words]:
    asked = label(f"{question} {subject} {attribute}") - group("self") - group("hedges")
    near = synonyms(asked) | (group("liking") if type == "preference" else frozenset())
    question = re.sub(r"^(?:in|at) which", "where", question.lower())
    kinds = [name for name in _ASKS if name in question or label(attribute) & group(name)]
    generic = frozenset({"is at"}).union(near & _generic(), *map(group, kinds or ["which"]))
    # "user / city" can only be the user's own; "user / date" could be the date of anything.
    own = synonyms(label(attribute)) if subject == USER else label(subject)
    return asked, (near - _generic() - {"not"}) | (own - {"not"}), generic


def _forms(said: StatedValue, asked: Words) -> list[Words]:
    """A unit, a title or a word of the question may be left out: "17" is enough for "17 people"."""
    optional = asked | group("units")
    full = [words(form) for form in (said.value, *said.also)]
    return [frozenset(word for word in form if not roots([word]) <= optional) or form for form in full if form]


def _clauses(task: Task, statements: Iterable[StatedValue]) -> Iterator[str]:
    for said in statements:
        text = task.turns[said.turn].text
        start = max(0, text.find(said.quote))
        before, after = CLAUSE_END.split(text[:start])[-1], CLAUSE_END.split(text[start + len(said.quote) :])[0]
        whole = before + said.quote + after if said.quote in text and said.quote[-1] not in ".!?" else said.quote
        yield from (clause for clause in CLAUSE_END.split(whole) if said.value.lower() in clause.lower())


def _names(task: Task, subject: str) -> Iterator[str]:
    """What the conversation calls the subject: once the dog is Biscuit, "Biscuit / breed" is about the dog."""
    for query in task.queries:
        if query.subject == subject and query.attribute in _NAMING:
            yield from (said.value for said in query.history)
