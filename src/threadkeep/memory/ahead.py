"""Prepares a compaction with the helper model in the background, so that no turn waits for it."""

from __future__ import annotations

import copy
import threading
from contextlib import suppress
from dataclasses import replace

from threadkeep.errors import ThreadkeepError
from threadkeep.memory.cutting import Cut, Cutter
from threadkeep.memory.draw import Drawing

NEARLY_FULL = 0.7
"""The share of the budget from which a compaction is prepared."""

_NOT_READY = "The helper model's summary was not ready in time, so the model-free path was used."


class Ahead:
    """At most one compaction is under way. It is stored only when a later `fit` takes it."""

    def __init__(self) -> None:
        self._drawing: Drawing | None = None
        self._worker: threading.Thread | None = None
        self._cut: Cut | None = None

    def prepare(self, cutter: Cutter, drawing: Drawing) -> None:
        if (self._worker and self._worker.is_alive()) or self.is_ready(drawing):
            return
        # The caller goes on changing its own objects.
        head = copy.deepcopy(list(drawing.sent.originals[: drawing.sent.head]))
        given = dict.fromkeys(drawing.sent.given) if drawing.sent.body is not None else []
        sent = replace(drawing.sent, given=given, body=copy.deepcopy(drawing.sent.body), originals=head)
        self._drawing = own = replace(drawing, sent=sent, history=copy.deepcopy(drawing.history))
        self._cut = None

        def work() -> None:
            with suppress(ThreadkeepError):  # `fit` will meet the same error itself, and raise it
                self._cut = cutter.cut(own)

        self._worker = threading.Thread(target=work, name="threadkeep-summary", daemon=True)
        self._worker.start()

    def wait(self, seconds: float | None) -> None:
        if self._worker:
            self._worker.join(seconds)

    def is_ready(self, drawing: Drawing) -> bool:
        """Whether a cut is waiting that was made from the same view, and from messages that are still the same."""
        made = self._drawing
        if not (
            self._cut
            and made
            and (made.view, made.generation, made.start) == (drawing.view, drawing.generation, drawing.start)
        ):
            return False
        return drawing.numbers.get(made.end - 1) == made.anchor

    def cut(self, cutter: Cutter, drawing: Drawing, share: float, *, fold: bool) -> Cut:
        """Never asks the model."""
        ready, plain = (
            self._cut if self.is_ready(drawing) else None,
            replace(cutter, options=replace(cutter.options, helper=None)),
        )
        if ready is None:
            cut = plain.cut(drawing, share, fold=fold)
            return replace(cut, outcome=replace(cut.outcome, report=replace(cut.outcome.report, notes=(_NOT_READY,))))
        self._cut = None
        later = [(at, item) for at, item in drawing.history if at is not None and at >= ready.drawing.end]
        drawing = replace(drawing, history=[*ready.items, *later])
        if continued := cutter.continued(ready, drawing):
            return continued
        cut = plain.cut(drawing, share, fold=fold)
        return replace(cut, outcome=replace(cut.outcome, draft=ready.outcome.draft))
