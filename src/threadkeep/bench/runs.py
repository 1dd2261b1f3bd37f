"""A run on disk: run.json says what was run, and results.jsonl gains a line as each unit of work ends."""

import json
import math
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadkeep.bench.inputs import parse_json, read_json
from threadkeep.bench.results import Benchmark, CaseResult, Curve, Metric
from threadkeep.errors import FormatError, UsageError
from threadkeep.files import write_file
from threadkeep.transcripts.decoding import read_text

HEAD, RESULTS = "run.json", "results.jsonl"


@dataclass
class Run:
    folder: Path
    benchmark: Benchmark
    settings: dict[str, Any]
    """All that decides the results."""
    seed: int
    planned: int
    """Units of work. Fewer are `done` if the run was cut short."""
    about: dict[str, Any]
    """When, where and with what it was run, and the benchmark's `notes` for the reader."""
    done: dict[str, list[CaseResult]] = field(default_factory=dict)

    @property
    def results(self) -> list[CaseResult]:
        return [result for results in self.done.values() for result in results]

    @property
    def notes(self) -> list[str]:
        unfinished = f"Unfinished: {len(self.done)} of {self.planned} units of work are done."
        return [*map(str, self.about.get("notes", [])), *[unfinished] * (len(self.done) < self.planned)]

    def add(self, unit: str, results: Sequence[CaseResult]) -> None:
        line = json.dumps({"unit": unit, "results": [asdict(result) for result in results]}, allow_nan=False)
        try:
            with (self.folder / RESULTS).open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
        except OSError as error:
            raise UsageError(f"Cannot write {self.folder / RESULTS}: {error.strerror}.") from None
        # Read back, so that a fresh run holds just what a resumed one does.
        self.done[unit] = [_result(each) for each in json.loads(line)["results"]]


def begin(
    folder: Path, benchmark: Benchmark, settings: Mapping[str, Any], *, seed: int, planned: int, notes: Sequence[str]
) -> Run:
    """A new run in `folder`, or the one that is there if it has the same settings."""
    plain = json.loads(json.dumps(settings, default=str))
    if (folder / HEAD).exists():
        return _resume(load(folder), benchmark, plain, seed)
    if (folder / RESULTS).exists():
        raise UsageError(f"{folder} holds a {RESULTS} but no {HEAD}. Choose another folder.")
    make_folder(folder)
    about = {
        "threadkeep": version("threadkeep"),
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "python": platform.python_version(),
        "notes": list(notes),
    }
    head = {"benchmark": asdict(benchmark), "settings": plain, "seed": seed, "planned": planned, "about": about}
    write_file(folder / HEAD, [json.dumps(head, indent=2).encode(), b"\n"])
    return Run(folder, benchmark, plain, seed, planned, about)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot make the folder {folder}: {error.strerror}.") from None


def _resume(run: Run, benchmark: Benchmark, settings: dict[str, Any], seed: int) -> Run:
    old = run.settings | {"benchmark": (run.benchmark.name, run.benchmark.version), "seed": run.seed}
    new = settings | {"benchmark": (benchmark.name, benchmark.version), "seed": seed}
    if changed := sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
        raise UsageError(
            f"{run.folder} holds a run that differs in: {', '.join(changed)}. "
            f"To resume it, repeat its command (see {HEAD}). Otherwise choose another folder."
        )
    # Written again without the half line that a crash may have left.
    lines = ({"unit": unit, "results": [asdict(each) for each in results]} for unit, results in run.done.items())
    write_file(run.folder / RESULTS, (f"{json.dumps(line)}\n".encode() for line in lines))
    return run


def latest(root: Path) -> Path:
    heads = list(root.glob(f"*/{HEAD}"))
    if not heads:
        raise UsageError(f"There is no run in {root}/. Name a run's folder, or run a benchmark first.")
    return max(heads, key=lambda head: head.stat().st_mtime_ns).parent


def load(path: Path) -> Run:
    """Takes the run's folder, or one of its two files."""
    folder = path.parent if path.name in (HEAD, RESULTS) else path
    if not (folder / HEAD).is_file():
        raise FormatError(f"{path}: not a run. A run is a folder with a {HEAD}, such as those under runs/.")
    head = read_json(folder / HEAD)
    try:
        declared = head["benchmark"]
        metrics = tuple(Metric(**each) for each in declared["metrics"])
        curves = tuple(Curve(**each) for each in declared["curves"])
        benchmark = Benchmark(str(declared["name"]), int(declared["version"]), metrics, curves)
        seed, planned = int(head["seed"]), int(head["planned"])
        run = Run(folder, benchmark, dict(head["settings"]), seed, planned, dict(head["about"]))
    except (KeyError, TypeError, ValueError) as error:
        raise FormatError(f"{folder / HEAD}: not the head of a run ({error!r}).") from None
    if (folder / RESULTS).exists():
        run.done = _units(folder / RESULTS)
    return run


def _units(path: Path) -> dict[str, list[CaseResult]]:
    units, lines = {}, read_text(path).split("\n")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                row = parse_json(line, path, number)
                units[row["unit"]] = [_result(each) for each in row["results"]]
        except FormatError:
            if number < len(lines):  # else it was cut off as it was written
                raise
        except (AttributeError, KeyError, TypeError) as error:
            raise FormatError(f"{path}, line {number}: not a result ({error!r}).") from None
    return units


def _result(row: dict[str, Any]) -> CaseResult:
    result = CaseResult(**row)
    numbers = [result.budget, *result.metrics.values(), *(y for curve in result.curves.values() for y in curve)]
    if not all(number is None or math.isfinite(number) for number in numbers):
        raise TypeError("a figure is not finite")
    if not all(isinstance(name, str) for name in (result.case, result.variant, result.group, result.cluster)):
        raise TypeError("a name is not text")
    return result
