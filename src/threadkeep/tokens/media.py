"""The cost of images, PDFs, sound and video, by each provider's published formula."""

import base64
import io
import logging
import math
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from threadkeep.tokens.models import Model

# An image behind a URL or file id cannot be measured, so it counts as the dearest of these.
_WORST_SIZES = ((2048, 768), (4096, 4096))
_PAGE_SIZE = (1275, 1650)
_PAGE_TEXT = 1500
_PAGES_READ = 5
_BYTES_A_PAGE = 50_000
# Gemini's published tokens a second, and bytes a second at a low bit rate, for a file that does not state its length.
_RECORDINGS = {"audio": (32, 4000), "video": (300, 32_000)}
_UNSEEN_SECONDS = 30

# (part of the name, tokens an image, tokens a tile); the first match wins.
_TILE_PRICES = (("4o-mini", 2833, 5667), ("gpt-5", 70, 140), ("o1", 75, 150), ("o3", 75, 150), ("", 85, 170))
_PATCH_PRICES = (("o4-mini", 1.72), ("4o-mini", 0.0), ("-mini", 1.62), ("-nano", 2.46))


class Media(NamedTuple):
    """`data` is base64 or a data: URL, and empty where the content lives at an `address`."""

    kind: Literal["image", "document", "audio", "video"]
    data: str = ""
    detail: str = "auto"
    address: str = ""


def media_tokens(media: Media, model: Model, count: Callable[[str], int]) -> int:
    content = _decode(media.data)
    if media.kind in _RECORDINGS:
        tokens, low_rate = _RECORDINGS[media.kind]
        seconds = _seconds(content) or len(content) / low_rate or _UNSEEN_SECONDS
        return max(100, math.ceil(seconds * tokens))
    if media.kind == "document":
        return _document(content, model, count)
    size = _image_size(content)
    return max(image_tokens(*each, model, media.detail) for each in ([size] if size else _WORST_SIZES))


def image_tokens(width: int, height: int, model: Model, detail: str = "auto") -> int:
    if model.family == "claude":
        return _claude(width, height, model)
    if model.family == "gemini":
        return _gemini(width, height, model)
    if model.family == "openai":
        return _openai(width, height, model, detail)
    return max(_claude(width, height, model), _tiles(width, height, 85, 170))


def _patches(width: float, height: float, side: int) -> int:
    return math.ceil(width / side) * math.ceil(height / side)


def _claude(width: int, height: int, model: Model) -> int:
    edge, most = (2576, 4784) if model.version >= (4, 7) else (1568, 1600)
    scale = min(1, edge / max(width, height))
    by_area = math.ceil(width * height * scale**2 / 750)
    return min(most, max(by_area, _patches(width * scale, height * scale, 28))) + 4


def _gemini(width: int, height: int, model: Model) -> int:
    scale = min(1, 3072 / max(width, height))
    side = max(256, min(768, int(min(width, height) * scale / 1.5)))
    tiles = 1 if max(width, height) <= 384 else _patches(width * scale, height * scale, side)
    return max(258 * tiles, 1120 if model.version >= (3, 0) else 0)


def _openai(width: int, height: int, model: Model, detail: str) -> int:
    price = next((price for part, price in _PATCH_PRICES if part in model.name), 0.0)
    if model.name.rpartition("/")[2].startswith("gpt") and model.version >= (5, 2):
        most = {"low": 256, "high": 2500}.get(detail, 10_000)
        return math.ceil(min(most, _patches(width, height, 32)) * (price or 1.2))
    if price:
        return math.ceil(min(1536, _patches(width, height, 32)) * price)
    base, tile = next((base, tile) for part, base, tile in _TILE_PRICES if part in model.name)
    return base if detail == "low" else _tiles(width, height, base, tile)


def _tiles(width: int, height: int, base: int, tile: int) -> int:
    scale = min(1, 2048 / max(width, height), 768 / min(width, height))
    return base + tile * _patches(max(1, round(width * scale)), max(1, round(height * scale)), 512)


def _decode(data: str) -> bytes:
    try:
        encoded = data.partition(",")[2] if data.startswith("data:") else data
        return base64.b64decode(encoded.replace("-", "+").replace("_", "/") + "==")  # Google's SDK is URL-safe
    except ValueError:
        return b""


def _seconds(content: bytes) -> float:
    """The length that a WAV or MP4 file states, or 0."""
    with suppress(struct.error, ZeroDivisionError):
        if content[8:16] == b"WAVEfmt ":
            return len(content) / int(struct.unpack_from("<I", content, 28)[0])
        if content[4:8] == b"ftyp" and (header := content.find(b"mvhd\0")) > 0:
            per_second, length = struct.unpack_from(">II", content, header + 16)
            return float(length / per_second)
    return 0


def _image_size(content: bytes) -> tuple[int, int] | None:
    import imagesize

    try:
        width, height = imagesize.get(io.BytesIO(content))
    except (ValueError, struct.error):
        return None
    return (width, height) if min(width, height) > 0 else None


def _document(content: bytes, model: Model, count: Callable[[str], int]) -> int:
    """Providers send each page of a PDF twice: as its text and as a picture."""
    if content and b"%PDF" not in content[:1024]:
        return count(content.decode(errors="replace"))
    pages, text = _pages(content, count)
    return pages * (text + image_tokens(*_PAGE_SIZE, model, "high"))


def _pages(pdf: bytes, count: Callable[[str], int]) -> tuple[int, int]:
    """The number of pages, and the tokens on the fullest of a few of them."""
    import pypdf

    log = logging.getLogger("pypdf")
    if not log.handlers:  # or its remarks on sloppy files land on stderr
        log.addHandler(logging.NullHandler())
    try:
        pages = pypdf.PdfReader(io.BytesIO(pdf)).pages
        sample = range(0, len(pages), math.ceil(len(pages) / _PAGES_READ))
        return len(pages), max(count(pages[n].extract_text()) for n in sample)
    except Exception:  # noqa: BLE001 - a damaged PDF can raise anything, and is the provider's to refuse
        return max(1, len(pdf) // _BYTES_A_PAGE), _PAGE_TEXT
