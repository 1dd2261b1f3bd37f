"""Which recalled statements no longer stand: by Memory's facts, and by wording that gave it no fact."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import sqrt

from threadkeep.bench.smb.evidence import Evidence
from threadkeep.bench.smb.statements import Statement
from threadkeep.extract.terms import terms

# The first two say that something said before is withdrawn or settled. The third may be about any change in the world.
# After an article a cue is an adjective, as in "the revised plan".
_RETRACTS = re.compile(
    r"""(?<!the\ )(?<!\ba\ )\b(?:
          correct(?:ion|ed) | update(?=[:,]) | revis(?:ed|ion) | supersede[ds] | overr(?:uled|ides?|idden)
        | scratch\ that | make\ that | (?:was|were|is)\ (?:wrong|mistaken) | turns\ out | new\ (?:rule|plan|policy)
        | change\ of\ plans?
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SETTLES = re.compile(r"\b(?:final (?:decision|call|answer)|decision is|settles it)\b", re.IGNORECASE)
_CHANGES = re.compile(
    r"""(?<!the\ )(?<!\ba\ )\b(?:
          updated | changed | moved | switched | replace[ds] | renamed | lowered | raised | reduced | increased
        | extended | shortened | postponed | rescheduled | pushed\ back | instead(?!\ of) | no\ longer
        | any\ ?more | actually | now | as\ of | from\ today | final(?:ly)? | deci(?:sion|ded) | settled | resolved
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGES = re.compile(r"\b(?:might|maybe|perhaps|possibly|seems?|rumou?r|not sure|I (?:think|guess|heard))\b", re.I)
_CLAUSE = r"(?:(?!\s(?:because|since|but|so|and|as|after|for)\s)(?:[^,;.]|[,.](?=\w)))+"
# "from 9 April" before "to", and "instead of RabbitMQ" or ", not 9100" up to the end of the clause.
_OLD_VALUE = re.compile(
    rf"(?:(?<=ed)|(?<=ed\ it))\s+from\s+(?P<before>[^,;]{{1,40}}?)(?=\s+to\s)"
    rf"|,?\s+(?:instead\ of|rather\ than|(?<=,\ )not|(?<=,\ )replacing)\s+(?P<after>{_CLAUSE})",
    re.IGNORECASE,
)
_CLAUSE_START = re.compile(r"(?=; |, (?:so|and|but|as) |(?<!,),? (?:because|since) )")
_VALUE = re.compile(r"\b(?:\w*\d(?:\w|[.,:]\d)*|[A-Z]\w+)")
_AMOUNT = re.compile(r"\b(\d[\d.,]*)\s?([a-z%]+)")
_SAME_SUBJECT, _SAME_CLAIM, _NEARLY_AS_ALIKE = 0.25, 0.4, 0.8


def may_revise(later: Statement, earlier: Statement, said: Sequence[Statement]) -> bool:
    """The cue may be a sentence of its own, earlier in the message: "I was wrong. It is the cache."."""
    if later.message <= earlier.message:
        return False
    if any(_holders(match, [earlier]) for match in _OLD_VALUE.finditer(later.text)):
        return True
    lead = " ".join(each.text for each in said if each.message == later.message and each <= later)
    if _RETRACTS.search(lead) or _SETTLES.search(lead):
        return bool(later.terms & earlier.terms) or _follows_at_once(later, earlier, said)
    return bool(_CHANGES.search(lead)) and _likeness(later, earlier) >= _SAME_SUBJECT


def _follows_at_once(later: Statement, earlier: Statement, said: Sequence[Statement]) -> bool:
    """Then a correction need not name its subject, unless it shares words with something else."""
    message = {term for each in said if each.message == later.message for term in each.terms}
    is_about_another = any(message & each.terms for each in said if each.message < later.message)
    return later.message - earlier.message <= 2 and not is_about_another


def without_old_values(statement: Statement, stale: Iterable[Statement], said: Sequence[Statement]) -> str:
    """A correction often names what it corrects. A later clause that has old values and no new one goes."""
    revised = [each for each in stale if may_revise(statement, each, said)]
    old = {value for each in revised for value in _values(each.text)}
    before = [each for each in said if each.message < statement.message]
    text = _OLD_VALUE.sub(lambda match: "" if _holders(match, before) else match[0], statement.text)
    clauses = _CLAUSE_START.split(text)
    opens = not any(each.message == statement.message and each < statement for each in said)
    kept = [
        clause
        for n, clause in enumerate(clauses)
        if (opens and not n) or not _values(clause) & old or _values(clause) - old
    ]
    return "".join(kept).lstrip(",; ")


def _holders(old_value: re.Match[str], statements: Sequence[Statement]) -> list[Statement]:
    wanted = set(terms(old_value["before"] or old_value["after"]))
    return [each for each in statements if wanted and wanted <= each.terms]


def _values(text: str) -> set[str]:
    """Numbers and names, but not small words that have a capital since they come first."""
    return {value for value in _VALUE.findall(text) if terms(value)}


def by_facts(statements: Sequence[Statement], evidence: Evidence) -> set[Statement]:
    """Those that state a value which has ended, or the older side of a conflict."""
    older = [min(pair, key=lambda fact: int(fact.memory_id[1:])) for pair in evidence.conflicts]
    return {
        each
        for each in statements
        for fact in (*evidence.ended, *older)
        if each.ref in fact.source_turn_ids and each.ref not in fact.ended_by and fact.object in each.text
    }


def corrections(statements: Sequence[Statement], said: Sequence[Statement], evidence: Evidence) -> list[Statement]:
    """The sentences that gave a fact in `statements` its present value."""
    refs, later = {each.ref for each in statements}, set[str | None]()
    for fact in evidence.ended:  # oldest first
        if refs.intersection(fact.source_turn_ids) or fact.updated_from_memory_id in later:
            later.add(fact.memory_id)
    present = [fact for fact in evidence.facts if fact.updated_from_memory_id in later]
    return [each for each in said for fact in present if each.ref in fact.source_turn_ids and fact.object in each.text]


def by_wording(statements: Sequence[Statement], said: Sequence[Statement]) -> set[Statement]:
    """`statements` are on one subject, and `said` is all that was recalled. Both are in order."""
    stale: set[Statement] = set()
    for later in statements:
        earlier = [each for each in statements if each.message < later.message]
        rivals = {each for each in earlier if _amounts_differ(each, later)}
        if _HEDGES.search(later.text):
            stale |= {later} if rivals else set()
            continue
        rivals |= {each for match in _OLD_VALUE.finditer(later.text) for each in _holders(match, earlier)}
        revised = [each for each in said if may_revise(later, each, said)]
        # A correction replaces one statement, and a decision ends a whole debate.
        stale |= rivals | (set(revised) if _SETTLES.search(later.text) else _most_alike(later, revised))
    return stale


def _amounts_differ(one: Statement, other: Statement) -> bool:
    """They put different numbers before the same unit, and say much the same otherwise."""
    ours, theirs = ({unit: number for number, unit in _AMOUNT.findall(s.text) if terms(unit)} for s in (one, other))
    differ = any(ours[unit] != theirs[unit] for unit in ours.keys() & theirs.keys())
    return differ and _likeness(one, other) >= _SAME_CLAIM


def _most_alike(revision: Statement, earlier: Sequence[Statement]) -> set[Statement]:
    best = max((_likeness(each, revision) for each in earlier), default=0)
    return {each for each in earlier if _likeness(each, revision) >= _NEARLY_AS_ALIKE * best}


def _likeness(one: Statement, other: Statement) -> float:
    return len(one.terms & other.terms) / sqrt(len(one.terms) * len(other.terms))
