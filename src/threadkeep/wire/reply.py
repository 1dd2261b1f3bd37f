"""A provider's response: the messages that continue the history, and the size of the prompt that it answered."""

import re
from typing import NamedTuple

from threadkeep.errors import FormatError
from threadkeep.wire.message import Item, Message, Part
from threadkeep.wire.plain import plain
from threadkeep.wire.request import Request

_RUN_BY_THE_SERVER = re.compile(r"(server|mcp)_tool_use|(web_search|file_search|code_interpreter|mcp)_call|compaction")


class Reply(NamedTuple):
    items: list[Item]
    format: str | None
    prompt_tokens: int | None


def read_reply(response: object) -> Reply:
    """Takes a whole response as an SDK object or a dict, or just the assistant's message."""
    body = plain(response)
    if isinstance(body, dict):
        if "candidates" in body or "usageMetadata" in body:
            return _gemini(body)
        tokens = _prompt_tokens(body.get("usage"), body.get("output") or body.get("content"))
        if isinstance(choices := body.get("choices"), list):
            messages = [choice.get("message") for choice in choices[:1] if isinstance(choice, dict)]
            return Reply([message for message in messages if message], "chat", tokens)
        if isinstance(body.get("output"), list):
            return Reply(body["output"], "responses", tokens)
        if body.get("role") == "model":
            return Reply([body], "gemini", None)
        if body.get("role") == "assistant":
            whole = "usage" in body or "stop_reason" in body
            return Reply([{"role": "assistant", "content": body.get("content")} if whole else body], None, tokens)
        if "usage" in body:
            return Reply([], None, tokens)
    raise FormatError("A response has `choices`, `output`, `candidates` or `content`. Collect a stream first.")


def read_call(call: object) -> tuple[Request, Message, Part]:
    """One call of a reply, in any format: a request that holds it alone, its message, and the call itself."""
    given = plain(call)
    if isinstance(given, dict):
        if "call_id" in given:
            item = given
        elif given.keys() & {"functionCall", "function_call", "args"}:
            item = {"role": "model", "parts": [{"functionCall": given} if "args" in given else given]}
        else:
            item = {"role": "assistant", "content" if given.get("type") == "tool_use" else "tool_calls": [given]}
        request = Request.read([item])
        if (calls := request.messages[0].calls) and calls[0].name:
            return request, request.messages[0], calls[0]
    raise FormatError("That is not a tool call. Pass one call of the model's reply, as the SDK gives it.")


def _gemini(body: Item) -> Reply:
    candidates, usage = body.get("candidates"), body.get("usageMetadata")
    said = (
        [each.get("content") for each in candidates[:1] if isinstance(each, dict)] if type(candidates) is list else []
    )
    items = [each | {"role": "model"} for each in said if isinstance(each, dict) and each.get("parts")]
    return Reply(items, "gemini", usage.get("promptTokenCount") if isinstance(usage, dict) else None)


def _prompt_tokens(usage: object, output: object) -> int | None:
    """With tools that the server runs, usage is a sum over several passes, and only the first read our prompt alone."""
    if isinstance(usage, dict) and isinstance(passes := usage.get("iterations"), list) and passes:
        usage = passes[0] if isinstance(passes[0], dict) and passes[0].get("type") == "message" else None
    elif isinstance(output, list):
        kinds = (str(each.get("type")) for each in output if isinstance(each, dict))
        usage = None if any(map(_RUN_BY_THE_SERVER.fullmatch, kinds)) else usage
    if not isinstance(usage, dict):
        return None
    # Anthropic counts cached tokens apart; OpenAI includes them.
    keys = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    counts = [usage.get(key) for key in (("prompt_tokens",) if "prompt_tokens" in usage else keys)]
    return sum(count for count in counts if isinstance(count, int))
