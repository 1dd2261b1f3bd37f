"""Which of an application's users a request is for."""

from collections.abc import Mapping


def end_user(*bodies: object) -> str:
    """The user that a request, or the settings that it is built from, names to its provider. "" if none."""
    for body in bodies:
        if isinstance(body, Mapping):
            metadata = body.get("metadata")
            by_metadata = metadata.get("user_id") if isinstance(metadata, Mapping) else None
            if name := body.get("safety_identifier") or body.get("user") or by_metadata:
                return str(name)
            if name := end_user(body.get("extra_body")):
                return name
    return ""
