"""Builds an Anthropic Messages request from the rows of a log. Any logged value may be missing or of another type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from threadkeep.transcripts.fields import Json, as_dict, as_str, as_time, body, known_times
from threadkeep.transcripts.notes import undone
from threadkeep.transcripts.titles import title_for
from threadkeep.transcripts.transcript import LoggedCall, Transcript
from threadkeep.usage import Usage

# The API requires the field and no log records it. Every model since Claude 3.5 takes this value.
_MAX_TOKENS = 8192
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass
class History:
    """Empty blocks are dropped, and neighbours of one role are joined, as the API asks."""

    messages: list[Json] = field(default_factory=list)
    _times: list[datetime | None] = field(default_factory=list)
    _calls: list[LoggedCall] = field(default_factory=list)
    _compactions: list[int] = field(default_factory=list)
    _model: str = ""

    def user(self, blocks: Iterable[Json], time: Any) -> None:
        self._add("user", blocks, time)

    def assistant(self, blocks: Iterable[Json], time: Any, model: Any = None, usage: Usage | None = None) -> None:
        self._model = as_str(model) or self._model
        if usage and usage.prompt:
            self._calls.append(LoggedCall(len(self.messages), as_time(time), self._model, usage))
        self._add("assistant", blocks, time)

    def compacted(self) -> None:
        self._compactions.append(len(self.messages))

    def transcript(
        self,
        kind: str,
        *,
        id: Any = None,
        title: Any = None,
        project: Any = None,
        system: Any = None,
        delegated: bool = False,
        notes: Iterable[str] = (),
    ) -> Transcript:
        for message in self.messages:
            message["content"].sort(key=lambda block: block["type"] != "tool_result")
        prompt = {"system": system} if as_str(system) else {}
        return Transcript(
            body(self._model, max_tokens=_MAX_TOKENS, **prompt, messages=self.messages),
            kind,
            format="anthropic",
            id=as_str(id) or None,
            title=title_for(self.messages, title),
            times=known_times(self._times),
            notes=(*notes, *undone(len(self._compactions))),
            compactions=tuple(self._compactions),
            calls=tuple(self._calls),
            project=as_str(project),
            delegated=delegated,
        )

    def _add(self, role: str, blocks: Iterable[Json], time: Any) -> None:
        if not (kept := list(filter(None, blocks))):
            return
        if self.messages and self.messages[-1]["role"] == role:
            self.messages[-1]["content"] += kept
        else:
            self.messages.append({"role": role, "content": kept})
            self._times.append(as_time(time))


def text(words: Any) -> Json:
    return {"type": "text", "text": words} if as_str(words).strip() else {}


def injected(words: Any) -> Json:
    """Text that the client put in the user's role, marked so that it is not taken for the user's."""
    inner = as_str(words).strip().removeprefix("<system-reminder>").removesuffix("</system-reminder>").strip("\n")
    # A closing tag inside would make the rest look like the user's own words.
    inner = inner.replace("</system-reminder>", "&lt;/system-reminder>")
    return text(inner and f"<system-reminder>\n{inner}\n</system-reminder>")


def media(media_type: Any, data: Any) -> Json:
    if media_type not in (*_IMAGES, "application/pdf") or not as_str(data):
        return injected(f"[attachment: {as_str(media_type) or 'unknown type'}]")
    source = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "image" if media_type in _IMAGES else "document", "source": source}


def call(id: Any, name: Any, arguments: Any) -> Json:
    return {"type": "tool_use", "id": _identifier(id), "name": _identifier(name), "input": as_dict(arguments)}


def result(id: Any, blocks: Iterable[Json], failed: Any = False) -> Json:
    error = {"is_error": True} if failed else {}
    return {"type": "tool_result", "tool_use_id": _identifier(id), "content": list(filter(None, blocks)), **error}


def _identifier(name: Any) -> str:
    """Other providers allow more characters."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", as_str(name)) or "unnamed"
