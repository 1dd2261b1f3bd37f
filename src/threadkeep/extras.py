"""The error for an optional dependency that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadkeep.errors import UsageError


@contextmanager
def needs(extra: str, what: str) -> Iterator[None]:
    """Around the imports that come with an extra."""
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f'{what} needs the `{extra}` extra ({error}). In threadkeep\'s folder: pip install ".[{extra}]"'
        ) from error
