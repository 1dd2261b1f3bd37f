"""Read the noun phrase that a clause is about, and decide under what subject and predicate its value is kept."""

import re
from dataclasses import dataclass
from functools import lru_cache

from threadkeep.extract.facts.claim import IS, IT, PERSON, SELF, THING, Claim
from threadkeep.extract.facts.mentions import naming
from threadkeep.extract.facts.words import FILLER, NOUNS, PEOPLE, STOP, VAGUE, WORDS, canonical, head, keywords, pairs

_SUBJECT = re.compile(
    r"""(?:(?P<article>my|our|the|his|her|their)\ )? (?:(?P<owner>(?:\S+\ ){0,2}\S+)'s\ )?
        (?P<noun>.+?) (?:\ (?P<link>for|of|with|to|at|in|on)\ (?:(?:the|my|our|this|an?)\ )?(?P<of>.+))?""",
    re.VERBOSE | re.IGNORECASE,
)
_FOR_NOW = re.compile(r" (?:this (?:week|month|year|sprint)|so far)$")
_LIKED = ("fav", "go-to", "preferred")
_PREDICATES, _ASPECTS = pairs("predicate"), pairs("aspect")
_PERSONAL = (WORDS["attribute"] | WORDS["belonging"]) - {"budget", "deadline", "date", "venue", "location", "headcount"}
_SCHEDULED = WORDS["event"] | WORDS["attribute"]
_NAMED_BY_KIND = WORDS["event"] | {"project", "phase"}
_SETTLED = WORDS["setting"] | WORDS["thing"] | WORDS["event"] | WORDS["role"]


@dataclass(frozen=True, slots=True)
class Noun:
    """A subject noun phrase: "[my] [sister]'s [wedding] [in Rome]"."""

    article: str
    owner: str
    noun: str
    link: str
    of: str
    renewed: bool

    @property
    def head(self) -> str:
        return head(self.noun)


@lru_cache(maxsize=64)  # Several readers ask about the same subject.
def noun_phrase(text: str) -> Noun | None:
    """None for a phrase that is indefinite or vague, or names a former thing ("my old car")."""
    found = _SUBJECT.fullmatch(_FOR_NOW.sub("", text))
    if not found:
        return None
    tokens = found["noun"].split(" ")
    first, article, owner = tokens[0].lower(), (found["article"] or "").lower(), found["owner"] or ""
    if first in WORDS["indefinite"] or (first in WORDS["former"] and tokens[-1] != "name"):
        return None
    noun = " ".join([word for word in tokens[:-1] if word.lower() not in FILLER or word[:3] == "fav"] + tokens[-1:])
    if not article and not owner and not noun[1:2].isupper() and head(noun) in NOUNS:
        noun = noun[0].lower() + noun[1:]
        article = "my" if noun in ("home", "name") else ""  # "Home is Porto."
    if not article and not owner and first.startswith(_LIKED):
        article, noun = "my", noun.lower()
    if noun.count(" ") > 3 or noun.lower() in STOP or _is_vague(noun):
        return None
    link = found["link"] if noun != "home" else None
    return Noun(article, owner, noun, link or "", found["of"] if link else "", first == "new")


def claim_about(noun: Noun | None, predicate: str, value: str) -> Claim:
    """The claim that `noun`, or with None something mentioned before, has this value."""
    if noun is None:
        return Claim(IT, predicate, value, needs_known=True)
    owner = _owner(noun)
    if noun.noun == "name" and owner.startswith(f"{SELF}'s "):
        return naming(owner.removeprefix(f"{SELF}'s "), value)
    if owner and (noun.noun.startswith(_LIKED) or noun.head in _PERSONAL):
        return _attribute(noun, owner, predicate, value)
    mine = owner == SELF
    if noun.head in ("trip", "holiday", "vacation") and predicate == "place":
        return Claim("trip", "destination", value, "plan", many=True, mine=mine)
    subject = " ".join(filter(None, (f"{owner}'s" if owner and not mine else "", noun.noun, noun.link, noun.of)))
    thing, _, aspect = noun.noun.rpartition(" ")
    if aspect in _ASPECTS and (thing or noun.of):  # "The launch date" is the launch's date.
        subject, predicate = thing or noun.of, _ASPECTS[aspect] if predicate in (IS, "amount") else predicate
    subject = THING if subject in ("date", "time") else subject
    kind = "plan" if predicate in ("date", "time") else "fact"
    kind = "constraint" if noun.head in ("budget", "deadline", "cap", "limit") else kind
    return Claim(subject, predicate, value, kind, mine=mine, needs_known=not _is_the_speakers(noun, predicate))


def _is_vague(noun: str) -> bool:
    if head(noun) not in VAGUE or head(noun) in NOUNS or noun.startswith(_LIKED):
        return False
    return not (head(noun) in ("day", "night", "evening", "morning", "list", "topic") and " " in noun)


def _is_the_speakers(noun: Noun, predicate: str) -> bool:
    """Whether the thing is part of the speaker's life or work, and not of the world at large."""
    if noun.article == "our":
        return True
    if noun.article == "my":
        return predicate != IS or noun.head in NOUNS
    if noun.of.count(" ") > 3:
        return False
    if predicate == "date":
        return noun.article == "the" or noun.head in NOUNS or bool(keywords(noun.noun) & _NAMED_BY_KIND)
    if noun.link == "of" and noun.head not in _ASPECTS and noun.head not in WORDS["role"]:
        return False
    if predicate in ("amount", IS, "place"):
        official = " " in noun.noun and noun.noun.rpartition(" ")[2].istitle()  # "The Standard Rate is 5%."
        return (noun.head in _SETTLED and not official) or noun.noun.lower().startswith("project ")
    return noun.head in (_SCHEDULED if predicate == "time" else NOUNS)


def _owner(noun: Noun) -> str:
    if not noun.owner:
        return {"my": SELF, "his": PERSON, "her": PERSON}.get(noun.article, "")
    if noun.article in ("my", "our") and (head(noun.owner) in PEOPLE or head(noun.owner) in WORDS["pet"]):
        return f"{SELF}'s {canonical(head(noun.owner))}"
    return noun.owner


def _attribute(noun: Noun, owner: str, reading: str, value: str) -> Claim:
    predicate = " ".join(filter(None, (noun.noun.lower(), noun.link, noun.of)))
    predicate = "works at" if predicate == "job" and reading == "place" else _PREDICATES.get(predicate, predicate)
    kind = "preference" if predicate.startswith(_LIKED) else "goal" if noun.head == "goal" else "fact"
    passing = noun.head in WORDS["belonging"] and reading in ("amount", "time", "date")  # "My phone is at 3%."
    if passing or (reading in ("time", "place") and noun.head in ("birthday", "anniversary")):
        return Claim(noun.noun, reading, value, needs_known=True)
    return Claim(owner, predicate, value, kind)
