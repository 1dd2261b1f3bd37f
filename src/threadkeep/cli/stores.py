"""Opening a store for a command that adds nothing, where a slip in a name must not look like an empty memory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING

from threadkeep.console import tell
from threadkeep.errors import NotFoundError, StoreError

if TYPE_CHECKING:
    from threadkeep.memory.memory import Memory

_MOST_COMPARED, _MOST_NAMED = 5000, 8
_EMPTY = "The store is empty. `threadkeep ingest FILE` takes conversations into it."


@contextmanager
def existing(db: str | None, scope: str | None, *, required: bool = False) -> Iterator[Memory]:
    """A named store must be there. An unknown scope is pointed out, and is an error if one is `required`."""
    from threadkeep.memory.memory import Memory
    from threadkeep.store import open_store

    if db is not None or required:
        try:
            open_store(db, create=False).close()
        except StoreError as error:
            if db is None:
                raise StoreError(f"{error} That is the default one, and --db names another.") from None
            raise
    with Memory(db) if scope is None else Memory(db, scope) as memory:
        if scope is not None:
            _check_scope(memory, required)
        yield memory


def _check_scope(memory: Memory, required: bool) -> None:
    """It names other scopes, which only someone who can read the whole store may be told."""
    from threadkeep.store import open_session
    from threadkeep.store.whole import scope_names

    with open_session(memory.store, memory.name) as session:
        if session.scope.key:
            return
    others = list(islice(scope_names(memory.store), _MOST_COMPARED))
    closest = ", ".join(map(repr, get_close_matches(memory.name, others, _MOST_NAMED, cutoff=0)))
    more = " and more, which `threadkeep threads --scopes` lists" * (len(others) > _MOST_NAMED)
    problem = f"The store has no scope {memory.name!r}. It has {closest}{more}." if others else _EMPTY
    if required:
        raise NotFoundError(problem)
    tell(problem)
