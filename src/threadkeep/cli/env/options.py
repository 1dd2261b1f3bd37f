"""The options that `eval` and `rollouts` share."""

from typing import Annotated

import typer

Policy = Annotated[
    str,
    typer.Option(metavar="NAME", help="extractor, oracle, a baseline such as copying, or module:Class."),
]
Tasks = Annotated[str, typer.Option(metavar="NAME", help="canonical (3), fixed (30), or the generated train or test.")]
Episodes = Annotated[int, typer.Option(help="How many generated tasks.")]
Difficulty = Annotated[str | None, typer.Option(metavar="NAME", help="easy, medium or hard. [default: all three]")]
Turns = Annotated[int | None, typer.Option(help="The length of a generated task. [default: by difficulty]")]
