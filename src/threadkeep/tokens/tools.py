"""The cost of tool definitions, which each provider writes into the prompt in its own way."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from threadkeep.tokens.models import Model

# Anthropic adds instructions on tool use: about 350 tokens up to Claude 4.5, and more since.
_CLAUDE_PREAMBLE, _CLAUDE_PREAMBLE_SINCE_4_6 = 350, 600
_OTHER_PREAMBLE = 150
# A provider's own tool is declared in a line, and expands to a definition that we never see.
_BUILT_IN = (("bash", 300), ("text_editor", 800), ("computer", 1400), ("tool_search", 300), ("wait", 300), ("", 2500))


def tool_tokens(tools: Sequence[dict[str, Any]], model: Model, count: Callable[[str], int]) -> int:
    if not tools:
        return 0
    total = sum(definition_tokens(tool, model, count) for tool in tools)
    if model.family == "claude":
        return total + (_CLAUDE_PREAMBLE_SINCE_4_6 if model.version >= (4, 6) else _CLAUDE_PREAMBLE)
    if model.family == "openai":
        return total + (20 if model.version < (5, 0) else 100)
    return total + _OTHER_PREAMBLE


def definition_tokens(tool: dict[str, Any], model: Model, count: Callable[[str], int], *, loaded: bool = False) -> int:
    """Until it is loaded, Claude sees nothing of a deferred tool, and OpenAI's models only its name and purpose."""
    kind = str(tool.get("type") or "function")
    function = tool["function"] if isinstance(tool.get("function"), dict) else tool
    heading = {key: function.get(key) for key in ("name", "description", "server_label", "server_description")}
    if tool.get("defer_loading") and not loaded:
        return 0 if model.family == "claude" else count(" ".join(str(each) for each in heading.values() if each)) + 8
    if kind == "namespace" and isinstance(tool.get("tools"), list):
        shown = [each for each in tool["tools"] if isinstance(each, dict) and (loaded or not each.get("defer_loading"))]
        return count(_typescript(heading)) + sum(definition_tokens(each, model, count, loaded=True) for each in shown)
    if kind == "function" and model.family == "openai":
        return count(_typescript(function))
    tokens = count(json.dumps({k: v for k, v in tool.items() if k != "cache_control"}, default=str)) + 8
    if kind in ("function", "custom"):
        return tokens
    return tokens + next(unseen for prefix, unseen in _BUILT_IN if kind.startswith(prefix))


def _typescript(function: dict[str, Any]) -> str:
    """OpenAI shows a model each function as a TypeScript type with comments."""
    return f"{_comment(function)}type {function.get('name')} = (_: {_type(function.get('parameters'))}) => any;\n\n"


def _comment(schema: object) -> str:
    description = schema.get("description") if isinstance(schema, dict) else None
    return "".join(f"// {line}\n" for line in str(description or "").splitlines())


def _type(schema: object) -> str:
    if not isinstance(schema, dict):
        return "any"
    rest = {k: v for k, v in schema.items() if k not in ("type", "description", "required", "additionalProperties")}
    if isinstance(rest.get("properties"), dict):
        fields = rest.pop("properties").items()
        shown = "{\n" + "".join(f"{_comment(field)}{name}?: {_type(field)},\n" for name, field in fields) + "}"
    elif "items" in rest:
        shown = _comment(rest["items"]) + _type(rest.pop("items")) + "[]"
    elif isinstance(rest.get("enum"), list):
        shown = " | ".join(json.dumps(value, default=str) for value in rest.pop("enum"))
    else:
        shown = str(schema.get("type", "any"))
    # How other keywords are shown is not published, so they count in full.
    return shown + (f" // {json.dumps(rest, default=str)}" if rest else "")
