import os
from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import (
    Budget,
    Conversation,
    File,
    Format,
    Helper,
    Model,
    Output,
    Strategy,
    Tokenizer,
    opened,
)
from threadkeep.cli.output import as_json, emit
from threadkeep.console import tell
from threadkeep.errors import UsageError


def compact(
    file: File,
    budget: Budget,
    output: Output = None,
    text: Annotated[bool, typer.Option("--text", help="Plain text to read or paste, instead of JSON.")] = False,
    conversation: Conversation = None,
    strategy: Strategy = "keep",
    helper: Helper = None,
    goal: Annotated[str | None, typer.Option(help="The task, in place of the first request.")] = None,
    rule: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A rule that is never cut. May be repeated.")
    ] = None,
    target: Annotated[float, typer.Option(help="The share of the room to fill when cutting.")] = 1.0,
    tokenizer: Tokenizer = None,
    model: Model = None,
    format: Format = None,
    report: Annotated[Path | None, typer.Option(help="Also write the report here, as JSON.")] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="No report on stderr.")] = False,
) -> None:
    """Fit a saved conversation to a token budget.

    The request goes to stdout as JSON, and a report to stderr.

    Example: threadkeep compact session.jsonl --budget 8k --text
    """
    from threadkeep.compaction.saved import compact_saved
    from threadkeep.wire import Request, as_text

    files = [os.path.realpath(path) for path in (file, output, report) if path and str(path) != "-"]
    if len(set(files)) < len(files):
        raise UsageError("The input, --output and --report must be different files, or one would overwrite another.")
    with opened(file, conversation) as transcript:
        result = compact_saved(
            transcript,
            budget,
            strategy=strategy,
            helper=helper,
            goal=goal,
            rules=rule,
            target=target,
            tokenizer=tokenizer,
            model=model,
            format=format,
        )
    shown = as_text(Request.read(result.request, format=result.report.format)) if text else as_json(result.request)
    emit(shown, output)
    if report:
        emit(as_json(result.report.to_dict()), report)
    if not quiet:
        tell(str(result.report))
