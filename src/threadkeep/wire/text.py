"""A request as plain text, to read or to paste into another chat."""

from collections.abc import Iterator

from threadkeep.wire.message import Message, Part
from threadkeep.wire.request import Request


def as_text(request: Request) -> str:
    system = [f"System: {part.text}" for part in request.system if part.text]
    return "\n\n".join([*system, *filter(None, map(message_text, request.messages))])


def message_text(message: Message) -> str:
    body = "\n".join(line for part in message.parts if part.kind != "thinking" for line in _shown(part))
    return body and f"{'Tool result' if message.role == 'tool' else message.role.capitalize()}: {body}"


def content_text(message: Message) -> str:
    """All that a message holds, its thinking too, with no label."""
    return "\n".join(line for part in message.parts for line in _shown(part))


def _shown(part: Part) -> Iterator[str]:
    if part.kind == "call":
        yield f"[calls {part.name}] {part.text}"
    elif part.media:
        yield f"[{part.media.kind}]"
    elif part.kind == "other":
        yield f"[{part.name}] {part.text}"
    elif part.kind == "thinking":
        yield f"[thinking] {part.text}"
    else:
        yield part.text or f"[{'empty' if part.kind == 'result' else part.kind}]"
