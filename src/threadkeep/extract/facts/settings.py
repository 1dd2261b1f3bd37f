"""The words around a value: who says it, of what, and with which verb."""

import re
from functools import cached_property

from threadkeep.extract.facts.claim import PERSON, SELF
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.fields import Field, fields_of
from threadkeep.extract.facts.markers import HEDGED, is_wanted
from threadkeep.extract.facts.mentions import relation
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.talk import Talk
from threadkeep.extract.facts.topics import DEFINITE, topic_of
from threadkeep.extract.facts.values import WORDY
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import LISTED, NOUNS, PEOPLE, WORDS, canonical, head, tokens

PRONOUNS = frozenset({"i", "we", "you", "he", "she", "it", "that", "they", "there", "this"})
NO_PLACES = WORDS["software"] - WORDS["also a word"] | WORDS["language"]
_COPULA = re.compile(
    r"""(?: \b(?:is|are|be) | : )
        \ (?:(?:now|actually|still|about|around|roughly|only|just|mostly|the|an?|in\ fact
              |at\ (?:least|most)|under|max)\ )*$""",
    re.VERBOSE,
)
_GROUP = re.compile(
    r"\b(?:family|group|party|team|table|dinner|lunch|reservation|booking) (?:of|for) $|^we are (?:now )?$",
    re.IGNORECASE,
)
_AUXILIARIES = {"am": "be", "is": "be", "are": "be", "be": "be", "been": "be", "was": "was", "were": "was"}
_KIN = WORDS["kin"] | WORDS["pet"] - {"family"}
_UNSUITED = {
    "works at": ("in", "on", "under"),
    "lives in": ("at", "with", "by", "on", "as"),
    "manager": ("at", "in"),
    "likes": ("in", "at", "from", "on"),
    "job": ("at", "to", "with", "from"),
}
_PLACES = ("destination", "hotel", "lives in", "works at")
_PERSONAL_ASPECTS = PEOPLE | {"job", "place", "home"}


class Setting:
    """One value in one piece of a clause."""

    def __init__(self, piece: Clause, clause: Clause, spot: Spot, found: list[Spot], talk: Talk) -> None:
        self.piece, self.clause, self.spot, self.talk, self.text = piece, clause, spot, talk, piece.text
        self.before, self.after = piece.text[: spot.start], piece.text[spot.end :]
        self.lead, self.main, self.who = tokens(self.before), piece is clause, clause.subject.lower()
        self.found, self.link = found, spot.link
        self.follows = any(other.kind == spot.kind and other.end < spot.start and not other.old for other in found)
        self.unit = head(spot.text) if spot.kind == "number" and " " in spot.text else ""
        self.verb, self.form = self._last_verb()
        if self.main and clause.subject == spot.text:
            self.verb, self.form = clause.verb, "ing" if clause.progressive else clause.tense
        said = talk.answer.lower()
        self.answers = bool(said) and (spot.text.lower() in said or spot.text.lower().startswith(f"{said} "))
        """The value is the bare answer to the assistant's question."""
        self.question = self.answers or talk.question.takes(spot.kind)

    @cached_property
    def travels(self) -> bool:
        return not WORDS["travel"].isdisjoint([*self.lead, *tokens(self.after), head(self.talk.topic)])

    @cached_property
    def _topic(self) -> tuple[str, str]:
        return topic_of(self.spot, self.found, self.piece)

    @property
    def topic(self) -> str:
        return self._topic[0]

    @property
    def aspect(self) -> str:
        return self._topic[1]

    @cached_property
    def noun(self) -> Spot | None:
        """The phrase that the topic was taken from."""
        return next((spot for spot in self.found if spot.kind == "text" and self.topic.endswith(spot.text)), None)

    @cached_property
    def holder(self) -> str:
        """The person whom the clause is about, if any."""
        if self.who in ("i", "we", "he", "she"):
            return SELF if self.who in ("i", "we") else PERSON
        for other in (other for other in self.found if other is not self.spot and not other.old):
            named = other.kind == "name" and other.text.lower() not in WORDS["software"] and " " not in other.text
            named &= other.subject or (not other.article and other.text.lower() not in WORDS["nationality"])
            if named and (other.subject or self.text.startswith("'s", other.end) or other.link in ("for", "")):
                return other.text
            kin = other.text.partition("'s")[0]
            if head(kin) in _KIN and (other.article in ("my", "our") or (other.subject and not other.article)):
                return f"{SELF}'s {relation(kin)}"
        if self.clause.subject.istitle() and self.clause.subject not in self.text and self.who not in PRONOUNS:
            return self.clause.subject  # It was named a clause earlier.
        return SELF if self.talk.speaks else ""

    @cached_property
    def field(self) -> Field | None:
        """The attribute that the clause speaks of. One that says nothing by itself speaks of the message's."""
        kind, value, talk = self.spot.kind, self.spot.text, self.talk
        if self.aspect and head(self.aspect) not in _PERSONAL_ASPECTS and kind in WORDY:
            return None
        # Only the head of "working title" says what it is.
        text = self.text.replace(self.topic, head(self.topic)) if self.is_complement() else self.text
        asked = self.answers or bool(self.question and self.clause.verb == "be" and not self.topic)
        kinds = [kind, "name"] if kind == "text" and talk.uncased and head(value) not in LISTED else [kind]
        found = [f for k in kinds for f in fields_of(value, k, f"{text} {talk.question.words * asked}")]
        bare = not self.clause.verb or (self.who in ("it", "that", "i", "we") and self.clause.verb == "be")
        if not found and talk.pointed and (self.spot.subject or not self.topic):
            context = f"{talk.lead_in * bare} {talk.sentence * (bare or self.spot.subject or kind == 'text')}"
            found = [field for field in fields_of(value, kind, context) if "person" in field.flags]
        return next(filter(self._suits, found), None)

    def _suits(self, field: Field) -> bool:
        spot = self.spot
        if self._is_actor(field) or not (self.answers or self._is_put_as(field)):
            return False
        if "person" not in field.flags:
            return bool(self.topic) or field.predicate not in ("place", "owner")
        # "We work with Acme on the roof" is about the roof, whatever its verb.
        compound = " " in self.topic and self.noun and self.noun.article == "the"  # "The open house" is no house.
        foreign = self.topic and (compound or not fields_of(spot.text, spot.kind, self.topic))
        own = self.noun and self.noun.article in ("the", "our") and head(self.topic) not in PEOPLE
        about_thing = foreign and own and spot.kind == "name" and not field.takes(spot.text)
        return bool(self.holder or not foreign) and not about_thing

    def _is_actor(self, field: Field) -> bool:
        """Whether the value does the living, working or liking, and so is not where or what."""
        spot, clause = self.spot, self.clause
        if spot.kind == "name" and field.predicate in _PLACES:
            employs = field.predicate == "works at" and not WORDS["employs"].isdisjoint(tokens(self.text))
            placed = clause.passive or clause.rest.partition(" ")[0] in WORDS["link"] - {"on", "for"}
            if self.after.startswith("'s") or (spot.subject and (placed or not (employs or clause.verb == "be"))):
                return True
        return spot.subject and "person" in field.flags and clause.verb in field.cues - WORDS["employs"]

    def _is_put_as(self, field: Field) -> bool:
        """Whether the article and the preposition are those that a value of the field would have."""
        spot, name = self.spot, field.predicate
        if self.link in _UNSUITED.get(name, ()) or (name in _PLACES and spot.text.lower() in NO_PLACES):
            return False
        if name == "destination":
            stated = spot.link or spot.subject or self.clause.verb or self.is_hedged() or ":" in self.talk.sentence
            return bool(stated) and spot.article not in ("my", "our")
        if name == "lives in":
            return bool(spot.link or spot.subject or not spot.article)
        return name != "drives" or bool(spot.article or field.takes(spot.text) or self.is_complement())

    def is_loosely_titled(self) -> bool:
        """Whether the topic may be only an agent or a circumstance: "after the survey", "the college cut it to six"."""
        noun = self.noun
        if not noun or self.answers or self.is_complement():
            return False
        acts = noun.subject and bool(re.match(r"(?:\w+ )?(?:it|us|me|them)\b", self.clause.rest))
        acts |= noun.subject and self.clause.verb in WORDS["demands"] and not self.clause.passive
        unknown = noun.article not in DEFINITE and head(noun.text) not in NOUNS
        return acts or unknown or noun.link in ("after", "before", "since", "with") or head(noun.text) in PEOPLE

    def is_hedged(self) -> bool:
        """What is wanted instead of something else is firm."""
        hedged = self.clause.hedged and not (self.talk.changing and is_wanted(self.clause))
        between = " is between " in f" {self.text}"
        return hedged or between or (self.piece.hedged and not self.main) or bool(HEDGED.search(self.text))

    def is_complement(self) -> bool:
        """Whether the words say no more than that the topic is the value: "retention is 90 days", "budget 2k"."""
        if not self.topic:
            return False
        if self.spot.subject and self.clause.verb == "be":
            return bool(re.match(r"(?:now )?(?:the|my|our) ", self.clause.rest))
        labels = self.before.lower() == f"{self.topic.lower()} "
        return labels or (self.who not in PRONOUNS and bool(_COPULA.search(self.before)))

    def is_headcount(self) -> bool:
        if self.spot.kind != "number":
            return False
        if self.unit:
            return canonical(self.unit) == "people"
        named = head(self.aspect or self.topic) in WORDS["heads"] or WORDS["attending"].intersection(tokens(self.text))
        return bool(named or _GROUP.search(self.before) or re.match(r" of us| on the (?:guest )?list", self.after))

    def _last_verb(self) -> tuple[str, str]:
        """The verb nearest before the value, and its form. The clause's own verb may be far away, or unknown."""
        for index in reversed(range(len(self.lead))):
            word, earlier = self.lead[index], self.lead[max(0, index - 3) : index]
            if word in _AUXILIARIES:
                return _AUXILIARIES[word], "was" if word in ("was", "were") else "be"
            verb, form = VERBS.get(word) or (word, "ed" if word.endswith("ed") else "")
            if form and not (earlier and earlier[-1] in WORDS["determiner"]) and not (word in NOUNS and not index):
                return verb, form if form != "ed" else _helped(word, earlier)
        return "", ""


def _helped(word: str, earlier: list[str]) -> str:
    """The form of a verb that looks like a participle, by the words before it."""
    if earlier[-1:] in (["will"], ["to"]):
        return "base"
    if {"is", "are", "be", "am"}.intersection(earlier):
        return "passive"
    return "perfect" if {"has", "have"}.intersection(earlier) else "base" if word in WORDS["unchanging"] else "past"
