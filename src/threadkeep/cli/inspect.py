import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from threadkeep.cli.arguments import Conversation, Db, Tokenizer, name_of, token_count, transcripts_in
from threadkeep.cli.stores import existing
from threadkeep.console import progress, tell
from threadkeep.errors import UsageError


def inspect(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A transcript to replay, or a store. [default: --db]")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            "--budget", "-b", parser=token_count, metavar="TOKENS", help="For a transcript. [default: a fifth of it]"
        ),
    ] = None,
    strategy: Annotated[str, typer.Option(help="What a transcript is replayed with.")] = "keep",
    conversation: Conversation = None,
    tokenizer: Tokenizer = None,
    db: Db = None,
    scope: Annotated[str | None, typer.Option(help="Show this scope alone. [default: all]")] = None,
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, if this is a terminal.")] = True,
) -> None:
    """See in a web page what the model saw and what is remembered.

    A transcript is replayed at the budget, in memory. Its file is not changed.

    Example: threadkeep inspect session.jsonl --budget 8k
    """
    from threadkeep.serve import inspector
    from threadkeep.transcripts import choose

    replays = file is not None and not inspector.is_store(file)
    if not replays and (budget or conversation or strategy != "keep"):
        raise UsageError("--budget, --strategy and --conversation are for a transcript. Try alternatives in the page.")
    if replays and scope is not None:
        raise UsageError(f"--scope is for a store, and {file} is not one.")
    with existing(":memory:" if replays else file or db, scope, required=True) as memory:
        replayed = {}
        if file and replays:
            found = transcripts_in(file)
            found = [choose(found, conversation, name_of(file))] if conversation else found
            with progress("Replaying", sum(len(each.messages) for each in found)) as advance:
                replayed = inspector.replay(memory, found, budget, advance, strategy=strategy, tokenizer=tokenizer)
        site = inspector.Site(memory, tokenizer, replayed)
        with inspector.serving(site, scope, port) as url, suppress(KeyboardInterrupt):
            print(url, flush=True)
            tell("Press Ctrl+C to stop.")
            if browser and sys.stdout.isatty():
                webbrowser.open(url)
            threading.Event().wait()
