"""What Claude ties to the messages before it: signed thinking, citations, and the server's own compaction."""

from collections.abc import Callable, Iterator, Sequence

from threadkeep.wire.anthropic import SERVER_SUMMARY
from threadkeep.wire.blocks import as_json
from threadkeep.wire.message import REMOVE, Message, Path, value_at
from threadkeep.wire.request import Request
from threadkeep.wire.rules.blanks import is_empty
from threadkeep.wire.steps import Step, loop_start, steps_of


def unbound(messages: Sequence[Message], request: Request) -> list[Message]:
    """The messages, valid whatever has changed before them.

    Recent models bind thinking to its prefix, so it goes. Older ones do not, and want it back as it was.
    """
    format = request.format
    if format.name not in ("anthropic", "chat"):
        return list(messages)
    freed = []
    for message in messages:
        changes = dict(_tied(message)) if format.name == "anthropic" else {}
        changes |= dict.fromkeys(_signed(message) if request.model.binds_thinking else (), REMOVE)
        edited = format.edit(message, changes)
        for part in message.parts if changes else ():
            if (
                part.kind == "summary"
                and part.path
                and (tools := value_at(message.item, part.path).get("tool_changes"))
            ):
                freed.append(format.made({"role": "system", "content": tools}, message.index))
        freed += [] if changes and is_empty(edited) else [edited]
    return freed


def with_loop_opening(
    kept: list[Message], given: Sequence[Message], request: Request, clip: Callable[[Message], Message]
) -> list[Message]:
    """With manual thinking a tool loop must open with some. If what is left of it does not, its first step returns."""
    start = loop_start(kept)
    if request.model.binds_thinking or not _is_manual(request) or start == len(kept) or _signed(kept[start]):
        return kept
    end = next((n for n, each in enumerate(given) if (each.index, each.role) == (kept[start].index, "assistant")), 0)
    opening: Step = next(iter(steps_of(given[loop_start(given[: end + 1]) : end])), ())
    return [*kept[:start], *map(clip, opening), *kept[start:]] if opening and _signed(opening[0]) else kept


def _is_manual(request: Request) -> bool:
    """A bare list does not say, and gateways have their own ways to say it, so there we assume that it is."""
    setting = request.field("thinking")
    if isinstance(setting, dict):
        return setting.get("type") == "enabled"
    return request.body is None or request.format.name == "chat"


def _signed(message: Message) -> list[Path]:
    """Only Claude's thinking has a path."""
    return [part.path for part in message.parts if part.kind == "thinking" and part.path]


def _tied(message: Message) -> Iterator[tuple[Path, object]]:
    for part in message.parts:
        if part.kind == "summary" and part.path:
            # The server ignores everything before a compaction block, which would include our checkpoint.
            yield part.path, {"type": "text", "text": f"{SERVER_SUMMARY}\n{part.text}"} if part.text.strip() else REMOVE
        elif part.kind == "text" and part.path and part.path[-1] == "text":
            # Citations number the documents of the whole request.
            citations = as_json(value_at(message.item, part.path[:-1]).get("citations") or "")
            if "document_index" in citations or "search_result_index" in citations:
                yield (*part.path[:-1], "citations"), REMOVE
