"""Running a benchmark: a folder, a progress bar, resuming, and Ray."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from threadkeep.bench import runs
from threadkeep.bench.calls import CachedModel
from threadkeep.bench.results import Benchmark, CaseResult
from threadkeep.bench.runs import Run
from threadkeep.console import progress, tell
from threadkeep.parallel import ordered_map

Unit = TypeVar("Unit")
ROOT = Path("runs")


@dataclass(frozen=True)
class RunOptions:
    """How any benchmark is run. Each field has a flag."""

    folder: Path | None = None
    """A run that is there already is resumed. By default, a new folder under runs/."""
    seed: int = 0
    ray: str | None = None
    quiet: bool = False

    def model(self, choice: str | None, base_url: str | None = None) -> CachedModel | None:
        """If one is chosen. Its replies are kept in a folder `calls` beside the run's, which other runs share."""
        root = ROOT if self.folder is None else self.folder.resolve().parent
        return CachedModel(choice, base_url, root.resolve() / "calls", sample=str(self.seed)) if choice else None


def execute(
    benchmark: Benchmark,
    units: Mapping[str, Unit],
    work: Callable[[Unit], Sequence[CaseResult]],
    *,
    settings: Mapping[str, Any],
    options: RunOptions,
    notes: Sequence[str] = (),
) -> Run:
    """Calls `work` on each unit that is not done yet, and saves its results. An error stops the run, and keeps it.

    `work` and the units are pickled for Ray, and `work` must not depend on the units before. `settings` is all that
    decides the results, as JSON, with an `inputs.fingerprint` of the data. `notes` are printed with every summary.
    """
    folder = options.folder or _new_folder(benchmark.name)
    run = runs.begin(folder, benchmark, settings, seed=options.seed, planned=len(units), notes=notes)
    todo = [name for name in units if name not in run.done]
    say = (lambda text: None) if options.quiet else tell
    if run.done:
        say(f"Resuming {folder}: {len(run.done)} of {len(units)} are done.")
    try:
        with (
            progress(benchmark.name, len(units), done=len(run.done), quiet=options.quiet) as advance,
            closing(ordered_map(work, [units[name] for name in todo], ray=options.ray)) as outcomes,
        ):
            for name, results in zip(todo, outcomes, strict=True):
                run.add(name, results)
                advance(1)
    except BaseException:
        if run.done:
            again = f"--run {shlex.quote(str(folder))}"
            say(f"Stopped after {len(run.done)} of {len(units)}. To resume, repeat the command with {again}")
        else:
            # Or the command could not be put right and given the same folder.
            (folder / runs.RESULTS).unlink(missing_ok=True)
            (folder / runs.HEAD).unlink(missing_ok=True)
            if options.folder is None:
                folder.rmdir()
        raise
    say(f"Saved in {folder}")
    return run


def _new_folder(name: str) -> Path:
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    runs.make_folder(ROOT)
    for number in count(1):
        folder = ROOT / (stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:  # another run began in the same second
            continue
        except OSError:
            pass  # `begin` meets it again, and says why
        break
    return folder
