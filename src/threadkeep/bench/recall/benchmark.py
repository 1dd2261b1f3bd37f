"""Puts each question to each retriever, within each budget and at each k."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from random import Random

from threadkeep.bench import answering, runner, summary
from threadkeep.bench.calls import CachedModel
from threadkeep.bench.inputs import fingerprint
from threadkeep.bench.recall import scores
from threadkeep.bench.recall.datasets import Haystack, Question
from threadkeep.bench.recall.retrievers import Bm25, Contender, Latest, NoMemory, Ours
from threadkeep.bench.results import Benchmark, CaseResult, Metric
from threadkeep.bench.runs import Run
from threadkeep.errors import UsageError

OURS, BM25 = "threadkeep", "bm25"
BENCHMARK = Benchmark(
    "recall",
    1,
    (
        Metric("turn_any", "higher", "A passage of at least one evidence turn came back."),
        Metric("turn_all", "higher", "A passage of every evidence turn came back.", headline=True),
        Metric("turn_share", "higher", "The share of evidence turns with a passage that came back.", headline=True),
        Metric("text_share", "higher", "The share of an evidence turn's text that came back, on average."),
        Metric("conversation_any", "higher", "A passage of at least one evidence conversation came back."),
        Metric("conversation_all", "higher", "A passage of every evidence conversation came back."),
        Metric("conversation_share", "higher", "The share of evidence conversations that came back.", headline=True),
        answering.ANSWER_F1,
        Metric("abstained", "higher", "The answer to an unanswerable question says so."),
        answering.JUDGE_ACCURACY,
    ),
)
_RETRIEVERS: dict[str, Callable[[Haystack], Contender]] = {OURS: Ours, BM25: Bm25}
_FOR_A_READER: dict[str, Callable[[Haystack], Contender]] = {"latest turns": Latest, "nothing": NoMemory}
_TOKENS_A_RANK = 2000
"""Recall takes a budget and no k. This much for each rank leaves room for k distinct turns or conversations."""


@dataclass(frozen=True)
class RecallContest:
    budgets: Sequence[int]
    ks: Sequence[int]
    model: CachedModel | None = None
    """It answers from the largest budget."""
    judge: CachedModel | None = None
    peers: Mapping[str, Callable[[Haystack], Contender]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.judge and not self.model:
            raise UsageError("A judge grades a model's answers, so --judge needs --model.")

    def __call__(self, history: Haystack) -> list[CaseResult]:
        results = []
        for name, build in {**_RETRIEVERS, **self.peers, **(_FOR_A_READER if self.model else {})}.items():
            with closing(build(history)) as retriever:
                results += [r for each in history.questions for r in self._results(history, each, name, retriever)]
        return [result for result in results if result.metrics]

    def _results(self, history: Haystack, question: Question, name: str, retriever: Contender) -> Iterator[CaseResult]:
        blank = CaseResult(question.id, name, {}, group=question.category, cluster=history.id)
        for budget in self.budgets:
            found = retriever.recall(question.text, budget, question.asked_on)
            metrics = scores.evidence(history, question, [(retriever.places[hit.ref], hit.text) for hit in found.hits])
            data = {}
            if self.model and budget == max(self.budgets):
                asked = f" (Asked on {question.asked_on:%Y/%m/%d (%a) %H:%M}.)" if question.asked_on else ""
                data["hypothesis"] = answering.read(self.model, found.text, question.text + asked)
                metrics |= scores.answer(question, data["hypothesis"], self.judge)
            yield replace(blank, metrics=metrics, budget=budget, data=data)
        if not self.ks or name in _FOR_A_READER:
            return
        hits = retriever.recall(question.text, _TOKENS_A_RANK * max(self.ks), question.asked_on).hits
        for k in self.ks:
            metrics = scores.evidence(history, question, [(retriever.places[hit.ref], hit.text) for hit in hits], k)
            yield replace(blank, variant=f"{name} top {k}", metrics=metrics)


def run(
    histories: Sequence[Haystack],
    contest: RecallContest,
    options: runner.RunOptions,
    limit: int | None = None,
    sample: int | None = None,
) -> Run:
    """`limit` takes the first so many questions, and `sample` draws so many of those that have an answer."""
    asked = [(history, question) for history in histories for question in history.questions]
    unlabelled = {question for _, question in asked if not (question.is_answerable and _has_evidence(question))}
    usable = [question for _, question in asked if (contest.model and not sample) or question not in unlabelled][:limit]
    if sample:
        Random(options.seed).shuffle(usable)
    wanted = set(usable[:sample])
    if not wanted:
        raise UsageError("No question in the file has labelled evidence, so there is nothing to measure.")
    kept = (replace(each, questions=tuple(q for q in each.questions if q in wanted)) for each in histories)
    units = {each.id: each for each in kept if each.questions}
    models = {"model": contest.model and contest.model.name, "judge": contest.judge and contest.judge.name}
    data = fingerprint([fingerprint(each) for each in units.values()])
    note = f"{len(unlabelled)} of {len(asked)} questions are unanswerable or lack labels, and have no evidence score."
    settings = {"budgets": contest.budgets, "ks": contest.ks, "data": data, **models}
    return runner.execute(
        BENCHMARK, units, contest, settings=settings, options=options, notes=[note] * bool(unlabelled)
    )


def _has_evidence(question: Question) -> bool:
    return bool(question.turns or question.conversations)


def as_text(done: Run) -> str:
    """The usual tables. Differences are paired here, since those at k have variants of their own."""
    paired = summary.differences(done, "BM25", lambda variant: variant.replace(OURS, BM25))
    tables = [*summary.tables(done, [OURS] if done.settings.get("model") else []), paired]
    return "\n\n".join([*map(str, tables), *done.notes])


def predictions(done: Run, variant: str = OURS) -> list[dict[str, str]]:
    """In the format that LongMemEval's own grader reads."""
    answered = (each for each in done.results if each.variant == variant and each.data)
    return [{"question_id": each.case, "hypothesis": each.data["hypothesis"]} for each in answered]
