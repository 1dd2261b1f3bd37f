"""What stands on one subject: recall's best passages, set against what has become of their facts and rules."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from threadkeep.extract.facts import Turn
from threadkeep.extract.rules import RuleBook
from threadkeep.extract.sentences import spans
from threadkeep.extract.terms import terms
from threadkeep.facts import Fact, Ledger
from threadkeep.memory.knowledge.corpus import StoredCorpus
from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.memory.knowledge.learning import TurnReader, learn
from threadkeep.memory.knowledge.remarks import remark, rivals, stated_in
from threadkeep.memory.scope import Scope, When
from threadkeep.recall import Recall
from threadkeep.recall.packing import Found, Packer
from threadkeep.recall.passages import passage_spans

_SEARCHED = 2000  # tokens, however small the brief
_BEHIND = 3.0  # How far a passage's score, which is in log odds, may trail the best.
_FEW_HOLDERS, _FOLLOW_UPS, _LINKS = 4, 2, 2


def brief(
    scope: Scope, corpus: StoredCorpus, query: str, budget: int, count: Callable[[str], int], at: When | None
) -> Recall:
    recalled = corpus.recall(query, max(budget, _SEARCHED), count, at=at)
    documents = {(f"m{d.number}", d.role): d for d in corpus.fetch([int(hit.ref[1:]) for hit in recalled.hits])}
    passages = [
        Found(document, start, hit.text, hit.score, hit.reasons)
        for hit in recalled.hits
        if (document := documents.get((hit.ref, hit.role))) and (start := document.text.find(hit.text)) >= 0
    ]
    best = [each for each in passages if each.score >= passages[0].score - _BEHIND]
    best += _tied_to(best, passages)
    rules, agents = _rules_in(scope, passages), _claims_of_agents(scope, best)
    with scope.last_ledger() as people:
        ledgers = {"user": people, "assistant": agents, "tool": Ledger()}
        packer = Packer(budget, count, lambda document, text: remark(ledgers[document.role], document, text))
        packed = packer.pack(_Review(corpus, passages, ledgers, rules).standing(best), query)
    return replace(recalled, text=packed.text, hits=packed.hits, tokens=packed.tokens)


def _tied_to(best: Sequence[Found], passages: Sequence[Found]) -> list[Found]:
    """The other passages that share rare words with these, as a rule does with a request or a step with the last.

    One word is enough in a few that follow the very best, since they may correct it unnoticed by the extractor.
    """
    words = [set(terms(each.text)) for each in passages]
    holders = Counter(term for each in words for term in each)
    rare = [{term for term in each if holders[term] <= _FEW_HOLDERS} for each in words]
    others = range(len(best), len(passages))
    later = [n for n in others if passages[n].place > best[0].place and rare[n] & rare[0]]
    chain = [*range(len(best)), *later[:_FOLLOW_UPS]]
    for _ in range(_LINKS):  # In a long chat, an unbounded chain takes in everything.
        chain += [n for n in others if n not in chain and any(len(rare[n] & rare[link]) > 1 for link in chain)][:1]
    return [passages[n] for n in chain[len(best) :]]


def _rules_in(scope: Scope, passages: Sequence[Found]) -> RuleBook:
    """From typed words alone, so that nothing pasted can withdraw a rule."""
    with scope.session() as session:
        reader = TurnReader(session.secrets.first_given())
        entries = session.messages.numbered({each.document.number for each in passages if each.document.role == "user"})
    turns = (reader.read(entry, pieces_of(entry))[1] for entry in sorted(entries, key=lambda e: (e.at, e.number)))
    (book := RuleBook()).read([turn.text for turn in turns if turn])
    return book


def _claims_of_agents(scope: Scope, passages: Sequence[Found]) -> Ledger:
    """An agent may repeat what a tool planted. So its claims are not stored, and can only replace those of agents."""
    said = sorted((each for each in passages if each.document.role == "assistant"), key=lambda each: each.place)
    turns = [Turn(f"m{each.document.number}", each.text, each.document.author, each.document.at) for each in said]
    learn(scope.extractor, ledger := Ledger(), turns)
    return ledger


class _Review:
    def __init__(
        self, corpus: StoredCorpus, recalled: Sequence[Found], ledgers: dict[str, Ledger], rules: RuleBook
    ) -> None:
        self._corpus, self._recalled, self._ledgers = corpus, recalled, ledgers
        self._withdrawn = {each.rule: each.by for each in rules.withdrawals}
        self._revised = {rule.text: rule.later for rule in rules.rules if rule.later} | self._withdrawn

    def standing(self, passages: Sequence[Found]) -> Iterator[Found]:
        """Each passage without its replaced sentences, and then the passages that correct or dispute it."""
        waiting, seen = list(reversed(passages)), list[Found]()
        while waiting:
            passage, kept_from = waiting.pop(), 0
            if any(_holds(each, passage) for each in seen):
                continue
            seen.append(passage)
            for start, end in spans(passage.text):
                replies, is_replaced = self._fate(passage.text[start:end], passage)
                waiting += (next((each for each in self._recalled if _holds(each, reply)), reply) for reply in replies)
                if is_replaced:
                    yield from _part(passage, kept_from, start)
                    kept_from = end
            yield from _part(passage, kept_from, len(passage.text))

    def _fate(self, sentence: str, passage: Found) -> tuple[list[Found], bool]:
        """The passages that answer a sentence, and whether they take its place."""
        if (later := self._revised.get(sentence)) and (replies := [r for r in self._recalled if later in r.text]):
            return replies, sentence in self._withdrawn
        ledger, replies, replaced = self._ledgers[passage.document.role], [], []
        for fact in stated_in(ledger, passage.document, sentence):
            replies += (own := list(self._replies(fact, passage, ledger)))
            # A correction that does not name its subject means nothing alone, so what it corrects stays.
            subject = set(terms(f"{sentence} {fact.predicate}")) - set(terms(fact.object))
            since = [each.text for each in own] + [
                each.source_text for each in ledger.history(fact.memory_id) if own and each.status == "active"
            ]
            replaced.append(fact.status != "active" and bool(subject.intersection(terms(" ".join(since)))))
        return replies, bool(replaced) and all(replaced)

    def _replies(self, fact: Fact, passage: Found, ledger: Ledger) -> Iterator[Found]:
        """The passages that ended a fact or dispute it. Recall alone would miss "make that 40"."""
        refs = {*fact.ended_by[:1], *(ref for rival in rivals(ledger, fact) for ref in rival.source_turn_ids[:1])}
        for document in self._corpus.fetch([int(ref[1:]) for ref in refs]) if refs else ():
            if document.role != "tool" and document.text:
                stated = (each.source_text for each in ledger.citing(f"m{document.number}"))
                wanted = set(terms(" ".join([fact.source_text, *stated])))
                pieces = [(start, document.text[start:end]) for start, end in passage_spans(document.text)]
                start, text = max(pieces, key=lambda piece: len(wanted.intersection(terms(piece[1]))))
                yield Found(document, start, text, passage.score, {})


def _holds(whole: Found, part: Found) -> bool:
    return whole.document == part.document and part.text in whole.text


def _part(passage: Found, start: int, end: int) -> list[Found]:
    text = passage.text[start:end]
    offset = passage.start + end - len(text.lstrip())
    return [passage._replace(start=offset, text=text.strip())] if any(map(str.isalnum, text)) else []
