"""What a person reads on standard error, and text made safe for a terminal."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

# Control codes, and the overrides that make text read in another order than it runs.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """Character by character, so that a code split over two pieces of a stream cannot get through."""
    return _STEERING.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable(text: str) -> str:
    """Whole lines, whose ends may be those of Windows."""
    return escaped(text.replace("\r\n", "\n"))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int, *, done: int = 0, quiet: bool = False) -> Iterator[Callable[[float], None]]:
    """A bar, on a terminal only. Gives the function that moves it on."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=quiet or not console.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total, completed=done))
