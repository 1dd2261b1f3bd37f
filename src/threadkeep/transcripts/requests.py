"""Request bodies and message lists. What is clean passes through untouched."""

from typing import Any

from threadkeep.errors import FormatError
from threadkeep.transcripts.fields import Json, as_dict, as_list, as_str, as_time, known_times
from threadkeep.transcripts.records import Record
from threadkeep.transcripts.titles import title_for
from threadkeep.transcripts.transcript import NoConversationError, Transcript

_ROLES = {
    **{role: role for role in ("system", "developer", "user", "assistant", "tool", "function")},
    "human": "user",
    **dict.fromkeys(("ai", "bot", "chatbot", "model", "gpt", "chatgpt", "claude"), "assistant"),
}
_ROLE_KEYS = ("role", "from", "speaker", "sender")
_CONTENT_KEYS = ("content", "value", "text")
_LIST_KEYS = ("messages", "input", "contents", "conversations", "conversation", "chat_messages", "history")
# Recorded exchanges, OpenAI batch files and Anthropic batch files.
_WRAPPERS = ("request", "body", "params")
_ITEM_ENDINGS = ("_call", "_call_output", "reasoning", "compaction", "item_reference")


def read(records: list[Record], name: str) -> list[Transcript]:
    """One conversation if the values are messages, or else one for each value."""
    if _is_message(records[0].value):
        messages = [normalised(value, f"{name}, line {line}") for line, value in records]
        return [_transcript(messages, messages, {}, name)]
    found = []
    for line, value in records:
        where = name if len(records) == 1 else f"{name}, line {line}"
        if several := _conversations_in(value):
            found += [_conversation(each, f"{where}, entry {n}") for n, each in enumerate(several, 1)]
        else:
            found.append(_conversation(value, where))
    return found


def _conversations_in(value: Any) -> list[Any]:
    entries = as_list(value.get("conversations") if isinstance(value, dict) and "messages" not in value else value)
    return entries if entries and not _is_message(entries[0]) and _unwrap(entries[0]) else []


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict) or isinstance(value.get("messages"), list):
        return False
    return _key(value, _ROLE_KEYS) is not None or as_str(value.get("type")).endswith(_ITEM_ENDINGS)


def _key(value: Json, wanted: tuple[str, ...]) -> str | None:
    """The first of `wanted` that `value` has, as it is spelled there."""
    if wanted[0] in value:
        return wanted[0]
    spellings = {key.strip().lower(): key for key in value}
    return next((spellings[key] for key in wanted if key in spellings), None)


def _unwrap(value: Any) -> tuple[Any, str | None] | None:
    """The request in `value`, and the key under which it holds its messages unless it is a bare list."""
    if isinstance(value, list):
        return (value, None) if not value or any(map(_is_message, value)) else None
    for request in (as_dict(value), *(as_dict(as_dict(value).get(key)) for key in _WRAPPERS)):
        for key in _LIST_KEYS:
            spelled = _key(request, (key,))
            if spelled and isinstance(request[spelled], list):
                return request, spelled
        if isinstance(request.get("input"), str) and ("model" in request or len(request) == 1):
            return request, "input"
    return None


def _conversation(value: Any, where: str) -> Transcript:
    found = _unwrap(value)
    if found is None:
        raise NoConversationError(
            f"{where}: JSON, but not a conversation: found {_describe(value)}. "
            'Expected a list of messages with "role" and "content", or a request with "messages" or "input".'
        )
    request, key = found
    held = request[key] if key else request
    if isinstance(held, str):
        return Transcript(request, "request", "responses", _id(value), title_for([], held))
    if key == "contents" or (held and all(_is_geminis(each) for each in held)):
        return Transcript(
            request if key == "contents" else {"contents": held}, "request", "gemini", _id(value), title_for(held)
        )
    messages = [normalised(each, f"{where}, message {n}", key == "input") for n, each in enumerate(held, 1)]
    if key is None:
        return _transcript(messages, messages, {}, where)
    proper = "input" if key.strip().lower() == "input" else "messages"
    request = {(proper if k == key else k): (messages if k == key else v) for k, v in request.items()}
    return _transcript(request, messages, value, where)


def _is_geminis(message: Any) -> bool:
    return "parts" in as_dict(message) and "content" not in message and message.get("role") in ("user", "model")


def _transcript(request: Json | list[Json], messages: list[Json], row: Json, where: str) -> Transcript:
    if messages and not any("content" in m or "tool_calls" in m or "role" not in m for m in messages):
        raise NoConversationError(f'{where}: no message has "content"; the first is {_describe(messages[0])}.')
    return Transcript(
        request,
        "request",
        format="responses" if isinstance(request, dict) and request.get("input") is messages else None,
        id=_id(row),
        title=title_for(messages, row.get("title")),
        times=known_times(as_time(m.get("timestamp") or m.get("created_at")) for m in messages),
    )


def _id(row: Json) -> str | None:
    found = next((row[key] for key in ("id", "custom_id", "conversation_id", "uuid") if key in row), None)
    return str(found) if isinstance(found, str | int) else None


def normalised(value: Any, where: str, is_item: bool = False) -> Json:
    """A message with its role and keys spelled as the APIs spell them."""
    if not isinstance(value, dict):
        raise FormatError(f"{where}: expected a message, found {_describe(value)}.")
    # Responses has many kinds of item without a role, and gains more.
    if "role" not in value and (is_item or as_str(value.get("type")).endswith(_ITEM_ENDINGS)):
        return value
    role_key = _key(value, _ROLE_KEYS)
    if role_key is None:
        if "_" in as_str(value.get("type")):
            return value
        raise FormatError(f'{where}: a message needs a "role"; found {_describe(value)}.')
    role = _ROLES.get(as_str(value[role_key]).strip().lower())
    if role is None:
        raise FormatError(
            f"{where}: unknown role {value[role_key]!r:.40}. Expected user, assistant, system, developer or tool."
        )
    content_key = _key(value, _CONTENT_KEYS) or "content"
    renamed = {role_key: "role", content_key: "content"}
    message = {renamed.get(key) or str(key): field for key, field in value.items()}
    message["role"] = role
    if "tool_call_id" not in message and (ids := as_list(message.get("tool_call_ids"))):  # SWE-agent's spelling
        message["tool_call_id"] = ids[0]
        del message["tool_call_ids"]
    return message


def _describe(value: Any) -> str:
    if isinstance(value, dict):
        keys = ", ".join(repr(key[:30]) for key in list(value)[:6]) + ", ..." * (len(value) > 6)
        return f"an object with the keys {keys}" if value else "an empty object"
    if isinstance(value, list):
        first = value[0] if value else []
        return "a list" if isinstance(first, list) else f"a list that starts with {_describe(first)}"
    return {str: "a string", bool: "a boolean", type(None): "null"}.get(type(value), "a number")
