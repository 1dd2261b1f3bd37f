"""Cuts each case with each strategy. Only the request that comes out is scored."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from threadkeep.bench import answering
from threadkeep.bench.calls import CachedModel
from threadkeep.bench.handover.cases import Case
from threadkeep.bench.inputs import fingerprint
from threadkeep.bench.replay import Contender, Tape, Threaded
from threadkeep.bench.results import Benchmark, CaseResult, Metric
from threadkeep.bench.runner import RunOptions, execute
from threadkeep.bench.runs import Run
from threadkeep.bench.summary import mean
from threadkeep.compaction.compact import compact
from threadkeep.extract.terms import terms
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Request, as_text

CLIENT = "client's summary"
HANDOVER = Benchmark(
    "handover",
    1,
    [
        Metric("evidence", "higher", "Share of the needs with a passage still there, word for word.", 2, True),
        Metric("answer_words", "higher", "Share of the content words of each need's answer that are there.", 2, True),
        answering.ANSWER_F1,
        Metric("tokens", None, "The size of what is handed over.", 0),
    ],
)
_NOTE = (
    "A client's summary has its own size, and paraphrases, so `evidence` understates it. "
    "`answer_words` allows for that, but does not see whether the words stand together."
)


@dataclass(frozen=True)
class _Unit:
    case: Case
    name: str
    contender: Contender | None
    """None stands for the client's own summary."""
    budget: int
    follow: bool
    tokenizer: str | None
    reader: CachedModel | None


def handover(
    cases: Sequence[Case],
    contenders: Mapping[str, Contender],
    budgets: Sequence[int],
    options: RunOptions,
    *,
    follow: bool = False,
    tokenizer: str | None = None,
    helper: str | None = None,
    reader: CachedModel | None = None,
) -> Run:
    """With `follow`, a thread fits every request of the run, as in use. Without it, the whole is cut once."""
    units = {
        f"{case.name}, {name}, {budget}": _Unit(case, name, contender, budget, follow, tokenizer, reader)
        for case in cases
        for budget in budgets
        for name, contender in [*contenders.items(), *[(CLIENT, None)] * bool(case.client_summary)]
    }
    settings = {
        "cases": {case.name: fingerprint(case) for case in cases},
        "strategies": list(contenders),
        "budgets": list(budgets),
        "follow": follow,
        "tokenizer": tokenizer,
        "helper": helper,
        "model": reader and reader.name,
    }
    notes = [_NOTE] * any(case.client_summary for case in cases)
    return execute(HANDOVER, units, _score, settings=settings, options=options, notes=notes)


def _score(unit: _Unit) -> list[CaseResult]:
    case, whole = unit.case, Request.read(unit.case.request, format=unit.case.format)
    text = case.client_summary
    if unit.contender:
        text = as_text(Request.read(_handed_over(unit, unit.contender), format=case.format))
    words, held = _words(text), set(terms(text))
    answers = (set(terms(need.answer)) for need in case.needs)
    metrics = {
        "evidence": fmean(any(_words(passage) in words for passage in need.evidence) for need in case.needs),
        "answer_words": mean(len(answer & held) / len(answer) for answer in answers if answer),
        "tokens": tokenizer_for(unit.tokenizer, whole.model).count(text),
    }
    asked = [need for need in case.needs if need.question and need.answer]
    replies = {need: answering.read(unit.reader, text, need.question) for need in asked} if unit.reader else {}
    metrics["answer_f1"] = mean(answering.f1(reply, need.answer) for need, reply in replies.items())
    data = {need.question: reply for need, reply in replies.items()}
    return [CaseResult(case.name, unit.name, metrics, budget=unit.budget, data=data)]


def _handed_over(unit: _Unit, contender: Contender) -> Any:
    case = unit.case
    if not unit.follow and isinstance(contender, Threaded):
        settings: dict[str, Any] = {"strategy": contender.strategy, "helper": contender.helper}
        return compact(case.request, unit.budget, tokenizer=unit.tokenizer, format=case.format, **settings).request
    tape = Tape(case.name, case.request, case.format, ())
    with contender(tape, unit.budget, {}) as fit:
        for _, request in tape.requests() if unit.follow else ():
            fit(request)
        return fit(case.request)


def _words(text: str) -> str:
    """Case, punctuation and layout do not count."""
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
