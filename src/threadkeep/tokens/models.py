"""What a model's name tells us about it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

Family = Literal["openai", "claude", "gemini", "other"]

_NEWEST = (99, 0)
_FAMILIES: dict[Family, re.Pattern[str]] = {
    # Two digits at most for the minor version, since a date may follow the major one.
    "claude": re.compile(r"claude(?:-(?:[a-z]+-)?(\d+)(?:[-.](\d{1,2})(?!\d))?)?"),
    "gemini": re.compile(r"gemini(?:-(\d+)(?:\.(\d+))?)?"),
    "openai": re.compile(r"(?:^|[/:.])(?:(?:chat)?gpt-(\d)(?:\.?(\d))?|gpt-oss|o\d(?:-|$)|codex-|computer-use-)"),
}


@dataclass(frozen=True)
class Model:
    """A name without a version counts as the family's newest model, which is the strictest and dearest."""

    name: str = ""
    family: Family = "other"
    version: tuple[int, int] = _NEWEST

    @classmethod
    def named(cls, name: str | None, otherwise: Family = "other") -> Model:
        name = (name or "").lower()
        for family, pattern in _FAMILIES.items():
            if match := pattern.search(name):
                major, minor = match.groups()
                return cls(name, family, (int(major), int(minor or 0)) if major else _NEWEST)
        return cls(name, otherwise)

    @property
    def binds_thinking(self) -> bool:
        """Whether a thinking block is refused once anything before it has changed."""
        return self.family != "claude" or self.version >= (5, 1)

    @property
    def has_version(self) -> bool:
        return self.version != _NEWEST

    @property
    def has_template(self) -> bool:
        """Whether it is likely an open model, whose server renders each request through a chat template."""
        return self.family == "other" and bool(self.name)

    def refuses_blank(self, role: str) -> bool:
        """Whether a Chat Completions message with an empty text is an error."""
        if self.family in ("claude", "gemini"):
            return role != "system"
        return role == "assistant" and any(maker in self.name for maker in ("stral", "mixtral", "kimi"))

    @property
    def takes_prefill(self) -> bool:
        """Whether a request may end with an assistant message."""
        return self.family != "claude" or self.version < (4, 6)
