"""What every integration has: a store, the conversations in it, and the latest report."""

from __future__ import annotations

import logging
import weakref
from typing import Any

from threadkeep.compaction.report import Report
from threadkeep.errors import ThreadkeepError, UsageError
from threadkeep.memory.conversations import Conversations
from threadkeep.memory.memory import Memory
from threadkeep.memory.scope import checked_name
from threadkeep.memory.thread import ModelCall
from threadkeep.tokens import Model

_log = logging.getLogger("threadkeep")


class Keeper:
    """With `memory`, conversations share its scope. Without, each is on its own unless `scope` is named."""

    def __init__(
        self,
        budget: int,
        *,
        memory: Memory | None = None,
        scope: str | None = None,
        thread: str | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(memory, Memory | None):
            raise UsageError(f"`memory` is a threadkeep.Memory, not {type(memory).__name__}.")
        self._scope = checked_name(scope, "scope") if scope is not None else memory.name if memory else None
        self._thread = None if thread is None else checked_name(thread, "thread")
        if memory is None:
            memory = Memory(":memory:")
            weakref.finalize(self, memory.close)
        self._conversations = Conversations(memory, budget, **options)
        self._model: str | None = options.get("model")
        self.report: Report | None = None
        self._has_warned = False

    def is_claude(self, model: str | None) -> bool:
        """`model` is the framework's name for it, which `model=` overrides."""
        return Model.named(self._model or model).family == "claude"

    def warn_of_server_history(self) -> None:
        """Once, since some helpers keep the history there without being asked to."""
        if not self._has_warned:
            self._has_warned = True
            _log.warning(
                "This conversation's history is on the provider's server, so the budget is not kept. Send the whole "
                "history: leave out previous_response_id and conversation, or give Anthropic's runner thread=False."
            )

    def fit(self, request: Any, format: str) -> ModelCall:
        turn = self._conversations.fit(request, scope=self._scope, thread=self._thread, format=format)
        self.report = turn.result.report
        return turn


def record(turn: ModelCall, response: object) -> None:
    """The reply is paid for, so it reaches the caller even if it cannot be logged. The next request logs it anyway."""
    try:
        turn.record(response)
    except ThreadkeepError as error:
        _log.warning("A reply was not recorded: %s", error)
