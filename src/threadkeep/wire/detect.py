"""Which provider's format a request is in: by its shape first, and then by the model's name."""

from collections.abc import Iterator, Sequence

from threadkeep.errors import FormatError, UsageError
from threadkeep.wire.anthropic import Anthropic
from threadkeep.wire.chat import Chat
from threadkeep.wire.format import Format
from threadkeep.wire.gemini import Gemini
from threadkeep.wire.message import Item
from threadkeep.wire.responses import Responses

FORMATS: dict[str, Format] = {each.name: each for each in (Chat(), Responses(), Anthropic(), Gemini())}

_BLOCKS = {
    **dict.fromkeys(("image_url", "audio_url", "video_url", "file", "thinking chunks"), "chat"),
    **dict.fromkeys(("input_text", "output_text", "input_image", "input_file"), "responses"),
    **dict.fromkeys(("image", "document", "thinking", "redacted_thinking", "compaction"), "anthropic"),
    **dict.fromkeys(("tool_use", "tool_result", "server_tool_use", "tool_addition", "tool_removal"), "anthropic"),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"Unknown format {name!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


def detect(
    numbered: Sequence[tuple[int | None, Item]], body: Item | None, model: str, stated: str | None
) -> tuple[Format, bool]:
    """The format, and whether it is only a guess because nothing in the request shows it."""
    # Tool traffic decides, because reading it in the wrong format would part calls from their results.
    tools, items = dict(_tool_traffic(numbered)), [item for _, item in numbered]
    if len(tools) > 1:
        found = " and ".join(f"{name} (message {n})" for name, n in tools.items())
        raise FormatError(f"The messages mix the tool calls of different formats: {found}.")
    name = stated or next(iter(tools), None) or _by_body(body) or _by_blocks(items)
    if body is not None and stated is None and "messages" not in body:
        name = "gemini" if "contents" in body else "responses"
    is_guess = name is None
    if name is None:
        # Anthropic takes a system message later on, but not as the prompt.
        has_system = any(
            item.get("role") == "developer" or (n, item.get("role")) == (0, "system") for n, item in numbered
        )
        name = "anthropic" if "claude" in model.lower() and "/" not in model and not has_system else "chat"
    chosen = format_named(name)
    for other, n in tools.items():
        if other != name:
            raise FormatError(f"The request should be in the {name} format, but message {n} is in the {other} format.")
    return chosen, is_guess


def _tool_traffic(numbered: Sequence[tuple[int | None, Item]]) -> Iterator[tuple[str, int | None]]:
    for n, item in numbered:
        if item.get("tool_calls") or item.get("role") in ("tool", "function"):
            yield "chat", n
        elif "role" not in item and "call_id" in item:
            yield "responses", n
        elif any(kind in ("tool_use", "tool_result") for kind in _block_types(item)):
            yield "anthropic", n


def _by_body(body: Item | None) -> str | None:
    if body is None:
        return None
    tools = body.get("tools")
    keys = {key for tool in (tools if isinstance(tools, list) else []) if isinstance(tool, dict) for key in tool}
    if "system" in body or "input_schema" in keys or "anthropic_version" in body:
        return "anthropic"
    return "chat" if "function" in keys else None


def _by_blocks(items: Sequence[Item]) -> str | None:
    for item in items:
        if "role" not in item and "type" in item:
            return "responses"
        if "parts" in item and "content" not in item:
            return "gemini"
        if "output_config" in item or "clear_at" in item:
            return "anthropic"
        if "reasoning_details" in item or "thinking_blocks" in item:
            return "chat"
        for kind in _block_types(item):
            if kind in _BLOCKS:
                return _BLOCKS[kind]
    return None


def _block_types(item: Item) -> list[str]:
    content = item.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    return ["thinking chunks" if isinstance(each.get("thinking"), list) else str(each.get("type")) for each in blocks]
