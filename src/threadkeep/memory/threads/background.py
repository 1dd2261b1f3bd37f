"""Prepares a compaction with the helper model in the background, so that no turn waits for it."""

import copy
import threading
from contextlib import suppress
from dataclasses import replace

from threadkeep.errors import ThreadkeepError
from threadkeep.memory.threads.cutting import Cut, Cutter
from threadkeep.memory.threads.outgoing import Outgoing

NEARLY_FULL = 0.7
"""The share of the budget from which a compaction is prepared."""

_NOT_READY = "The helper model's summary was not ready in time, so the model-free path was used."


class BackgroundCut:
    """At most one compaction is under way. It is stored only when a later `fit` takes it."""

    def __init__(self) -> None:
        self._made_from: Outgoing | None = None
        self._worker: threading.Thread | None = None
        self._cut: Cut | None = None

    def prepare(self, cutter: Cutter, outgoing: Outgoing) -> None:
        if (self._worker and self._worker.is_alive()) or self.is_ready(outgoing):
            return
        # The caller goes on changing its own objects.
        head = copy.deepcopy(list(outgoing.sent.originals[: outgoing.sent.head]))
        given = dict.fromkeys(outgoing.sent.given) if outgoing.sent.body is not None else []
        sent = replace(outgoing.sent, given=given, body=copy.deepcopy(outgoing.sent.body), originals=head)
        self._made_from = own = replace(outgoing, sent=sent, history=copy.deepcopy(outgoing.history))
        self._cut = None

        def work() -> None:
            with suppress(ThreadkeepError):  # `fit` will meet the same error itself, and raise it
                self._cut = cutter.cut(own)

        self._worker = threading.Thread(target=work, name="threadkeep-summary", daemon=True)
        self._worker.start()

    def wait(self, seconds: float | None) -> None:
        if self._worker:
            self._worker.join(seconds)

    def is_ready(self, outgoing: Outgoing) -> bool:
        """Whether a cut is waiting that was made from the same view, and from messages that are still the same."""
        made = self._made_from
        if not (
            self._cut
            and made
            and (made.view, made.generation, made.start) == (outgoing.view, outgoing.generation, outgoing.start)
        ):
            return False
        return outgoing.numbers.get(made.end - 1) == made.anchor

    def cut(self, cutter: Cutter, outgoing: Outgoing, *, fold: bool) -> Cut:
        """Never asks the model."""
        ready, plain = (
            self._cut if self.is_ready(outgoing) else None,
            replace(cutter, options=replace(cutter.options, helper=None)),
        )
        if ready is None:
            cut = plain.cut(outgoing, fold=fold)
            return replace(cut, outcome=replace(cut.outcome, report=replace(cut.outcome.report, notes=(_NOT_READY,))))
        self._cut = None
        later = [(at, item) for at, item in outgoing.history if at is not None and at >= ready.outgoing.end]
        outgoing = replace(outgoing, history=[*ready.items, *later])
        if continued := cutter.continued(ready, outgoing):
            return continued
        cut = plain.cut(outgoing, fold=fold)
        return replace(cut, outcome=replace(cut.outcome, draft=ready.outcome.draft))
