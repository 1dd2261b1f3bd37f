"""The words around a value: who says it of what, and whether it is current, ordered, hedged or only mused on."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from threadkeep.extract.facts.answers import Question
from threadkeep.extract.facts.claim import IS, Claim
from threadkeep.extract.facts.grammar import VERBS, Clause
from threadkeep.extract.facts.news import changes
from threadkeep.extract.facts.spots import Spot
from threadkeep.extract.facts.topics import occasion_of, topic_of
from threadkeep.extract.facts.words import NOUNS, STOP, WORDS, any_of, canonical, class_of, head, tokens

_NO_DATE = re.compile(
    r"today|tonight|this year|yesterday|last |.* ago|\d{4}$|daily|weekly|every (?!\w+day|other)", re.IGNORECASE
)
_BOUND = re.compile(r"\b(?:until|till|before|than|over|above|past|exceed\w*|beyond) (?:the )?$")
_LINK = re.compile(rf"\b({any_of('link')}) (?:the |an? )?$", re.IGNORECASE)
_COPULA = re.compile(
    r"""(?: \b(?:is|are|be) | : )
        \ (?:(?:now|actually|still|about|around|roughly|only|just|the|an?|in\ fact
              |at\ (?:least|most)|under|max)\ )*$""",
    re.VERBOSE,
)
_HEDGED = re.compile(
    r"""\b(?: probably | maybe | possibly | perhaps | might | (?-i:may)\ (?=[a-z]) | tentative\w* | provisional\w*
            | pencil\w* | either
            | leaning | thinking | considering | evaluating | eyeing | depending | think\ to | hop(?:e|ing)
            | trial+ing | interviewing | applying | likely | looking\ at | supposed\w* | apparently | hopefully )\b
            | \ or\ (?!more|less|so\b|there)""",
    re.VERBOSE | re.IGNORECASE,
)
_SOFT = re.compile(r"\b(?:would|could|want|wants|should|ideally|expect|expected)\b", re.IGNORECASE)
_GROUP = re.compile(
    r"\b(?:family|group|party|team|table|dinner|lunch|reservation|booking) (?:of|for) $|^we are (?:now )?$",
    re.IGNORECASE,
)
_AUXILIARIES = {"am": "be", "is": "be", "are": "be", "be": "be", "been": "be", "was": "was", "were": "was"}
_PRONOUNS = frozenset({"i", "we", "you", "he", "she", "it", "that", "they", "there", "this"})
_PLAIN_PREDICATES = ("date", "time", "amount", IS, "place", "owner", "name", "destination", "length", "chose")
_SETTLES = WORDS["arranges"] - {"tell"}
_RECALLED = {"remember", *(word for word, (_, form) in VERBS.items() if form == "ed")}
FIRST_PERSON = frozenset({"i", "we", "my", "our", "me", "us"})
_VERB_CLASSES = ("muses", "arranges", "replaces", "shifts", "performs", "happens", "amends")
_NOUN_CLASSES = ("event", "sum", "role", "kin", "feature", "setting", "thing", "attribute", "job", "span", "possession")


@dataclass(slots=True)
class Talk:
    """What the turn has established so far."""

    question: Question | None = None
    sentence: str = ""
    manner: tuple[str, ...] = ()
    """Features of the whole message and of the current sentence."""
    topic: str = ""
    """What "it" would mean."""
    thing: str = ""
    """The last thing that was introduced, whether or not a fact was kept of it."""
    aside: bool = False
    """The message mainly asks for advice or narrates, so a value in it is seldom its point."""
    asks: bool = False
    """The message asks or says more, so that what the speaker is "thinking of" is only its occasion."""
    plain: bool = True
    """The sentence is short enough to read its names and numbers."""
    changing: bool = False
    """Some earlier value is giving way."""
    olds: list[str] = field(default_factory=list)
    """The values that are named as giving way."""


def is_wanted(clause: Clause) -> bool:
    """Whether a clause is hedged only as a wish is: "I would like to stay under $900"."""
    return not clause.doubted and bool(_SOFT.search(clause.text)) and not _HEDGED.search(clause.text)


class Setting:
    """One value in one piece of a clause."""

    def __init__(self, piece: Clause, clause: Clause, spot: Spot, found: list[Spot], talk: Talk) -> None:
        self.piece, self.clause, self.spot, self.talk, self.text = piece, clause, spot, talk, piece.text
        self.before, self.after = piece.text[: spot.start], piece.text[spot.end :]
        self.lead, self.main, self.who = tokens(self.before), piece is clause, clause.subject.lower()
        self._found = found
        self.link = link[1].lower() if (link := _LINK.search(self.before)) else ""
        self.follows = any(other.kind == spot.kind and other.end < spot.start and not other.old for other in found)
        self.unit = head(spot.text) if spot.kind == "number" and " " in spot.text else ""
        self.travels = not WORDS["travel"].isdisjoint([*tokens(piece.text.replace(spot.text, "")), head(talk.topic)])
        self.verb, self.form = self._last_verb()
        if self.main and clause.subject == spot.text:
            self.verb, self.form = clause.verb, "ing" if clause.progressive else clause.tense
        picks = spot.text.isdigit() and talk.question and set(talk.question.asks) == {"thing"}  # From a list.
        bare = not picks and (not clause.verb or not self.who or self.who in _PRONOUNS)
        self.question = talk.question if talk.question and bare and talk.question.takes(spot.kind) else None

    @cached_property
    def topic(self) -> str:
        return topic_of(self.text, self.spot, self._found)

    def is_asserted(self) -> bool:
        if self.clause.bygone or (self.spot.kind == "date" and _NO_DATE.match(self.spot.text)):
            return False
        if (self.clause.negated and self.clause.subject == self.spot.text) or (
            self.link == "by" and self.unit in WORDS["span"]
        ):
            return False
        if self._is_over() or self._is_mused_on() or (self.talk.aside and not self._stands_out()):
            return False
        return {"not", "never", "no"}.isdisjoint(self.lead) or bool(_BOUND.search(self.before))

    def may_amend(self) -> bool:
        """Whether a value that is no fact by itself could still replace one."""
        if self.unit in WORDS["span"] and re.match(r" (?:earlier|later|early|late|back|to)\b", self.after):
            return False  # "Two weeks earlier" says how far, not to what.
        cued = self.talk.changing or self.clause.follows or (self.spot.kind != "name" and not self.talk.aside)
        return self.talk.plain and (cued or not (self.before or self.talk.aside)) and not self.after.startswith("'s ")

    def is_remark(self) -> bool:
        """Whether a name is only part of a remark on the world: "there are many birds in Yellowstone"."""
        if self.spot.kind != "name" or not self.before or self.question or self.who == "we" or self.is_complement():
            return False
        placed = (
            self.verb in _SETTLES | WORDS["performs"] or self.travels or self.spot.text.lower() in WORDS["software"]
        )
        return (
            bool(self.topic)
            and head(self.topic) not in NOUNS
            and not (placed or self.talk.changing)
            and len(self.lead) > 5
        )

    def is_hedged(self) -> bool:
        """What is wanted instead of something else is firm."""
        hedged = self.clause.hedged and not (self.talk.changing and is_wanted(self.clause))
        return (
            hedged
            or (self.piece.hedged and not self.main)
            or bool(_HEDGED.search(self.text))
            or " is between " in f" {self.text}"
        )

    def is_complement(self) -> bool:
        """Whether the words say no more than that the topic is the value: "retention is 90 days", "budget 2k"."""
        if not self.topic:
            return False
        return self.before.lower() == f"{self.topic.lower()} " or (
            self.who not in _PRONOUNS and bool(_COPULA.search(self.before))
        )

    def is_headcount(self) -> bool:
        if self.spot.kind != "number":
            return False
        named = (
            canonical(self.unit) == "people"
            or (not self.unit and head(self.topic) in WORDS["heads"])
            or re.match(r" of us| on the (?:guest )?list", self.after)
        )
        return bool(named or (not self.unit and _GROUP.search(self.before)))

    def cues(self) -> tuple[str, ...]:
        """The features that also bear on whether the value amends another."""
        order = self.clause.verb and not self.who and self.form == "base"
        place = "opens" if not self.before else "complement" if self.is_complement() else f"link={self.link}"
        return (
            f"verb={class_of(self.verb, _VERB_CLASSES) or ('be' if self.verb in ('be', 'was') else bool(self.verb))}",
            f"form={'order' if order else self.form}",
            place,
            f"verbless={not (self.clause.verb and self.main)}",
            f"closes={not self.after}",
            f"itself changes={self.clause.changed or self.clause.corrects or changes(self.text)}",
            f"follows on={self.clause.follows}",
        )

    def features(self, claim: Claim) -> list[str]:
        """What the model of facts weighs: each feature alone, and again with the kind of value."""
        clause, words = self.clause, tokens(self.text)
        first = self.who.partition(" ")[0]
        who = (
            first
            if first in _PRONOUNS or first in WORDS["determiner"]
            else "name"
            if clause.subject.istitle()
            else bool(first)
        )
        verbs = {VERBS[word][0] for word in self.lead if word in VERBS}
        following = tokens(self.after)[:1]
        named = claim.predicate if claim.predicate in _PLAIN_PREDICATES else claim.predicate.startswith("number")
        general = [
            "bias",
            *self.cues(),
            *self.talk.manner,
            f"who={who}",
            f"who={who} {self.form} {clause.tense}",
            f"named={named} {claim.vague}",
            f"tense={clause.tense} {clause.progressive}",
            f"topic={class_of(head(self.topic), _NOUN_CLASSES) or bool(self.topic)}",
            f"clause={class_of(clause.verb, _VERB_CLASSES) or clause.verb == 'be'}",
            f"shape={self._shape()}",
            f"words={min(len(words) // 4, 4)}",
            f"next={following[0] if following and following[0] in STOP else bool(following)}",
            *(f"first={word}" for word in FIRST_PERSON.intersection(words)),
        ]
        flags = {
            "muses": verbs & WORDS["muses"],
            "has was": "was" in self.lead or "were" in self.lead,
            "answers": self.question,
            "hedged": clause.hedged,
            "unreal": clause.unreal,
            "changing": self.talk.changing,
            "carried": self.talk.topic,
            "occasion": occasion_of(self.before),
            "travels": self.travels,
            "follows": self.follows,
            "headcount": self.is_headcount(),
            "bounded": WORDS["bounds"].intersection(words),
            "judges": WORDS["judgement"].intersection(words),
            "addresses": "you" in words or "your" in words,
        }
        general += (name for name, holds in flags.items() if holds)
        kind = self.spot.kind
        return [
            *general,
            *(f"{kind} {feature}" for feature in general),
            f"lemma={self.verb or clause.verb}",
            f"head={head(self.topic)}",
        ]

    def _is_over(self) -> bool:
        """Whether the value belongs to something that has happened. An arrangement still stands."""
        verb, form = (self.verb, self.form) if self.verb else (self.clause.verb, self.clause.tense)
        recalls = any(word in ("i", "we") and following in _RECALLED for word, following in pairwise(self.lead))
        if (
            (self.clause.negated and self.clause.tense == "past" and not self.talk.changing)
            or self.link == "since"
            or (self.talk.aside and recalls and not (self.talk.plain and (self.verb in _SETTLES or self.talk.changing)))
        ):
            return True
        if form not in ("past", "was", "perfect") and not (self.talk.aside and self.clause.tense == "past"):
            return False
        if self.spot.kind in ("date", "time") and self.link in ("on", "in", "at") and verb in WORDS["attends"]:
            return form == "past" or verb != "get"
        happened = self.spot.kind == "date" and self.link == "on" and form == "past"
        return (self.talk.aside or happened) and not (verb in _SETTLES or self.talk.changing)

    def _stands_out(self) -> bool:
        """Whether a value is put forward, in a message that names many things only in order to ask about them."""
        if (
            (self.is_complement() and not self.follows)
            or self.verb in _SETTLES
            or (self.talk.changing and changes(self.text))
        ):
            return True
        if self.spot.kind in ("date", "time"):
            numbered = self.spot.kind == "date" and any(map(str.isdigit, self.spot.text))
            event = head(self.topic) in WORDS["event"] and not self.spot.text.startswith("this ")
            return numbered or event or self.talk.changing or self.verb == "see"
        if self.spot.kind == "money":
            return self.who == "we" or head(self.topic) in WORDS["sum"] or self.talk.changing
        if self.spot.kind == "number":
            return self.is_headcount() or self.travels or self.talk.changing or (self.verb == "have" and self.main)
        placed = (
            self.link in ("at", "by", "called", "named") or self.verb == "stay" or (self.talk.changing and self.main)
        )
        return (
            (placed and self.who != "i")
            or (self.clause.subject == self.spot.text and self.verb in WORDS["performs"])
            or (self.travels and self.who == "we" and self.link in ("to", "in"))
        )

    def _is_mused_on(self) -> bool:
        """Whether it is a shopping thought, such as "I might get a Dell", and names no plan or setting."""
        muses = (
            self.who == "i"
            and (self.clause.hedged or self.clause.unreal)
            and self.spot.kind in ("name", "text", "number")
        )
        return muses and not (
            self.question
            or self.talk.changing
            or self.travels
            or head(self.topic) in WORDS["feature"] | WORDS["event"]
            or self.unit
        )

    def _shape(self) -> str:
        text = self.spot.text
        if self.spot.kind == "name":
            listed = class_of(text.lower().partition(" ")[0], ("software", "given name", "nationality"))
            return listed or ("acronym" if text.isupper() else f"{min(text.count(' '), 2)}")
        if self.spot.kind == "date":
            return (
                "numbered"
                if any(map(str.isdigit, text))
                else "loose"
                if " " in text
                else "day"
                if "day" in text
                else "month"
            )
        return class_of(self.unit, ("span",)) or ("unit" if self.unit else "whole" if text.isdigit() else "other")

    def _last_verb(self) -> tuple[str, str]:
        """The verb nearest before the value, and its form. The clause's own verb may be far away, or unknown."""
        for index in reversed(range(len(self.lead))):
            word, earlier = self.lead[index], self.lead[max(0, index - 3) : index]
            if word in _AUXILIARIES:
                return _AUXILIARIES[word], "was" if word in ("was", "were") else "be"
            verb, form = VERBS.get(word) or (word, "ed" if word.endswith("ed") else "")
            if form and not (earlier and earlier[-1] in WORDS["determiner"]) and not (word in NOUNS and not index):
                helped = (
                    "passive"
                    if {"is", "are", "be", "am"} & set(earlier)
                    else "perfect"
                    if {"has", "have"} & set(earlier)
                    else "past"
                )
                return verb, form if form != "ed" else "base" if earlier[-1:] in (["will"], ["to"]) else helped
        return "", ""
