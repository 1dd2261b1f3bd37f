"""Empty messages, blocks and lists. Providers differ in which of them they refuse."""

from threadkeep.wire.message import REMOVE, Message, Part, Path
from threadkeep.wire.request import Request

# With a value in any other field, a message may mean something that we do not know of.
_SAY_NOTHING = {"role", "content", "parts", "name", "id", "type", "status", "phase", "cache_control", "clear_at"}


def without_blanks(messages: list[Message], request: Request, repairs: list[str]) -> list[Message]:
    kept = []
    last = next((each for each in reversed(messages) if not (each.role == "assistant" and is_empty(each))), None)
    is_last = last is None
    for message in messages:
        if len(message.parts) == 1 and not _is_blank(message.parts[0]) and "tool_calls" not in message.item:
            kept.append(message)
        elif is_empty(message) and (is_last or _is_refused(message, request)):
            repairs.append(f"Removed message {message.index}, which was empty.")
        else:
            changes = _inside(message, request.format.name)
            repairs += [f"Mended an empty block or list in message {message.index}."] * bool(changes)
            kept.append(request.format.edit(message, changes))
        # An empty reply at the end was interrupted, and would ask the model to continue nothing.
        is_last = is_last or message is last
    return kept


def is_empty(message: Message) -> bool:
    if message.role == "tool" or not all(map(_is_blank, message.parts)):
        return False
    return not any(value for key, value in message.item.items() if key not in _SAY_NOTHING)


def _is_refused(message: Message, request: Request) -> bool:
    if request.format.name == "anthropic":
        return True
    if request.format.name == "chat":
        return not message.parts or request.model.refuses_blank(message.role)
    return not message.parts and (request.format.name == "gemini" or message.item.get("content") is None)


def _inside(message: Message, format: str) -> dict[Path, object]:
    if format == "anthropic":
        # A block is an object with a text, or a bare string in a list.
        paths = [part.path for part in message.parts if part.path and _is_blank(part)]
        return {path[:-1] if path[-1] == "text" else path: REMOVE for path in paths if path[-1] != "content"}
    if format == "chat" and message.item.get("tool_calls") == []:
        return {("tool_calls",): REMOVE}
    if format == "chat" and message.role == "tool" and message.item.get("content") in (None, []):
        return {("content",): ""}
    return {}


def _is_blank(part: Part) -> bool:
    return part.kind in ("text", "result") and (not part.text or part.text.isspace())
