"""Runs a strategy, and holds it to the promises: the result is valid, and it fits."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from threadkeep.compaction.checkpoint import Checkpoint
from threadkeep.compaction.clip.steps import Focus, shrink, smallest
from threadkeep.compaction.helper.session import HelperSession
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report
from threadkeep.compaction.strategy import Draft, Eager, Job
from threadkeep.errors import BudgetError, StrategyError
from threadkeep.extract.secrets import mask
from threadkeep.plurals import counted
from threadkeep.tokens import Tokenizer
from threadkeep.wire import REMOVE, Format, Message, Meter, Request, repair, steps_of
from threadkeep.wire.repair import cuttable, in_order, whole_steps
from threadkeep.wire.rules.alternation import GAP
from threadkeep.wire.rules.binding import with_loop_opening
from threadkeep.wire.rules.state import State

_TRIES = 8
_LEAST_ROOM = 200  # that a low target leaves
_MOST_CARRIED = 300  # tokens of a call or result that stays only because something else needs it
_IN_FORCE = "tools, settings and calls in force"
_LEFT_OUT = "[threadkeep: earlier messages were left out]"


@dataclass(frozen=True)
class Outcome:
    sent: list[Message]
    """As they go to the provider."""
    kept: list[Message]
    """The same before the provider's grouping and the carrying of breakpoints, and without the system prompt."""
    report: Report
    draft: Draft | None = None


def prepared(request: Request, tokenizer: Tokenizer, budget: int) -> tuple[list[Message], Meter, Report]:
    """The request's messages once repaired, their meter, and the report so far."""
    meter = Meter(request, tokenizer)
    messages, repairs = (request.messages, []) if request.history_on_server else repair(request)
    before = meter.sections(request.messages)
    report = Report(budget, request.format.name, tokenizer.name, before, before, uncounted=request.uncounted)
    return messages, meter, replace(report, repairs=tuple(map(mask, repairs)))


def fitted(messages: list[Message], meter: Meter, budget: int, report: Report) -> Outcome | None:
    """Valid messages as they will be sent, if they fit."""
    if meter.messages(meter.request.format.seen(messages)) > budget:
        return None
    sent = meter.request.finish(messages)
    after = meter.sections(sent)
    return Outcome(sent, messages, replace(report, sections_after=after)) if sum(after.values()) <= budget else None


def is_due(messages: Sequence[Message], meter: Meter, options: Options) -> bool:
    """Whether the strategy wants to run although the messages fit."""
    with suppress(BudgetError):
        return isinstance(options.strategy, Eager) and options.strategy.is_due(_Cut(messages, meter, options).job())
    return False


def run(messages: Sequence[Message], meter: Meter, options: Options, report: Report, **from_store: Any) -> Outcome:
    """Compacts valid messages, and completes the report. `from_store` are fields of the Job."""
    cut = _Cut(messages, meter, options)
    job, draft, added = cut.job(**from_store), None, False
    if not job.steps and not job.previous:
        raise BudgetError(options.budget, cut.fixed)
    for attempt in range(_TRIES):
        try:
            draft = _draft(options, job, cut.fixed)
        except BudgetError as error:
            if error.needed > options.budget:
                raise
            break  # the budget would do: it is the room that we took away for its excess
        outcome = cut.outcome(draft, job, report)
        if (excess := outcome.report.tokens_after - options.budget) <= 0:
            return outcome
        added = len(outcome.kept) > len(draft.messages) + bool(draft.checkpoint)
        less = excess * 2**attempt
        job = replace(job, room=job.room - less, most=job.most - less)
    # Its messages may fit, but not with the calls, thinking and markers that they need.
    if draft and (added or len(cut.restored(draft.messages)) > len(draft.messages)):
        outcome = cut.outcome(replace(draft, messages=()), job, report)
        if outcome.report.tokens_after <= options.budget:
            return outcome
    raise StrategyError(f"The strategy {options.strategy.name!r} does not keep to the room that it is given.")


class _Cut:
    """A history as a strategy is given it, and what goes around and among the messages that the strategy keeps."""

    def __init__(self, messages: Sequence[Message], meter: Meter, options: Options) -> None:
        self._given, self._meter, self._options, self._request = messages, meter, options, meter.request
        self._head, rest = _head(cuttable(messages, meter.request), meter, options.budget)
        self._previous, self._rest = take_checkpoint(rest, meter.request.format)
        self._state = State(self._rest, meter.request, self._clipped)
        self.fixed = Counter(meter.sections(self._head)) + Counter({_IN_FORCE: self._added_to(())})
        """The tokens of what no strategy may cut."""

    def job(self, **from_store: Any) -> Job:
        options, steps = self._options, steps_of(self._rest)
        room = options.budget - self.fixed.total()
        return Job(
            steps=steps,
            room=max(int(room * options.target), min(room, _LEAST_ROOM)),
            budget=options.budget,
            meter=self._meter,
            previous=self._previous,
            goal=options.goal,
            rules=options.rules,
            origin=options.origin_of,
            reserved=max(0, self._added_to(steps[-1]) - self.fixed[_IN_FORCE]) if steps else 0,
            help=HelperSession(options.helper),
            most=room,
            **from_store,
        )

    def restored(self, kept: Sequence[Message]) -> list[Message]:
        restored = self._state.restored(kept)
        opened = with_loop_opening(restored, self._rest, self._request, self._clipped)
        return restored if opened is restored else self._state.restored(opened)

    def outcome(self, draft: Draft, job: Job, report: Report) -> Outcome:
        kept = self.restored(draft.messages)
        if faults := whole_steps(kept, self._request)[1]:
            name = self._options.strategy.name
            raise StrategyError(f"The strategy {name!r} split a step. Its result needs this: {faults[0]}")
        text = draft.checkpoint or (_LEFT_OUT if not kept or kept[0].role != "user" else "")
        opening = [self._request.format.user_message(text)] if text else []
        if _ends_in_reply(kept) and not _ends_in_reply(self._given):
            kept.append(self._request.format.user_message(GAP))  # or the model would take it for a text to continue
        whole = in_order([*self._head, *opening, *kept], self._request)
        sent = self._request.finish(whole)
        after = _sections(self._meter, [message for message in whole if message not in opening], draft, sent)
        report = _completed(report, self._options, self._given, job, draft, sent, after)
        return Outcome(sent, whole[self._request.prompt_length(whole) :], report, draft)

    def _added_to(self, kept: Sequence[Message]) -> int:
        if (restored := self.restored(kept)) == list(kept):
            return 0
        checkpoint, gap = map(self._request.format.user_message, (_LEFT_OUT, GAP))
        whole = in_order([checkpoint, *restored, gap], self._request)
        return self._meter.messages(whole) - self._meter.messages([checkpoint, *kept])

    def _clipped(self, message: Message) -> Message:
        tokens = smallest((message,), self._meter) + _MOST_CARRIED
        return (shrink((message,), tokens, self._meter, Focus()) or (message,))[0]


def _ends_in_reply(messages: Sequence[Message]) -> bool:
    return next((each.role == "assistant" for each in reversed(messages) if each.role != "system"), False)


def take_checkpoint(messages: Sequence[Message], format: Format) -> tuple[Checkpoint | None, list[Message]]:
    """A checkpoint counts as one only at the very start. What shares its message stays a message."""
    first = next(iter(messages[0].parts), None) if messages and messages[0].role == "user" else None
    parsed = Checkpoint.parse(first.text) if first and first.kind == "text" else None
    if not (first and first.path and parsed):
        return None, list(messages)
    checkpoint, after = parsed
    if after.strip():
        return checkpoint, [format.edit(messages[0], {first.path: after}), *messages[1:]]
    shared = [format.edit(messages[0], {first.path[:2]: REMOVE})] if len(messages[0].parts) > 1 else []
    return checkpoint, [*shared, *messages[1:]]


def _head(messages: list[Message], meter: Meter, budget: int) -> tuple[list[Message], list[Message]]:
    """What goes ahead of the checkpoint, and the rest.

    That is the system prompt and, if there is room, the provider's latest encrypted compaction: we cannot read
    it, and the provider would ignore a checkpoint that came before it.
    """
    rest = [message for message in messages if not message.has("summary")]
    if len(rest) < len(messages):  # The compaction may have been all that followed some reasoning.
        rest = whole_steps(rest, meter.request)[0]
    start = meter.request.prompt_length(rest)
    head = rest[:start]
    if len(rest) < len(messages):
        summary = next(message for message in reversed(messages) if message.has("summary"))
        if meter.message(summary) * 2 <= budget - sum(meter.outside().values()) - meter.messages(head):
            head.append(summary)
    return head, rest[start:]


def _draft(options: Options, job: Job, fixed: Counter[str]) -> Draft:
    try:
        draft = options.strategy.compact(job)
    except BudgetError as error:
        if job.room < error.needed <= job.most:  # only the target was too low
            return _draft(options, replace(job, room=min(job.most, error.needed + _LEAST_ROOM)), fixed)
        raise BudgetError(options.budget, fixed + Counter(error.items)) from None
    if not isinstance(draft, Draft):
        raise StrategyError(f"The strategy {options.strategy.name!r} returned {type(draft).__name__}, not a Draft.")
    return draft


def _sections(meter: Meter, kept: list[Message], draft: Draft, sent: list[Message]) -> dict[str, int]:
    sections = Counter(meter.sections(kept))
    sections.update(draft.sections)
    sections["framing"] += sum(meter.sections(sent).values()) - sections.total()
    return {name: tokens for name, tokens in sections.items() if tokens}


def _completed(
    report: Report,
    options: Options,
    given: Sequence[Message],
    job: Job,
    draft: Draft,
    sent: list[Message],
    sections: dict[str, int],
) -> Report:
    kept = {message.index for message in [*sent, *draft.messages]}
    whole = {message for step in job.steps for message in step if message.index in kept}
    clipped = {message.index for message in draft.messages if message not in whole}
    # One message may hold several results and a text, of which only some stay.
    pieces = Counter(message.index for message in whole) - Counter(message.index for message in draft.messages)
    left_out = [mask(text) for text in draft.left_out]
    if (thoughts := _thoughts([m for m in given if m.index in kept]) - _thoughts(sent)) > 0:
        left_out.append(f"{counted(thoughts, 'thinking block')} in the turns that were kept")
    return replace(
        report,
        strategy=options.strategy.name,
        sections_after=sections,
        rules=tuple(map(mask, draft.rules)),
        dropped=tuple(sorted({m.index for m in given if m.index is not None and m.index not in kept})),
        clipped=tuple(sorted(n for n in clipped | (pieces.keys() & kept) if n is not None)),
        left_out=tuple(left_out),
        notes=(*report.notes, *draft.notes, *job.help.notes),
        helper_failed=job.help.failed,
    )


def _thoughts(messages: Sequence[Message]) -> int:
    return sum(part.kind == "thinking" for message in messages for part in message.parts)
