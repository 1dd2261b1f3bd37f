"""Marks what a thread adds to a request, so that it can tell its own text when a client sends that back."""

import re
from dataclasses import dataclass
from hashlib import blake2b

from threadkeep.compaction.checkpoint import defused

SIGNATURE_TOKENS = 20

_TAG = "<threadkeep-"
# Neither holds a tag of ours, so the search for its end stops at the next one.
_BODY = r"((?:[^<]++|<(?!/?threadkeep))*+)"
_NOTE = re.compile(rf"<threadkeep-memory id=(\w{{6}})>{_BODY}</threadkeep-memory>\n*")
_CHECKPOINT = re.compile(
    r"\A<threadkeep-checkpoint [^>\n]{0,80} id=(\d{1,15})\.(\d{1,9})\.(\w{6})>" rf"{_BODY}</threadkeep-checkpoint>\n*"
)

ViewId = tuple[int, int]
"""A view's anchor, and the view that it was made from."""


@dataclass(frozen=True)
class Signer:
    key: bytes
    thread: str = ""

    def note(self, text: str) -> str:
        body = f"\n{defused(text)}\n"
        return f"<threadkeep-memory id={self._mark(body)}>{body}</threadkeep-memory>" if text else ""

    def checkpoint(self, text: str, view: ViewId) -> str:
        """Anything but a checkpoint comes back as it is."""
        if not text.startswith(f"{_TAG}checkpoint "):
            return text
        return text.replace(">", f" id={view[0]}.{view[1]}.{self._mark(self.thread, *view)}>", 1)

    def opened(self, text: str) -> tuple[str, ViewId | None]:
        """The text without our notes and checkpoint, and the view that the checkpoint belongs to."""
        if _TAG not in text:
            return text, None
        view, match = None, _CHECKPOINT.match(text)
        if match and match[3] == self._mark(self.thread, int(match[1]), int(match[2])):
            text, view = text[match.end() :], (int(match[1]), int(match[2]))
        return _NOTE.sub(lambda note: "" if note[1] == self._mark(note[2]) else note[0], text), view

    def _mark(self, *parts: object) -> str:
        return blake2b(ascii(parts).encode(), key=self.key, digest_size=3).hexdigest()
