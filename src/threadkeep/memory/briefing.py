"""What stands on one subject: recall's best passages, set against what the facts say has become of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from threadkeep.extract.facts import Turn
from threadkeep.extract.sentences import spans
from threadkeep.extract.terms import terms
from threadkeep.facts import Fact, Ledger
from threadkeep.memory.corpus import Corpus
from threadkeep.memory.learning import learn
from threadkeep.memory.remarks import remark, rivals, stated_in
from threadkeep.memory.scope import Scope, When
from threadkeep.recall import Recall
from threadkeep.recall.packing import Found, Packer
from threadkeep.recall.passages import passage_spans

_SEARCHED = 2000  # tokens, however small the brief
_BEHIND = 3.0  # How far a passage's score, which is in log odds, may trail the best.


def brief(
    scope: Scope, corpus: Corpus, subject: str, budget: int, count: Callable[[str], int], at: When | None
) -> Recall:
    recalled = corpus.recall(subject, max(budget, _SEARCHED), count, at=at)
    best = [
        Found(document, start, hit.text, hit.score, hit.reasons)
        for hit in recalled.hits
        if hit.score >= recalled.hits[0].score - _BEHIND
        for document in corpus.fetch([int(hit.ref[1:])])
        if document.role == hit.role and (start := document.text.find(hit.text)) >= 0
    ]
    agents = _claims_of_agents(scope, best)
    with scope.last_ledger() as people:
        ledgers = {"user": people, "assistant": agents, "tool": Ledger()}
        packer = Packer(budget, count, lambda document, text: remark(ledgers[document.role], document, text))
        packed = packer.pack(_standing(best, ledgers, corpus), subject)
    return replace(recalled, text=packed.text, hits=packed.hits, tokens=packed.tokens)


def _claims_of_agents(scope: Scope, passages: Sequence[Found]) -> Ledger:
    """An agent may repeat what a tool planted. So its claims are not stored, and can only replace those of agents."""
    said = sorted((each for each in passages if each.document.role == "assistant"), key=lambda each: each.place)
    turns = [Turn(f"m{each.document.number}", each.text, each.document.author, each.document.at) for each in said]
    learn(scope.extractor, ledger := Ledger(), turns)
    return ledger


def _standing(passages: Sequence[Found], ledgers: dict[str, Ledger], corpus: Corpus) -> Iterator[Found]:
    """Each passage without its replaced sentences, and then the passages that correct or dispute it."""
    waiting, seen = list(reversed(passages)), list[Found]()
    while waiting:
        passage, kept_from = waiting.pop(), 0
        if any(_holds(each, passage) for each in seen):
            continue
        seen.append(passage)
        ledger = ledgers[passage.document.role]
        for start, end in spans(passage.text):
            sentence, replaced = passage.text[start:end], []
            for fact in stated_in(ledger, passage.document, sentence):
                replies = list(_replies(fact, passage, ledger, corpus))
                waiting += (next((each for each in passages if _holds(each, reply)), reply) for reply in replies)
                replaced.append(_is_replaced(fact, replies, sentence))
            if replaced and all(replaced):
                yield from _part(passage, kept_from, start)
                kept_from = end
        yield from _part(passage, kept_from, len(passage.text))


def _replies(fact: Fact, passage: Found, ledger: Ledger, corpus: Corpus) -> Iterator[Found]:
    """The passages that ended a fact or dispute it. Recall alone would miss "make that 40"."""
    refs = {*fact.ended_by[:1], *(ref for rival in rivals(ledger, fact) for ref in rival.source_turn_ids[:1])}
    for document in corpus.fetch(sorted(int(ref[1:]) for ref in refs)) if refs else ():
        if document.role != "tool" and document.text:
            stated = (each.source_text for each in ledger.citing(f"m{document.number}"))
            wanted = set(terms(" ".join([fact.source_text, *stated])))
            pieces = [(start, document.text[start:end]) for start, end in passage_spans(document.text)]
            start, text = max(pieces, key=lambda piece: len(wanted.intersection(terms(piece[1]))))
            yield Found(document, start, text, passage.score, {})


def _holds(whole: Found, part: Found) -> bool:
    return whole.document == part.document and part.text in whole.text


def _is_replaced(fact: Fact, replies: Sequence[Found], sentence: str) -> bool:
    """A correction that does not name its subject means nothing alone, so the sentence that it corrects stays."""
    subject = set(terms(sentence)) - set(terms(fact.object))
    return fact.status != "active" and any(subject.intersection(terms(reply.text)) for reply in replies)


def _part(passage: Found, start: int, end: int) -> list[Found]:
    text = passage.text[start:end]
    offset = passage.start + end - len(text.lstrip())
    return [passage._replace(start=offset, text=text.strip())] if any(map(str.isalnum, text)) else []
