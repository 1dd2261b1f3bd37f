"""What OpenAI and Gemini need of a model's reasoning when it is sent back."""

from itertools import groupby

from threadkeep.wire.gemini import SIGNATURE_KEYS, UNSIGNED
from threadkeep.wire.message import Message, value_at
from threadkeep.wire.request import Request


def with_reasoning_followed(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """A Responses reasoning item has a summary, and leads to something that the model wrote."""
    mended: list[Message] = []
    for message in reversed(messages):
        if message.item.get("type") == "reasoning":
            after = mended[-1] if mended else None
            if not after or after.role == "tool" or (after.role != "assistant" and "role" in after.item):
                repairs.append(f"Removed the reasoning in item {message.index}, which nothing followed.")
                continue
            if message.item.get("summary") is None:
                repairs.append(f"Gave the reasoning in item {message.index} its required summary, empty.")
                message = request.format.edit(message, {("summary",): []})
        mended.append(message)
    return mended[::-1]


def with_calls_signed(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    """Gemini 3 wants a signature on the first call of each step since the user last spoke. It has a stand-in."""
    is_cut = bool(messages) and messages[0].index is None  # which can move older, unsigned steps into the turn
    if request.model.version < (3, 0) or not (is_cut or request.model.has_version):
        return messages
    start = next((n for n in reversed(range(len(messages))) if messages[n].role == "user"), 0)
    signed = {}
    for _, step in groupby(messages[start:], lambda message: message.role):
        message = next((message for message in step if message.calls), None)
        part = (message.calls[0].path or ())[:2] if message else ()
        if message and not any(value_at(message.item, part).get(key) for key in SIGNATURE_KEYS):
            repairs.append(f"Marked the call in message {message.index} as having no thought signature.")
            signed[message] = request.format.edit(message, {(*part, SIGNATURE_KEYS[0]): UNSIGNED})
    return [signed.get(message, message) for message in messages]
