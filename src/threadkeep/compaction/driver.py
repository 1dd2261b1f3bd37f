"""Runs a strategy, and holds it to the promises: the result is valid, and it fits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from threadkeep.compaction.checkpoint import Checkpoint
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report
from threadkeep.compaction.strategy import Draft, Job
from threadkeep.errors import BudgetError, ThreadkeepError
from threadkeep.extract.secrets import mask
from threadkeep.wire import REMOVE, Format, Message, Meter, steps_of

_TRIES = 8


@dataclass(frozen=True)
class Outcome:
    sent: list[Message]
    """As they go to the provider."""
    kept: list[Message]
    """The same before the provider's grouping and the carrying of breakpoints, and without the system prompt."""
    report: Report


def fitted(messages: list[Message], meter: Meter, budget: int, report: Report) -> Outcome | None:
    """Valid messages as they will be sent, if they fit."""
    if sum(meter.outside().values()) + meter.messages(messages) > budget:
        return None
    sent = meter.request.finish(messages)
    after = meter.sections(sent)
    return Outcome(sent, messages, replace(report, sections_after=after)) if sum(after.values()) <= budget else None


def run(messages: Sequence[Message], meter: Meter, options: Options, report: Report, **from_store: Any) -> Outcome:
    """Compacts valid messages that do not fit, and completes the report. `from_store` are fields of the Job."""
    request, format = meter.request, meter.request.format
    thinking = format.loop_thinking(messages, request.model, request.body)
    head, rest = _head(format.unbind(messages), meter, options.budget)
    previous, rest = take_checkpoint(rest, format)
    fixed = Counter(meter.outside())
    fixed["system prompt"] += meter.messages(head)
    room = options.budget - fixed.total()
    job = Job(
        steps=steps_of(rest),
        room=max(int(room * options.target), min(room, 200)),
        budget=options.budget,
        meter=meter,
        previous=previous,
        goal=options.goal,
        rules=options.rules,
        origin=options.origin_of,
        reserved=meter.message(thinking) if thinking else 0,
        **from_store,
    )
    if not job.steps and not previous:
        raise BudgetError(options.budget, fixed)
    for attempt in range(_TRIES):
        draft = _draft(options, job, room, fixed)
        note = [format.made(format.user_item(draft.checkpoint))] if draft.checkpoint else []
        kept = format.reopen(draft.messages, thinking) if thinking else draft.messages
        sent = request.finish([*head, *note, *kept])
        excess = meter.messages(sent) - meter.messages(head) - room
        if excess <= 0:
            after = _sections(meter, [*head, *kept], draft, meter.messages(sent))
            opaque = [message for message in head if message.role != "system"]
            return Outcome(
                sent, [*opaque, *note, *kept], _completed(report, options, messages, job, draft, sent, after)
            )
        job = replace(job, room=min(job.room, room) - excess * 2**attempt)
    raise ThreadkeepError(f"The strategy {options.strategy.name!r} does not keep to the room that it is given.")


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
    start = next((n for n, message in enumerate(rest) if message.role != "system"), len(rest))
    head = rest[:start]
    if len(rest) < len(messages):
        summary = next(message for message in reversed(messages) if message.has("summary"))
        if meter.message(summary) * 2 <= budget - sum(meter.outside().values()) - meter.messages(head):
            head.append(summary)
    return head, rest[start:]


def _draft(options: Options, job: Job, room: int, fixed: Counter[str]) -> Draft:
    try:
        return options.strategy.compact(job)
    except BudgetError as error:
        if job.room < error.needed <= room:  # only the target was too low
            return _draft(options, replace(job, room=min(room, error.needed + 200)), room, fixed)
        raise BudgetError(options.budget, fixed + Counter(error.items)) from None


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
    whole = {message for step in job.steps for message in step}
    kept = {message.index for message in [*sent, *draft.messages]}
    clipped = {message.index for message in draft.messages if message not in whole}
    # One message may hold several results and a text, of which only some stay.
    pieces = Counter(message.index for message in whole) - Counter(message.index for message in draft.messages)
    left_out = [mask(text) for text in draft.left_out]
    if thoughts := _thoughts([m for m in given if m.index in kept]) - _thoughts(sent):
        left_out += [f"{thoughts} thinking block{'s' * (thoughts > 1)} in the turns that were kept"] * (thoughts > 0)
    return replace(
        report,
        strategy=options.strategy.name,
        sections_after=sections,
        rules=tuple(map(mask, draft.rules)),
        dropped=tuple(sorted({m.index for m in given if m.index is not None and m.index not in kept})),
        clipped=tuple(sorted(n for n in clipped | (pieces.keys() & kept) if n is not None)),
        left_out=tuple(left_out),
    )


def _thoughts(messages: Sequence[Message]) -> int:
    return sum(part.kind == "thinking" for message in messages for part in message.parts)
