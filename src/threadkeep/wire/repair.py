"""Turns a history that a provider would refuse into one that it takes, and says what was done."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from threadkeep.errors import FormatError
from threadkeep.wire.breakpoints import limit_breakpoints
from threadkeep.wire.format import Format
from threadkeep.wire.message import REMOVE, Message, Part, Path
from threadkeep.wire.request import Request

NO_RESULT = "[threadkeep: this call has no result. It was probably interrupted, and may or may not have run.]"
CARRY_ON = "[threadkeep: the conversation ended with your message above. Carry on from there.]"


def repair(request: Request) -> tuple[list[Message], list[str]]:
    """The messages to send, and a sentence for each repair. With no sentences, the request was valid."""
    format, repairs = request.format, list[str]()
    messages = list(_without_blanks(request.messages, format, repairs))
    messages = _paired(messages, format, repairs)
    if repairs:  # An empty text may have stood only for the calls that followed it.
        messages = list(_without_blanks(messages, format, repairs))
    messages = format.mend(messages, request.model, repairs)
    if not messages:
        raise FormatError("The request has no messages." if not request.length else "Every message is empty or stray.")
    if format.name == "anthropic":
        messages = _with_valid_end(limit_breakpoints(messages, request.body, format, repairs), request, repairs)
        if repairs and request.model.binds_thinking:
            # What opened the history may have been a compaction block, and is now the assistant's text.
            messages = format.mend(_unbound_after_change(messages, request), request.model, repairs)
            messages = _with_valid_end(messages, request, repairs)
            repairs = list(dict.fromkeys(repairs))
    return messages, repairs


def unbound(messages: Sequence[Message], request: Request) -> list[Message]:
    """Valid messages, freed from what came before them. A compaction block that ended them becomes a text."""
    freed = request.format.unbind(messages)
    return _with_valid_end(freed, request, []) if freed and request.format.name == "anthropic" else freed


def pairing_faults(messages: list[Message], request: Request) -> list[str]:
    """The repairs that a choice of valid messages would need, because it parts a call from its result or reasoning."""
    repairs: list[str] = []
    paired = _paired(messages, request.format, repairs)
    if request.format.name == "responses":
        request.format.mend(paired, request.model, repairs)
    return repairs


def _without_blanks(messages: list[Message], format: Format, repairs: list[str]) -> Iterator[Message]:
    for message, following in zip(messages, [*messages[1:], None], strict=False):
        if len(message.parts) == 1 and not _is_blank(message.parts[0]):
            yield message
            continue
        blank = [part for part in message.parts if _is_blank(part)]
        # Clients of the Responses API send an empty text ahead of a reply's calls, and it is accepted.
        opens_calls = format.name == "responses" and message.role == "assistant" and following and following.calls
        if len(blank) == len(message.parts) and message.role != "tool" and not opens_calls:
            repairs.append(f"Removed message {message.index}, which was empty.")
        elif format.name == "anthropic" and (blocks := _blocks_of(blank)):
            repairs.append(f"Removed an empty block from message {message.index}.")
            if (rest := format.edit(message, dict.fromkeys(blocks, REMOVE))).parts:
                yield rest
        else:
            yield message


def _is_blank(part: Part) -> bool:
    return part.kind in ("text", "result") and (not part.text or part.text.isspace())


def _blocks_of(parts: list[Part]) -> list[Path]:
    """A block is an object with a text, or a bare string in a list."""
    paths = [part.path for part in parts if part.path]
    return [path[:-1] for path in paths if path[-1] == "text"] + [path for path in paths if isinstance(path[-1], int)]


def _paired(messages: list[Message], format: Format, repairs: list[str]) -> list[Message]:
    """Every call followed by exactly one result before the conversation goes on."""
    if not any(message.role == "tool" or message.calls for message in messages):
        return messages
    results = _match(messages, repairs)
    paired: list[Message] = []
    waiting: list[tuple[Message, Part]] = []
    ids: set[str | None] = set()
    placed: set[int] = set()
    removed: set[Message] = set()
    claimed = {id(result) for result in results.values()}

    def close_batch() -> None:
        for caller, call in waiting:
            result = results.get((id(caller), call.id))
            if result is None:
                filler = format.result(call, caller, NO_RESULT)
                done = "Answered" if filler else "Removed"
                repairs.append(f"{done} call {call.id} ({call.name}) in message {caller.index}, which had no result.")
                paired.extend([format.made(filler)] if filler else [])
                removed.update([] if filler else [caller])
            elif id(result) not in placed:
                repairs.append(f"Moved the result in message {result.index} up to its call.")
                placed.add(id(result))
                paired.append(result)
        waiting.clear()
        ids.clear()

    for message in messages:
        if message.role == "tool":
            if id(message) in claimed and id(message) not in placed:
                placed.add(id(message))
                paired.append(message)
            continue
        # A call that is sent again, as after a retry, cannot share a batch with its namesake.
        calls = message.calls
        if waiting and (any(call.id in ids for call in calls) or not _joins_batch(message, paired[-1], format)):
            close_batch()
        paired.append(message)
        for call in calls:
            waiting.append((message, call))
            ids.add(call.id)
    close_batch()
    return [message for message in paired if message not in removed]


def _joins_batch(message: Message, previous: Message, format: Format) -> bool:
    if message.role == "system":
        return format.name == "responses"
    return message.role == "assistant" and previous.role != "tool" and not format.one_message_a_reply


def _match(messages: list[Message], repairs: list[str]) -> dict[tuple[int, str | None], Message]:
    """The result for each (message, call id). An id may be used again once it has been answered."""
    results = {}
    callers: dict[str | None, Message] = {}
    for message in messages:
        if message.role != "tool":
            calls = message.calls
            if calls and message.role == "system":
                raise FormatError(f"Message {message.index} is a system message with a tool call.")
            if len({call.id for call in calls}) < len(calls):
                raise FormatError(f"Message {message.index} has two tool calls with the same id, or with none.")
            callers |= {call.id: message for call in calls}
        elif caller := callers.pop(message.answers, None):
            results[id(caller), message.answers] = message
        else:
            repairs.append(f"Removed the tool result in message {message.index}, which answers no open call.")
    return results


def _with_valid_end(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    last, format = messages[-1], request.format
    # A bare list of unknown model may be waiting for the user's turn, and a paused server tool for none.
    if last.role != "assistant" or last.parts[-1].kind in ("other", "summary"):
        return messages
    if request.model.name and not request.model.takes_prefill:
        repairs.append(
            f"Added a user message at the end, since {request.model.name} refuses a final assistant message."
        )
        return [*messages, format.made(format.user_item(CARRY_ON))]
    end = last.parts[-1]
    if end.kind == "text" and end.path and end.text != end.text.rstrip():
        repairs.append(f"Removed the white space that ended message {last.index}.")
        return [*messages[:-1], format.edit(last, {end.path: end.text.rstrip()})]
    return messages


def _unbound_after_change(messages: list[Message], request: Request) -> list[Message]:
    same = next((n for n, (a, b) in enumerate(zip(messages, request.messages, strict=False)) if a is not b), None)
    return messages if same is None else messages[:same] + request.format.unbind(messages[same:])
