"""Every call has its result, and every result its call."""

from dataclasses import dataclass, field

from threadkeep.errors import FormatError
from threadkeep.wire.format import Format
from threadkeep.wire.message import Message, Part, Path
from threadkeep.wire.request import Request

NO_RESULT = "[threadkeep: this call has no result. It was probably interrupted, and may or may not have run.]"


@dataclass(eq=False)
class Exchange:
    """A call and what answers it. Only an asynchronous call rightly has no result, or more than one."""

    caller: Message
    call: Part
    results: list[Message] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.results[-1].parts[0].is_open if self.results else True


def exchanges(messages: list[Message], format: Format) -> tuple[list[Exchange], list[Message]]:
    """The calls in order, and the results that answer none. A later call may take the id of an earlier one."""
    found: list[Exchange] = []
    latest: dict[str | None, Exchange] = {}
    strays, may_hide_calls = [], False
    for message in messages:
        if message.role != "tool":
            calls = [Exchange(message, call) for call in message.calls]
            if calls and message.role == "system":
                raise FormatError(f"Message {message.index} is a system message with a tool call.")
            if len({each.call.id for each in calls}) < len(calls):
                raise FormatError(f"Message {message.index} has two tool calls with the same id, or with none.")
            found += calls
            latest |= {each.call.id: each for each in calls}
            may_hide_calls = may_hide_calls or message.is_reference
        elif (exchange := latest.get(message.answers)) and (exchange.is_open or _may_repeat(message)):
            exchange.results.append(message)
        elif not (format.results_stand_anywhere and not exchange and (may_hide_calls or not message.answers)):
            strays.append(message)
    return found, strays


def _may_repeat(result: Message) -> bool:
    """Codex reports on a running script in this way. A function's second output is refused."""
    return result.item.get("type") == "custom_tool_call_output"


def paired(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    if not any(message.role == "tool" or message.calls for message in messages):
        return messages
    format = request.format
    found, strays = exchanges(messages, format)
    repairs += [f"Removed the tool result in message {each.index}, which answers no open call." for each in strays]
    gone, placed, unmade = set(strays), dict[Message, None](), found[::-1]
    waiting: dict[str | None, Exchange] = {}

    def close_batch() -> None:
        for each in waiting.values():
            if not (each.results or each.call.is_open):
                filler = format.result(each.call, each.caller, NO_RESULT)
                what = f"call {each.call.id} ({each.call.name}) in message {each.caller.index}"
                repairs.append(f"{'Answered' if filler else 'Removed'} {what}, which had no result.")
                placed.update({format.made(filler).answering(each.call.id): None} if filler else {})
                gone.update([] if filler else [each.caller])
            elif each.results and each.results[0] not in placed and not format.results_stand_anywhere:
                repairs.append(f"Moved the result in message {each.results[0].index} up to its call.")
                placed[each.results[0]] = None
        waiting.clear()

    for previous, message in zip([messages[0], *messages], messages, strict=False):
        # A call that is sent again, as after a retry, cannot share a batch with its namesake.
        if any(call.id in waiting for call in message.calls) or not _joins_batch(message, previous, format):
            close_batch()
        placed[message] = None
        while unmade and unmade[-1].caller is message:
            exchange = unmade.pop()
            waiting[exchange.call.id] = exchange
    close_batch()
    return [message for message in placed if message not in gone]


def _joins_batch(message: Message, previous: Message, format: Format) -> bool:
    if message.role == "system":
        return format.results_stand_anywhere or (format.name == "anthropic" and not message.item.get("content"))
    if message.role == "assistant":
        return previous.role == "assistant" and not format.one_message_a_reply
    return message.role == "tool"


def with_unique_ids(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Other providers let a later call reuse an id. Anthropic does not."""
    seen: set[str | None] = set()
    renamed: dict[str | None, str] = {}
    mended: list[Message] = []
    for message in messages:
        changes: dict[Path, object] = {}
        for call in message.calls:
            if call.id in seen and call.path:
                renamed[call.id] = changes[*call.path[:-1], "id"] = f"{call.id}_{len(mended)}"
                repairs.append(f"Gave call {call.id} in message {message.index} an id of its own.")
            seen.add(call.id)
        if message.answers in renamed:
            changes["content", 0, "tool_use_id"] = renamed[message.answers]
        mended.append(request.format.edit(message, changes))
    return mended
