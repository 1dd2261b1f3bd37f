"""What a clause says about a person."""

import re
from collections.abc import Iterator
from dataclasses import replace

from threadkeep.extract.dates import DATE, TIME
from threadkeep.extract.facts.claim import SELF, TEAM, Claim, planned
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.frames import FRAMES, Frame
from threadkeep.extract.facts.readers import READERS
from threadkeep.extract.facts.values import phrase
from threadkeep.extract.facts.words import WORDS

_STATES = frozenset({"be", "have", "hold", "need", "expect", "suffer", "live", "deal", "struggle", "work", "keep"})
_NEXT_IN_LIST = re.compile(r"(?:, and |, or |, | and | or | & )(?:also |a bit of |a little |some )?")
# The commonest words after "I am", and the verb has the most frames.
_FEELS = re.compile(
    r"(?:(?:really|so|a bit|very|quite) )?(?:sure|glad|excited|curious|interested|open|happy|worried)\b"
)
_SINCE = re.compile(r"\b(?:for|since|all my life)\b")
_FOR_A_WHILE = re.compile(
    r"\b(?:for (?:now|the (?:moment|time being|week|month|summer))|temporarily|this (?:week|month)|until|till)\b"
)
_LONG_AGO = re.compile(
    r"\b(?:as a (?:kid|child|teen\w*|student)|when (?:I|i|we) w\w+|back then|in (?:college|high school)|for a while)\b"
)


def about(subject: str, clause: Clause, *, stranger: bool = False) -> Iterator[Claim]:
    """The claims of a clause whose subject is a person. Of a `stranger`, most only count if we know the name."""
    seen: set[object] = set()
    if clause.verb == "be" and _FEELS.match(clause.rest):
        return
    for frame in FRAMES.get(clause.verb, ()):
        found = frame.pattern.match(clause.rest)
        if not found:
            continue
        text = found["value"] if "value" in frame.pattern.groupindex else clause.rest[found.end() :]
        values = _values(frame, text)
        if "ends" in frame.flags and values and DATE.match(values[0]):  # "Leaving May 2" gives nothing up.
            continue
        if not values or not (standing := _standing(frame, clause, subject)):
            continue
        if (frame.predicate, values[0]) not in seen and (
            (standing == "holds" and "not" in frame.flags) or values[0] not in seen
        ):
            seen |= {(frame.predicate, values[0]), values[0]}
            for value in values:
                claim = _claim(frame, clause, subject, value, standing, found)
                claim.needs_known = stranger and frame.flags.isdisjoint(("anyone", "constraint"))
                yield from _with_dates(claim, clause)


def _values(frame: Frame, text: str) -> list[str]:
    if frame.reader == "nothing":
        return [""]
    read, values = READERS[frame.reader], list[str]()
    while (value := read(text)) and len(values) < 6:
        values.append(value)
        after = text.partition(value)[2]
        if not (joint := _NEXT_IN_LIST.match(after)) or not ("many" in frame.flags or frame.reader == "count"):
            break
        text = after[joint.end() :]
        if joint[0] == ", " and " and " not in text and ", " not in text:  # A lone comma starts an aside, not a list.
            break
    return values


def _standing(frame: Frame, clause: Clause, subject: str) -> str:
    """ "holds", "planned", "former" or "denied"; empty if the frame does not apply to this form of the verb."""
    flags = frame.flags
    musing = clause.hedged and "decision" in flags and clause.subject.lower() == "i"  # "I think I'll go with the red."
    if musing or not _fits(flags, clause, subject):
        return ""
    done = clause.tense in ("past", "perfect")
    if "ends" in flags:
        return "denied" if (done or clause.progressive) and not (clause.negated or clause.hedged) else ""
    if clause.negated and flags.isdisjoint(("not", "able")):
        return "denied" if clause.tense != "past" and not clause.hedged else ""
    if not flags.isdisjoint(("decided", "needed", "able", "past")) or {"not", "constraint"} <= flags:
        return "" if clause.bygone else "holds"
    if "ahead" in flags:
        return "holds" if _is_ahead(clause) else ""
    happened = "event" in flags and clause.verb not in _STATES
    if clause.bygone or (clause.tense == "past" and not happened):
        return "" if happened or "not" in flags else "former"
    if clause.tense == "perfect" and not (happened or clause.progressive or clause.passive or _lasts(clause)):
        return ""  # "I have used Trello" is experience, not habit.
    if clause.tense == "future" or (happened and not done and not clause.changed and not clause.passive):
        return _intention(flags, clause)
    return "holds"


def _lasts(clause: Clause) -> bool:
    return clause.verb in ("be", "have", "like", "love", "hate", "prefer", "enjoy") or bool(_SINCE.search(clause.rest))


def _fits(flags: frozenset[str], clause: Clause, subject: str) -> bool:
    needs = {
        "not": clause.negated
        and (clause.tense in ("present", "future") or (clause.tense == "perfect" and "preference" in flags)),
        "passive": clause.passive,
        "simple": not clause.progressive or clause.tense == "perfect",
        "still": not clause.progressive,
        "lasting": not clause.changed and not re.search(r"any ?more", clause.rest),
        "renewed": clause.changed,
        "self": subject == SELF,
        "firm": not clause.hedged,
        "past": clause.tense == "past",
        "progressive": clause.progressive,
        "needed": clause.needed,
        "able": clause.able,
        "alone": clause.subject.lower() != "we",
        "habit": clause.habit,
        "decided": clause.tense != "present" or clause.progressive or clause.hedged,
    }
    if clause.unreal and not (clause.verb == "prefer" or "passive" in flags):
        return False
    if clause.passive and "passive" not in flags and clause.verb not in WORDS["either voice"]:
        return False
    return all(met for flag, met in needs.items() if flag in flags)


def _is_ahead(clause: Clause) -> bool:
    if clause.bygone or clause.tense == "past":
        return False
    if clause.tense == "perfect":
        return clause.progressive and clause.verb == "plan"
    return clause.tense == "future" or clause.progressive or clause.hedged or bool(DATE.search(clause.rest))


def _intention(flags: frozenset[str], clause: Clause) -> str:
    if "shared" in flags:
        return (
            "holds" if clause.tense == "future" or clause.progressive or clause.hedged or clause.verb == "need" else ""
        )
    if "change" in flags or clause.verb in ("live", "work", "turn") or (clause.verb == "go" and "constraint" in flags):
        return "planned"
    return ""


def _claim(frame: Frame, clause: Clause, subject: str, value: str, standing: str, found: re.Match[str]) -> Claim:
    predicate = frame.predicate
    if "{" in predicate:
        last = value.rpartition(" ")[2].lower()
        group = phrase(found[found.re.groups]).lower() or found[found.re.groups].lower() if "{1}" in predicate else ""
        predicate = predicate.replace("{head}", last).replace("{verb}", clause.verb).replace("{1}", group)
    if " / " in predicate:
        thing, _, predicate = predicate.partition(" / ")
        subject = thing if subject == SELF else f"{subject}'s {thing}"
    elif "shared" in frame.flags and clause.subject.lower() == "we":
        subject = TEAM
    claim = Claim(subject, predicate, value, frame.type, many="many" in frame.flags)
    claim.mine = " / " in frame.predicate and clause.subject.lower() == "i" and "'s " not in subject
    claim.tentative = clause.hedged
    claim.changes = "change" in frame.flags and standing == "holds"
    claim.switches = claim.changes and "event" in frame.flags
    claim.brief = "brief" in frame.flags
    if standing == "planned":
        claim.predicate = planned(predicate)
        claim.type = "plan"
    elif standing != "holds":
        claim.denied, claim.former = True, standing == "former"
        claim.predicate = (
            planned(predicate) if clause.progressive and "event" in frame.flags and clause.negated else predicate
        )
    if standing == "holds" and "event" in frame.flags and "change" in frame.flags and _LONG_AGO.search(clause.rest):
        claim.denied = claim.former = True
    return claim


def _with_dates(claim: Claim, clause: Clause) -> Iterator[Claim]:
    """The claim with its clause's date. A trip's date is a fact of its own, since it can change alone."""
    date = DATE.search(clause.rest.partition(", ")[0] if claim.type != "plan" else clause.rest)
    if date and claim.type != "preference":
        claim.when = date[0]
        claim.past = claim.type != "plan" and claim.predicate not in ("date", "time", "away", "staying in")
    if not claim.denied and _FOR_A_WHILE.search(clause.rest) and clause.tense == "present":
        claim.brief, claim.past = True, False
    yield claim
    if claim.predicate == "destination" and date:
        yield replace(claim, subject=f"{claim.subject} to {claim.value}", predicate="date", value=date[0], many=False)
    elif claim.predicate == "date" and (time := TIME.search(clause.rest)):
        yield replace(claim, predicate="time", value=time[0])
