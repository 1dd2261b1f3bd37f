"""The chat templates of many open models skip calls and results, and need the other turns to alternate.

Other templates do not, so the caller's own order is left alone. This mends only where we added or took out something.
Two user messages that meet there are joined when the request is written.
"""

from itertools import pairwise

from threadkeep.wire.message import Message
from threadkeep.wire.request import Request

GAP = "[threadkeep: messages were left out here]"
PAUSE = "[threadkeep: paused here for the next message]"


def alternating(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    if not request.model.has_template:
        return messages
    placed, format = messages[:1], request.format
    for before, message in pairwise(messages):
        if not message.follows(before):
            if before.role == "tool" and message.role == "user":
                placed.append(format.made({"role": "assistant", "content": PAUSE}))
            elif before.role == message.role == "assistant":
                placed.append(format.user_message(GAP))
        placed.append(message)
    return placed


def is_filler(message: Message) -> bool:
    """Whether it stands only to keep its neighbours apart."""
    return len(message.parts) == 1 and message.parts[0].kind == "text" and message.text in (GAP, PAUSE)
