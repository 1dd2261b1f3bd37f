"""A line by which a person can tell one conversation from another."""

import re
from collections.abc import Iterable
from typing import Any

from threadkeep.transcripts.fields import as_dict, as_str, texts_of

_WIDTH, _OWN_WIDTH = 70, 200
_INJECTED = re.compile(
    r"\s*+(?:# AGENTS\.md instructions|<(?:system-reminder|environment_context|user_instructions|turn_aborted"
    r"|user_shell_command|subagent_notification|task-notification|skill>|local-command-|ide_))"
)
_MARKUP = re.compile(r"<command-message>[^<]*</command-message>|</?[a-z]+[_-][a-z_-]+>|\x1b\[[\d;]*m")


def is_injected(text: str) -> bool:
    """Whether a client, and not the user, wrote this user-role text."""
    return _INJECTED.match(text) is not None


def title_for(messages: Iterable[Any], own: Any = None) -> str:
    """The conversation's `own` title if it has one, or else the user's first words."""
    if title := _one_line(as_str(own), _OWN_WIDTH):
        return title
    for message in map(as_dict, messages):
        if message.get("role") == "user":
            for text in texts_of(message.get("content") or message.get("parts")):
                if not is_injected(text) and (title := _one_line(text)):
                    return title
    return "(untitled)"


def _one_line(text: str, width: int = _WIDTH) -> str:
    start = _MARKUP.sub(" ", text.lstrip()[: 8 * width])
    if not start.isprintable():
        start = "".join(char if char.isprintable() else " " for char in start)
    line = " ".join(start.split())
    return line if len(line) <= width else line[: width - 3].rstrip() + "..."
