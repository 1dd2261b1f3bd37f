"""The matters of fields.txt: what a few words are about, whatever their grammar."""

import re
from dataclasses import dataclass
from functools import lru_cache

from threadkeep.extract.facts.readers import job
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import WORDS, data, head, singular, tokens
from threadkeep.facts import TYPES


@dataclass(frozen=True, slots=True)
class Field:
    predicate: str
    kinds: frozenset[str]
    flags: frozenset[str]
    cues: frozenset[str]
    sort: str
    """A class of words that its values are of."""
    needs_both: bool

    @property
    def type(self) -> str:
        return next((name for name in TYPES if name in self.flags), "fact")

    def fits(self, value: str, cues: frozenset[str]) -> bool:
        given_away = not self.cues.isdisjoint(cues)
        return given_away and self.takes(value) if self.needs_both else given_away or self.takes(value)

    def takes(self, value: str) -> bool:
        """Whether the value is of its sort."""
        if self.sort == "job":
            return bool(job(value)) and value.islower()
        if self.sort == "drink":
            return head(value) in WORDS["drink"] and value[1:].islower()
        if self.sort == "vehicle" and head(value) in WORDS["booked"]:  # Seat is a make only with its capital.
            return False
        return bool(self.sort) and not WORDS[self.sort].isdisjoint([value.lower(), *tokens(value)])


def _field(line: str) -> Field:
    predicate, kinds, flags, cues = (cell.strip() for cell in line.split("|"))
    sort = re.match(r"(\+?)<(\w+)> ", cues)
    listed = frozenset(cue.replace("_", " ") for cue in cues[sort.end() if sort else 0 :].split())
    of_sort = (sort[2], bool(sort[1])) if sort else ("", False)
    return Field(predicate, frozenset(kinds.split()), frozenset(flags.split()), listed, *of_sort)


FIELDS = [_field(line) for line in data("fields.txt").splitlines() if line]
_SORTED = [field for field in FIELDS if field.sort and not field.needs_both]
_CUES = frozenset[str]().union(*(field.cues for field in FIELDS))
_OPENERS = frozenset(cue.partition(" ")[0] for cue in _CUES if " " in cue)
_PREDICATES = frozenset(field.predicate for field in FIELDS)
_BROAD = ("likes", "drinks", "hobby", "avoids", "place", "owner", "has")
_NEAR = {"avoids": "dislikes", "hobby": "likes", "drinks": "likes"}
PERSONAL = frozenset(field.predicate for field in FIELDS if "person" in field.flags)


@lru_cache(maxsize=512)
def cued(text: str) -> frozenset[str]:
    """The cues in `text`."""
    words = tokens(text.replace("-", ""))
    forms = {*words, *map(singular, words), *(VERBS[word][0] for word in words if word in VERBS)}
    runs = (" ".join(words[n : n + length]) for n, word in enumerate(words) if word in _OPENERS for length in (2, 3))
    return _CUES.intersection([*forms, *runs])


def is_cue(phrase: str) -> bool:
    """Whether a noun phrase names a matter, and is no value of one: "allergy", but not "tea"."""
    return bool(cued(phrase.rpartition(" ")[2])) and not any(field.takes(phrase) for field in FIELDS)


def matters(predicate: str, value: str, kind: str, context: str) -> frozenset[str]:
    """The fields of a statement, by name. A predicate that is a field's own leaves little doubt."""
    loose = predicate not in _PREDICATES or predicate in _BROAD
    found = [field.predicate for field in fields_of(value, kind, f"{predicate} {context}")] if loose else [predicate]
    return frozenset([*found, *(_NEAR[name] for name in found if name in _NEAR)])


def fields_of(value: str, kind: str, context: str) -> list[Field]:
    """The fields that a value may belong to, by its own sort and the words around it. The likeliest is first."""
    cues = cued(context.replace(value, " "))
    return [field for field in (FIELDS if cues else _SORTED) if kind in field.kinds and field.fits(value, cues)]
