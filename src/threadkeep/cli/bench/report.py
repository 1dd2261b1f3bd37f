from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.bench.options import Against, names
from threadkeep.cli.output import emit
from threadkeep.console import tell


def report(
    runs: Annotated[
        list[Path] | None, typer.Argument(metavar="RUN", help="Folders of runs. [default: the latest in runs/]")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="- is stdout. [default: report.html in the first run's folder]"),
    ] = None,
    against: Against = None,
) -> None:
    """Write runs as one self-contained HTML page, with charts.

    Example: threadkeep bench report runs/replay runs/drift -o report.html
    """
    from threadkeep.bench.report import page
    from threadkeep.bench.runner import ROOT
    from threadkeep.bench.runs import latest, load

    loaded = [load(path) for path in runs or [latest(ROOT)]]
    output = output or loaded[0].folder / "report.html"
    emit(page(loaded, names(against)), output)
    if str(output) != "-":
        tell(f"Wrote {output}")
