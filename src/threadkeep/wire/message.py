"""One view of a message for all providers. It points into the original, so unknown fields survive edits."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from threadkeep.tokens import Media

Item = dict[str, Any]
Path = tuple[str | int, ...]
Role = Literal["system", "user", "assistant", "tool"]
Kind = Literal["text", "document", "call", "result", "thinking", "media", "summary", "other"]

REMOVE = object()
"""As the new value in an edit: take out what is there."""

DEFINES = "defines "
"""Opens a name in `Part.sets` if later items may refer to what this one sets."""


class Part(NamedTuple):
    """A piece of a message.

    `path` leads to the string of a text, document or result, to a call's arguments, and to the whole block
    of the rest. It is None where nothing may be changed. `id` ties a result to its call. A `summary` is a
    provider's own compaction; `hidden` estimates the tokens of encrypted content.

    `sets` names the changes that it makes to tools or settings: a later part with the same name makes it redundant.
    `loads` names the deferred tools that it brings into the prompt. A call that `is_open` may stay unanswered, and
    after such a result more may come.
    """

    kind: Kind
    text: str = ""
    path: Path | None = None
    id: str | None = None
    name: str = ""
    error: bool = False
    media: Media | None = None
    hidden: int = 0
    sets: tuple[str, ...] = ()
    loads: tuple[str, ...] = ()
    is_open: bool = False

    @property
    def arguments(self) -> Any:
        """A call's arguments, decoded if they are JSON."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return self.text


@dataclass(slots=True, eq=False)
class Message:
    """A message or Responses item, never changed once made. Each tool result is a message of its own.

    `index` is its place in the request as given, or None if we wrote it. `original` is what the caller
    gave, such as an SDK object, for as long as it can be sent back as it came.
    """

    role: Role
    parts: tuple[Part, ...]
    item: Item
    index: int | None = None
    original: object = None

    @property
    def text(self) -> str:
        """What was said or returned, without calls and thinking."""
        if len(self.parts) == 1 and self.parts[0].kind == "text":
            return self.parts[0].text
        return "\n".join(part.text for part in self.parts if part.kind in ("text", "document", "result"))

    @property
    def calls(self) -> list[Part]:
        if len(self.parts) == 1 and self.parts[0].kind != "call":  # the commonest case, in a third of the time
            return []
        return [part for part in self.parts if part.kind == "call"]

    @property
    def answers(self) -> str | None:
        """The id of the call that this is the result of."""
        return self.parts[0].id if self.role == "tool" else None

    @property
    def is_reference(self) -> bool:
        """Whether it only names an item that the provider has stored."""
        return len(self.parts) == 1 and self.parts[0].name == "item_reference"

    def answering(self, id: str | None) -> Message:
        """This result under another id. The item stays as it is."""
        if all(part.id == id for part in self.parts):
            return self
        return replace(self, parts=tuple(part._replace(id=id) for part in self.parts))

    def follows(self, before: Message) -> bool:
        """Whether the caller sent the two side by side."""
        return self.index is not None and before.index == self.index - 1

    def has(self, kind: Kind) -> bool:
        return self.parts[0].kind == kind if len(self.parts) == 1 else any(part.kind == kind for part in self.parts)


def value_at(item: Any, path: Path) -> Any:
    for key in path:
        item = item[key]
    return item


def edited(item: Any, changes: Mapping[Path, object]) -> Any:
    """A copy of `item` with new values at these paths. Whatever is not on such a path is shared."""
    if () in changes:
        return changes[()]
    below: dict[str | int, dict[Path, object]] = {}
    for path, value in changes.items():
        below.setdefault(path[0], {})[path[1:]] = value
    if isinstance(item, list):
        values = (edited(value, below[n]) if n in below else value for n, value in enumerate(item))
        return [value for value in values if value is not REMOVE]
    merged = item | {key: edited(item.get(key), inner) for key, inner in below.items()}
    return {key: value for key, value in merged.items() if value is not REMOVE}
