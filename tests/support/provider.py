"""What a provider would check. It shares no code with the product."""

import json
import re
from functools import lru_cache
from itertools import pairwise

import splintr

from support import refusals
from support.histories import blocks
from support.refusals import items

_O200K = splintr.Tokenizer.from_pretrained("o200k_base")
_UNSEEN = ("type", "id", "call_id", "tool_call_id", "tool_use_id", "signature", "model", "phase", "cache_control")
_UNSEEN += ("thoughtSignature", "thought_signature")
_NOT_AS_TEXT = (*_UNSEEN, "encrypted_content", "format", "url", "inlineData")


@lru_cache(maxsize=4096)
def tokens(text):
    return len(_O200K.encode_ordinary(text))


def texts(value, unseen=_UNSEEN):
    if isinstance(value, dict):
        if value.get("defer_loading"):
            return []
        # Gateways repeat signed thinking as plain text, and send on only the former.
        unseen = (*unseen, "reasoning") if value.keys() & {"reasoning_details", "thinking_blocks"} else unseen
        return [text for key, inner in value.items() if key not in unseen for text in texts(inner, unseen)]
    if isinstance(value, list):
        return [text for inner in value for text in texts(inner, unseen)]
    return [value] if isinstance(value, str) else []


def text(body):
    return "\n".join(texts(body))


def size(body):
    """No provider counts fewer tokens than this."""
    listed = items(body)
    compactions = (n for n, item in enumerate(listed) for b in blocks(item) if b.get("type") == "compaction")
    ignored = listed[: max(compactions, default=0)]
    whole, unread = (sum(map(tokens, texts(each, _NOT_AS_TEXT))) for each in (body, ignored))
    return whole - unread + 3 * (len(listed) - len(ignored))


def checkpoint(body):
    [found] = re.findall(r"<threadkeep-checkpoint .*?</threadkeep-checkpoint>", text(body), re.DOTALL)
    return found


def section(body, heading):
    """The text under a heading of the checkpoint, or None if it has no such section."""
    found = re.search(rf"^## {heading}(?: \(h.*\))?\n(.*?)\n(?:\n|</)", checkpoint(body), re.DOTALL | re.MULTILINE)
    return found and found[1]


def check(body, format):
    """Beyond what the provider refuses: arguments are still JSON, and after a cut Anthropic's roles alternate."""
    refusals.check(format, body)
    for call in (call for item in items(body) for call in item.get("tool_calls") or []):
        json.loads(call["function"]["arguments"])
    if format == "anthropic" and "<threadkeep-checkpoint" in text(items(body)[0]):
        assert all(a["role"] != b["role"] or a["role"] == "system" for a, b in pairwise(items(body)))


def prompt(body):
    """The request as a cache sees it: block by block, whatever the breakpoints and the grouping."""
    seen = []
    for item in items(body):
        rest = {key: value for key, value in item.items() if key not in ("content", "parts")}
        seen += [(rest, {k: v for k, v in block.items() if k != "cache_control"}) for block in blocks(item)] or [rest]
    return seen


def only_grew(before, after):
    return prompt(after)[: len(prompt(before))] == prompt(before)
