"""The scope that a project's sessions share."""

import hashlib
import os

_LONGEST_PATH = 400


def project_scope(folder: str) -> str:
    """The folder's real path, or a hash of it if that cannot be a scope's name."""
    path = os.path.realpath(folder)
    if path.isprintable() and len(path) <= _LONGEST_PATH:
        return path
    return f"project-{hashlib.sha256(os.fsencode(path)).hexdigest()[:32]}"
