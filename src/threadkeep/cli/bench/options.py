"""The options that several benchmarks take."""

import math
from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import token_count

RunFolder = Annotated[
    Path | None,
    typer.Option(
        "--run", metavar="FOLDER", help="Save the run here, or resume the one there. [default: new, in runs/]"
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="For the intervals. Another seed also asks a model afresh.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="No progress on stderr.")]

AgentModel = Annotated[
    str | None, typer.Option("--model", metavar="MODEL", help="The model that answers, like openai:gpt-4o-mini.")
]
Judge = Annotated[str | None, typer.Option("--judge", metavar="MODEL", help="The model that grades the answers.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server that has the models.")]
Against = Annotated[
    str | None, typer.Option(metavar="A,B", help="Show each variant's paired difference from these variants.")
]


def names(text: str | None) -> list[str]:
    """From "a, b,a" to ["a", "b"]."""
    return list(dict.fromkeys(filter(None, map(str.strip, (text or "").split(",")))))


def budgets(given: list[str]) -> list[int]:
    """Of a repeated --budget. Commas cannot part them, since 8,000 is one number."""
    return sorted(set(map(token_count, given)))


def share(text: str | float) -> float:
    """A finite number from 0 up. Click's own ranges let "nan" through."""
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a number from 0 up.")


Strategies = Annotated[
    str, typer.Option("--strategy", metavar="A,B", help='Names or module:Class, with commas between; or "all".')
]
Helper = Annotated[str | None, typer.Option(metavar="MODEL", help="A model that writes the strategies' summaries.")]
