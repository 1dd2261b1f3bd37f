"""Reports, task rows and traces in the benchmark's own formats. Our metrics come after the original six."""

from collections.abc import Sequence
from typing import Any

from threadkeep.bench.results import CaseResult
from threadkeep.bench.smb.task import SmbTask
from threadkeep.bench.summary import arms, average
from threadkeep.recall import Recall

NAME = "Stigmergic Memory Benchmark"
BASELINE, MEMORY = "baseline", "hsm-full"
_PREVIEW = 200
Row = dict[str, Any]


def reports(results: Sequence[CaseResult]) -> list[Row]:
    return [
        {"benchmark": NAME, **_means(some), "suites": [_suite(some, name) for name in sorted({r.group for r in some})]}
        for some in arms(results).values()
    ]


def _suite(results: Sequence[CaseResult], name: str) -> Row:
    return {"benchmark": NAME, "suite": name, **_means([each for each in results if each.group == name])}


def _means(results: Sequence[CaseResult]) -> Row:
    means = {name: average(results, name) for name in results[0].metrics}
    return {"variant": results[0].variant, "n_tasks": len(results), **means}


def rows(results: Sequence[CaseResult]) -> list[Row]:
    return [
        {"benchmark": NAME, "suite": each.group, "variant": each.variant, "task_id": each.case}
        | {"hypothesis": each.data["hypothesis"], **each.metrics}
        for some in arms(results).values()
        for each in some
    ]


def traces(results: Sequence[CaseResult]) -> list[Row]:
    return [each.data["trace"] for each in results if each.data["trace"]]


def trace(task: SmbTask, brief: Recall) -> Row:
    """Of the one turn that draws on memory: the question. We have no skills or session summaries."""
    ranks = [
        {
            "belief_index": int(hit.ref[1:]),
            "score": hit.score,
            "source_task": hit.thread,
            "preview": hit.text[:_PREVIEW],
        }
        for hit in brief.hits
    ]
    return {
        "task_id": task.id,
        "turn_index": sum(len(session.turns) for session in task.sessions),
        "session": task.sessions[-1].session_id,
        "requires_recall": True,
        "selected_skill_id": None,
        "selected_skill_domain": None,
        "belief_ranks": ranks,
        "session_summaries_injected": [],
        "injected_char_len": len(brief.text),
        "injected_preview": brief.text[:_PREVIEW],
        "session_compaction_applied": False,
        "session_history_len": len(task.sessions[-1].turns),
    }
