"""Content blocks as parts. The providers' block types don't clash, so one reader serves them all."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from threadkeep.errors import FormatError
from threadkeep.tokens import Media
from threadkeep.wire.message import Item, Kind, Part, Path

TEXT_TYPES = ("text", "input_text", "output_text")
_MEDIA_TYPES = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), "image"),
    **dict.fromkeys(("audio", "audio_url", "input_audio"), "audio"),
    **dict.fromkeys(("video", "video_url", "input_video"), "video"),
}
_SOURCE_KEYS = ("data", "file_data", "url", "image_url", "audio_url", "video_url")
_DOCUMENT_TYPES = ("document", "file", "input_file")
_UNSEEN_KEYS = ("type", "id", "status", "cache_control")


def read_content(content: object, path: Path, kind: Kind = "text") -> list[Part]:
    """The parts of a string or a list of blocks; its text becomes parts of the given kind."""
    if isinstance(content, str):
        return [Part(kind, content, path)]
    if content is None:
        return []
    if not isinstance(content, list):
        raise FormatError(f"its {path[-1]} is {json_type(content)}, not a string or a list of blocks")
    return [part for n, block in enumerate(content) for part in read_block(block, (*path, n), kind)]


def read_block(block: object, path: Path, kind: Kind = "text") -> list[Part]:
    if isinstance(block, str):
        return [Part(kind, block, path)]
    if not isinstance(block, dict):
        raise FormatError(f"one of its blocks is {json_type(block)}, not an object")
    block_type = block.get("type", "text" if "text" in block else None)
    if block_type in TEXT_TYPES:
        return [Part(kind, string(block, "text"), (*path, "text"))]
    if isinstance(block_type, str) and block_type in _MEDIA_TYPES:
        return [Part("media", path=path, media=_media(_MEDIA_TYPES[block_type], block))]
    if block_type in _DOCUMENT_TYPES:
        return _document(block, path)
    if block_type == "search_result":
        labels = Part("other", f"{block.get('title')} {block.get('source')}", name=block_type)
        return [*read_content(block.get("content"), (*path, "content"), "document"), labels]
    if block_type == "thinking":  # Mistral's, which is a list of chunks and is not signed
        return [Part("thinking", "".join(text for at, text in strings(block.get("thinking")) if at[-1:] != ("type",)))]
    if block_type == "compaction" and not block.get("content"):  # an encrypted one, as an adapter passes it on
        return [Part("summary", hidden=hidden_tokens(block.get("encrypted_content")))]
    if block_type == "encrypted_content":
        return [Part("other", name=block_type, hidden=len(string(block, block_type)) // 4)]
    return [opaque(block, path)]


def read_result(content: object, path: Path, call_id: str, *, error: bool = False) -> list[Part]:
    """A result has at least one part, and its first names the call."""
    if isinstance(content, dict):
        parts = read_block(content, path, "result")
        parts = [part._replace(path=None) for part in parts]  # nothing else may stand in its place
    else:
        parts = read_content(content, path, "result")
    return [part._replace(id=call_id, error=error) for part in parts or [Part("result")]]


def opaque(block: Item, path: Path | None = None) -> Part:
    """Something that we count and pass on, but do not look into."""
    seen = {key: value for key, value in block.items() if key not in _UNSEEN_KEYS}
    return Part("other", as_json(seen), path, name=str(block.get("type", "")))


def as_json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def strings(value: object, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Every string inside a JSON value, with the way to it."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings(inner, (*path, key))


def string(holder: Item, key: str) -> str:
    """A field that must be a string if it is there."""
    value = holder.get(key)
    if not isinstance(value, str | None):
        raise FormatError(f"its {key} is {json_type(value)}, not a string")
    return value or ""


def either_case(holder: Item, key: str) -> str:
    """A key in camel case, or in snake case if that is how `holder` has it."""
    return key if key in holder or (snake := _snake_case(key)) not in holder else snake


@cache
def _snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)


def hidden_tokens(encrypted: object) -> int:
    """Recorded exchanges show an envelope of some 900 characters, then 4.5 or more to a token."""
    return max(0, len(encrypted) - 600) // 4 if isinstance(encrypted, str) else 0


def json_type(value: object) -> str:
    names = {dict: "an object", list: "a list", str: "a string", int: "a number", float: "a number", type(None): "null"}
    return names.get(type(value), f"a {type(value).__name__}")


def _document(block: Item, path: Path) -> list[Part]:
    source = block.get("source")
    if isinstance(source, dict) and source.get("type") in ("text", "content"):
        key = "data" if source["type"] == "text" else "content"
        labels = Part("other", f"{block.get('title') or ''} {block.get('context') or ''}", name="document")
        return [*read_content(source.get(key), (*path, "source", key), "document"), labels]
    return [Part("media", path=path, media=_media("document", block))]


def _media(kind: Any, block: Item) -> Media:
    holder = next((value for key, value in block.items() if isinstance(value, dict) and key not in _UNSEEN_KEYS), block)
    data = next((holder[key] for key in _SOURCE_KEYS if holder.get(key)), "")
    inline = isinstance(data, str) and not data.startswith(("http://", "https://", "gs://"))
    detail = str(holder.get("detail") or "auto")
    return Media(kind, data, detail) if inline and data else Media(kind, "", detail, str(data or holder.get("file_id")))
