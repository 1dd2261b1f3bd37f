"""Files that a benchmark is asked to write beside its run."""

import json
from collections.abc import Iterable
from pathlib import Path

from threadkeep.bench.runs import make_folder
from threadkeep.errors import UsageError
from threadkeep.files import write_file


def prepare(outputs: Iterable[Path | None], *sources: Path | None) -> None:
    """Finds fault before the work and not after it."""
    taken = {source.resolve() for source in sources if source}
    for path in filter(None, outputs):
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a directory.")
        if path.resolve() in taken:
            raise UsageError(f"{path} is named twice, as the input or as another output. Choose another file.")
        taken.add(path.resolve())
        make_folder(path.parent)


def write_rows(path: Path, rows: Iterable[object]) -> None:
    write_file(path, (f"{json.dumps(row)}\n".encode() for row in rows))
