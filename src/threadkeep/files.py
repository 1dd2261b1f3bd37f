"""Writing a file without losing the one that is there."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from threadkeep.errors import UsageError


def write_file(path: Path, chunks: Iterable[bytes], *, private: bool = False) -> None:
    """A failed write leaves the old file as it was. With `private`, a new one is for its owner alone."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                file.writelines(chunks)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            new = Path(folder, target.name)
            new.touch(0o600 if private else 0o666)
            with new.open("wb") as file:
                file.writelines(chunks)
            if target.exists():
                shutil.copymode(target, new)
            new.replace(target)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
