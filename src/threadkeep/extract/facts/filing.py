"""Turn a claim into a fact: its subject, predicate, type and dates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from threadkeep.extract.dates import DATE, TIME, resolve
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.reader import Claim, Mood, speaks_of_self
from threadkeep.extract.terms import terms
from threadkeep.facts import USER, Fact


class Filing(NamedTuple):
    predicate: str
    type: str = "fact"
    single: bool = False
    """Whether a subject has one such value at a time, so that a new one plainly replaces it."""
    vital: bool = False


FILINGS = {
    "name": Filing("name", single=True, vital=True),
    "age": Filing("age", single=True),
    "born": Filing("birthday", single=True),
    "home": Filing("lives in", single=True, vital=True),
    "moving": Filing("will live in", "plan", single=True, vital=True),
    "from": Filing("is from"),
    "employer": Filing("works at", single=True, vital=True),
    "job": Filing("job", single=True, vital=True),
    "school": Filing("studies at"),
    "study": Filing("studies"),
    "diet": Filing("diet", "constraint", vital=True),
    "status": Filing("marital status", single=True),
    "is": Filing("is"),
    "speaks": Filing("speaks"),
    "learning": Filing("learning", "goal"),
    "likes": Filing("likes", "preference"),
    "dislikes": Filing("dislikes", "preference"),
    "prefers": Filing("prefers", "preference"),
    "has": Filing("has"),
    "pet": Filing("pet"),
    "uses": Filing("uses", "decision"),
    "does": Filing("does"),
    "allergy": Filing("allergic to", "constraint", vital=True),
    "avoids": Filing("avoids", "constraint"),
    "health": Filing("health"),
    "takes": Filing("takes", vital=True),
    "project": Filing("works on"),
    "goal": Filing("goal", "goal"),
    "plan": Filing("plans", "plan"),
    "trip": Filing("travels to", "plan"),
    "did": Filing("did"),
    "died": Filing("life", single=True, vital=True),
    "style": Filing("answer preference", "preference", vital=True),
    "lang": Filing("answer language", "preference", single=True, vital=True),
    "date": Filing("date", "plan"),
    "time": Filing("time", "plan"),
    "place": Filing("place"),
    "money": Filing("amount"),
    "count": Filing("number"),
    "length": Filing("length"),
    "who": Filing("person"),
    "about": Filing("is about"),
    "x": Filing("is"),
}
UNNAMED = "it"
"""The subject of a claim about something that the conversation has not named."""
TEAM = "team"
"""The subject of what named authors decide together, so that one of them can correct or dispute another."""
MEASURES = frozenset({"date", "time", "place", "money", "count", "length"})
"""Relations that say little without the thing that they are of."""
OF_THINGS = MEASURES | {"who", "about", "x"}
_NAMED_BY_ATTRIBUTE = OF_THINGS | {"uses", "name", "likes", "prefers", "is", "has"}
_IMPORTANCE = {"constraint": 0.8, "decision": 0.7, "plan": 0.6, "goal": 0.6, "fact": 0.5, "preference": 0.4}
_ANY = Filing("")
_SURE_ENOUGH, _SURE_ENOUGH_TO_REPLACE = 0.35, 0.55
_LIGHT = frozenset(terms("go going get got say make made take put actually really probably maybe think"))
_ROLE_AND_NAME = re.compile(r"([a-z]+) ([A-Z][a-z]+)")
_ASKED_ABOUT = re.compile(r"\b(?:does|old is|[Ww]here is) your (\w+)[^.?!]*\?\s*$")
_GIVES_NAME = re.compile(
    r"""name|n[oô]m|call|\bi['’]?\s?a?m\b|this\ is|here\b|\b(?:go\ by|who|address)\b|llam|\bso[yu]\b|hei[ßs]|\bbin\b
      |nenn|appell|suis|cham|[^\x00-\u024f’]""",
    re.IGNORECASE | re.VERBOSE,
)
_THIRD_PERSON = re.compile(r"\bs?he\b", re.IGNORECASE)
_OWNER = re.compile(r" ?(?!It|That|Here|There|Let|Name|Home)([A-Z][a-z]+)['’]s [a-z ]{1,30} is ")
_ENGLISH = re.compile(r"\b(?:I|[Mm]y|[Ww]e)\b")
_SAYS_SO = {
    "employer": re.compile(
        r"work\w* (?!under)|job|employ|join|start|hire|compan|firm|left|now|(?:[’']m|am) (?:an? |at |with )"
    ),
    "job": re.compile(
        r"work|job|living|profession|trade|career|promot|now|(?:[’']?m|am|as|be\w*) (?:an?|the) |\bam |[’']m "
    ),
    "moving": re.compile(r"mov|reloc|emigrat|live|home|settl"),
}
_WORD_START = re.compile(r"(?<![A-Za-z])\S")
_PRONOUN = re.compile(r"\b(?:it|its|she|her|he|his)\b", re.IGNORECASE)
_PLURAL = re.compile(r"\b(?:we|our|let['’]s)\b", re.IGNORECASE)
_GRACE = timedelta(days=1)  # The speaker's day may end up to a day after UTC's.
_PAST = re.compile(r"\b(?:was|were|did|had|went|got|bought|ago|last|since|yesterday|back\ in|I\ (?:\w+\ )?\w+ed)\b")
_AHEAD = re.compile(r"\b(?:is|are|will|next|to|for|until|now)\b|['’](?:s|ll)\b")
_CLAUSE_END = re.compile(r"[,;:.!?，。](?!\d)| (?:and|but|so|because) ")
_YEARLY = re.compile(r"birthday|anniversary|\bevery\b|\beach\b|days\b", re.IGNORECASE)


def tidied(claims: Sequence[Claim], sentence: str, before: str) -> Iterator[Claim]:
    """The claims of one sentence, as they are to be filed. `before` is how the assistant's message ended."""
    moves = any(claim.relation == "moving" for claim in claims)
    # "Bo is allergic to figs" can be misread as two values, a person and an allergy.
    doer = next((each for each in claims if each.relation == "who" and _is_doer(each, sentence)), None)
    if doer and (rest := [each for each in claims if each.relation not in OF_THINGS and not each.subject]):
        claims = [replace(each, subject=doer.value) for each in rest]
    for given in claims:
        claim = _not_the_speakers(_with_whole_date(given, sentence), sentence, before)
        if named := _ROLE_AND_NAME.fullmatch(claim.subject):  # "My sister Eva lives…" also says who Eva is.
            yield Claim("who", named[2], attribute=named[1])
        if not (moves and claim.relation in ("date", "length")):  # The move carries its own date.
            yield _reliable(replace(claim, subject=named[2]) if named else claim, sentence)


def _is_doer(claim: Claim, sentence: str) -> bool:
    return not speaks_of_self(sentence) and _around(claim.value, sentence)[1].startswith((" is ", " has ", "'s "))


def _with_whole_date(claim: Claim, sentence: str) -> Claim:
    found = (match[0] for match in DATE.finditer(sentence) if claim.value in match[0])
    return replace(claim, value=next(found, claim.value)) if claim.relation == "date" else claim


def _not_the_speakers(claim: Claim, sentence: str, before: str) -> Claim:
    """A bare name or town is too often misread as the speaker's own, which would replace the right one."""
    clause = _CLAUSE_END.split(_around(claim.value, sentence)[0])[-1]
    if not claim.subject and claim.relation not in OF_THINGS and (owner := _OWNER.fullmatch(clause)):
        return replace(claim, subject=owner[1])
    if claim.subject or claim.attribute or Mood.EARLIER in claim.moods:
        return claim
    if (asked := _ASKED_ABOUT.search(before)) and not speaks_of_self(sentence):
        return replace(claim, subject=asked[1])
    if claim.relation not in OF_THINGS and _THIRD_PERSON.search(clause) and not speaks_of_self(clause):
        return replace(claim, moods=claim.moods | {Mood.EARLIER})
    if claim.relation == "name" and not _GIVES_NAME.search(f"{before} {sentence}"):
        return replace(claim, moods=claim.moods | {Mood.EARLIER})
    return claim


def _reliable(claim: Claim, sentence: str) -> Claim:
    """The claim without the parts that cannot be relied on. A doubtful relation gives way to the user's own words."""
    attribute = claim.attribute if any(map(_labels, claim.attribute.split())) else ""
    doubtful = claim.certainty < (_SURE_ENOUGH_TO_REPLACE if FILINGS.get(claim.relation, _ANY).vital else _SURE_ENOUGH)
    # These replace what is known of the user, and the encoder can be sure of them wrongly.
    if claim.relation in _SAYS_SO and Mood.ENDED not in claim.moods and _ENGLISH.search(sentence):
        doubtful = doubtful or not _SAYS_SO[claim.relation].search(sentence.lower())
    relation = "x" if doubtful and claim.relation not in OF_THINGS | {"gone"} else claim.relation
    is_named = attribute and not _PRONOUN.search(sentence) and Mood.CHANGED in claim.moods
    return replace(
        claim, relation=relation, attribute=attribute, moods=claim.moods - {Mood.EARLIER} if is_named else claim.moods
    )


def filed(claim: Claim, sentence: str, turn: Turn, speaker: str, topic: str) -> Fact:
    """`topic` is what "it" would mean here."""
    filing, tentative = FILINGS[claim.relation], Mood.TENTATIVE in claim.moods
    subject, predicate = _label(claim, filing)
    if claim.relation in OF_THINGS - {"about"} and not (claim.subject or claim.attribute):
        predicate = _own_words(claim, sentence) or predicate
    if subject and speaker != USER and re.search(rf"\bmy (?:\w+ )?{re.escape(subject)}", sentence, re.IGNORECASE):
        subject = f"{speaker}'s {subject}"
    is_shared = speaker != USER and claim.relation in OF_THINGS | {"uses"} and _PLURAL.search(sentence)
    subject = subject or (topic if Mood.EARLIER in claim.moods else TEAM if is_shared else speaker)
    return Fact(
        type=filing.type,
        subject=subject,
        predicate=predicate,
        object=claim.value,
        confidence=0.5 if tentative else 0.8 if Mood.EARLIER in claim.moods else 0.9,
        source_turn_ids=(turn.id,),
        source_text=sentence,
        importance=0.9 if filing.vital and subject == speaker else _IMPORTANCE[filing.type],
        task_relevance=0.8 if filing.type in ("constraint", "decision", "plan") else 0.5,
        requires_confirmation=tentative,
        author=turn.author,
        stated_at=turn.at,
    )


def _label(claim: Claim, filing: Filing) -> tuple[str, str]:
    attribute = claim.attribute.lower() if claim.relation in _NAMED_BY_ATTRIBUTE else ""
    if not attribute:
        return claim.subject, filing.predicate
    if claim.relation in MEASURES and not claim.subject and Mood.EARLIER not in claim.moods:
        return attribute, filing.predicate  # "The budget is…" gives the budget's amount, whoever says it.
    if claim.relation == "name" and "name" not in attribute and not claim.subject:
        return attribute, filing.predicate
    return claim.subject, _with_kind(attribute, claim)


def _own_words(claim: Claim, sentence: str) -> str:
    """A label for a value that has none: the words just before it in its clause, or else those just after."""
    before, after = _around(claim.value, sentence)
    leading = [word for word in _CLAUSE_END.split(before)[-1].split() if _labels(word)][-2:]
    following = [word for word in _CLAUSE_END.split(after)[0].split() if _labels(word)][:2]
    return _with_kind(" ".join(leading or following).lower(), claim) if leading or following else ""


def _around(value: str, sentence: str) -> tuple[str, str]:
    """What stands before and after the value, taken where it starts a word: "oil" is also in "boiler"."""
    starts = (word.start() for word in _WORD_START.finditer(sentence) if sentence.startswith(value, word.start()))
    at = next(starts, None)
    return ("", "") if at is None else (sentence[:at], sentence[at + len(value) :])


def _labels(word: str) -> bool:
    return word.replace("-", "").isalpha() and len(word) < 20 and not _LIGHT.issuperset(terms(word))


def _with_kind(label: str, claim: Claim) -> str:
    unclear = claim.relation in ("date", "time") and kind(label, claim.value) != claim.relation
    return f"{label} {claim.relation}" if unclear else label


@lru_cache(maxsize=10_000)
def kind(predicate: str, value: str) -> str:
    """The sort of value. One replaces another only within a sort."""
    if (last := predicate.rpartition(" ")[2]) in ("date", "time"):
        return last
    if DATE.search(value) or TIME.search(value):
        return "date" if DATE.search(value) else "time"
    if predicate == "amount" or re.search(r"[$€£¥]|\d ?k\b|dollar|euro|pound|quid", value):
        return "money"
    return "number" if predicate in ("number", "length", "age") or value[:1].isdigit() else "words"


def dates(when: str, sentence: str, at: datetime | None, earlier: str | None) -> tuple[str | None, datetime | None]:
    """What `when` resolves to, and when a plan for then lapses. `earlier` is the ISO date that it corrects."""
    if at is None or _YEARLY.search(sentence):
        return None, None
    past = bool(_PAST.search(sentence)) and not _AHEAD.search(sentence)
    if when[:-2].isdigit():  # "The 15th" is of the month that was spoken of.
        when = f"the {when}"
        if earlier and len(earlier) > 4:
            at = max(at, datetime.fromisoformat(f"{earlier[:7]}-01").replace(tzinfo=at.tzinfo))
    period = resolve(when, at, past=past) or resolve(f"in {when}", at, past=past)
    if period is None:
        return None, None
    return period.iso, None if past or period.last < at.date() else period.end + _GRACE
