"""Asks the helper model for the facts in each new turn that may hold one."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from threadkeep.compaction.helper.proposals import is_worth_asking, propose
from threadkeep.compaction.helper.session import Helper, HelperSession
from threadkeep.errors import UsageError
from threadkeep.extract.facts import Turn
from threadkeep.facts import Ledger
from threadkeep.memory.scope import Scope

_REST = 300.0  # seconds for which a model that failed is left alone, so that not every turn waits for it
_MOST_WAITING = 50


class Proposer:
    """The model is asked outside any transaction. With `background`, no call of `fit` waits for it."""

    def __init__(self, scope: Scope, helper: Helper | None, *, background: bool) -> None:
        self._scope, self._helper = scope, helper
        self._worker = ThreadPoolExecutor(1, "threadkeep-facts") if helper and background else None
        self._latest: Future[None] | None = None
        self._unread: list[Turn] = []
        self._generation, self._not_before = 0, 0.0

    def propose(self, turns: Sequence[Turn], generation: int) -> HelperSession:
        """Stores the proposals that the turns support. What it returns tells the report how that went."""
        help = HelperSession(self._helper)
        if self._helper and (turns := list(filter(is_worth_asking, turns[-_MOST_WAITING:]))):
            if self._worker:
                self._latest = self._worker.submit(self._ask, HelperSession(self._helper), turns, generation)
            else:
                self._ask(help, turns, generation)
        return help

    def wait(self, seconds: float | None) -> None:
        if self._latest:
            wait([self._latest], seconds)

    def _ask(self, help: HelperSession, turns: Sequence[Turn], generation: int) -> None:
        waiting = self._unread if generation == self._generation else []
        self._unread, self._generation = [*waiting, *turns][-_MOST_WAITING:], generation
        if time.monotonic() < self._not_before:
            return
        with self._scope.session() as session:
            if session.scope.generation != generation:  # the turns may have been forgotten since
                return
            known = Ledger(self._scope.ledger(session).active())
        operations = propose(help, self._unread, known)
        if help.failed:
            self._not_before = time.monotonic() + _REST
            return
        self._unread = []
        with self._scope.session(write=True) as session:
            for operation in operations if session.scope.generation == generation else ():
                for source in session.entries(operation.memory_items[0].source_turn_ids):
                    with suppress(UsageError):  # the fact that it names has gone since
                        if source.state != "retracted":
                            ledger = self._scope.ledger(session)
                            self._scope.save(
                                session, ledger.apply(operation, author=source.author or "user", at=source.at)
                            )
