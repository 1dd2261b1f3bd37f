"""The arguments that several commands take."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadkeep.console import tell
from threadkeep.errors import FormatError, UsageError

if TYPE_CHECKING:
    from threadkeep.transcripts import Transcript

_TOKENS = re.compile(r"(\d{1,3}(?:[,_]\d{3})+|\d{1,12}(?:\.\d{1,6})?) ?([km]?)", re.IGNORECASE)


def token_count(text: str | int) -> int:
    match = _TOKENS.fullmatch(str(text).strip())
    if match:
        tokens = Decimal(match[1].replace(",", "")) * {"": 1, "k": 1000, "m": 1_000_000}[match[2].lower()]
        # 8.000 is eight to some and eight thousand to others.
        if tokens > 0 and tokens == int(tokens) and (match[2] or "." not in match[1]):
            return int(tokens)
    raise typer.BadParameter(f"{text!r} is not a number of tokens. Write it like 8000 or 8k.")


File = Annotated[str, typer.Argument(metavar="FILE", help="A request, message list, log or export; - is stdin.")]
Budget = Annotated[
    int, typer.Option("--budget", "-b", parser=token_count, metavar="TOKENS", help="Input tokens, like 8000 or 8k.")
]
Conversation = Annotated[
    str | None, typer.Option("--conversation", "-c", help="Which of several in the file: a number, id or title.")
]
Tokenizer = Annotated[
    str | None,
    typer.Option(help="o200k_base, cl100k_base, estimate, or a Hugging Face name or folder. [default: the model's]"),
]
Model = Annotated[str | None, typer.Option(help="The model to count for. [default: the one that the file names]")]
Format = Annotated[str | None, typer.Option(help="chat, responses or anthropic. [default: detected]")]
Strategy = Annotated[str, typer.Option(help="How to condense the history: a name, or module:Class.")]
Helper = Annotated[str | None, typer.Option(metavar="MODEL", help="A model that writes summaries, like ollama:qwen3.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Db = Annotated[
    str | None, typer.Option(metavar="PATH", help="The store. [default: THREADKEEP_DB, or the platform's data folder]")
]
Scope = Annotated[str, typer.Option(help="Whose memory: a user, a project or a team.")]
OnlyScope = Annotated[str | None, typer.Option(help="Only this scope. [default: all of them]")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help='Spread the work over a Ray cluster; "local" starts one.')
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here instead of stdout.")]


def name_of(file: str) -> str:
    return "standard input" if file == "-" else file


def transcripts_in(file: str) -> list[Transcript]:
    from threadkeep import transcripts

    return transcripts.read_stream(sys.stdin.buffer, name_of(file)) if file == "-" else transcripts.read(file)


@contextmanager
def opened(file: str, conversation: str | None) -> Iterator[Transcript]:
    """The chosen conversation. Whatever is found wrong with it later is reported under the file's name."""
    from threadkeep.transcripts import choose

    found = transcripts_in(file)
    try:
        transcript = choose(found, conversation, name_of(file))
    except UsageError as error:
        raise UsageError(f"{error}\nFor example: --conversation 1") from None
    for note in transcript.notes:
        tell(f"{name_of(file)}: {note}")
    try:
        yield transcript
    except FormatError as error:
        raise FormatError(f"{name_of(file)}: {error}") from None
