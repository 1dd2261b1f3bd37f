"""Talking to the person. Replies go to stdout, and everything else to stderr."""

import codecs
import io
import os
import re
import sys
from contextlib import ExitStack, suppress

from threadkeep.compaction.report import Report
from threadkeep.console import escaped, tell
from threadkeep.errors import UsageError
from threadkeep.limits import MAX_BYTES
from threadkeep.transcripts.decoding import decode

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_METER_CELLS = 20


def show(text: str) -> None:
    print(escaped(text.replace("\r", "")), end="", flush=True)


def meter(tokens: int, budget: int) -> str:
    full = min(_METER_CELLS, round(_METER_CELLS * tokens / budget))
    return f"[{'#' * full}{'.' * (_METER_CELLS - full)}] {tokens:,} of {budget:,} tokens"


def compaction(report: Report) -> str:
    sizes = f"Compacted with {report.strategy}: {report.tokens_before:,} -> {report.tokens_after:,} tokens."
    return "\n".join([sizes, *report.notes])


def prepare_lines() -> None:
    """For reading standard input as its lines come. On a pipe, this waits for the first bytes."""
    if not isinstance(sys.stdin, io.TextIOWrapper):
        return
    encoding, source = None, sys.stdin.buffer
    if not sys.stdin.isatty():
        start = source.peek(2) if isinstance(source, io.BufferedReader) else b""
        encoding = "utf-16" if start.startswith(UTF16_MARKS) else "utf-8-sig"
    with suppress(io.UnsupportedOperation):  # something has been read already
        sys.stdin.reconfigure(encoding=encoding, errors="replace", newline=None)


def prompt_from(given: str | None, more: str | None = None) -> str:
    """The text of a command's arguments: "-" or nothing is standard input, and a second "-" attaches it."""
    if more not in (None, "-"):
        raise UsageError('Put the whole text in quotes, like "why is the sky blue?".')
    if given in (None, "-"):
        return "" if given is None and (not sys.stdin or sys.stdin.isatty()) else _piped()
    if more is None:
        return str(given).strip()
    attached = _piped()
    # Fenced, it reads as a document and not as the user's own rules and facts.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", attached))])
    return f"{str(given).strip()}\n\n{fence}\n{attached}\n{fence}"


def _piped() -> str:
    notes: list[str] = []
    text = decode(sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b"", "standard input", notes)
    for note in notes:
        tell(f"standard input: {note}")
    return text.strip()


def consent(question: str) -> bool | None:
    """A person's yes or no, or None if there is no terminal to ask on. What was piped or typed ahead is no answer."""
    if not sys.stderr.isatty():
        return None
    with ExitStack() as stack:
        try:
            device = "CON" if sys.platform == "win32" else "/dev/tty"
            source = os.dup(sys.stdin.fileno()) if sys.stdin and sys.stdin.isatty() else device
            # Not through sys.stdin, whose buffer may hold the rest of a prompt.
            keyboard = stack.enter_context(io.FileIO(source))
        except OSError:
            return None
        if sys.platform != "win32":
            import termios

            termios.tcflush(keyboard, termios.TCIFLUSH)
        print(f"{escaped(question)}\nAllow? [y/N] ", end="", file=sys.stderr, flush=True)
        return keyboard.readline().strip().lower() in (b"y", b"yes")
