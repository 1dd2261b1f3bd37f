"""From a request's bytes to the bytes to send. All of it blocks, so it runs in worker threads."""

from __future__ import annotations

import json
import logging
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

from threadkeep.compaction.compact import compact
from threadkeep.compaction.report import Report, Result
from threadkeep.errors import BudgetError, FormatError, StoreError, UsageError
from threadkeep.memory.conversations import Conversations
from threadkeep.memory.memory import Memory
from threadkeep.memory.thread import ModelCall
from threadkeep.serve.proxy.access import Caller
from threadkeep.serve.proxy.metrics import Metrics
from threadkeep.serve.proxy.refusal import Refusal
from threadkeep.serve.proxy.reply import Reply
from threadkeep.serve.proxy.settings import Settings
from threadkeep.serve.proxy.sizes import Sizes
from threadkeep.serve.proxy.standing import lifted, restored
from threadkeep.serve.proxy.trail import record_of
from threadkeep.store import open_session
from threadkeep.trail import Trail
from threadkeep.wire.overflow import share_that_fits

log = logging.getLogger("threadkeep.proxy")

_THINKING = "bound to a different conversation"
_AFTER_OVERFLOW = 0.75


@dataclass(frozen=True)
class Call:
    body: bytes
    format: str
    caller: Caller


@dataclass(frozen=True)
class Fitted:
    body: bytes
    report: Report | None = None
    turn: ModelCall | None = None
    tokens_before: int = 0

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        said: dict[str, object] = {"mode": "thread" if self.turn else "stateless" if self.report else "untouched"}
        if self.report:
            said["tokens-before"], said["tokens-after"] = self.tokens_before, self.report.tokens_after
            said["compacted"] = str(self.report.compacted).lower()
        return [(f"x-threadkeep-{name}".encode(), str(value).encode()) for name, value in said.items()]


def cause_of(error: str) -> str | None:
    """Why a further compaction would help, if it would."""
    return "thinking" if _THINKING in error else "overflow" if share_that_fits(error) else None


class Fitter:
    def __init__(self, settings: Settings) -> None:
        self.metrics = Metrics()
        self._trail = Trail(settings.trail) if settings.trail else None
        self._options: dict[str, Any] = {name: getattr(settings, name) for name in ("strategy", "tokenizer", "helper")}
        self._sizes = Sizes(settings.tokenizer)
        self.memory = Memory(settings.store)
        try:
            self.conversations = Conversations(self.memory, settings.budget, echoed=False, **self._options)
            # Kept in the store, so that a credential names the same tenant after a restart and in every process.
            with open_session(self.memory.store, "proxy/salt", write=True) as session:
                self.salt: bytes = session.scope.key
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.memory.close()

    def fit(self, call: Call) -> Fitted:
        started = time.perf_counter()
        try:
            fitted = self._fit(call, force=False)
        except BudgetError as error:
            raise Refusal(400, "budget_too_small", str(error)) from None
        except UsageError as error:
            raise Refusal(400, "invalid_request", str(error)) from None
        self.metrics.time_fit(time.perf_counter() - started)
        self.metrics.count("tokens_before", fitted.tokens_before)
        return self._counted(fitted)

    def refit(self, call: Call, rejected: Fitted, error: str) -> Fitted | None:
        """A request that may escape the upstream's error, or None if we have no other to offer."""
        cause = cause_of(error)
        if cause is None or rejected.report is None:
            return None
        share = _AFTER_OVERFLOW * (share_that_fits(error) or 1)
        budgets = [max(1, int(rejected.report.tokens_after * share)), call.caller.budget]
        for budget in budgets if cause == "overflow" else reversed(budgets):
            try:
                fitted = self._fit(replace(call, caller=replace(call.caller, budget=budget)), force=True)
            except BudgetError:
                continue
            if fitted.report and fitted.body != rejected.body:
                return self._counted(fitted)
        return None

    def record(self, call: Call, fitted: Fitted, reply: Reply) -> None:
        try:
            response, error = reply.outcome()
            if response and fitted.turn:
                fitted.turn.record(response)
            elif error and fitted.turn:
                self.refit(call, fitted, error)  # too late for a retry of ours, but the client's will fit
            if response and fitted.report and self._trail:
                self._trail.turn(record_of(lifted(_parsed(call.body)), response, call.format, fitted.report))
        except Exception as error:  # noqa: BLE001 - the client has its reply, whatever shape the server gave it
            self.metrics.count("unlogged_replies")
            log.warning("A reply was not logged: %s", _told(error))

    def _counted(self, fitted: Fitted) -> Fitted:
        if fitted.report:
            self.metrics.count("tokens_after", fitted.report.tokens_after)
            self.metrics.count("compactions", int(fitted.report.compacted))
        return fitted

    def _fit(self, call: Call, *, force: bool) -> Fitted:
        try:
            request = lifted(given := _parsed(call.body))
            result, turn = self._result(request, call, force=force)
        except FormatError as error:
            # The provider may know a shape that we don't, and explains a wrong one better.
            self.metrics.count("fallbacks", mode="untouched")
            log.warning("A request was sent untouched, since it cannot be read as %s: %s", call.format, error)
            return Fitted(call.body)
        if result.request == request:
            return Fitted(call.body, result.report, turn, result.report.tokens_before)
        before = self._sizes.of(request, call.format, turn) if turn else result.report.tokens_before
        sent = result.request if request is given else restored(result.request, given)
        return Fitted(json.dumps(sent).encode(), result.report, turn, before)

    def _result(self, request: dict[str, Any], call: Call, *, force: bool) -> tuple[Result[Any], ModelCall | None]:
        try:
            turn = self.conversations.fit(request, format=call.format, compact=force, **asdict(call.caller))
        except StoreError as error:
            self.metrics.count("fallbacks", mode="stateless")
            log.warning("The store failed, so a request was compacted without it: %s", error)
            return compact(request, call.caller.budget, format=call.format, **self._options), None
        return turn.result, turn


def _parsed(body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise FormatError("The body is compressed, or is not a JSON object.")
    return request


def _told(error: Exception) -> str:
    """Other messages may quote the conversation."""
    return str(error) if isinstance(error, StoreError) else type(error).__name__
