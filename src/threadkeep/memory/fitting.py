"""One call of `fit`: log what is new, add what the model should know, and compact if the budget is reached."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from threadkeep.compaction import driver
from threadkeep.compaction.driver import Outcome
from threadkeep.compaction.options import Options, checked_origin
from threadkeep.compaction.report import Report, Result
from threadkeep.errors import BudgetError, FormatError, StoreError
from threadkeep.extract import origin
from threadkeep.extract.secrets import mask
from threadkeep.memory import tools
from threadkeep.memory.arrivals import Arrivals
from threadkeep.memory.corpus import Corpus
from threadkeep.memory.draw import Drawing, Sent, draw
from threadkeep.memory.identity import chains, content_hash
from threadkeep.memory.intake import Intake, Source
from threadkeep.memory.notes import fact_uses, news, wrapped
from threadkeep.memory.placement import Placement, place
from threadkeep.memory.scope import Scope, moment
from threadkeep.recall import Recall
from threadkeep.store import Entry, Note, Session, View
from threadkeep.tokens import Tokenizer
from threadkeep.wire import Message, Meter, repair
from threadkeep.wire.breakpoints import without_breakpoints

_RECALL_OF_BUDGET, _MOST_FOR_RECALL = 0.08, 800
_TRIES = 4


@dataclass
class Fitting:
    scope: Scope
    corpus: Corpus
    thread: str
    options: Options
    tokenizer: Tokenizer
    arrivals: Arrivals
    sent: Sent
    recalls: bool

    def run(self) -> tuple[Result[Any], Entry]:
        """The result, and the entry of its last message."""
        recalled, generation = self._recall() if self.recalls else (Recall(), 0)
        report = None
        for attempt in range(_TRIES):
            with self.scope.session(write=True) as session:
                last, drawing = self._log(session, recalled if session.scope.generation == generation else Recall())
                rewritten = session.thread(self.thread).rewritten
                state = session.scope
            outcome, meter = self._as_it_stands(drawing)
            if outcome and not rewritten:
                after = outcome.report.sections_after
                final = replace(report, sections_after=after) if report else outcome.report
                return Result(meter.request.write(outcome.sent), final), last
            report = (
                self._compact(drawing, last, state.generation, only_unbind=bool(outcome), fold=attempt > 0) or report
            )
        raise StoreError(f"The thread {self.thread!r} kept changing while it was being compacted. Try again.")

    def _place(self, session: Session) -> Placement:
        sent = self.sent
        self.arrivals.update(sent.given, sent.body, sent.originals, sent.head, session.scope.key)
        if not self.arrivals.messages:
            raise FormatError("The request has no messages beside its system prompt.")
        return place(session, self.thread, self.arrivals.messages, self.arrivals.chains)

    def _turn(self) -> str:
        """What the user has just typed, if the request ends with that."""
        *before, last = (message.pieces for message in self.arrivals.messages[-2:])
        if (
            len(last) > 1
            or last[0].role != "user"
            or self._origin(len(self.arrivals.messages) - 1) not in (None, "typed")
        ):
            return ""
        return origin.typed(origin.split(last[0].text, after=before[0][0].text if before else ""))

    def _origin(self, n: int) -> origin.Origin | None:
        choice, message = self.options.origin, self.arrivals.messages[n]
        if choice is None or message.item.get("role") != "user":
            return None
        return checked_origin(
            choice(message.item) if callable(choice) else choice.get(self.sent.head + self.arrivals.places[n])
        )

    def _recall(self) -> tuple[Recall, int]:
        """Passages for a new user turn. This may have an index to build, so it holds up no writer."""
        with self.scope.session() as session:
            generation = session.scope.generation
            if not session.scope.messages:
                return Recall(), generation
            placement = self._place(session)
            if placement.first_new == len(self.arrivals.messages) or not (turn := self._turn()):
                return Recall(), generation
            view = session.newest_view(self.thread, placement.start)
            kept = [at for at, _ in view.items or () if at is not None] if view else [placement.start]
            shown = set(session.numbers(self.thread, min(kept, default=view.covers if view else 0)).values())
            notes = session.notes_after(self.thread, placement.start, view)
            shown |= {int(ref[1:]) for note in notes for ref in note.refs if ref.startswith("m")}
            if len(shown) >= session.scope.messages:
                return Recall(), generation
        budget = int(min(self.options.budget * _RECALL_OF_BUDGET, _MOST_FOR_RECALL))
        return self.corpus.recall(turn, budget, self.tokenizer.count, exclude=shown, only_clear=True), generation

    def _log(self, session: Session, recalled: Recall) -> tuple[Entry, Drawing]:
        placement, intake, now = self._place(session), Intake(self.scope, session, self.thread), moment()
        first, known = placement.first_new, placement.last_known
        # A client that starts again from its own summary has not taken back what was said before.
        opening = [] if known else origin.split(self.arrivals.messages[0].pieces[-1].text)
        branched = intake.move_to(known, retract=bool(known) or any(span.origin != "injected" for span in opening))
        source = Source(lambda n: now, lambda n: self._origin(first + n), live=True)
        added = intake.append(known, self.arrivals.messages[first:], placement.chains[first - placement.skip :], source)
        last = added[-1] if added else known
        assert last is not None
        view = session.newest_view(self.thread, placement.start)
        if last.role != "assistant":
            told: list[View | Note] = [
                *([view] if view and view.revision >= 0 else []),
                *session.notes_after(self.thread, placement.start, view),
            ]
            self._add_notes(session, last, told, recalled if added and not branched else Recall(), is_new=bool(added))
        return last, draw(session, self.thread, self.sent, self.arrivals, placement, view)

    def _add_notes(
        self, session: Session, last: Entry, told: list[View | Note], recalled: Recall, *, is_new: bool
    ) -> None:
        """Ahead of a turn that the model has not seen yet, so that the user keeps the last word; else at the end."""
        turn, texts = self._turn() if not last.redacted else "", []
        if not told or max(each.revision for each in told) != session.scope.revision:
            found = news(self.scope, session, self.thread, told, turn, self.options.budget, self.tokenizer.count)
            texts.append(("\n".join(found.lines), found.refs))
        if recalled.hits and turn:
            texts.append((recalled.text, [hit.ref for hit in recalled.hits]))
            ledger = self.scope.ledger(session)
            for fact in {fact.memory_id for hit in recalled.hits for fact in ledger.citing(hit.ref)}:
                [(uses,)] = session.facts.values("uses", "number = ?", int(fact[1:]))
                session.facts.update("number = ?", int(fact[1:]), uses=uses + 1)
        ahead, revision = is_new and last.role == "user", session.scope.revision
        for text, refs in texts:
            number = session.next_number(session.notes, self.thread)
            session.notes.insert(
                [Note(self.thread, number, last.number, last.position, ahead, revision, refs, wrapped(text))]
            )

    def _prepared(self, drawing: Drawing, notes: list[Note] | None = None) -> tuple[list[Message], Meter, Report]:
        request = drawing.request(notes)
        meter = Meter(request, self.tokenizer)
        messages, repairs = repair(request)
        before = meter.sections(request.messages)
        report = Report(self.options.budget, request.format.name, self.tokenizer.name, before, before)
        return messages, meter, replace(report, repairs=tuple(map(mask, repairs)))

    def _as_it_stands(self, drawing: Drawing) -> tuple[Outcome | None, Meter]:
        messages, meter, report = self._prepared(drawing)
        return driver.fitted(messages, meter, self.options.budget, report), meter

    def _compact(
        self, drawing: Drawing, last: Entry, generation: int, *, only_unbind: bool, fold: bool
    ) -> Report | None:
        """Stores a new view, unless another process was first. Notes are folded in, but for this turn's recall."""
        messages, meter, report = self._prepared(drawing, [])
        previous, fresh = drawing.view, [] if fold else [n for n in drawing.notes[-1:] if _is_recall(n, last)]
        outcome: Outcome | None = None
        if only_unbind:  # an erasure changed the prefix, so what was bound to it goes, though nothing need be cut
            unbound = meter.request.format.unbind(messages)
            if unbound != messages:
                outcome = Outcome(meter.request.finish(unbound), unbound[drawing.sent.head :], report)
            folded, revision, refs = (previous.last_note, previous.revision, previous.refs) if previous else (0, -1, [])
        else:
            outcome, revision, refs = self._cut(drawing, messages, meter, report, fresh)
            folded = max([previous.last_note if previous else 0, *(n.number for n in drawing.notes if n not in fresh)])
        with self.scope.session(write=True) as session:
            if session.scope.generation != generation:
                return None
            session.set_thread(session.thread(self.thread)._replace(rewritten=False))
            parent = previous.number if previous else 0
            taken = "thread = ? AND anchor = ? AND previous = ? AND start = ? AND items <> ?"
            if outcome and not session.views.values(
                "1", taken, self.thread, last.number, parent, drawing.start, b"null"
            ):
                format, key = meter.request.format, session.scope.key
                contents = [
                    content_hash(key, format.pieces(message.item)) for message in outcome.sent[drawing.sent.head :]
                ]
                view = View(
                    thread=self.thread,
                    number=session.next_number(session.views, self.thread),
                    previous=parent,
                    anchor=last.number,
                    start=drawing.start,
                    covers=last.position + 1,
                    last_note=folded,
                    revision=revision,
                    length=len(contents),
                    chain=chains(contents)[-1],
                    content=contents[0],
                    refs=refs,
                    items=[(drawing.position(m.index), without_breakpoints(m.item)) for m in outcome.kept],
                )
                session.views.insert([view])
        return outcome.report if outcome and not only_unbind else None

    def _cut(
        self, drawing: Drawing, messages: list[Message], meter: Meter, report: Report, fresh: list[Note]
    ) -> tuple[Outcome, int, list[str]]:
        """The compaction, with the revision of the facts and pins that it reflects, and their references."""
        with self.scope.session() as session:
            facts, uses = self.scope.ledger(session).all(moment()), fact_uses(session)
            pins, revision = session.pins.find("pinned = 1", then="ORDER BY number"), session.scope.revision
            numbers = session.numbers(self.thread, min(at for at, _ in drawing.history if at is not None))
        offered = tools.offered(meter.request)

        def hint(message: Message) -> str:
            number = numbers.get(drawing.position(message.index) or 0) if tools.EXPAND in offered else None
            return f"Call {tools.EXPAND} with ref m{number} for the whole of it." if number else ""

        footnote = f"The {tools.RECALL} tool searches all that was left out." if tools.RECALL in offered else ""
        options = replace(
            self.options, rules=tuple(dict.fromkeys([*(self.options.rules or ()), *(pin.text for pin in pins)]))
        )
        known = {"facts": facts, "uses": uses, "hint": hint, "footnote": footnote}
        outcome = None
        if fresh:
            with suppress(BudgetError):
                less = replace(options, budget=options.budget - meter.text(fresh[0].text) - 8)
                outcome = driver.run(messages, meter, less, report, **known)
        outcome = outcome or driver.run(messages, meter, options, report, **known)
        text = "\n".join(message.text for message in outcome.kept if message.index is None)
        return outcome, revision, [pin.ref for pin in pins] + [fact.memory_id for fact in facts if fact.object in text]


def _is_recall(note: Note, last: Entry) -> bool:
    return note.anchor == last.number and any(ref.startswith("m") for ref in note.refs)
