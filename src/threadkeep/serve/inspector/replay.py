"""Runs a saved conversation through a thread, so that there are compactions to look at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from threadkeep.extract.secrets import mask
from threadkeep.memory.memory import Memory
from threadkeep.savings.replay import Bills
from threadkeep.serve.inspector.timeline import request_ends
from threadkeep.transcripts import Transcript
from threadkeep.transcripts.titles import title_for
from threadkeep.wire.request import system_length

_LEAST_BUDGET, _MOST_BUDGET = 2000, 128_000
_PAUSE = timedelta(minutes=5)


@dataclass(frozen=True)
class ReplayedThread:
    transcript: Transcript
    bills: Bills
    budget: int
    strategy: str
    fitted: dict[int, tuple[int, bool]]
    """By the number of a request's messages: its tokens with the system prompt, and whether it was cut just then."""

    def about(self) -> dict[str, Any]:
        transcript = self.transcript
        ends = list(self.fitted)
        following = (next((n for n, end in enumerate(ends) if end >= each), None) for each in transcript.compactions)
        return {
            "kind": transcript.kind,
            "title": mask(transcript.title) if transcript.title != title_for(transcript.messages) else "",
            "dated": bool(transcript.times),
            "budget": self.budget,
            "strategy": self.strategy,
            "notes": transcript.notes,
            "client_compactions": [request for request in following if request is not None],
        }


def replay(
    memory: Memory,
    transcripts: Sequence[Transcript],
    budget: int | None,
    advance: Callable[[int], None] = lambda messages: None,
    *,
    strategy: str = "keep",
    tokenizer: object = None,
) -> dict[str, ReplayedThread]:
    """By scope: in one scope, each would be told the facts of the others. The budget is for messages alone.

    Without a budget, each conversation gets one that shows a handful of compactions.
    """
    scopes = {f"conversation {number}": each for number, each in enumerate(transcripts, 1)}
    return {
        scope: _replay(memory.scope(scope), each, budget, advance, strategy, tokenizer)
        for scope, each in scopes.items()
    }


def _replay(
    memory: Memory,
    transcript: Transcript,
    budget: int | None,
    advance: Callable[[int], None],
    strategy: str,
    tokenizer: object,
) -> ReplayedThread:
    bills, head = Bills(transcript, tokenizer=tokenizer), system_length(transcript.messages)
    request, before, times = bills.request, bills.sizes.before, bills.times
    roles = [""] * len(times)
    for message in request.messages:
        roles[message.index or 0] = message.role
    budget = budget or min(max(round((before[-1] - before[head]) // 5, -3), _LEAST_BUDGET), _MOST_BUDGET)
    name, model, format = "replay", request.model.name or None, request.format.name
    thread = memory.thread(
        name, budget, strategy=strategy, tokenizer=tokenizer, format=format, model=model, recall=False
    )
    ends, done, tokens, fitted = [head + end + 1 for end in request_ends(roles[head:])], 0, 0, {}
    for last, end in zip([head, *ends], ends, strict=False):
        tokens, compacted = tokens + before[end] - before[last], False
        # Between compactions a thread only appends, so a request that is sure to fit needs no call of its own.
        if tokens > budget * 0.97 or end in (ends[0], ends[-1]) or times[end - 1] - times[last - 1] > _PAUSE:
            report = thread.turn(transcript.messages[head:end], times=times[head:]).result.report
            tokens, compacted = report.tokens_after, report.compacted
            advance(end - done)
            done = end
        fitted[end] = before[head] + tokens, compacted
    if rest := transcript.messages[max(done, head) :]:
        memory.add(rest, name, at=times[-1] if transcript.times else None)
    advance(len(times) - done)
    return ReplayedThread(transcript, bills, budget, strategy, fitted)
