"""Find the known facts that a claim is about: who "she" is, which "review" moved, what "actually, 40" corrects."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta

from threadkeep.extract.facts.claim import IT, PERSON, SELF, TEAM, Claim
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.values import kind_of
from threadkeep.extract.facts.words import PEOPLE, RIVALS, WORDS, canonical, keywords, spellings
from threadkeep.facts import Fact, Ledger
from threadkeep.facts.fact import normal, utc

_CANDIDATES = 24  # For each word or subject.
_JUST_SAID = 6  # Facts that a bare "it" can reach.
_FRESH = timedelta(days=2)
_RELATIONS = PEOPLE | WORDS["pet"]
_ALIKE = {"time": "number", "money": "number"}
_SHIFTABLE = (
    "uses",
    "chose",
    "prefers",
    "likes",
    "drinks",
    "takes",
    "plays",
    "learning",
    "studies",
    "has",
    "does",
    "teaches",
)


class Known:
    """The ledger as it will be once the turn's operations so far are applied. `added` are not in it yet."""

    def __init__(self, ledger: Ledger, turn: Turn) -> None:
        self.ledger, self.turn = ledger, turn
        self.added: list[Fact] = []
        self.ended: set[str] = set()

    def about(self, subject: str, predicate: str | None = None) -> list[Fact]:
        def fits(fact: Fact) -> bool:
            return normal(fact.subject) == normal(subject) and predicate in (None, fact.predicate)

        return self._merged(self.ledger.about(subject, predicate, limit=_CANDIDATES), fits)

    def mentioning(self, words: frozenset[str]) -> list[Fact]:
        """The facts that have one of these keywords, latest first."""
        forms = (part for word in sorted(words)[:8] for form in spellings(word) for part in re.findall(r"\w+", form))
        found = {f.memory_id: f for form in forms for f in self.ledger.mentioning(form, limit=_CANDIDATES)}
        stored = sorted(found.values(), key=lambda fact: (len(fact.memory_id), fact.memory_id), reverse=True)
        return [fact for fact in self._merged(stored, lambda _: True) if not words.isdisjoint(_words(fact))]

    def recent(self) -> list[Fact]:
        """What this speaker could mean by "it"."""
        now = utc(self.turn.at) if self.turn.at else None
        latest = self.ledger.latest(_JUST_SAID)
        fresh = [f for f in latest if not (now and (said := f.restated_at or f.stated_at) and abs(now - said) > _FRESH)]
        return self._merged(fresh, lambda _: True)

    def subject(self, claim: Claim) -> str:
        """The name under which the claim's subject is kept; empty if it cannot be told."""
        author, subject = self.turn.author, claim.subject
        if subject.startswith(PERSON):
            person = self._last_person()
            return person and person + subject.removeprefix(PERSON)
        if not subject.startswith(SELF):
            link = self._link(subject)
            return self._person(link) if link else subject
        role = subject.removeprefix(f"{SELF}'s ")
        named = self.about(author, role) if role != subject else []
        return self._person(named[0]) if len(named) == 1 else subject.replace(SELF, author)

    def is_known(self, subject: str) -> bool:
        words = keywords(subject)
        return any(words <= keywords(f.subject) or (_names(f) and f.object == subject) for f in self.mentioning(words))

    def target(self, claim: Claim, subject: str) -> Fact | None:
        """The fact whose value the claim replaces or repeats, where its subject and predicate alone do not say."""
        if claim.replaces and (named := self._holding(claim, subject)):
            return named
        if subject == IT and claim.loose and claim.replaces and kind_of(claim.value) == "name":
            words = keywords(claim.replaces)  # Not the old value, so the thing that had it.
            return next((f for f in self.mentioning(words) if _is_successor(claim, words, f)), None)
        if subject == IT:
            return self._antecedent(claim)
        if claim.many:
            return self._alternative(claim, subject)
        if same := self.about(subject, claim.predicate):
            return same[0]
        if claim.predicate == "name" and subject != self.turn.author and (claim.corrects or claim.changes):
            if link := self._link(subject):
                return link
        return self._same_attribute(claim, subject) or self._same_thing(claim, subject)

    def denied(self, claim: Claim, subject: str) -> list[Fact]:
        """The facts that a negation or an ending takes back."""
        predicates, words = claim.predicate.split(", "), keywords(claim.value)
        if words & {"job", "work"} and not claim.former and predicates[0] in ("*", "works at"):
            predicates, words = ["works at", "job"], frozenset()
        if subject == IT:
            return [fact for fact in self.recent() if words and words <= keywords(fact.object)]
        if not words:
            whole = not claim.value or predicates == ["works at", "job"]
            return [fact for name in predicates if whole and name != "*" for fact in self.about(subject, name)]
        if predicates == ["*"] or predicates[0] == "has":
            words = frozenset(word for word in words if word not in WORDS["number"]) or words
            found = [fact for fact in self.mentioning(words) if self._ends_with(fact, words, subject, predicates)]
            for link in [fact for fact in found if _names(fact)]:
                found += self.about(link.object)
                if len(self.about(link.subject, link.predicate)) == 1:
                    found += (f for f in self.about(link.subject, "has") if link.predicate in keywords(f.object))
            return found + [
                fact for word in sorted(words & _IMPLIED.keys()) for fact in self.about(subject, _IMPLIED[word])
            ]
        own = [
            f
            for f in self.mentioning(words)
            if _overlap(keywords(f.subject), keywords(subject)) or _both_ours(f, subject, self.turn)
        ]
        return [f for f in own if f.predicate in predicates and _overlap(words, keywords(f.object))]

    def _ends_with(self, fact: Fact, words: frozenset[str], subject: str, predicates: list[str]) -> bool:
        if fact.subject == subject or _both_ours(fact, subject, self.turn):
            if words <= keywords(fact.predicate):
                return fact.predicate != "name"
            fits = predicates == ["*"] or fact.predicate in predicates or fact.predicate.startswith("number of")
            return (fits or _names(fact)) and _overlap(words, keywords(fact.object))
        mine = "'s " not in fact.subject or fact.subject.startswith(f"{subject}'s ")
        theirs = keywords(fact.subject)
        return mine and subject == self.turn.author and bool(words & theirs) and words <= theirs | keywords(fact.object)

    def _merged(self, stored: Iterable[Fact], fits: Callable[[Fact], bool]) -> list[Fact]:
        return [*filter(fits, reversed(self.added)), *(fact for fact in stored if fact.memory_id not in self.ended)]

    def _link(self, name: str) -> Fact | None:
        """The fact that says whose name this is."""
        return next((f for f in self.mentioning(keywords(name)) if _names(f) and f.object == name), None)

    def _person(self, link: Fact) -> str:
        """A person stays under "user's sister" if facts were kept there before the name was known."""
        unnamed = f"{link.subject}'s {link.predicate}"
        return unnamed if self.about(unnamed) and len(self.about(link.subject, link.predicate)) == 1 else link.object

    def _last_person(self) -> str:
        for fact in self.recent()[:3]:
            if _names(fact):
                return self._person(fact)
            if fact.predicate == "has" and (last := canonical(fact.object.rpartition(" ")[2])) in _RELATIONS:
                return f"{fact.subject}'s {last}"
            if fact.subject != self.turn.author and (
                fact.subject.istitle() or fact.subject.rpartition("'s ")[2] in _RELATIONS
            ):
                return fact.subject
        return ""

    def _holding(self, claim: Claim, subject: str) -> Fact | None:
        """The fact with the value that the speaker says is replaced."""
        old = keywords(claim.replaces)
        for fact in self.mentioning(old):
            related = (
                subject == IT
                or _overlap(keywords(subject), keywords(fact.subject))
                or _both_ours(fact, subject, self.turn)
            )
            if _overlap(old, keywords(fact.object)) and (related or claim.predicate == "uses") and _alike(claim, fact):
                if subject == IT or claim.predicate in ("uses", fact.predicate) or fact.subject != self.turn.author:
                    return fact
        return None

    def _antecedent(self, claim: Claim) -> Fact | None:
        if not (claim.corrects or claim.changes):
            return None
        context = keywords(self.turn.text[:300]) - keywords(claim.value) - {self.turn.author}
        named = [f for f in self.mentioning(context) if not context.isdisjoint(keywords(f"{f.subject} {f.predicate}"))]
        unit = keywords(claim.value.partition(" ")[2]) if kind_of(claim.value) == "number" else frozenset()
        if unit:
            named += (fact for fact in self.mentioning(unit) if kind_of(fact.object) == "number")
        recent = [f for f in self.recent() if not unit or " " not in f.object or unit & _words(f)]
        if kind_of(claim.value) in ("name", "text") and not claim.replaces:  # Almost anything is capitalised.
            recent = [
                f for f in recent[:2] if (claim.corrects and f.type != "preference") or f.predicate == claim.predicate
            ]
        if claim.loose:
            recent = [f for f in recent if not context.isdisjoint(keywords(f.object))]
        found = [fact for fact in (*named, *recent) if _alike(claim, fact)]
        exact = [fact for fact in found if kind_of(fact.object) == kind_of(claim.value)]
        return next(iter([f for f in exact if f.predicate == claim.predicate][:1] + exact + found), None)

    def _alternative(self, claim: Claim, subject: str) -> Fact | None:
        """Among values that accumulate, the one that the new value displaces."""
        held = [fact for fact in self.about(subject, claim.predicate) if normal(fact.object) != normal(claim.value)]
        group = _groups(claim.value)
        if group and (claim.changes or claim.corrects or claim.predicate in ("prefers", "chose")):
            words = frozenset(word for word, first in RIVALS.items() if first in group)
            pool = [
                f for part in _chunks(words) for f in self.mentioning(part) if normal(f.object) != normal(claim.value)
            ]
            for fact in pool:
                ours = fact.subject == subject or _both_ours(fact, subject, self.turn)
                if group & _groups(fact.object) and (
                    (ours and fact.predicate.startswith(_SHIFTABLE))
                    or (claim.changes and claim.predicate == "uses" and subject == TEAM)
                ):
                    return fact
        recent = self.recent()[:2]
        if claim.corrects and (claim.predicate not in ("likes", "has", "dislikes") or claim.changes):
            return next((fact for fact in held if fact in recent), None)
        if claim.switches and claim.predicate == "uses":
            return next((fact for fact in recent if _is_switchable(fact, group)), None)
        only = len(held) == 1 and claim.predicate in _ONE_AT_A_TIME and (claim.switches or claim.predicate != "uses")
        return held[0] if claim.changes and only and not (group and _groups(held[0].object)) else None

    def _same_attribute(self, claim: Claim, subject: str) -> Fact | None:
        """The same attribute under other words: "5k best" and "personal best for the 5K"."""
        words = keywords(claim.predicate) - _IDLE
        if (
            not words
            or (claim.predicate.count(" ") == 0 and not claim.changes)
            or claim.predicate.endswith((" in", " at"))
        ):
            return None
        for fact in self.mentioning(words):
            other = keywords(fact.predicate) - _IDLE
            narrower = words <= other or ("best" in words and other <= words)
            same = words == other or ((claim.changes or claim.corrects) and narrower)
            if (
                same
                and (fact.subject == subject or _both_ours(fact, subject, self.turn))
                and _alike(claim, fact)
                and not _names(fact)
            ):
                return fact
        return None

    def _same_thing(self, claim: Claim, subject: str) -> Fact | None:
        """ "The review" is the design review, but "the security review" is not."""
        if subject == self.turn.author:
            return None
        words, moved = keywords(subject), claim.changes or claim.corrects
        for fact in self.mentioning(words):
            theirs = keywords(fact.subject) if fact.subject != self.turn.author else keywords(fact.predicate)
            same = words <= theirs or (
                moved and theirs and (theirs <= words or words - _GENERIC == theirs - _GENERIC != set())
            )
            if same and ("'s " in subject) == ("'s " in fact.subject) and _comparable(claim, fact):
                return fact
        if moved and len(words) == 1 and (held := [f for f in self.mentioning(words) if words < keywords(f.object)]):
            return held[0] if kind_of(claim.value) == "number" and held[0].predicate == "place" else None
        if moved and words <= {"venue", "location", "hotel", "room"}:
            return next((fact for fact in self.recent() if fact.predicate in ("place", "hotel")), None)
        if moved and (words <= _GENERIC or words <= _TRAVEL or words == {"launch"}):
            dated = [f for f in self.recent() if f.predicate == claim.predicate and f.subject != self.turn.author]
            return next((f for f in dated if claim.predicate in ("date", "time") and _may_be(words, f)), None)
        return None


_ONE_AT_A_TIME = ("prefers", "chose", "drinks", "studies", "destination", "takes", "uses")
_GENERIC = WORDS["generic event"]
_TRAVEL = frozenset({"trip", "flight", "departure", "train"})
_IMPLIED = {"car": "drives", "move": "will live in"}
_IDLE = frozenset({"personal", "time", "number", "current", "total"})


def _is_successor(claim: Claim, words: frozenset[str], fact: Fact) -> bool:
    fits = fact.predicate == claim.predicate or (claim.predicate == "value" and fact.predicate not in ("name", "owner"))
    return fits and words <= keywords(fact.subject) and _alike(claim, fact)


def _may_be(words: frozenset[str], fact: Fact) -> bool:
    return words <= _GENERIC or bool(keywords(fact.subject) & (_TRAVEL if words <= _TRAVEL else {"deadline"}))


def _chunks(words: frozenset[str]) -> list[frozenset[str]]:
    ordered = sorted(words)
    return [frozenset(ordered[n : n + 8]) for n in range(0, len(ordered), 8)]


def _words(fact: Fact) -> frozenset[str]:
    return keywords(f"{fact.subject[:80]} {fact.predicate[:80]} {fact.object[:80]}")


def _names(fact: Fact) -> bool:
    """Whether the fact gives the name of a relation or a pet."""
    return fact.predicate.rpartition(" ")[2] in _RELATIONS and not fact.predicate.startswith(("owner", "number"))


def _overlap(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and (one <= other or other <= one)


def _both_ours(fact: Fact, subject: str, turn: Turn) -> bool:
    """People slip between "I" and "we"."""
    return {fact.subject, subject} <= {turn.author, TEAM}


def _groups(value: str) -> set[str]:
    return set([RIVALS[word] for word in value.lower().split() if word in RIVALS][-1:])


def _is_switchable(fact: Fact, group: set[str]) -> bool:
    if group:
        return fact.predicate.startswith(("uses", "chose", "built with", "runs on")) and not _groups(fact.object)
    return fact.predicate.startswith(("uses", "chose", "built with", "runs on", "bank", "drives", "works at", "hotel"))


def _alike(claim: Claim, fact: Fact) -> bool:
    new, old = kind_of(claim.value), kind_of(fact.object)
    if fact.predicate == "place" and claim.predicate == "place":
        return True
    return new == old or _ALIKE.get(new) == old or _ALIKE.get(old) == new or {new, old} == {"name", "text"}


def _comparable(claim: Claim, fact: Fact) -> bool:
    loose = {"value", "amount", "built with"}
    return claim.predicate == fact.predicate or (
        _alike(claim, fact) and not loose.isdisjoint((claim.predicate, fact.predicate))
    )
