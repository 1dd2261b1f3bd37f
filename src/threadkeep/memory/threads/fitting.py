"""One call of `Thread.fit`, in the five steps of docs/architecture.md."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from threadkeep.compaction.driver import Outcome
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report, Result
from threadkeep.errors import StoreError
from threadkeep.extract.facts import Turn
from threadkeep.extract.secrets import mask
from threadkeep.memory.knowledge.corpus import StoredCorpus
from threadkeep.memory.knowledge.intake import Intake
from threadkeep.memory.knowledge.proposing import Proposer
from threadkeep.memory.threads.background import NEARLY_FULL, BackgroundCut
from threadkeep.memory.threads.cutting import Cutter
from threadkeep.memory.threads.notes import NoteWriter
from threadkeep.memory.threads.outgoing import Outgoing, derive
from threadkeep.memory.threads.received import Received
from threadkeep.memory.threads.reminders import Reminder, reminder_for
from threadkeep.store import Note, Session, View
from threadkeep.store.records import ThreadRow
from threadkeep.wire import Meter, Request
from threadkeep.wire.breakpoints import has_expired

_TRIES = 4
_LEAST_FORCED = 2000  # tokens; a smaller request would lose what it needs to a cut that was asked for
_WORTH_A_CUT = 0.15  # of the room, beyond the target


@dataclass(frozen=True)
class Logged:
    """A thread once a request is in its log."""

    outgoing: Outgoing
    rewritten: bool
    """Whether an erasure has changed what was already sent."""
    turns: list[Turn]
    """What was newly typed."""
    problems: tuple[str, ...]
    pause: timedelta
    """Since the last message before this request."""


def fit(
    request: Received,
    cutter: Cutter,
    corpus: StoredCorpus | None,
    proposer: Proposer,
    background: BackgroundCut | None,
    *,
    force: bool,
) -> tuple[Result[Any], int]:
    """The request to send, and the number of its last message in the log."""
    scope, budget, count = cutter.scope, cutter.options.budget, cutter.tokenizer.count
    # 1. Read the messages that are new.
    seen = len(request.history.messages)
    request.read(scope.key())
    request.rehearse(scope, seen=seen)
    # 2. Recall what bears on a new user turn.
    reminder = reminder_for(request, scope, corpus, budget, count) if corpus else Reminder()
    # 3. Log the messages, with their facts and our notes. A helper model may find more facts.
    logged, cut = log_new(request, reminder, cutter), None
    helper = proposer.propose(logged.turns, logged.outgoing.generation)
    problems = (*reminder.problems, *logged.problems, *helper.notes)
    if helper.failed:  # one request does not wait for it twice
        cutter = replace(cutter, options=replace(cutter.options, helper=None))
    for attempt in range(_TRIES):
        # 4. Count the standing compaction and what has followed it. If that fits, it is the result.
        outcome, meter = cutter.as_it_stands(logged.outgoing)
        if (
            outcome
            and not logged.rewritten
            and (attempt or not (force or is_due(logged, outcome, meter, cutter, background)))
        ):
            report = replace(cut or outcome.report, sections_after=outcome.report.sections_after)
            notes = tuple(dict.fromkeys(report.notes + problems))
            report = replace(report, notes=notes, helper_failed=report.helper_failed or helper.failed)
            return Result(meter.request.write(outcome.sent), report), logged.outgoing.anchor
        # 5. Compact, and look again: another process may have been first, and all must send the same bytes.
        cut = compact(logged, outcome, cutter, background, force=force and not attempt, again=attempt > 0) or cut
        logged = log_new(request, reminder, cutter)
    raise StoreError(f"The thread {request.thread!r} kept changing while it was being compacted. Try again.")


def log_new(request: Received, reminder: Reminder, cutter: Cutter) -> Logged:
    """One transaction, which changes nothing if it is repeated."""
    with cutter.scope.session(write=True) as session:
        placement, intake = request.place(session), Intake(cutter.scope, session, request.thread)
        first, known = placement.first_new, placement.last_known
        added = intake.extend(known, *request.new(placement), request.source(first))
        last = added[-1] if added else known
        assert last is not None
        view = request.view(session, placement)
        notes = session.notes_after(request.thread, placement.start, view)
        questions = [(added[n - first], text) for n, text in request.questions(first, intake.departure.tail).items()]
        writer = NoteWriter(cutter.scope, session, last, cutter.options.budget, cutter.tokenizer.count)
        recall = reminder.recall if added and reminder.generation == session.scope.generation else None
        is_restart = intake.departure.cause == "restart"
        told: Sequence[View | Note] = [view, *notes] if view else notes
        notes += writer.write(told, questions, recall, is_new=bool(added), is_restart=is_restart)
        outgoing = derive(session, request.thread, request.sent, request.history, placement, view, notes)
        rewritten, pause = _describe(session, request, cutter).rewritten, last.at - (known or last).at
        return Logged(outgoing, rewritten, intake.turns, writer.problems, pause)


def is_due(logged: Logged, outcome: Outcome, meter: Meter, cutter: Cutter, background: BackgroundCut | None) -> bool:
    """Whether to cut a request that fits. A cut that is made in the background is started here, and due when ready."""
    due = cutter.is_due(logged.outgoing) or is_free(logged.pause, outcome.report, meter.request, cutter.options)
    if background is None or (due and background.is_ready(logged.outgoing)):
        return due
    if due or outcome.report.tokens_after >= cutter.options.limit * NEARLY_FULL:
        background.prepare(cutter, logged.outgoing)
    return False


def is_free(pause: timedelta, report: Report, request: Request, options: Options) -> bool:
    """Once the provider's cache has expired, all of the request is paid for anew, so a cut loses no saving."""
    if not has_expired(request, pause):
        return False
    fixed = sum(report.sections_after.get(name, 0) for name in ("system prompt", "tools"))
    return report.tokens_after - fixed >= (options.limit - fixed) * (options.target + _WORTH_A_CUT)


def compact(
    logged: Logged,
    fitting: Outcome | None,
    cutter: Cutter,
    background: BackgroundCut | None,
    *,
    force: bool,
    again: bool,
) -> Report | None:
    """Stores a compaction, and returns its report, unless another process was first or no cut was needed."""
    if fitting and logged.rewritten and not force:
        cutter.unbind(logged.outgoing)
        return None
    if background and not force:
        cut = background.cut(cutter, logged.outgoing, fold=again)
    else:  # A request that fits is cut as if it had just filled the budget.
        size = max(_LEAST_FORCED, fitting.report.tokens_after) if fitting and force else cutter.options.budget
        cut = cutter.cut(logged.outgoing, spare=max(0, cutter.options.budget - size), fold=again)
    return cut.outcome.report if cutter.store(cut) else None


def _describe(session: Session, request: Received, cutter: Cutter) -> ThreadRow:
    """Keeps the thread's settings, for the inspector to show."""
    row, model = session.thread(request.thread), request.given.model or (request.given.body or {}).get("model") or ""
    model, tokenizer = (ascii(str(name)[:200])[1:-1] for name in (model, cutter.tokenizer.name))
    given = [cutter.options.goal or "", *(cutter.options.rules or ())]
    stated = json.dumps(list(map(mask, given))) if any(given) else ""
    now = row._replace(budget=min(cutter.options.budget, 2**62), model=model, tokenizer=tokenizer, stated=stated)
    if now != row:
        session.set_thread(now)
    return now
