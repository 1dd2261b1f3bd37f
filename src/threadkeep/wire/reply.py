"""A provider's response: the messages that continue the history, and the size of the prompt that it answered."""

from __future__ import annotations

from typing import NamedTuple

from threadkeep.errors import FormatError
from threadkeep.wire.message import Item
from threadkeep.wire.plain import plain


class Reply(NamedTuple):
    items: list[Item]
    format: str | None
    prompt_tokens: int | None


def read_reply(response: object) -> Reply:
    """Takes a whole response as an SDK object or a dict, or just the assistant's message."""
    body = plain(response)
    if isinstance(body, dict):
        tokens = _prompt_tokens(body.get("usage"))
        if isinstance(choices := body.get("choices"), list):
            messages = [choice.get("message") for choice in choices[:1] if isinstance(choice, dict)]
            return Reply([message for message in messages if message], "chat", tokens)
        if isinstance(body.get("output"), list):
            return Reply(body["output"], "responses", tokens)
        if body.get("role") == "assistant":
            whole = "usage" in body or "stop_reason" in body
            return Reply([{"role": "assistant", "content": body.get("content")} if whole else body], None, tokens)
        if "usage" in body:
            return Reply([], None, tokens)
    raise FormatError("A response has `choices`, `output`, or the assistant's `content`. Collect a stream first.")


def _prompt_tokens(usage: object) -> int | None:
    if not isinstance(usage, dict):
        return None
    # Anthropic counts cached tokens apart; OpenAI includes them.
    keys = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    counts = [usage.get(key) for key in (("prompt_tokens",) if "prompt_tokens" in usage else keys)]
    return sum(count for count in counts if isinstance(count, int))
