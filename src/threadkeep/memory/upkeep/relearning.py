"""Reads a scope's log afresh, as after an upgrade that brought a better extractor."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from threadkeep.errors import StoreError
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact, Ledger, accumulates
from threadkeep.facts.index import slot
from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.memory.knowledge.forgetting import Erasure
from threadkeep.memory.knowledge.ingest import WRITTEN
from threadkeep.memory.knowledge.learning import TurnReader, learn
from threadkeep.memory.scope import Scope, moment
from threadkeep.store import LogEntry, Session
from threadkeep.store.records import Secrets

_PAGE = 500


@dataclass
class Relearned:
    added: int = 0
    """Facts that hold now and did not before."""
    retired: int = 0
    """Facts that the log does not support. They stay in the history."""


def relearn(scope: Scope, counts: Relearned) -> None:
    """Most of the reading is done outside any transaction, so that the scope's writers do not wait for it."""
    with scope.session() as session:
        epoch, reading = (session.scope.key, session.scope.generation), _Rereading(scope, session)
    while True:
        with scope.session() as session:
            page = session.messages.numbered(session.messages.numbers_after(reading.last, _PAGE))
        if not page:
            break
        reading.read(page)
    with scope.session(write=True) as session:
        if (session.scope.key, session.scope.generation) != epoch:
            raise StoreError(f"Something was erased from the scope {scope.name!r} while it was being read. Try again.")
        reading.read(session.messages.between(reading.last + 1, session.scope.messages))
        _merge(scope, session, reading.ledger, counts)
        _store_secrets(scope, session, reading.secrets)


class _Rereading:
    def __init__(self, scope: Scope, session: Session) -> None:
        self.ledger, self.last, self.secrets = Ledger(), 0, list[Secrets]()
        self._extractor, self._known = scope.extractor, list(session.secrets.first_given())
        self._readers: dict[str, TurnReader] = {}

    def read(self, entries: Iterable[LogEntry]) -> None:
        turns = []
        for entry in sorted(entries):
            self.last = entry.number
            if not entry.position or entry.thread not in self._readers:
                self._readers[entry.thread] = TurnReader(self._known)
            reader = self._readers[entry.thread]
            turn = reader.read(entry, pieces_of(entry))[1]
            turns += [turn] if turn and entry.state != "retracted" else []
            self.secrets += reader.found
            reader.found.clear()
        learn(self._extractor, self.ledger, turns)


def _merge(scope: Scope, session: Session, fresh: Ledger, counts: Relearned) -> None:
    """A fact that is found again keeps its id. What was written, changed or deleted outright stands."""
    ledger, changed = scope.ledger(session), []
    before = {fact.memory_id for fact in ledger.active()}
    learnt = [fact for fact in ledger.all() if _is_learnt(session, fact)]
    written = [fact for fact in ledger.active() if not _is_learnt(session, fact)]
    overruled = {key for fact in learnt if _is_overruled(session, fact) for key in _claims(fact)}
    ids = {_identity(fact): fact.memory_id for fact in learnt}
    kept: dict[str, str] = {}
    for fact in fresh.all():
        if overruled.isdisjoint(_claims(fact)) and not any(_stands_for(each, fact) for each in written):
            kept[fact.memory_id] = ids.pop(_identity(fact), "") or ledger.put(replace(fact, memory_id="")).memory_id
            changed.append(fact)
    rows = [
        replace(
            fact,
            memory_id=kept[fact.memory_id],
            updated_from_memory_id=kept.get(fact.updated_from_memory_id or ""),
            conflicts_with=tuple(kept[other] for other in fact.conflicts_with if other in kept),
        )
        for fact in changed
    ]
    # Ended by its own source, it never held.
    rows += [
        replace(fact, status="deleted", ended_at=moment(), ended_by=fact.source_turn_ids, conflicts_with=())
        for fact in learnt
        if fact.status == "active" and fact.memory_id not in kept.values()
    ]
    scope.save(session, [ledger.put(fact) for fact in rows])
    after = {fact.memory_id for fact in ledger.active()}
    counts.added, counts.retired = counts.added + len(after - before), counts.retired + len(before - after)


def _is_learnt(session: Session, fact: Fact) -> bool:
    """Whether it was read from messages that are all still there to be read again."""
    sources = session.entries(fact.source_turn_ids)
    whole = len(sources) == len(fact.source_turn_ids) and not any(e.redacted or e.thread == WRITTEN for e in sources)
    return whole and any(entry.at == fact.stated_at for entry in sources)


def _is_overruled(session: Session, fact: Fact) -> bool:
    """Whether something other than a message that can be read again has ended it."""
    enders = [entry for entry in session.entries(fact.ended_by) if not entry.redacted and entry.thread != WRITTEN]
    return fact.status in ("deleted", "superseded") and not any(
        entry.at == fact.ended_at or entry.ref in fact.source_turn_ids for entry in enders
    )


def _stands_for(written: Fact, found: Fact) -> bool:
    if slot(written) != slot(found):
        return not _claims(written).isdisjoint(_claims(found))
    is_later = bool(written.stated_at and found.stated_at and written.stated_at >= found.stated_at)
    return written.object == found.object or (is_later and not accumulates(found.predicate))


def _identity(fact: Fact) -> tuple[object, ...]:
    return slot(fact), fact.object.casefold(), fact.source_turn_ids[:1]


def _claims(fact: Fact) -> set[tuple[str, str]]:
    """Its value with each source, which two extractors agree on even where their labels differ."""
    return {(ref, fact.object.casefold()) for ref in fact.source_turn_ids}


def _store_secrets(scope: Scope, session: Session, found: list[Secrets]) -> None:
    """Whatever was derived before they were known may hold them in the clear."""
    for row in found:
        own = session.secrets.get(row.number)
        session.secrets.put(Secrets(row.number, [*(own.texts if own else ()), *row.texts]))
    known, ledger = list(session.secrets.first_given()), scope.ledger(session)
    masked = [
        replace(fact, object=_masked_value(fact, known), source_text=mask(fact.source_text, known))
        for fact in ledger.all()
    ]
    changed = [ledger.put(fact) for fact in masked if fact != ledger.get(fact.memory_id)]
    scope.save(session, changed)
    if found or changed:
        Erasure(scope, session).derived()


def _masked_value(fact: Fact, known: list[str]) -> str:
    is_hidden = fact.object in fact.source_text and fact.object not in mask(fact.source_text, known)
    return "[secret: credential]" if is_hidden else mask(fact.object, known)
