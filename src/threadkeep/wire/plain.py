"""SDK objects as plain JSON values, without touching the caller's."""

from collections.abc import Iterable, Mapping
from typing import Any

from threadkeep.errors import FormatError
from threadkeep.limits import MAX_DEPTH

_SCALARS = (str, int, float, bool, type(None))


def plain(value: Any, depth: int = 0) -> Any:
    """The value itself if it is plain throughout, and otherwise a plain copy."""
    if isinstance(value, _SCALARS):
        return value
    if depth > MAX_DEPTH:
        raise FormatError(f"it is nested more than {MAX_DEPTH} levels deep, which is the limit")
    if isinstance(value, dict):
        changed = {
            key: new for key, old in value.items() if type(old) is not str and (new := plain(old, depth + 1)) is not old
        }
        return value | changed if changed else value
    if isinstance(value, list | tuple):
        values = [plain(old, depth + 1) for old in value]
        return value if isinstance(value, list) and _same(values, value) else values
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return plain(_dump(value), depth + 1)
    return plain(dict(value), depth) if isinstance(value, Mapping) else value


def _same(these: Iterable[object], those: Iterable[object]) -> bool:
    return all(a is b for a, b in zip(these, those, strict=True))


def _dump(model: Any) -> Any:
    """As the SDKs serialise their own objects: only the fields that were set, less those meant for the client."""
    dumped = model.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude=getattr(model, "__api_exclude__", None), warnings=False
    )
    # An object built by hand may leave its fixed `type` or `role` unset.
    return {key: fixed for key in ("type", "role") if isinstance(fixed := getattr(model, key, None), str)} | dumped
