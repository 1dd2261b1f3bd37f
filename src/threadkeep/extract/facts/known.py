"""What is already known, as the speaker of one turn can refer to it."""

import re
from collections.abc import Iterable
from datetime import timedelta

from threadkeep.extract.facts.claim import PERSON, SELF, TEAM, THING, Claim
from threadkeep.extract.facts.topics import stems
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.words import PEOPLE, RELATIONS, WORDS, any_of, canonical, head, keywords, spellings
from threadkeep.facts import USER, Fact, Ledger
from threadkeep.facts.fact import normal, utc

_CANDIDATES = 24  # For each word or subject.
_JUST_SAID = 6  # Facts that a bare "it" can reach.
_THINGS_BACK, _PROJECT_BACK = 3, 12  # Facts in which to look for what "it" is.
_FRESH = timedelta(days=2)
_IDENTITY = ("name", "job", "age", "lives in", "works at", "from", "born in", "degree in", "wakes at", "time ")
_INTRODUCING = ("has", "works on", "runs", "drives", "organises", "organizes")
_OF_A_WHOLE = ("name", "might have", "length", "limit")
_NO_THINGS = PEOPLE | WORDS["sum"] | WORDS["attribute"] | WORDS["feature"]
_ASKED_ABOUT = re.compile(r"Who(?:'s| is) (?:your|the) (\w+)\?")
_RELATION = re.compile(rf"\b(?:my|our|your|new) ({any_of('kin')}|{any_of('role')})(?:s\b|\b)", re.IGNORECASE)
CONTEXT = 300
"""Characters of a turn that may say what is amended, or who "she" is."""
_FAMILY = WORDS["kin"] | WORDS["pet"]


class Known:
    """The ledger as it will be once the turn's operations so far are applied. Lists come latest first."""

    def __init__(self, ledger: Ledger, turn: Turn) -> None:
        self.ledger, self.turn, self.author = ledger, turn, turn.author
        self.added: list[Fact] = []
        self.ended: set[str] = set()
        self.vacated: list[Fact] = []
        """What the turn has called off, and may yet name a successor to."""

    def about(self, subject: str, predicate: str | None = None) -> list[Fact]:
        added = (f for f in self.added if normal(f.subject) == normal(subject) and predicate in (None, f.predicate))
        return self._merged(added, self.ledger.about(subject, predicate, limit=_CANDIDATES))

    def mentioning(self, words: frozenset[str]) -> list[Fact]:
        """The facts that have one of these keywords."""
        forms = {part for word in words for form in spellings(word) for part in re.findall(r"\w+", form)}
        found = {f.memory_id: f for form in forms for f in self.ledger.mentioning(form, limit=_CANDIDATES)}
        stored = sorted(found.values(), key=lambda fact: (len(fact.memory_id), fact.memory_id), reverse=True)
        return [fact for fact in self._merged(self.added, stored) if not words.isdisjoint(words_of(fact))]

    def recent(self, limit: int = _JUST_SAID) -> list[Fact]:
        """What this speaker could mean by "it"."""
        now = utc(self.turn.at) if self.turn.at else None
        latest = filter(self.is_open, self.ledger.latest(limit))
        fresh = (f for f in latest if not (now and (said := f.restated_at or f.stated_at) and abs(now - said) > _FRESH))
        return self._merged(self.added, fresh)

    def said_by(self, claim: Claim) -> frozenset[str]:
        """The stems of the turn as far as the end of the claim's sentence, but for those of values that it keeps."""
        end = self.turn.text.find(claim.sentence) + len(claim.sentence)
        return stems(self.turn.text[max(0, end - CONTEXT) : end]) - stems(
            " ".join([claim.value, *(f.object for f in self.added)])
        )

    def is_open(self, fact: Fact) -> bool:
        """False for what another speaker said of themselves, which a vague correction must not touch."""
        return fact.author == self.author or fact.author not in (fact.subject, owner(fact.subject))

    def same_party(self, fact: Fact, subject: str) -> bool:
        """Whether `fact` is about `subject`. People slip between "I" and "we"."""
        return fact.subject == subject or {fact.subject, subject} <= {self.author, TEAM}

    def subject(self, claim: Claim) -> str:
        """The name under which the claim's subject is kept; empty if it cannot be told."""
        subject = claim.subject
        if subject.startswith(PERSON):
            person = self._last_person() or ("person" if claim.predicate == "name" else "")
            own = subject.removeprefix(PERSON)
            return person and (person if person.endswith(own) else person + own)
        if subject == THING:
            return self._last_thing(whole=claim.predicate in _OF_A_WHOLE) or (
                "plan" if not claim.fallback or claim.type in ("constraint", "plan") else ""
            )
        if subject.startswith(SELF):
            role = subject.removeprefix(f"{SELF}'s ")
            named = self.about(self.author, role) if role != subject else []
            return self._person(named[0]) if len(named) == 1 else subject.replace(SELF, self.author)
        if claim.mine and self.author != USER:  # Where several people write, each has a flight of their own.
            return f"{self.author}'s {subject}"
        link = self.link(subject) if subject[:1].isupper() else None
        return self._person(link) if link else subject

    def has_met(self, subject: str) -> bool:
        words = keywords(subject)
        return bool(self.link(subject)) or any(words <= keywords(fact.subject) for fact in self.mentioning(words))

    def link(self, name: str) -> Fact | None:
        """The fact that says whose name this is."""
        return next((f for f in self.mentioning(keywords(name)) if gives_name(f) and f.object == name), None)

    def _merged(self, added: Iterable[Fact], stored: Iterable[Fact]) -> list[Fact]:
        return [*reversed(list(added)), *(fact for fact in stored if fact.memory_id not in self.ended)]

    def _person(self, link: Fact) -> str:
        """A person stays under "user's sister" if facts were kept there before the name was known."""
        unnamed = f"{link.subject}'s {link.predicate}"
        return unnamed if self.about(unnamed) and len(self.about(link.subject, link.predicate)) == 1 else link.object

    def _last_thing(self, *, whole: bool) -> str:
        """What "it" means. Some things are said of a `whole` undertaking, and not of its latest detail."""
        for rank, fact in enumerate(recent := self.recent(_PROJECT_BACK)):
            if fact.predicate in _INTRODUCING or f"ing a {fact.subject}" in fact.source_text:
                return fact.object if fact.predicate in _INTRODUCING else fact.subject
            if not whole and rank < _THINGS_BACK and self._is_of_thing(fact):
                return fact.subject
        return next((fact.subject for fact in recent[:_THINGS_BACK] if self._is_of_thing(fact)), "")

    def _is_of_thing(self, fact: Fact) -> bool:
        return fact.subject not in (self.author, TEAM) and head(fact.subject) not in _NO_THINGS

    def _last_person(self) -> str:
        if said := _RELATION.search(self.turn.text[:CONTEXT]):
            return self.subject(Claim(f"{SELF}'s {canonical(said[1])}", "", ""))
        for fact in self.recent():
            if gives_name(fact):
                return self._person(fact)
            if (fact.subject, fact.predicate) == ("person", "name"):
                return fact.object
            if fact.predicate == "has" and (last := canonical(fact.object.rpartition(" ")[2])) in RELATIONS:
                return f"{fact.subject}'s {last}"
            is_person = fact.subject.istitle() or fact.subject.rpartition("'s ")[2] in RELATIONS
            if is_person and fact.subject != self.author:
                return fact.subject
        for text in (self.turn.previous[-CONTEXT:], *(fact.source_text for fact in self.recent())):
            if said := _RELATION.search(text):
                return self.subject(Claim(f"{SELF}'s {canonical(said[1])}", "", ""))
        asked = _ASKED_ABOUT.search(self.turn.previous[-CONTEXT:])
        return asked[1] if asked else ""


def words_of(fact: Fact) -> frozenset[str]:
    return keywords(f"{fact.subject[:80]} {fact.predicate[:80]} {fact.object[:80]}")


def is_vital(fact: Fact) -> bool:
    """Whether the fact says who the speaker or their family is, so that a passing remark must not touch it."""
    family = fact.predicate.rpartition(" ")[2] in _FAMILY
    return fact.subject == fact.author and (family or fact.predicate.startswith(_IDENTITY))


def gives_name(fact: Fact) -> bool:
    """Whether the fact gives the name of a relation or a pet."""
    return fact.predicate.rpartition(" ")[2] in RELATIONS and not fact.predicate.startswith(("owner", "number"))


def owner(subject: str) -> str:
    return subject.rpartition("'s ")[0]


def overlap(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether one set of keywords is a fuller form of the other."""
    return bool(one and other) and (one <= other or other <= one)
