"""What a coding agent's request is for. Only its main conversation is the user's."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from threadkeep.errors import FormatError
from threadkeep.wire import Item, Request
from threadkeep.wire.request import take_apart

Kind = Literal["main", "subagent", "side", "count"]
"""A side request stands alone, or borrows a conversation for one answer: a title, a summary, a suggestion."""

# Behind a proxy Claude Code says what a request is for only if asked to, and other programs copy these prompts.
_SIDE_PROMPT = re.compile(
    r"\s*(CRITICAL: Respond with TEXT ONLY\.|Your task is to create a detailed summary of (the|this) conversation"
    r"|\[SUGGESTION MODE:|<system-reminder>This is a side question|You are performing a CONTEXT CHECKPOINT COMPACTION)"
)
_CLAUDE_CLASSES: dict[str, Kind] = {"main": "main", "subagent": "subagent", "workflow": "subagent"}
_ID = re.compile(r"[\w.:@/-]{1,200}", re.ASCII)


class Purpose(NamedTuple):
    kind: Kind = "main"
    session: str | None = None
    thread: str | None = None
    """The conversation that it continues or borrows. None leaves that to its history."""
    client: str | None = None


def purpose_of(headers: Mapping[str, str], request: Item, format: str) -> Purpose:
    purpose = next(filter(None, (known(headers, request) for known in _CLIENTS)), Purpose())
    is_aside = purpose.kind != "count" and _ends_in_side_prompt(request, format)
    return purpose._replace(kind="side") if is_aside else purpose


def _claude_code(headers: Mapping[str, str], request: Item) -> Purpose | None:
    session, agent = _id(headers, "x-claude-code-session-id"), _id(headers, "x-claude-code-agent-id")
    stated = headers.get("x-claude-code-request-class")
    if not (session or stated or agent or headers.get("user-agent", "").startswith("claude-cli/")):
        return None
    kind: Kind
    if request.get("max_tokens") == 1:  # where count_tokens fails, it reads the usage of a reply
        kind = "count"
    elif "x-claude-code-compaction" in headers:
        kind = "side"
    elif stated:
        kind = _CLAUDE_CLASSES.get(stated, "side")
    elif agent:
        kind = "subagent"
    else:
        # Its own tools have a schema. A web search offers only the server's tool, and a title has none.
        has_own_tools = any("input_schema" in tool for tool in _tools(request))
        kind = "main" if has_own_tools or len(take_apart(request)[1]) > 2 else "side"
    return Purpose(kind, session, agent or (None if kind == "subagent" else session), "claude")


def _codex(headers: Mapping[str, str], request: Item) -> Purpose | None:
    try:
        stated = dict(json.loads(headers["x-codex-turn-metadata"]))
    except (KeyError, ValueError, TypeError, RecursionError):
        return None
    is_users = stated.get("thread_source") in (None, "user") and "x-openai-subagent" not in headers
    kind: Kind = "side" if stated.get("request_kind", "turn") != "turn" else "main" if is_users else "subagent"
    return Purpose(kind, _id(headers, "session-id"), _id(headers, "thread-id"), "codex")


def _opencode(headers: Mapping[str, str], request: Item) -> Purpose | None:
    if not (own := _id(headers, "x-opencode-session-id")):
        return None
    parent = _id(headers, "x-opencode-parent-session-id")
    # For Copilot it gives a request without tools one that does nothing.
    has_tools = any('"_noop"' not in json.dumps(tool) for tool in _tools(request))
    return Purpose("side" if not has_tools else "subagent" if parent else "main", parent or own, own, "opencode")


def _gemini_cli(headers: Mapping[str, str], request: Item) -> Purpose | None:
    if not headers.get("user-agent", "").startswith("GeminiCLI"):
        return None
    tools = json.dumps(_tools(request))
    # Only a sub-agent has the tool that ends its task.
    kind: Kind = "subagent" if '"complete_task"' in tools else "main" if '"functionDeclarations"' in tools else "side"
    return Purpose(kind, client="gemini")


_CLIENTS: tuple[Callable[[Mapping[str, str], Item], Purpose | None], ...] = (
    _claude_code,
    _codex,
    _opencode,
    _gemini_cli,
)


def _id(headers: Mapping[str, str], name: str) -> str | None:
    return headers[name] if _ID.fullmatch(headers.get(name, "")) else None


def _tools(request: Item) -> list[Item]:
    tools = request.get("tools")
    return [tool for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []


def _ends_in_side_prompt(request: Item, format: str) -> bool:
    try:
        messages = Request.read(take_apart(request)[1][-2:], format=format).messages
    except FormatError:
        return False
    last = next((message for message in reversed(messages) if message.role != "system"), None)
    texts = [part.text for part in last.parts if part.kind == "text"] if last and last.role == "user" else []
    return any(map(_SIDE_PROMPT.match, texts[-1:]))
