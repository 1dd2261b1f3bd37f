"""Where a history may be cut."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from threadkeep.wire.message import Message

Step = tuple[Message, ...]
"""Messages that stay or go together: one from the user, or a reply with its reasoning, calls and their results.

An asynchronous call may have no result in its step. A result that comes late trails the step before it.
"""


def steps_of(messages: Sequence[Message]) -> list[Step]:
    """The messages of a valid history, grouped so that any choice of whole steps is valid too."""
    last_use = _last_uses(messages)
    starts: list[int] = []
    open_calls: set[str | None] = set()
    calls: set[str | None] = {""}
    tied_until, reference = -1, len(messages)
    for n, message in enumerate(messages):
        same_reply = n and (message.role == "tool" or message.role == messages[n - 1].role == "assistant")
        if not (open_calls or same_reply or n <= tied_until):
            starts.append(n)
        if message.role == "tool":
            # A call that is nowhere to be seen is behind the latest reference.
            caller = n if message.answers in calls else reference
            while len(starts) > 1 and (starts[-1] > caller or _only_sets(messages[starts[-1]])):
                starts.pop()
        elif message.is_reference:
            reference = n
        calls.update(call.id for call in message.calls)
        for part in message.parts:
            if part.kind == "call" and not part.is_open:
                open_calls.add(part.id)
            elif part.kind == "other" and part.id and message.role != "tool":
                tied_until = max(tied_until, last_use[part.id])
            elif part.kind == "thinking" and message.item.get("type") == "reasoning":
                tied_until = max(tied_until, n + 1)
        if open_calls:
            open_calls.discard(message.answers)
    whole = tuple(messages)
    return [whole[start:end] for start, end in pairwise([*starts, len(whole)])]


def loop_start(messages: Sequence[Message]) -> int:
    """Where the model began the turn that it is still in. If the user spoke last, that is the end."""
    start = len(messages)
    for is_reply, turn in groupby(reversed(range(len(messages))), lambda n: messages[n].role == "assistant"):
        places = list(turn)
        if is_reply:
            start = places[-1]
        elif {messages[n].role for n in places} - {"system"} == {"user"}:
            break
    return start


def _only_sets(message: Message) -> bool:
    """Such a message may stand between a reply and a late result, which belong together."""
    return message.role == "system" and not message.text


def _last_uses(messages: Sequence[Message]) -> dict[str, int]:
    """Tools that the provider runs are opaque to us, but an id shows which pieces belong together."""
    last_use, under_way = {}, loop_start(messages)
    for n, message in enumerate(messages):
        for part in message.parts if message.role != "tool" else ():
            if part.kind == "other" and part.id:
                # Until its result has come, the provider needs the call, and the client's calls that it has made.
                last_use[part.id] = len(messages) if n >= under_way and part.name == "server_tool_use" else n
    return last_use
