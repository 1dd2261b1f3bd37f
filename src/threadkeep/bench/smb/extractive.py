"""An answer without a model: the few recalled sentences that bear on the question and still stand."""

from __future__ import annotations

import re
from collections.abc import Sequence

from threadkeep.bench.smb import revisions
from threadkeep.bench.smb.evidence import Evidence
from threadkeep.bench.smb.statements import Matcher, Statement, statements_in
from threadkeep.extract.terms import terms

_WORDS = 55
_RELEVANT = 0.45
"""Of the best statement's relevance."""
# People do not repeat the subject. So the best few statements pass a share of their relevance on: to the rest of their
# message, to what revises them, and to what has a word in common and answers another part of the question.
_SOURCES = 3
_SAME_MESSAGE, _REVISION, _LINKED = 0.7, 0.8, 0.5
_FEW = 5
_NUMBERED = re.compile(r"\b([a-z]+) #?(\d+)\b")


def answer(question: str, evidence: Evidence, *, wording: bool = True) -> str:
    """Without `wording`, only Memory's facts say what is stale."""
    said = statements_in(evidence.hits)
    relevance = _relevance(question, said)
    bar = _RELEVANT * max(relevance.values(), default=0)
    best_first = sorted(relevance, key=lambda each: -relevance[each])
    relevant = _chained([each for each in best_first if relevance[each] >= bar], best_first, question)
    relevant = list(dict.fromkeys([*revisions.corrections(relevant, said, evidence), *relevant]))
    stale = revisions.by_facts(relevant, evidence) | (
        revisions.by_wording(sorted(relevant), said) if wording else set()
    )
    chosen, room = dict[Statement, str](), _WORDS
    for each in (each for each in relevant if each not in stale):
        text = revisions.without_old_values(each, stale, said) if wording else each.text
        if text and (not chosen or len(text.split()) <= room):
            chosen[each], room = text, room - len(text.split())
    return "\n".join(text for _, text in sorted(chosen.items()))


def _relevance(question: str, said: Sequence[Statement]) -> dict[Statement, float]:
    said = [each for each in said if not _is_about_another(question, each, said)]
    matcher = Matcher(said)
    covered = {each: matcher.coverage(question, each.text) for each in said}
    own = {each: sum(covered[each].values()) for each in said}
    found = dict(own)
    for source in sorted(said, key=lambda each: -own[each])[:_SOURCES]:
        for each in said:
            if each.message == source.message:
                share = _SAME_MESSAGE * (each > source)
            elif revisions.may_revise(each, source, said):
                share = _REVISION
            else:
                adds = any(part > covered[source].get(term, 0) for term, part in covered[each].items())
                share = _LINKED * bool(adds and (each.terms & source.terms) - covered[source].keys())
            found[each] = max(found[each], share * own[source])
    return found


def _chained(start: Sequence[Statement], said: Sequence[Statement], question: str) -> list[Statement]:
    """Adds the statements that take up the words of earlier ones. Among many, one word in common is chance."""
    asked, chain, are_few = set(terms(question)), list(start), len(said) <= _FEW
    if are_few:
        chain += [each for each in said if each not in chain and each.terms & asked]
    for link in chain:  # which grows
        later = (each for each in said if each > link and each not in chain)
        chain += [each for each in later if len(each.terms & link.terms - asked) >= (1 if are_few else 2)]
    return chain


def _is_about_another(question: str, statement: Statement, said: Sequence[Statement]) -> bool:
    """Asked about "room 12", which others speak of, it speaks only of "room 21"."""
    asked, named = (set(_NUMBERED.findall(text.lower())) for text in (question, statement.text))
    known = {noun for each in said for noun, _ in asked.intersection(_NUMBERED.findall(each.text.lower()))}
    return not asked & named and any(noun in known and terms(noun) for noun, _ in named)
