"""Habits, running totals, records, engagements and responsibilities: statements that many verbs can make."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.claim import SELF, TEAM, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.things import readings
from threadkeep.extract.facts.values import FREQUENCY, NUMBER, count, name, phrase, quantity
from threadkeep.extract.facts.words import FILLER, NOUNS, STOP, VAGUE, WORDS, canonical, head, participle, singular

_LIGHT = frozenset({"do", "go", "play", "have", "take", "attend", "see", "practice", "practise", "hit", "get", "be"})
_NO_HABIT = frozenset(
    {"live", "like", "love", "think", "feel", "want", "need", "try", "say", "mean", "hate", "know", "look"}
)
_OFTEN = re.compile(r"day|week|month|year|every|daily")  # Far quicker than the full pattern.
_TO_THE = re.compile(r"(?:to|for|with|at) (?=the |my |an? |[a-z])")
_SO_FAR = re.compile(r"\b(?:so far|already|in total|to date|now|since|this year|altogether)\b")
_RECOUNTS = re.compile(r"so far|already|total|\bnow\b|currently|\bcount\b|having \w+ed ")
_COUNTED = re.compile(rf"(?<![^ ]){NUMBER}(?![^ ,])")
_RECORD = re.compile(
    r"""\b(?:(?P<event>\d+k|(?:half[- ])?marathon|mile|deadlift|squat|bench(?:\ press)?)\ )?
        (?:personal\ (?:best|record)|pb|(?-i:PR)|best(?=\ time|,|\ today)|high(?:est)?\ score)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_DISCIPLINE = re.compile(r"\b(?:\d+k|(?:half[- ])?marathon|mile|deadlift|squat|bench(?: press)?)\b", re.IGNORECASE)
_MARK = re.compile(
    r"\b\d+:\d\d(?::\d\d)?\b|\b\d[\d.]* ?(?:minutes|mins?|kg|lbs|pounds|points)\b(?:(?: and)? \d+ sec\w*)?"
)
_ORDINAL = re.compile(r"(?:my|our) (\d+(?:st|nd|rd|th)|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth) ")
_SOME_OF = re.compile(rf"({NUMBER})(?<!one) of ")
_TIMES = re.compile(rf"((?:\S+ ){{1,9}}?)({NUMBER} times|twice)\b(?! an? | per )")
_LASTED = re.compile(
    rf"(?P<what>(?:\S+ ){{0,5}}\S+)"
    rf" for (?:about |around |almost |over )?(?P<span>{NUMBER} (?:week|month|year)s) now(?:,.*)?"
)
_IN_CHARGE = {
    "be": re.compile(r"(?:now )?(?:responsible for|in charge of|the (?:\w+ )?(?:owner|lead|dri) (?:of|for|on)) "),
    "take": re.compile(r"(?:over|ownership of|charge of|care of) "),
    **dict.fromkeys(("own", "lead", "handle", "maintain", "manage", "run", "head", "cover"), re.compile(r"(?:up )?")),
}
_UNCOUNTED = VAGUE - {"one"}


def about(subject: str, clause: Clause) -> Iterator[Claim]:
    """What a person does regularly, has done so many times, or has coming up."""
    if clause.unreal or clause.bygone or not clause.rest:
        return
    current = clause.tense == "present" or (clause.tense == "perfect" and clause.progressive)
    if current and not clause.hedged and clause.verb not in _NO_HABIT:
        yield from _habit(subject, clause)
    if clause.negated:
        return
    tallies = clause.tense == "past" and clause.fresh and clause.verb in ("finish", "complete")
    if (tallies or clause.tense == "perfect") and not clause.progressive and not clause.hedged:
        yield from _total(subject, clause)
    if (
        clause.tense == "perfect"
        and not clause.hedged
        and "s now" in clause.rest
        and (lasted := _LASTED.fullmatch(clause.rest))
    ):
        what = name(lasted["what"].removeprefix("my ")) or phrase(
            re.sub(r"^(?:in|at|on|to|with) (?=\S+ |[A-Z])", "", lasted["what"])
        )
        if what and (clause.verb not in ("have", "be") or not what.islower() or head(what) in NOUNS):
            doing = clause.verb.removesuffix("e") + "ing" if clause.verb not in ("be", "have") else "with"
            yield Claim(subject, f"time {doing} {what}".strip(), lasted["span"])
    if (
        clause.decided
        and clause.subject.lower() == "we"
        and not clause.hedged
        and (what := phrase(clause.rest))
        and clause.verb not in WORDS["shifts"]
    ):
        yield Claim(TEAM, f"decided to {clause.verb}", what, "decision", many=True)
    if clause.verb == "have" and clause.tense in ("present", "future") and not clause.needed:
        yield from _engagement(clause)


def record(clause: Clause, sentence: str) -> Iterator[Claim]:
    """A personal best, wherever in the clause it is named."""
    cued = any(map(clause.rest.__contains__, ("best", "record", "score", "PB", "pb", "PR")))
    if not (found := cued and _RECORD.search(clause.rest)) or clause.negated or clause.unreal:
        return
    aim = clause.hedged or clause.tense == "future"
    if (mark := _MARK.search(clause.rest)) and not (
        aim and not clause.rest[found.end() :].startswith((" of", " time of"))
    ):
        event = _DISCIPLINE.search(sentence)
        yield Claim(
            SELF,
            f"{event[0].lower()} best" if event else "high score" if "score" in found[0] else "personal best",
            mark[0].replace(" and ", " "),
            changes=True,
        )


def recount(clause: Clause) -> Iterator[Claim]:
    """A running total in passing: "that's six times now", "which brings my count to 32"."""
    if clause.negated or clause.unreal or clause.tense == "future" or not _RECOUNTS.search(clause.text):
        return
    for found in _COUNTED.finditer(clause.rest):
        value = quantity(clause.rest[found.start() :])
        if value and value != "one" and (head(value) == "time" or head(value) not in WORDS["span"]):
            yield Claim(SELF, "count", value, needs_known=True, changes=True, tally=True)
            return


def responsibility(who: str, clause: Clause) -> Iterator[Claim]:
    """ "Ana owns the billing service" is a fact about the service, which has one owner."""
    lead = _IN_CHARGE[clause.verb].match(clause.rest) if clause.verb in _IN_CHARGE else None
    if (
        not lead
        or clause.passive
        or clause.unreal
        or clause.bygone
        or (clause.tense == "past" and clause.verb != "take")
    ):
        return
    text = clause.rest[lead.end() :]
    if (
        (who == SELF and (clause.able or clause.hedged))
        or text.startswith(("a ", "an ", "another ", "to "))
        or text[:1].isdigit()
    ):
        return
    text = text.removeprefix("as ").removeprefix("on ")
    thing = "<it>" if re.match(r"(?:it|that|from)\b", text) else phrase(text)
    if thing and not (who == SELF and clause.verb in ("run", "own") and head(thing) not in WORDS["thing"]):
        yield Claim(thing, "owner", who, denied=clause.negated, tentative=clause.hedged, changes=clause.verb == "take")


def _habit(subject: str, clause: Clause) -> Iterator[Claim]:
    if not (often := _OFTEN.search(clause.rest) and FREQUENCY.search(clause.rest)):
        return
    before = clause.rest[: often.start()].strip()
    if before.count(" ") > 6 or "," in before:
        return
    lead = _TO_THE.match(before)
    what = phrase(before[lead.end() :] if lead else before)
    if clause.verb not in _LIGHT and not (what and head(what) in WORDS["event"]):
        what = f"{clause.verb} {what}".strip() if not quantity(what) else clause.verb
    if (
        not what
        or what.count(" ") > 2
        or clause.verb in ("wear", "use", "make", "wake")
        or (clause.verb == "be" and not lead)
        or before.partition(" ")[0] in ("with", "them", "it", "in", "home")
    ):
        return
    yield Claim(subject, f"{what.lower()} schedule", often[0], denied=clause.negated)
    if time := TIME.search(clause.rest.partition(", ")[0]):
        yield Claim(subject, f"{what.lower()} time", time[0], denied=clause.negated)
    if clause.verb not in _LIGHT and (amount := quantity(before)) and " " in amount:
        yield Claim(subject, f"{clause.verb} amount", amount, denied=clause.negated)
    elif clause.verb in ("do", "go") and canonical(what) in WORDS["pastime"] - {"gym"} and not clause.negated:
        yield Claim(subject, "does", what, many=True)


def _total(subject: str, clause: Clause) -> Iterator[Claim]:
    """A tally: "I have read twelve books", "I just finished my fifth lesson", "I have been there three times"."""
    text, done = re.sub(r"^(?:a total of|out|in|up) ", "", clause.rest), participle(clause.verb)
    if clause.verb in ("be", "go") and text.startswith("to "):
        text, done = text[3:], "visited"
    elif clause.verb in ("be", "have"):
        return
    if nth := _ORDINAL.match(text):
        if (what := phrase(text[nth.end() :])) and clause.verb in ("finish", "complete"):
            yield Claim(subject, f"{head(what)}s {done}", f"{nth[1]} {head(what)}", changes=True)
    elif found := count(text):
        yield Claim(subject, f"{found.rpartition(' ')[2].lower()} {done}", found, changes=True, tally=True)
    elif (part := _SOME_OF.match(text)) and (what := phrase(text[part.end() :])):
        yield Claim(subject, f"{what.rpartition(' ')[2].lower()} {done}", part[1], changes=True, tally=True)
    elif times := _TIMES.match(text):
        words = [word for word in times[1].split() if word not in STOP and word not in FILLER]
        what = phrase(times[1].removeprefix("to ")) or " ".join(words[:3])
        yield Claim(subject, f"times {done} {what.lower()}".strip(), times[2])
    elif (found := quantity(text)) and head(found) in ("hour", "page", "chapter"):
        yield Claim(subject, f"{head(found)}s {'spent' if head(found) == 'hour' else done}", found, changes=True)
    elif found not in ("", "one") and _SO_FAR.search(text) and head(found) not in _UNCOUNTED:
        # "I have tried four so far": only a tally that we already keep can say four of what.
        yield Claim(subject, done, found.partition(" ")[0], changes=True, needs_known=True, tally=True)


def _engagement(clause: Clause) -> Iterator[Claim]:
    """ "I have a dentist appointment on Friday"."""
    what = phrase(re.sub(r"^an? (?:weekly|daily|monthly) ", "", clause.rest))
    what = what[: date.start()].strip() if (date := DATE.search(what)) else what
    if singular(what.rpartition(" ")[2]) not in WORDS["event"] or what in STOP:
        return
    after = clause.rest.partition(what)[2].strip()
    if party := re.match(r"(?:with|at|to) (?=[A-Z])", after):
        what += f" {party[0]}{name(after[party.end() :])}".rstrip()
    for predicate, value in readings(after, anywhere=True):
        if predicate in ("date", "time"):
            date = DATE.search(after)
            claim = Claim(what, predicate, value, "plan", mine=clause.subject.lower() == "i", tentative=clause.hedged)
            yield replace(claim, when=date[0] if date and not FREQUENCY.search(after) else "")
