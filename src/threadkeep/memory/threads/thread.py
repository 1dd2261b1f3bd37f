"""A conversation with a budget and a log."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from threadkeep.asynchronous import in_worker
from threadkeep.compaction.compact import compact as stateless
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import RequestT, Result
from threadkeep.errors import NotFoundError
from threadkeep.memory.knowledge.citations import stamped
from threadkeep.memory.knowledge.corpus import StoredCorpus
from threadkeep.memory.knowledge.expansion import expansion
from threadkeep.memory.knowledge.intake import Intake, Source
from threadkeep.memory.knowledge.proposing import Proposer
from threadkeep.memory.scope import Scope, checked_name, moment
from threadkeep.memory.threads import tools
from threadkeep.memory.threads.background import BackgroundCut
from threadkeep.memory.threads.calibration import calibrated
from threadkeep.memory.threads.cutting import Cutter
from threadkeep.memory.threads.fitting import fit
from threadkeep.memory.threads.identity import ROOT, chains
from threadkeep.memory.threads.incoming import ClientHistory, incoming_of
from threadkeep.memory.threads.outgoing import Sent
from threadkeep.memory.threads.placement import deepest
from threadkeep.memory.threads.received import Received
from threadkeep.memory.threads.signing import Signer
from threadkeep.tokens import Model, tokenizer_for
from threadkeep.wire import Item, Request
from threadkeep.wire.reply import read_call, read_reply
from threadkeep.wire.request import model_in, system_length, take_apart

_PAGE_OF_ROOM, _LEAST_PAGE, _MOST_FOR_RECALL = 0.4, 40, 2000
_PAGE_FRAME = 120  # tokens for a page's tags and the call that asked for it


@dataclass(frozen=True)
class ModelCall:
    """One request to a model. Where several may be under way on a thread, each reply goes to its own turn."""

    result: Result[Any]
    thread: Thread
    anchor: int | None
    """The number of its last message in the log."""
    factor: float | None
    """The calibration that it was counted with; None if its history is on the server, and so was not counted."""

    def record(self, response: object) -> None:
        self.thread.record(response, self)


class Thread:
    """Made by `Memory.thread`. Several processes may serve one thread: the store decides what stands."""

    def __init__(
        self,
        scope: Scope,
        corpus: StoredCorpus,
        name: str,
        options: Options,
        *,
        tokenizer: object,
        format: str | None,
        model: str | None,
        recall: bool,
        background: bool,
    ) -> None:
        self.name = checked_name(name, "thread")
        self._scope, self._corpus, self._options, self._recalls = scope, corpus, options, recall
        self._choice, self._format, self._model = tokenizer, format, model
        self._history = ClientHistory(format, model)
        self._background = BackgroundCut() if background and options.helper else None
        self._proposer = Proposer(scope, options.helper, background=background)
        self._lock = threading.RLock()
        self._tokenizer = tokenizer_for(tokenizer, Model.named(model))
        self._counting: tuple[Model, float] | None = None
        self._last: ModelCall | None = None

    @property
    def budget(self) -> int:
        return self._options.budget

    def fit(self, request: RequestT, *, compact: bool = False) -> Result[RequestT]:
        """The request within the budget. Call it before every model call, with the whole history.

        Every new message is stored before it returns. Between compactions, the result only grows at its end.
        With `compact`, it is cut now even if it fits.
        """
        return self.turn(request, compact=compact).result

    def turn(self, request: object, *, compact: bool = False, times: Sequence[datetime] = ()) -> ModelCall:
        """`fit`, with a handle for the reply. `times` date the messages of a conversation that is being replayed."""
        body, originals = take_apart(request)
        head = system_length(originals)
        with self._lock:
            first = max(0, min(head + len(self._history.places), len(originals) - 1))
            unseen = list(enumerate(originals[first:], first))
            sample = Request.of(request, body, unseen, format=self._format, model=self._model)
            if sample.history_on_server:
                anchor = self._continue(Request.read(request, format=self._format, model=self._model), originals, None)
                result = stateless(request, self.budget, tokenizer=self._choice, format=self._format, model=self._model)
                self._last = ModelCall(result, self, anchor, None)
                return self._last
            sent = Sent(request, body, originals, head, self._format, self._model, times)
            format = self._history.format if sample.format_is_guess else sample.format.name
            factor = self._calibrate(model_in(format, sample.model.name))
            result, anchor = fit(
                Received(self.name, sent, self._history, self._options.origin),
                Cutter(self._scope, self.name, self._options, self._tokenizer),
                self._corpus if self._recalls else None,
                self._proposer,
                self._background,
                force=compact,
            )
            self._last = ModelCall(result, self, anchor, factor)
            return self._last

    def record(self, response: object, turn: ModelCall | None = None) -> None:
        """Logs the model's reply to the last `fit`, and corrects our token counts by the usage that it reports."""
        reply = read_reply(response)
        with self._lock:
            turn = turn or self._last
            self._continue(Request.read(reply.items, format=reply.format), reply.items, turn.anchor if turn else None)
            if turn and turn.factor:
                counted, exact = turn.result.report.tokens_after, self._tokenizer.exact
                if (factor := calibrated(turn.factor, counted, reply.prompt_tokens, exact=exact)) != turn.factor:
                    with self._scope.session(write=True) as session:
                        session.set_thread(session.thread(self.name)._replace(calibration=factor))

    def wait(self, seconds: float | None = None) -> None:
        """Until the helper model has finished what it is doing in the background."""
        self._proposer.wait(seconds)
        if self._background:
            self._background.wait(seconds)

    def history(self) -> list[Item]:
        """The logged messages of its current branch, without the system prompt. Resume a conversation from them."""
        with self._scope.session() as session:
            return [entry.item for entry in session.path(self.name) if entry.item]

    def tools(self, format: str = "chat") -> list[Item]:
        """The definitions of `recall` and `expand`, for "chat", "responses" or "anthropic"."""
        return tools.definitions(format)

    def handle(self, call: object) -> Item | None:
        """The result of a call to one of our tools, in the call's format; None if it is for another tool.

        That is a tool message for Chat Completions, an output item for Responses, and a block or part for
        Anthropic and Gemini. A mistake of the model's is explained in the result, not raised.
        """
        request, message, part = read_call(call)
        if part.name not in tools.TOOLS:
            return None
        generation, arguments = self._corpus.state()[1], part.arguments
        answer = self._answer(part.name, arguments if isinstance(arguments, dict) else {})
        result = request.format.result(part, message, stamped(answer, generation))
        return result and request.format.handed(result)

    afit, arecord, ahandle = in_worker(fit), in_worker(record), in_worker(handle)

    def _answer(self, tool: str, arguments: dict[str, Any]) -> str:
        sections = self._last.result.report.sections_after if self._last else {}
        fixed = sections.get("system prompt", 0) + sections.get("tools", 0)
        tokens = max(_LEAST_PAGE, int((self.budget - fixed) * self._options.target * _PAGE_OF_ROOM) - _PAGE_FRAME)
        query, ref, offset = arguments.get("query"), arguments.get("ref"), str(arguments.get("offset") or 0)
        if tool == tools.RECALL and isinstance(query, str):
            return tools.recalled(self._corpus.recall(query, min(tokens, _MOST_FOR_RECALL), self._tokenizer.count).text)
        if tool == tools.EXPAND and isinstance(ref, str) and offset.isdecimal() and len(offset) < 12:
            try:
                with self._scope.session() as session:
                    ref, text = expansion(self._scope, session, ref)
            except NotFoundError:
                return f"There is no message {ref[:40]!r}. It may have been forgotten. A reference looks like m41."
            return tools.page(ref, text, int(offset), tokens, self._tokenizer.count)
        return f"The arguments of {tool} are {' and '.join(tools.TOOLS[tool][1])}. Try again."

    def _calibrate(self, model: Model) -> float:
        with self._scope.session() as session:
            counting = model, session.thread(self.name).calibration
        if counting != self._counting:
            self._counting = counting
            self._tokenizer = tokenizer_for(self._choice, model).scaled(counting[1], self.budget)
        return counting[1]

    def _continue(self, request: Request, originals: Any, anchor: int | None) -> int | None:
        """Logs messages after `anchor`, or else at the end, unless they are there. Returns the last one's number."""
        with self._scope.session(write=True) as session:
            messages = list(filter(None, incoming_of(request, Signer(session.scope.key), originals).values()))
            parent = session.entry(anchor) if anchor else session.head(self.name)
            # A reply to what has been forgotten since would bring it back, and a late one must not undo later turns.
            if anchor and (not parent or parent.redacted or parent.state != "current"):
                return None
            if parent and session.messages.has_input_after(parent):
                return None
            if parent and [parent.content] == [message.content for message in messages]:
                return parent.number  # a retry
            own = chains((message.content for message in messages), parent.chain if parent else ROOT)
            known = deepest(session, self.name, own) or parent
            first = known.position - (parent.position if parent else -1) if known else 0
            if first == len(messages):
                return known.number if known else None
            intake, now = Intake(self._scope, session, self.name), moment()
            return intake.extend(known, messages[first:], own[first:], Source(lambda n: now, live=True))[-1].number
