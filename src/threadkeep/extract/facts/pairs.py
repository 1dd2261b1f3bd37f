"""How a new value stands to one known fact: whether it could replace it at all, and the evidence that it does."""

import re
from functools import lru_cache
from itertools import compress

from threadkeep.extract.facts.claim import IS, IT, TEAM, Claim, planned
from threadkeep.extract.facts.fields import PERSONAL, matters
from threadkeep.extract.facts.known import CONTEXT, Known, gives_name, is_vital
from threadkeep.extract.facts.successors import are_of_other_sorts, resemblance, unit_of
from threadkeep.extract.facts.topics import kindred, occasion_of, stems
from threadkeep.extract.facts.values import kind_of
from threadkeep.extract.facts.verbs import VERBS
from threadkeep.extract.facts.words import NOUNS, PEOPLE, WORDS, head, pairs
from threadkeep.facts import Fact, accumulates

_CUED = frozenset({"itself changes=True", "follows on=True"})
_GENERIC = stems(" ".join(WORDS["generic event"]))
_MOVING = stems(" ".join(WORDS["shifts"] | WORDS["replaces"]))
_PARTS = re.compile(r",? and (?=the |my |our )|; ")
_NAMED = (WORDS["event"] | WORDS["role"]) - set(pairs("occasion").values()) | {"meeting", "launch"}
_ASPECTS = WORDS["sum"] | WORDS["heads"] | WORDS["aspect of a date"] | WORDS["aspect of a name"] | WORDS["feature"]
_PLANNED = {planned(predicate): predicate for predicate in PERSONAL}
_UNSPECIFIC = (IS, "amount", "length", "limit", "colour", "chose", "built with", "owner")
_ROLES = PEOPLE - {"owner"}


class News:
    """A claim, with what its turn says around it."""

    def __init__(self, known: Known, claim: Claim, subject: str, recent: list[Fact]) -> None:
        self.known, self.claim, self.subject, self.recent = known, claim, subject, recent
        self.topic = topic_words(known.author, subject, claim.predicate)
        self.said = known.said_by(claim) - _MOVING
        self.kind = kind_of(claim.value).replace("text", "name")
        self.moved = claim.changes or claim.corrects
        self.cued = bool((self.moved and not claim.spotted) or known.vacated or _CUED.intersection(claim.cues))
        self.matters = matters_of(claim)
        self.asked = stems(known.turn.previous[-CONTEXT:])
        self.is_held = any(claim.value in (fact.object, fact.subject) for fact in recent)


class Pair:
    def __init__(self, news: News, fact: Fact) -> None:
        self.news, self.claim, self.fact = news, news.claim, fact
        self.topic, self.value = topic_words(news.known.author, fact.subject, fact.predicate), stems(fact.object)
        self.source = _said_around(fact.object, fact.source_text)
        self.relation = _relation(news.topic, self.topic, self.source)
        self.same = fact.object == self.claim.value
        self.matters = matters_of(fact)
        self.shared = news.matters & self.matters
        respelled = self.claim.corrects and stems(self.claim.value) & self.value
        self.named = bool(self.same or news.said & self.value or respelled or fact in news.known.vacated)
        """The turn singles out the fact's value."""

    def is_plausible(self) -> bool:
        news, claim = self.news, self.claim
        if not self.named and are_of_other_sorts(claim, news.subject, self.fact):
            return False
        if self._is_apart() or self._counts_another_thing() or self._touches_identity():
            return False
        if self.named or self.shared or news.topic & self.topic or unit_of(claim.value) & unit_of(self.fact.object):
            return True
        if not claim.vague and (claim.predicate in PERSONAL or head(claim.predicate) in _ROLES):
            return False
        mentioned = bool(news.said & self.topic)
        # What holds of a person changes only by words about it, or by a bare correction straight after it.
        if self.fact.predicate in PERSONAL or gives_name(self.fact):
            bare = claim.vague or news.subject in (IT, self.fact.subject)
            if not (bare and news.moved and (mentioned or self.fact in news.recent[:2])):
                return False
        if news.kind != "name":
            return True
        # Almost anything can be capitalised, so a name needs some sign that it replaces another.
        curt = len(news.known.turn.text) < (90 if news.moved else 50)
        if not (news.moved or news.cued or claim.vague or news.subject in (IT, TEAM, news.known.author)):
            return False
        return (news.cued or curt) and (mentioned or not claim.replaces)

    def features(self, rank: int, *, alone: bool) -> list[str]:
        news, claim, fact = self.news, self.claim, self.fact
        flags = {
            "moved": news.moved,
            "corrects": claim.corrects,
            "only amends": claim.needs_known,
            "framed": not claim.spotted,
            "many": claim.many,
            "names another": claim.replaces,
            "vacated": fact in news.known.vacated,
            "latest": news.recent and fact.source_turn_ids == news.recent[0].source_turn_ids,
            "alone": alone,
            "this turn": not fact.memory_id,
            "settles": fact.requires_confirmation and not claim.tentative,
            "unsure": claim.tentative and not fact.requires_confirmation,
            "names topic": news.said & self.topic,
            "names kindred": kindred(news.said, self.topic),
            "names value": news.said & self.value,
            "generic": head(news.subject) in _ASPECTS,
            "asked": news.asked & self.topic,
            "same predicate": claim.predicate == fact.predicate,
            "personal": fact.subject == fact.author,
            "accumulates": accumulates(fact.predicate),
            "relative": gives_name(fact),
            "shares a word": not self.same and news.kind == "name" and stems(claim.value) & self.value,
            "held already": not self.same and news.is_held,
        }
        relation = f"{self.relation} {claim.vague}"
        general = [
            "bias",
            relation,
            f"rank={min(rank, 3)}",
            f"message={min(len(news.known.turn.text) // 80, 2)} {news.moved}",
            f"shared={min(len(news.said & self.source), 2)}",
            f"fields={min(len(self.shared), 2) if news.matters and self.matters else (bool(news.matters), None)}",
            f"personal fields={bool(self.shared & PERSONAL)} {news.moved}",
            *claim.cues,
            *compress(flags, flags.values()),
            *resemblance(claim, news.subject, fact),
        ]
        return [*general, *[f"{news.kind} {feature}" for feature in general], f"{relation} {news.moved}"]

    def _is_apart(self) -> bool:
        """Whether each has a topic of its own: the design review is not the security review, nor the fair."""
        news = self.news
        both_named = {head(news.subject), head(self.fact.subject)} <= _NAMED
        at_hand = news.moved and not both_named and (news.subject in (news.known.author, TEAM) or news.kind != "name")
        apart = self.relation == "sibling" or (self.relation == "unrelated" and not at_hand)
        generic = news.moved and news.subject in _ASPECTS  # "We raised the price."
        return apart and not (
            generic
            or (self.named and (news.moved or news.cued or self.same))
            or self.claim.vague
            or self.shared & PERSONAL
        )

    def _counts_another_thing(self) -> bool:
        """ "The upload limit is 5 MB" names its own thing, which one shared word does not make a status code."""
        news, claim = self.news, self.claim
        other = news.topic - self.topic - self.source
        if news.kind != "number" or claim.vague or claim.needs_known or self.same or not other:
            return False
        if self.relation in ("kindred", "untitled", "longer") and (len(other) < 2 or " " not in claim.value):
            return False
        return not (news.topic & self.topic and unit_of(claim.value) & self.topic) and (
            len(other) > 1 or not news.moved
        )

    def _touches_identity(self) -> bool:
        """Whether a passing remark would change who the speaker or their family is."""
        news, claim, fact = self.news, self.claim, self.fact
        if self.same or not is_vital(fact) or not (claim.spotted or news.subject != fact.subject):
            return False
        meant = fact in news.known.vacated or (news.said | news.topic) & self.topic or (self.shared and news.moved)
        bare = claim.needs_known or (claim.vague and "chosen=True" in claim.cues)
        return not (meant or (bare and (self.named or (claim.corrects and fact in news.recent[:2]))))


def matters_of(said: Claim | Fact) -> frozenset[str]:
    """The fields that a claim or a fact belongs to."""
    value, source = (said.value, said.sentence) if isinstance(said, Claim) else (said.object, said.source_text)
    predicate = "" if isinstance(said, Claim) and said.vague else _PLANNED.get(said.predicate, said.predicate)
    return _matters(said.subject, predicate, value, source)


@lru_cache(maxsize=256)  # The same facts are weighed turn after turn.
def _matters(subject: str, predicate: str, value: str, source: str) -> frozenset[str]:
    return matters(predicate, value, kind_of(value), f"{subject} {_part_with(value, source[:CONTEXT])}")


@lru_cache(maxsize=256)
def topic_words(author: str, subject: str, predicate: str) -> frozenset[str]:
    """The words of a label. Where it has a noun, its verbs say little: a hall is booked, and then moved."""
    words = predicate.split(" ") if predicate not in _UNSPECIFIC else []
    nouns = [word for word in words if word != "choice" and (word not in VERBS or word in NOUNS)]
    named = stems(" ".join([subject.replace(IT, ""), *nouns])) - stems(author)
    return named or stems(occasion_of(predicate) or " ".join(words))


@lru_cache(maxsize=256)
@lru_cache(maxsize=256)
def _said_around(value: str, sentence: str) -> frozenset[str]:
    return stems(_part_with(value, sentence)) - stems(value)


def _part_with(value: str, sentence: str) -> str:
    return next((part for part in _PARTS.split(sentence) if value in part), "")


def _relation(ours: frozenset[str], theirs: frozenset[str], source: frozenset[str]) -> str:
    """How the topic of a claim stands to that of a fact, and to the sentence that the fact came from."""
    if not ours:
        return "no topic"
    if ours == theirs:
        return "same topic"
    if ours & theirs:  # The design review is "the review", but not "the security review".
        return "shorter" if ours < theirs else "longer" if theirs < ours else "fuller" if ours <= source else "sibling"
    if ours & source:
        return "in source"
    if kindred(ours, theirs) or ours <= _GENERIC:
        return "kindred"
    return "unrelated" if theirs else "untitled"
