"""Which of an application's users a request is for."""

from __future__ import annotations

from collections.abc import Mapping


def end_user(body: object) -> str:
    """The user that the request names to its provider, or "" if it names none."""
    if not isinstance(body, Mapping):
        return ""
    metadata = body.get("metadata")
    names = body.get("safety_identifier"), body.get("user"), isinstance(metadata, Mapping) and metadata.get("user_id")
    return next((str(name) for name in names if name), "")
