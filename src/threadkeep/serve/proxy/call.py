"""A model call as it came, and as it goes upstream."""

import gzip
import io
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import zstandard

from threadkeep.compaction.report import Report
from threadkeep.errors import FormatError
from threadkeep.memory.memory import Memory
from threadkeep.memory.threads.thread import ModelCall
from threadkeep.serve.proxy.access import Caller
from threadkeep.serve.proxy.clients import Purpose
from threadkeep.serve.proxy.refusal import too_large
from threadkeep.wire import Item


@dataclass(frozen=True)
class ClientCall:
    body: bytes
    format: str
    caller: Caller
    model: str | None = None
    """If the path names it."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def is_signed(self) -> bool:
        return self.headers.get("authorization", "").startswith("AWS4-")

    def parsed(self, most_bytes: int) -> Item:
        encoding, source = self.headers.get("content-encoding", "identity").strip().lower(), io.BytesIO(self.body)
        try:
            if encoding == "gzip":
                data = gzip.GzipFile(fileobj=source).read(most_bytes + 1)
            elif encoding == "zstd":
                data = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True).read(most_bytes + 1)
            elif encoding == "identity":
                data = self.body
            else:
                raise FormatError("Its body is compressed, but not with gzip or zstd.")
        except (OSError, EOFError, zlib.error, zstandard.ZstdError):
            raise FormatError(f"Its body is not valid {encoding}.") from None
        if len(data) > most_bytes:
            raise too_large(most_bytes)
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise FormatError("Its body is not a JSON object.")
        return body

    def request_in(self, body: Item) -> Item:
        """With a Google login, Gemini CLI wraps its request in another object."""
        inner = body.get("request")
        return inner if self.format == "gemini" and isinstance(inner, dict) else body


@dataclass(frozen=True)
class Fitted:
    changed: bytes | None = None
    """The body to send in place of the client's. It is not compressed."""
    report: Report | None = None
    turn: ModelCall | None = None
    tokens_before: int = 0
    unfitted: str | None = None
    """Why the budget is not kept."""
    purpose: Purpose = field(default_factory=Purpose)
    model: str = ""
    own_memory: Memory | None = None
    """Where its conversation is kept, if that shares no scope with others."""

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        said: dict[str, object] = {"mode": "thread" if self.turn else "stateless" if self.report else "untouched"}
        if self.report:
            said["tokens-before"], said["tokens-after"] = self.tokens_before, self.report.tokens_after
            said["budget"], said["compacted"] = self.report.budget, str(self.report.compacted).lower()
        if self.unfitted:
            said["unfitted"] = self.unfitted[:300].encode("unicode_escape").decode().strip()
        return [(f"x-threadkeep-{name}".encode(), str(value).encode()) for name, value in said.items()]
