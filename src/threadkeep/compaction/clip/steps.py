"""Makes one oversized step smaller, and leaves its calls and results in place."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from threadkeep.compaction.clip import clip
from threadkeep.tokens import Media
from threadkeep.wire import REMOVE, Message, Meter, Part, Path, Step
from threadkeep.wire.blocks import as_json, strings
from threadkeep.wire.message import edited, value_at

_LEAST = 24  # tokens of a clipped text: a marker and a few words
_BESIDE_MEDIA = 150  # tokens that each text keeps before a picture may stay
_LONG_ARGUMENT, _MANY_ARGUMENTS = 200, 2000  # characters of one string, and of all the short ones
ASK_THE_USER = "Ask the user if you need the rest."
_HINTS = {
    "result": "Run the tool again for the part you need.",
    "call": "The tool received all of it.",
    "user": ASK_THE_USER,
}


class Focus(NamedTuple):
    """What a clip should keep, and what its marker says on how to get the rest if the caller knows a way."""

    query: str = ""
    keep: Sequence[str] = ()
    hint: Callable[[Message], str] = lambda message: ""


class _Piece(NamedTuple):
    """Something that can give way. `inner` leads to a string inside a call's JSON arguments, or to all of them."""

    message: Message
    part: Part
    text: str
    tokens: int
    inner: Path | None = None


def smallest(step: Step, meter: Meter) -> int:
    """The fewest tokens that `shrink` can promise."""
    return meter.messages(step) - sum(max(0, piece.tokens - _LEAST) for piece in _pieces(step, meter))


def shrink(step: Step, tokens: int, meter: Meter, focus: Focus) -> Step | None:
    """The step within `tokens`, or None if even its bare calls and results take more."""
    size = meter.messages(step)
    if size <= tokens:
        return step
    pieces = _pieces(step, meter)
    room = tokens - (size - sum(piece.tokens for piece in pieces))
    for _ in range(4):  # tokens do not add up exactly across a join
        shares = _shares(pieces, room)
        if shares is None:
            break
        cut = [(piece, share) for piece, share in zip(pieces, shares, strict=True) if share < piece.tokens]
        shrunk = tuple(_cut(message, cut, step, meter, focus) for message in step)
        if (excess := meter.messages(shrunk) - tokens) <= 0:
            return shrunk
        room -= excess
    return None


def question_in(request: str) -> str:
    """A question about pasted material is at one end of it."""
    lines = request.strip().splitlines() or [""]
    return request if len(request) < 1000 else f"{lines[0][:200]} {lines[-1][-300:]}"


def fair_shares(wants: Sequence[int], room: int) -> list[int]:
    """The small get what they want, and the large share the rest equally."""
    shares = list(wants)
    for left, n in zip(range(len(wants), 0, -1), sorted(range(len(wants)), key=wants.__getitem__), strict=True):
        shares[n] = min(wants[n], max(0, room) // left)
        room -= shares[n]
    return shares


def media_marker(media: Media) -> str:
    return f"[threadkeep: {media.kind} left out to save context]"


def _pieces(step: Step, meter: Meter) -> list[_Piece]:
    pieces = []
    for message in step:
        for part in (part for part in message.parts if part.path is not None):
            if part.kind == "call" and isinstance(arguments := part.arguments, dict | list):
                long = [(path, text) for path, text in strings(arguments) if len(text) > _LONG_ARGUMENT]
                if len(part.text) - sum(len(text) for _, text in long) > max(_MANY_ARGUMENTS, len(part.text) // 2):
                    pieces.append(_Piece(message, part, part.text, meter.text(part.text), ()))
                else:
                    pieces += [_Piece(message, part, text, meter.text(_escaped(text)), path) for path, text in long]
            elif part.kind == "call":
                is_json = arguments != part.text  # such as a string that was encoded twice, which must stay JSON
                pieces.append(_Piece(message, part, part.text, meter.text(part.text), () if is_json else None))
            elif part.kind in ("text", "document", "result") or _is_indivisible(part):
                pieces.append(_Piece(message, part, part.text, meter.part(part)))
    return pieces


def _is_indivisible(part: Part) -> bool:
    """A picture, or what a tool that the provider ran has fetched."""
    return bool(part.media) or (part.kind == "other" and part.name.endswith("_tool_result") and not part.sets)


def _shares(pieces: list[_Piece], room: int) -> list[int] | None:
    """What is indivisible stays whole or goes, the newest first in line. Texts share what is left."""
    wants = [min(piece.tokens, _LEAST) if _is_indivisible(piece.part) else piece.tokens for piece in pieces]
    if sum(min(want, _LEAST) for want in wants) > room:
        return None
    spare = room - sum(min(want, _BESIDE_MEDIA) for want in wants)
    whole = {}
    for n in reversed(range(len(pieces))):
        if _is_indivisible(pieces[n].part) and pieces[n].tokens - wants[n] <= spare:
            spare -= pieces[n].tokens - wants[n]
            whole[n], wants[n] = pieces[n].tokens, 0
    return [whole.get(n, share) for n, share in enumerate(fair_shares(wants, room - sum(whole.values())))]


def _cut(message: Message, cuts: list[tuple[_Piece, int]], step: Step, meter: Meter, focus: Focus) -> Message:
    query, keep, given = focus.query, focus.keep, focus.hint(message)
    format = meter.request.format
    changes: dict[Path, Any] = dict(_without_fetched(message, {p.part.id for p, _ in cuts if p.part.kind == "other"}))
    arguments: dict[Part, dict[Path, object]] = {}
    for piece, share in cuts:
        part = piece.part
        if piece.message is not message or part.path is None or part.kind == "other":
            continue
        if part.media:
            changes[part.path] = format.text_block(media_marker(part.media), message)
        elif piece.inner == ():
            arguments[part] = {(): _clipped_tree(piece.text, share, meter, query)}
        elif piece.inner is None:
            is_output = message.role == "user" and step[0].role == "assistant"
            hint = given or _HINTS.get("result" if is_output else part.kind) or _HINTS.get(message.role, "")
            changes[part.path] = clip(piece.text, share, meter.text, query=query, keep=keep, hint=hint) or "…"
        else:
            clipped = clip(piece.text, share, lambda text: meter.text(_escaped(text)), query=query, hint=_HINTS["call"])
            arguments.setdefault(part, {})[piece.inner] = clipped
    for part, inner in arguments.items():
        assert part.path is not None
        value = edited(part.arguments, inner)
        changes[part.path] = as_json(value) if isinstance(value_at(message.item, part.path), str) else value
    return format.edit(message, changes)


def _without_fetched(message: Message, ids: set[str | None]) -> Iterator[tuple[Path, object]]:
    """A provider's own call goes with its result, and so do the citations that point into that."""
    for part in message.parts if ids and message.role == "assistant" else ():
        if part.kind == "other" and part.path and part.id in ids:
            yield part.path, {"type": "text", "text": f"[threadkeep: {part.name} left out to save context]"}
        elif part.kind == "text" and part.path and len(part.path) > 2:
            yield (*part.path[:-1], "citations"), REMOVE


def _clipped_tree(text: str, tokens: int, meter: Meter, query: str) -> object:
    """Arguments must stay a JSON object."""
    with suppress(ValueError):
        if isinstance(
            value := json.loads(clip(text, tokens * 4 // 5, meter.text, query=query, hint=_HINTS["call"])), dict
        ):
            return value
    return {"note": "[threadkeep: arguments left out]"}


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
