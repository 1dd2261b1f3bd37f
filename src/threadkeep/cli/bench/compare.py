from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json
from threadkeep.cli.bench.options import share
from threadkeep.cli.output import show


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The folder of a run.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A later run of the same benchmark.")],
    tolerance: Annotated[
        float, typer.Option(parser=share, metavar="AMOUNT", help="How far a mean may move; a share of means above 1.")
    ] = 0.005,
    significant: Annotated[
        bool,
        typer.Option("--significant", help="Also let pass what is within its 95% interval. For runs with a model."),
    ] = False,
    json: Json = False,
) -> None:
    """Compare two runs case by case. Exits with 1 if a figure got worse or went missing.

    Example: threadkeep bench compare runs/before runs/after
    """
    from threadkeep.bench import comparison
    from threadkeep.bench.runs import load

    found = comparison.compare(load(old), load(new), tolerance=tolerance, significant=significant)
    show(found.to_dict(), str(found), json=json)
    if found.regressions:
        raise typer.Exit(1)
