"""What every integration has: a store, the conversations in it, and the latest report."""

import logging
import weakref
from hashlib import blake2b
from typing import Any

from threadkeep.compaction.report import Report
from threadkeep.errors import FormatError, ThreadkeepError, UsageError
from threadkeep.memory.memory import Memory
from threadkeep.memory.scope import checked_name
from threadkeep.memory.threads.conversations import Conversations
from threadkeep.memory.threads.thread import ModelCall
from threadkeep.tokens import Model
from threadkeep.wire import Item
from threadkeep.wire.end_user import end_user

_log = logging.getLogger("threadkeep")
_LONGEST_USER = 64


class Keeper:
    """Conversations share `scope` if it is named. Else they share that of `memory`, in which each end user has one."""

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
        self._is_shared = scope is not None
        self._thread = None if thread is None else checked_name(thread, "thread")
        if memory is None:
            memory = Memory(":memory:")
            weakref.finalize(self, memory.close)
        self._conversations = Conversations(memory, budget, **options)
        self._budget, self._model = budget, options.get("model")
        self.report: Report | None = None
        self._warnings: set[str] = set()

    def is_claude(self, model: str | None) -> bool:
        """`model` is the framework's name for it, which `model=` overrides."""
        return Model.named(self._model or model).family == "claude"

    def fit(self, request: Any, format: str, *, user: str = "", model: str | None = None) -> ModelCall:
        scope, tenant = self._scope, "" if self._scope else user
        if scope and user and not self._is_shared:
            is_readable = user.isprintable() and len(user) <= _LONGEST_USER
            scope += f"/{user if is_readable else blake2b(ascii(user).encode(), digest_size=16).hexdigest()}"
        call = self._conversations.fit(
            request, tenant=tenant, scope=scope, thread=self._thread, format=format, model=self._model or model
        )
        self._reported(call.result.report)
        return call

    def fit_if_readable(self, body: Item, format: str, *, model: str | None = None) -> ModelCall | None:
        """The provider may know a shape that we do not, and explains a wrong one better."""
        try:
            return self.fit(body, format, user=end_user(body), model=model)
        except FormatError as error:
            self.pass_on(format, f"It cannot be read, so it was passed through. {error}")
            return None

    def pass_on(self, format: str, reason: str) -> None:
        """Notes a model call that goes out as it came."""
        self._reported(Report(self._budget, format, "none", {}, {}, uncounted=reason))

    def _reported(self, report: Report) -> None:
        self.report = report
        # Once for each cause, since it will mostly hold for every request.
        if report.unfitted and (cause := (report.uncounted or "").partition(".")[0]) not in self._warnings:
            self._warnings.add(cause)
            _log.warning("With this request the budget is not kept. %s", report.unfitted)


def record(call: ModelCall, response: object) -> None:
    """The reply is paid for, so it reaches the caller even if it cannot be logged. The next request logs it anyway."""
    try:
        call.record(response)
    except ThreadkeepError as error:
        _log.warning("A reply was not recorded: %s", error)
