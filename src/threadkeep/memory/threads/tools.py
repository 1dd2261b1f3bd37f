"""Recall and expand, as tools for the caller's own agent."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy

from threadkeep.compaction.checkpoint import defused
from threadkeep.compaction.scenes import EXPANSION
from threadkeep.wire import Item, Request
from threadkeep.wire.detect import format_named

RECALL, EXPAND = "recall", "expand"
_OURS = re.compile(rf"(?:[\w.-]{{0,40}}threadkeep[\w.-]{{0,20}}[_.])?({RECALL}|{EXPAND})")
TOOLS: dict[str, tuple[str, Item]] = {
    RECALL: (
        "Search earlier messages of this and past conversations. Returns dated passages with references like m41.",
        {"query": {"type": "string", "description": "What to look for, in words likely to have been used."}},
    ),
    EXPAND: (
        "Read the whole original of an earlier message, such as one that was clipped or recalled.",
        {
            "ref": {"type": "string", "description": "Its reference, like m41."},
            "offset": {"type": "integer", "description": "Where to go on from, if the last page said so."},
        },
    ),
}


def definitions(format: str) -> list[Item]:
    tool = format_named("chat" if format == "openai" else format).tool
    return [
        tool(name, description, {"type": "object", "properties": deepcopy(fields), "required": list(fields)[:1]})
        for name, (description, fields) in TOOLS.items()
    ]


def offered(request: Request) -> dict[str, str]:
    """Which of our tools the request has, each with the name that it has there. An MCP client adds the server's."""
    defined = [*request.tools, *(message.item for message in request.messages if "tools" in message.item)]
    return {found[1]: name for name in _names(defined) if (found := _OURS.fullmatch(name))}


def way_back(offered: Mapping[str, str]) -> str:
    """Tells the agent how to get what a checkpoint left out."""
    uses = {RECALL: "searches all that was left out", EXPAND: "reads the messages of a reference such as m12-m30"}
    return " ".join(f"The {offered[tool]} tool {use}." for tool, use in uses.items() if tool in offered)


def _names(tools: object) -> Iterator[str]:
    for tool in tools if isinstance(tools, list) else ():
        if isinstance(tool, dict):
            yield str(tool.get("name"))
            yield from _names([tool.get("function")])
            yield from _names(tool.get("tools") or tool.get("functionDeclarations"))


def recalled(text: str) -> str:
    return f"<threadkeep-recall>\n{text or 'Nothing matches. Try other words.'}\n</threadkeep-recall>"


def page(ref: str, text: str, offset: int, tokens: int, count: Callable[[str], int]) -> str:
    """As much of `text` from `offset` on as fits, and how to get the next page."""
    rest = text[offset : offset + 12 * tokens]
    length = max(1, bisect_right(range(1, len(rest) + 1), tokens, key=lambda n: count(rest[:n])))
    if offset + length < len(text):
        length = rest.rfind("\n", length // 2, length) + 1 or length
    more = f'\nThis is part of it. For more, call {EXPAND} with ref "{ref}" and offset {offset + length}.'
    body = f'{EXPANSION} ref="{ref}">\n{defused(rest[:length])}\n</threadkeep-original>'
    return body + (more if offset + length < len(text) else "")
