"""Compacts a thread, and stores the result as its view."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from threadkeep.compaction import driver
from threadkeep.compaction.driver import Outcome
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report
from threadkeep.compaction.strategy import Draft, Eager
from threadkeep.errors import BudgetError
from threadkeep.extract.secrets import mask
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.threads import tools
from threadkeep.memory.threads.branches import rules_before_summary
from threadkeep.memory.threads.incoming import incoming
from threadkeep.memory.threads.notes import STARTED, summary_ref
from threadkeep.memory.threads.outgoing import Outgoing, Placed
from threadkeep.memory.threads.pins import warnings, within
from threadkeep.memory.threads.signing import SIGNATURE_TOKENS, Signer
from threadkeep.store import Note, Session, View
from threadkeep.store.records import SpanSummary
from threadkeep.tokens import Tokenizer
from threadkeep.wire import Message, Meter
from threadkeep.wire.breakpoints import without_breakpoints
from threadkeep.wire.repair import unbound


@dataclass(frozen=True)
class Cut:
    """A compaction that is not stored yet. It reflects the facts and pins of `revision`, and folds in notes."""

    outgoing: Outgoing
    meter: Meter
    outcome: Outcome
    revision: int
    refs: list[str]
    last_note: int

    @property
    def items(self) -> list[Placed]:
        return [
            (self.outgoing.position(message.index), without_breakpoints(message.item)) for message in self.outcome.kept
        ]


@dataclass(frozen=True)
class Cutter:
    scope: Scope
    thread: str
    options: Options
    tokenizer: Tokenizer

    def as_it_stands(self, outgoing: Outgoing) -> tuple[Outcome | None, Meter]:
        """The request to send, if it fits."""
        messages, meter, report = self._prepared(outgoing, outgoing.notes)
        return driver.fitted(messages, meter, self.options.limit, report), meter

    def is_due(self, outgoing: Outgoing) -> bool:
        return isinstance(self.options.strategy, Eager) and driver.is_due(*self._prepared(outgoing)[:2], self.options)

    def cut(self, outgoing: Outgoing, *, spare: int = 0, fold: bool = True) -> Cut:
        """Cuts as if the budget were `spare` tokens smaller, if it can.

        Without `fold`, what was recalled for this very turn stays, if it can.
        """
        messages, meter, report = self._prepared(outgoing)
        with self.scope.session() as session:
            facts, uses = self.scope.ledger(session).all(moment()), session.facts.uses()
            pins, revision = session.pinned(), session.scope.revision
            summary, secrets = session.scope.summary, list(session.secrets.first_given())
            numbers = session.numbers(self.thread, min((at for at, _ in outgoing.history if at is not None), default=0))
            earlier_rules = rules_before_summary(session, self.thread)
        offered = tools.offered(meter.request)

        def ref(message: Message) -> str:
            position = outgoing.position(message.index)
            return f"m{numbers[position]}" if position in numbers else ""

        def hint(message: Message) -> str:
            can = tools.EXPAND in offered and ref(message)
            return f"Call {offered[tools.EXPAND]} with ref {ref(message)} for the whole of it." if can else ""

        footnote = tools.way_back(offered)
        known = {"facts": facts, "uses": uses, "summary": summary, "ref": ref, "hint": hint, "footnote": footnote}
        known |= {"secrets": secrets, "earlier_rules": earlier_rules}
        room = self.options.budget - sum(meter.outside().values()) - meter.messages(messages[: outgoing.sent.head])
        pinned = within(pins, room, self.tokenizer.count)
        report = replace(report, notes=report.notes + warnings(pins, pinned))
        rules = tuple(dict.fromkeys([*(self.options.rules or ()), *map(mask, pinned.values())]))
        options = replace(self.options, rules=rules)
        fresh = [] if fold else [note for note in outgoing.notes[-1:] if _is_recall(note, outgoing)]
        for reserved in sorted({spare, *(meter.text(note.text) + 8 for note in fresh), 0}, reverse=True):
            try:
                less = replace(options, budget=options.budget - reserved - SIGNATURE_TOKENS)
                outcome = driver.run(messages, meter, less, report, **known)
                break
            except BudgetError as error:
                if not reserved:
                    raise BudgetError(
                        options.budget, Counter(error.items) + Counter(framing=SIGNATURE_TOKENS)
                    ) from None
        text = "\n".join(message.text for message in outcome.kept if message.index is None)
        refs = [STARTED, summary_ref(summary), *(pin.ref for pin in pins)] + [
            fact.memory_id for fact in facts if fact.object in text
        ]
        return Cut(
            outgoing,
            meter,
            outcome,
            revision,
            refs,
            _last_note(outgoing, [n for n in outgoing.notes if n not in fresh]),
        )

    def continued(self, cut: Cut, outgoing: Outgoing) -> Cut | None:
        """An earlier cut followed by the messages that have come since, if that fits."""
        messages, meter, report = self._prepared(outgoing)
        freed = unbound(messages, meter.request)
        if not (fitted := driver.fitted(freed, meter, self.options.budget - SIGNATURE_TOKENS, report)):
            return None
        outcome = replace(cut.outcome, sent=fitted.sent, kept=freed[outgoing.sent.head :])
        return replace(
            cut, outgoing=outgoing, meter=meter, outcome=outcome, last_note=_last_note(outgoing, outgoing.notes)
        )

    def unbind(self, outgoing: Outgoing) -> None:
        """An erasure changed the prefix, so what was bound to it goes, though nothing need be cut."""
        messages, meter, report = self._prepared(outgoing)
        freed, view = unbound(messages, meter.request), outgoing.view
        if freed != messages:
            outcome = Outcome(meter.request.finish(freed), freed[outgoing.sent.head :], report)
            self.store(
                Cut(
                    outgoing,
                    meter,
                    outcome,
                    view.revision if view else -1,
                    view.refs if view else [],
                    _last_note(outgoing),
                )
            )
            return
        with self.scope.session(write=True) as session:
            if session.scope.generation == outgoing.generation:
                session.set_thread(session.thread(self.thread)._replace(rewritten=False))

    def store(self, cut: Cut) -> bool:
        """Unless something was erased meanwhile, or another process was first."""
        outgoing = cut.outgoing
        previous = outgoing.view.number if outgoing.view else 0
        with self.scope.session(write=True) as session:
            if session.scope.generation != outgoing.generation or session.has_view(
                self.thread, outgoing.anchor, previous, outgoing.start
            ):
                return False
            session.set_thread(session.thread(self.thread)._replace(rewritten=False))
            signer, items = Signer(session.scope.key, self.thread), cut.items
            first = next((n for n, (at, _) in enumerate(items) if at is None), None)
            text = cut.outcome.kept[first].text if first is not None else None
            sealed = signer.checkpoint(text, (outgoing.anchor, previous)) if isinstance(text, str) else text
            if first is not None and sealed != text:
                items[first] = None, cut.meter.request.format.user_item(sealed or "")
            view = View(
                thread=self.thread,
                number=session.views.next_number(self.thread),
                previous=previous,
                anchor=outgoing.anchor,
                start=outgoing.start,
                covers=outgoing.end,
                last_note=cut.last_note,
                revision=cut.revision,
                sealed=sealed != text,
                trail=_trail(session, replace(outgoing, history=items, covered=[]), signer),
                refs=cut.refs,
                items=items,
            )
            session.views.insert([view])
            if cut.outcome.draft:
                self._store_summaries(session, cut.outcome.draft)
        return True

    def _store_summaries(self, session: Session, draft: Draft) -> None:
        for span, text in draft.summaries.items():
            first, last = (int(ref[1:]) for ref in span.split("-"))
            session.summaries.put(SpanSummary(self.thread, first, last, text))

    def _prepared(self, outgoing: Outgoing, notes: Sequence[Note] = ()) -> tuple[list[Message], Meter, Report]:
        return driver.prepared(outgoing.request(notes), self.tokenizer, self.options.budget)


def _trail(session: Session, outgoing: Outgoing, signer: Signer) -> list[tuple[str, int]]:
    request, trail, before = outgoing.request(()), [], outgoing.anchor
    sent = request.finish(request.messages)[outgoing.sent.head :]
    numbers = session.numbers(signer.thread, min((at for at, _ in outgoing.history if at is not None), default=0) - 1)
    for message in reversed(sent):
        if (position := outgoing.position(message.index)) is not None:
            before = numbers.get(position - 1, 0)
        if found := incoming(message.item, request.format.pieces(message.item), request.format, signer):
            trail.append((found.content.hex(), before))
    return trail[::-1]


def _is_recall(note: Note, outgoing: Outgoing) -> bool:
    return note.anchor == outgoing.anchor and any(ref.startswith("m") for ref in note.refs)


def _last_note(outgoing: Outgoing, folded: Sequence[Note] = ()) -> int:
    return max([outgoing.view.last_note if outgoing.view else 0, *(note.number for note in folded)])
