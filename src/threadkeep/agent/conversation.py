"""A model, a thread and the history between them."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from threadkeep.agent.settings import AgentSettings
from threadkeep.compaction.helper.session import Helper
from threadkeep.compaction.report import Report
from threadkeep.errors import BudgetError, NotFoundError, UsageError
from threadkeep.memory.memory import Memory
from threadkeep.memory.threads.thread import Thread
from threadkeep.models import Completion, ContextOverflow, ModelError, ProviderClient, TokenCounts
from threadkeep.wire import Item

_AFTER_OVERFLOW = 0.7
"""The new budget, as a share of the request that was refused. The cut then goes well below that."""
_HELPER_SECONDS = 120  # more than the library's default, since the model is often a slow local one
_NO_REPLY = "[This reply was interrupted.]"


class Conversation:
    """`kind` begins the names of its threads, and is how `resume` finds the latest.

    `background` has summaries written between turns, which pays only where a person takes time to type.
    """

    def __init__(
        self, memory: Memory, client: ProviderClient, settings: AgentSettings, kind: str, system: str, background: bool
    ) -> None:
        self.memory, self.client, self.settings, self.system = memory, client, settings, system
        self.helper = settings.helper_beside(client)
        self.tools: Sequence[Item] = ()
        self.on_compaction: Callable[[Report], None] = lambda report: None
        self.on_notice: Callable[[str], None] = lambda text: None
        self.usage = TokenCounts()
        self.report: Report | None = None
        """Of the last request."""
        self._kind, self._budget, self._background = kind, settings.budget, background
        self._goal: str | None = None
        self._rules: Sequence[str] = ()
        self.thread = self._open(self._chosen())
        self.history: list[Item] = self.thread.history()
        if (found := _tool_format(self.history)) not in (None, client.format):
            provider = "an Anthropic" if found == "anthropic" else "an OpenAI-compatible"
            raise UsageError(f"The thread {self.thread.name!r} holds calls of {provider} model. Resume it with one.")

    def hold(self, goal: str | None, rules: Sequence[str]) -> None:
        """Names what no compaction may cut."""
        self._goal, self._rules = goal, rules
        self.thread = self._open(self.thread.name)

    def start_again(self) -> None:
        self.thread, self.history, self.report = self._open(self._new_name()), [], None

    def say(self, text: str) -> None:
        # Many chat templates refuse two user messages in a row.
        if self.history and self.history[-1].get("role") == "user" and isinstance(self.history[-1]["content"], str):
            self.history.append({"role": "assistant", "content": _NO_REPLY})
        self.history.append({"role": "user", "content": text})

    def reply(self, on_text: Callable[[str], None] | None = None) -> Completion:
        """The model's next message, which joins the history. After a failure the history is as it was."""
        try:
            reply = self.client.complete(self._fitted(), timeout=self.settings.timeout, on_text=on_text)
        except ContextOverflow as overflow:
            reply = self.client.complete(self._smaller(overflow), timeout=self.settings.timeout, on_text=on_text)
        self.usage = self.usage.plus(reply.usage)
        if not reply.text.strip() and not reply.calls:
            raise ModelError(f"{self.client.name} gave an empty reply.")
        self.history.append(reply.message)
        self.thread.record(reply.response)
        return reply

    def keep_unfinished(self, text: str) -> None:
        """Logs what came of a reply that failed or was interrupted."""
        if text.strip() and self.history and self.history[-1].get("role") == "user":
            self.history.append({"role": "assistant", "content": f"{text}\n{_NO_REPLY}"})
        self.save()

    def save(self) -> None:
        """Logs the messages that no request has carried yet."""
        if self.history:
            self.memory.add(self.history, self.thread.name)

    def compact(self) -> Report:
        self.report = self.thread.fit(self._request(), compact=True).report
        return self.report

    def _request(self) -> Item:
        return self.client.request(self.history, system=self.system, tools=self.tools)

    def _fitted(self) -> Item:
        result = self.thread.fit(self._request())
        self.report = result.report
        if result.report.compacted:
            self.on_compaction(result.report)
        return result.request

    def _smaller(self, overflow: ContextOverflow) -> Item:
        """The lower budget stays, or the request would grow back to the size that was refused."""
        assert self.report
        refused, before = self.report.tokens_after, self._budget
        budget = min(before, int(refused * _AFTER_OVERFLOW))
        for _ in range(2):
            self._set_budget(budget)
            try:
                request = self._fitted()
            except BudgetError as error:
                budget = min(error.needed, before)
                continue
            if self.report.tokens_after >= refused:
                break
            self.on_notice(f"The request was too long for the model, so the budget is now {budget:,} tokens.")
            return request
        self._set_budget(before)
        raise overflow

    def _set_budget(self, budget: int) -> None:
        self._budget = budget
        self.thread = self._open(self.thread.name)

    def _open(self, name: str) -> Thread:
        return self.memory.thread(
            name,
            self._budget,
            strategy=self.settings.strategy,
            helper=Helper(self.helper, timeout=min(self.settings.timeout, _HELPER_SECONDS)) if self.helper else None,
            background=self._background,
            goal=self._goal,
            rules=self._rules,
            format=self.client.format,
            model=self.client.model,
        )

    def _chosen(self) -> str:
        wanted = self.settings.thread
        if not self.settings.resume:
            return self._new_name() if wanted is None else wanted
        names = [info.name for info in self.memory.threads()]
        found = [name for name in names if (name == wanted if wanted else name.startswith(f"{self._kind}-"))]
        if not found:
            which = f"thread {wanted!r}" if wanted else "earlier thread"
            raise NotFoundError(f"There is no {which} to resume. `threadkeep threads` lists names for --thread.")
        return found[-1]

    def _new_name(self) -> str:
        return f"{self._kind}-{datetime.now():%Y%m%d}-{secrets.token_hex(3)}"


@contextmanager
def opened(settings: AgentSettings, kind: str, system: str, *, background: bool = False) -> Iterator[Conversation]:
    client = settings.client()  # first, so that no store is created for someone who has no model
    with Memory(settings.db, settings.scope) as memory:
        yield Conversation(memory, client, settings, kind, system, background)


def _tool_format(history: Sequence[Item]) -> str | None:
    for message in history:
        blocks = message.get("content")
        if message.get("tool_calls"):
            return "chat"
        if isinstance(blocks, list) and any(block.get("type") in ("tool_use", "thinking") for block in blocks):
            return "anthropic"
    return None
