"""From a request's bytes to the bytes to send. All of it blocks, so it runs in worker threads."""

import json
import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from typing import Any

from threadkeep.compaction.compact import compact
from threadkeep.compaction.report import Result
from threadkeep.errors import BudgetError, FormatError, StoreError, UsageError
from threadkeep.memory.memory import Memory
from threadkeep.memory.threads.budgets import Automatic
from threadkeep.memory.threads.conversations import Conversations
from threadkeep.savings import UsageLog
from threadkeep.serve.proxy.access import Caller
from threadkeep.serve.proxy.call import ClientCall, Fitted
from threadkeep.serve.proxy.clients import Purpose, purpose_of
from threadkeep.serve.proxy.metrics import Metrics
from threadkeep.serve.proxy.open_calls import OpenCalls
from threadkeep.serve.proxy.refusal import Refusal
from threadkeep.serve.proxy.routes import OTHER
from threadkeep.serve.proxy.settings import ProxySettings
from threadkeep.serve.proxy.side import LatestRequests
from threadkeep.serve.proxy.sizes import Sizes
from threadkeep.store import open_session
from threadkeep.trail import Trail
from threadkeep.wire import Item
from threadkeep.wire.overflow import share_that_fits
from threadkeep.wire.request import system_length, take_apart

log = logging.getLogger("threadkeep.proxy")

_THINKING = "bound to a different conversation"
_AFTER_OVERFLOW = 0.75
_SIGNED = (
    "The request is over the budget, but its AWS signature covers the body, so it cannot be changed. "
    "Use a Bedrock API key, or threadkeep.wrap, which fits a request before it is signed."
)


def cause_of(error: str) -> str | None:
    """Why a further compaction would help, if it would."""
    return "thinking" if _THINKING in error else "overflow" if share_that_fits(error) else None


class Fitter:
    def __init__(self, settings: ProxySettings, project: str = "serve") -> None:
        self.settings, self.metrics, self.open_calls = settings, Metrics(), OpenCalls()
        self.usage = UsageLog(settings.scope or project)
        self.was_called = False
        self.trail = Trail(settings.trail) if settings.trail else None
        self._options: dict[str, Any] = {name: getattr(settings, name) for name in ("strategy", "tokenizer", "helper")}
        self._sizes, self._latest = Sizes(settings.tokenizer), LatestRequests()
        self._tell_once = lru_cache(256)(log.log)
        self._budgets_told: set[tuple[str, int]] = set()
        with ExitStack() as stack:
            self.memory = stack.enter_context(Memory(settings.store))
            # A sub-agent's brief is not the user's word, and its conversation stays out of the user's store.
            self.conversations, self._subagents = (
                Conversations(memory, settings.budget or 1, echoed=False, **self._options)
                for memory in (self.memory, stack.enter_context(Memory(":memory:")))
            )
            # Kept in the store, so that a credential names the same tenant after a restart and in every process.
            with open_session(self.memory.store, "proxy/salt", write=True) as session:
                self.salt: bytes = session.scope.key
            self.close = stack.pop_all().close

    def fit(self, call: ClientCall) -> Fitted:
        self.was_called = True
        try:
            with self.metrics.fit_seconds.time():
                fitted = self._fit(call, force=False)
        except BudgetError as error:
            raise Refusal(400, "budget_too_small", str(error)) from None
        except UsageError as error:
            raise Refusal(400, "invalid_request", str(error)) from None
        if fitted.unfitted:
            self._tell_once(logging.WARNING, "A request was not held to the budget. %s", fitted.unfitted)
        self.metrics.tokens_before.inc(fitted.tokens_before)
        return self._counted(fitted)

    def refit(self, call: ClientCall, rejected: Fitted, error: str) -> Fitted | None:
        """A request that may escape the upstream's error, or None if we have no other to offer."""
        cause = cause_of(error)
        if cause is None or rejected.report is None or call.is_signed:
            return None
        share = _AFTER_OVERFLOW * (share_that_fits(error) or 1)
        budgets = [max(1, int(rejected.report.tokens_after * share)), rejected.report.budget]
        for budget in budgets if cause == "overflow" else reversed(budgets):
            try:
                fitted = self._fit(replace(call, caller=replace(call.caller, budget=budget)), force=True)
            except BudgetError:
                continue
            if fitted.report and fitted.changed != rejected.changed:
                return self._counted(fitted)
        return None

    def memory_named(self, caller: Caller) -> Memory:
        if not (caller.scope or caller.thread):
            raise UsageError(
                "No conversation under this credential made this call. "
                "Send the key that the model's calls carry, or X-Threadkeep-Scope or X-Threadkeep-Thread."
            )
        return self.conversations.memory_of(caller.tenant, caller.scope, caller.thread)

    def _counted(self, fitted: Fitted) -> Fitted:
        if fitted.report:
            self.metrics.tokens_after.inc(fitted.report.tokens_after)
            self.metrics.compactions.inc(fitted.report.compacted)
        return fitted

    def _fit(self, call: ClientCall, *, force: bool) -> Fitted:
        fitted = Fitted(model=call.model or "")
        try:
            body = call.parsed(self.settings.max_body)
            given = call.request_in(body)
            fitted = replace(fitted, model=call.model or str(body.get("model") or ""))
            if call.format == OTHER:
                raise FormatError("The format of its route is not one that threadkeep reads.")
            fitted = replace(fitted, purpose=self._purpose(call, given))
            if fitted.purpose.kind == "count":
                return fitted
            sent, fitted = self._fit_request(call, given, fitted, force=force)
        except FormatError as error:
            # The provider may know a shape that we don't, and explains a wrong one better.
            self.metrics.fallbacks.labels("untouched").inc()
            return replace(fitted, unfitted=str(error))
        if call.is_signed and fitted.report and fitted.report.compacted:
            raise Refusal(400, "signed_request", _SIGNED)
        if sent != given and not call.is_signed:
            fitted = replace(fitted, changed=json.dumps(sent if given is body else body | {"request": sent}).encode())
        if fitted.turn and fitted.purpose.thread:
            self._latest.note(_conversation(call, fitted.purpose), given, fitted.changed)
        return fitted

    def _purpose(self, call: ClientCall, request: Item) -> Purpose:
        purpose = purpose_of(call.headers, request, call.format)
        is_stranger = self.settings.client not in (None, purpose.client)
        return purpose._replace(kind="subagent") if is_stranger and purpose.kind == "main" else purpose

    def _fit_request(self, call: ClientCall, given: Item, fitted: Fitted, *, force: bool) -> tuple[Item, Fitted]:
        request = given
        if fitted.purpose.kind == "side":
            request = self._latest.continued(_conversation(call, fitted.purpose), given, call.format)
        *budgets, last = self._budgets(call, request, fitted)
        for budget in (*budgets, last):
            try:
                result, fitted = self._result(call, request, fitted, budget, force=force)
                break
            except BudgetError:
                if budget == last:
                    raise
        report, before = result.report, result.report.tokens_before
        if request is not given or (fitted.turn and result.request != request):
            before = self._sizes.of(given, call.format, fitted.model, fitted.turn)
        return result.request, replace(fitted, report=report, tokens_before=before, unfitted=report.unfitted)

    def _budgets(self, call: ClientCall, request: Item, fitted: Fitted) -> list[int]:
        """To try in turn. A budget that we chose gives way before we refuse what the model could take."""
        if call.caller.budget:
            return [call.caller.budget]
        chosen = Automatic.of(request, call.format, fitted.model, self.settings.tokenizer)
        window, items = max(chosen.window, chosen.budget), take_apart(request)[1]
        if fitted.purpose.kind == "side" and len(items) - system_length(items) <= 2:
            return [window]  # it has no history to condense, only a page or a command to be judged whole
        if fitted.purpose.kind == "main" and (told := (chosen.model, chosen.budget)) not in self._budgets_told:
            self._budgets_told.add(told)
            log.info("%s", chosen)
        return [chosen.budget, window]

    def _result(
        self, call: ClientCall, request: Item, fitted: Fitted, budget: int, *, force: bool
    ) -> tuple[Result[Any], Fitted]:
        caller, purpose = call.caller, fitted.purpose
        how: dict[str, Any] = {"format": call.format, "model": call.model, "budget": budget}
        if purpose.kind == "side":
            # Its last message is the client's, and must not become a rule of the user's in the checkpoint.
            how["origin"] = {len(take_apart(request)[1]) - 1: "injected"}
        elif not call.is_signed:  # a signature is new each time, and so names no tenant
            thread = purpose.thread and caller.prefix + purpose.thread
            if purpose.kind == "main":
                conversations, scope, thread = self.conversations, caller.scope, caller.thread or thread
            else:
                conversations, scope = self._subagents, None
            try:
                turn = conversations.fit(
                    request, tenant=caller.tenant, scope=scope, thread=thread, compact=force, **how
                )
                own = None if scope else conversations.memory_of(caller.tenant, None, turn.thread.name)
                return turn.result, replace(fitted, turn=turn, own_memory=own)
            except StoreError as error:
                self.metrics.fallbacks.labels("stateless").inc()
                log.warning("The store failed, so a request was compacted without it: %s", error)
        return compact(request, **how, **self._options), fitted


def _conversation(call: ClientCall, purpose: Purpose) -> tuple[str | None, ...]:
    return call.caller.tenant, call.caller.prefix, call.caller.scope, purpose.thread
