"""How a message is recognised when a client sends it again."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import accumulate

from threadkeep.wire import Message

ROOT = b""
_SIZE = 16


def content_hash(key: bytes, pieces: Sequence[Message]) -> bytes:
    """Of what a message says. Clients change the rest between requests: breakpoints, empty fields, old thinking."""
    fields = [pieces[0].role, str(pieces[0].item.get("name") or "")]
    parts = [part for piece in pieces for part in piece.parts]
    for part in [part for part in parts if part.kind != "thinking"] or parts:
        if part.text or part.kind != "text":
            fields += (part.kind, part.id or "", part.name, part.text)
        if part.kind in ("media", "thinking", "summary"):
            fields.append(part.media.data or part.media.address if part.media else str(part.hidden))
    # Lengths keep one field from running into the next.
    data = f"{[len(field) for field in fields]}{''.join(fields)}".encode(errors="surrogatepass")
    return blake2b(data, key=key, digest_size=_SIZE).digest()


def chains(contents: Iterable[bytes], start: bytes = ROOT) -> list[bytes]:
    """For each message, a hash of it and of everything before it."""
    return list(
        accumulate(contents, lambda chain, content: blake2b(chain + content, digest_size=_SIZE).digest(), initial=start)
    )[1:]


def common_start(these: Sequence[object], those: Sequence[object]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(these, those, strict=False)) if a != b)
    return next(differing, min(len(these), len(those)))
