"""Runs a strategy, and holds it to the promises: the result is valid, and it fits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from threadkeep.compaction.checkpoint import Checkpoint
from threadkeep.compaction.helper import Help
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report
from threadkeep.compaction.strategy import Draft, Eager, Job
from threadkeep.errors import BudgetError, StrategyError
from threadkeep.extract.secrets import mask
from threadkeep.plurals import counted
from threadkeep.tokens import Tokenizer
from threadkeep.wire import REMOVE, Format, Message, Meter, Request, repair, steps_of
from threadkeep.wire.repair import pairing_faults, unbound

_TRIES = 8
_LEAST_ROOM = 200  # that a low target leaves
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
    messages, repairs = repair(request)
    before = meter.sections(request.messages)
    report = Report(budget, request.format.name, tokenizer.name, before, before, repairs=tuple(map(mask, repairs)))
    return messages, meter, report


def fitted(messages: list[Message], meter: Meter, budget: int, report: Report) -> Outcome | None:
    """Valid messages as they will be sent, if they fit."""
    if sum(meter.outside().values()) + meter.messages(messages) > budget:
        return None
    sent = meter.request.finish(messages)
    after = meter.sections(sent)
    return Outcome(sent, messages, replace(report, sections_after=after)) if sum(after.values()) <= budget else None


def is_due(messages: Sequence[Message], meter: Meter, options: Options) -> bool:
    """Whether the strategy wants to run although the messages fit."""
    with suppress(BudgetError):
        return isinstance(options.strategy, Eager) and options.strategy.is_due(_job(messages, meter, options, {})[0])
    return False


def run(messages: Sequence[Message], meter: Meter, options: Options, report: Report, **from_store: Any) -> Outcome:
    """Compacts valid messages, and completes the report. `from_store` are fields of the Job."""
    request, format = meter.request, meter.request.format
    job, head, thinking = _job(messages, meter, options, from_store)
    room, fixed = job.most, Counter(meter.outside()) + Counter({"system prompt": meter.messages(head)})
    if not job.steps and not job.previous:
        raise BudgetError(options.budget, fixed)
    for attempt in range(_TRIES):
        try:
            draft = _draft(options, job, fixed)
        except BudgetError as error:
            if error.needed > options.budget:
                raise
            break  # the budget would do: it is the room that we took away for its excess
        kept = format.reopen(draft.messages, thinking) if thinking else list(draft.messages)
        if text := draft.checkpoint or (_LEFT_OUT if not kept or kept[0].role != "user" else ""):
            kept.insert(0, format.made(format.user_item(text)))
        if faults := pairing_faults(kept, request):
            raise StrategyError(
                f"The strategy {options.strategy.name!r} split a step. Its result needs this: {faults[0]}"
            )
        sent = request.finish([*head, *kept])
        excess = meter.messages(sent) - meter.messages(head) - room
        if excess <= 0:
            after = _sections(meter, [*head, *kept[bool(text) :]], draft, meter.messages(sent))
            report = _completed(report, options, messages, job, draft, sent, after)
            return Outcome(sent, [*(message for message in head if message.role != "system"), *kept], report, draft)
        less = excess * 2**attempt
        job = replace(job, room=job.room - less, most=job.most - less)
    raise StrategyError(f"The strategy {options.strategy.name!r} does not keep to the room that it is given.")


def _job(
    messages: Sequence[Message], meter: Meter, options: Options, from_store: dict[str, Any]
) -> tuple[Job, list[Message], Message | None]:
    """The job, what goes ahead of its result, and the thinking that must open its last tool loop."""
    request, format = meter.request, meter.request.format
    thinking = format.loop_thinking(messages, request.model, request.body)
    head, rest = _head(unbound(messages, request), meter, options.budget)
    previous, rest = take_checkpoint(rest, format)
    room = options.budget - sum(meter.outside().values()) - meter.messages(head)
    job = Job(
        steps=steps_of(rest),
        room=max(int(room * options.target), min(room, _LEAST_ROOM)),
        budget=options.budget,
        meter=meter,
        previous=previous,
        goal=options.goal,
        rules=options.rules,
        origin=options.origin_of,
        reserved=meter.message(thinking) if thinking else 0,
        help=Help(options.helper),
        most=room,
        **from_store,
    )
    return job, head, thinking


def take_checkpoint(messages: Sequence[Message], format: Format) -> tuple[Checkpoint | None, list[Message]]:
    """A checkpoint counts as one only at the very start. What shares its message stays a message."""
    first = messages[0].parts[0] if messages and messages[0].role == "user" else None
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
        rest = meter.request.format.mend(rest, meter.request.model, [])
    start = next((n for n, message in enumerate(rest) if message.role != "system"), len(rest))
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


def _sections(meter: Meter, kept: list[Message], draft: Draft, total: int) -> dict[str, int]:
    sections = Counter(meter.sections(kept))
    sections.update(draft.sections)
    sections["framing"] += total + sum(meter.outside().values()) - sections.total()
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
