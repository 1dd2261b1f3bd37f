"""One call of `fit`: log what is new, add what the model should know, and compact if the budget is reached."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from threadkeep.compaction.options import Options, checked_origin
from threadkeep.compaction.report import Result
from threadkeep.errors import FormatError, StoreError, ThreadkeepError
from threadkeep.extract import origin
from threadkeep.memory.ahead import NEARLY_FULL, Ahead
from threadkeep.memory.arrivals import Arrivals
from threadkeep.memory.citations import cited
from threadkeep.memory.corpus import Corpus
from threadkeep.memory.cutting import Cutter
from threadkeep.memory.draw import Drawing, Sent, draw
from threadkeep.memory.intake import Intake, Source
from threadkeep.memory.notes import news
from threadkeep.memory.placement import Placement, place
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.seal import Seal
from threadkeep.recall import Recall
from threadkeep.store import Entry, Note, Session, View
from threadkeep.store.records import ThreadRow
from threadkeep.tokens import Tokenizer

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
    ahead: Ahead | None
    _notes: tuple[str, ...] = ()
    _compared: Seal | None = None
    _views: dict[tuple[bytes, int], View | None] = field(default_factory=dict)

    def run(self, *, force: bool) -> tuple[Result[Any], Entry]:
        """The result, and the entry of its last message."""
        recalled, generation = self._recall() if self.recalls else (Recall(), 0)
        cutter, report = Cutter(self.scope, self.thread, self.options, self.tokenizer), None
        for attempt in range(_TRIES):
            with self.scope.session(write=True) as session:
                last, drawing = self._log(session, recalled if session.scope.generation == generation else Recall())
                rewritten = self._described(session).rewritten
            outcome, meter = cutter.as_it_stands(drawing)
            due = not attempt and cutter.is_due(drawing)
            waits = due and self.ahead is not None and not self.ahead.is_ready(drawing)
            if outcome is None or (force and not attempt) or (due and not waits):
                share = outcome.report.tokens_after / self.options.budget if outcome and force else 1.0
                cut = (self.ahead.cut if self.ahead and not force else Cutter.cut)(
                    cutter, drawing, share, fold=attempt > 0
                )
                report = cut.outcome.report if cutter.store(cut) else report
            elif rewritten:
                cutter.unbind(drawing)
            else:
                if self.ahead and (waits or outcome.report.tokens_after >= self.options.limit * NEARLY_FULL):
                    self.ahead.prepare(cutter, drawing)
                final = replace(report, sections_after=outcome.report.sections_after) if report else outcome.report
                return Result(meter.request.write(outcome.sent), replace(final, notes=final.notes + self._notes)), last
        raise StoreError(f"The thread {self.thread!r} kept changing while it was being compacted. Try again.")

    def _described(self, session: Session) -> ThreadRow:
        row, model = session.thread(self.thread), self.sent.model or (self.sent.body or {}).get("model") or ""
        model, tokenizer = (ascii(str(name)[:200])[1:-1] for name in (model, self.tokenizer.name))
        if (now := row._replace(budget=min(self.options.budget, 2**62), model=model, tokenizer=tokenizer)) != row:
            session.set_thread(now)
        return now

    def _place(self, session: Session) -> Placement:
        sent, seal = self.sent, Seal(session.scope.key, self.thread)
        if seal != self._compared:
            self.arrivals.update(sent.given, sent.body, sent.originals, sent.head, seal)
            self._compared = seal
        placement = place(session, self.thread, self.arrivals)
        if not (self.arrivals.messages or placement.last_known):
            raise FormatError("The request has no messages beside its system prompt.")
        return placement

    def _view(self, session: Session, placement: Placement) -> View | None:
        epoch = session.scope.key, session.scope.generation
        self._views[epoch] = view = session.newest_view(self.thread, placement.start, self._views.get(epoch))
        return view

    @cached_property
    def _turn(self) -> str:
        """What the user has just typed, if the request ends with that."""
        if not self.arrivals.messages:
            return ""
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

    def _time(self, n: int) -> datetime | None:
        return self.sent.times[self.sent.head + self.arrivals.places[n]] if self.sent.times else None

    def _recall(self) -> tuple[Recall, int]:
        """Passages for a new user turn. This may have an index to build, so it holds up no writer."""
        with self.scope.session() as session:
            generation = session.scope.generation
            if not session.scope.messages:
                return Recall(), generation
            placement = self._place(session)
            if placement.first_new == len(self.arrivals.messages) or not (turn := self._turn):
                return Recall(), generation
            view = self._view(session, placement)
            kept = [at for at, _ in view.items or () if at is not None] if view else [placement.start]
            shown = set(session.numbers(self.thread, min(kept, default=view.covers if view else 0)).values())
            notes = session.notes_after(self.thread, placement.start, view)
            shown |= {int(ref[1:]) for note in notes for ref in note.refs if ref.startswith("m")}
            if len(shown) >= session.scope.messages:
                return Recall(), generation
        budget = int(min(self.options.budget * _RECALL_OF_BUDGET, _MOST_FOR_RECALL))
        try:
            return self.corpus.recall(turn, budget, self.tokenizer.count, exclude=shown, only_clear=True), generation
        except ThreadkeepError as error:  # an embeddings endpoint may be down, and the turn must go on
            self._notes = (f"Nothing was recalled: {error}",)
            return Recall(), generation

    def _log(self, session: Session, recalled: Recall) -> tuple[Entry, Drawing]:
        placement, intake, now = self._place(session), Intake(self.scope, session, self.thread), moment()
        first, known = placement.first_new, placement.last_known
        # A client that starts again from its own summary has not taken back what was said before.
        opening = [] if known else origin.split(self.arrivals.messages[0].pieces[-1].text)
        left = intake.move_to(known, retract=bool(known) or any(span.origin != "injected" for span in opening))
        source = Source(lambda n: self._time(first + n) or now, lambda n: self._origin(first + n), live=True)
        added = intake.append(known, self.arrivals.messages[first:], placement.chains[first - placement.skip :], source)
        last = added[-1] if added else known
        assert last is not None
        view = self._view(session, placement)
        notes = session.notes_after(self.thread, placement.start, view)
        if last.role != "assistant":
            stands = added and left.isdisjoint(cited(recalled.text))
            told: list[View | Note] = [view, *notes] if view else [*notes]
            notes += self._add_notes(session, last, told, recalled if stands else Recall(), is_new=bool(added))
        sent = replace(self.sent, format=self.arrivals.format)
        return last, draw(session, self.thread, sent, self.arrivals, placement, view, notes)

    def _add_notes(
        self, session: Session, last: Entry, told: list[View | Note], recalled: Recall, *, is_new: bool
    ) -> list[Note]:
        """Ahead of a turn that the model has not seen yet, so that the user keeps the last word; else at the end."""
        turn, texts = self._turn if not last.redacted else "", []
        found = news(self.scope, session, self.thread, told, turn, self.options.budget, self.tokenizer.count)
        if found.refs or max(each.revision for each in told) != session.scope.revision:
            texts.append(("\n".join(found.lines), found.refs))
        if recalled.hits and turn:
            texts.append((recalled.text, [f"m{number}" for number in cited(recalled.text)]))
            ledger = self.scope.ledger(session)
            for fact in {fact.memory_id for hit in recalled.hits for fact in ledger.citing(hit.ref)}:
                [(uses,)] = session.facts.values("uses", "number = ?", int(fact[1:]))
                session.facts.update("number = ?", int(fact[1:]), uses=uses + 1)
        if not texts:
            return []
        ahead, revision = is_new and last.role == "user", session.scope.revision
        first, seal = session.next_number(session.notes, self.thread), Seal(session.scope.key)
        notes = [
            Note(self.thread, number, last.number, last.position, ahead, revision, refs, seal.note(text))
            for number, (text, refs) in enumerate(texts, first)
        ]
        session.notes.insert(notes)
        return notes
