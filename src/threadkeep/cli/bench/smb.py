from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Ray, token_count
from threadkeep.cli.bench.options import AgentModel, BaseUrl, Judge, Quiet, RunFolder, Seed, names
from threadkeep.cli.output import as_json, emit
from threadkeep.console import tell


def smb(
    variant: Annotated[str, typer.Option(help="baseline (the last conversation), hsm (memory) or both.")] = "both",
    input: Annotated[Path | None, typer.Option(metavar="FILE", help="A task file. [default: our 25 tasks]")] = None,
    suite: Annotated[str | None, typer.Option(metavar="A,B", help="Only the tasks of these suites.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many tasks.")] = None,
    budget: Annotated[
        int, typer.Option("--budget", "-b", parser=token_count, metavar="TOKENS", help="For past messages.")
    ] = 1000,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the reports as an array.")] = None,
    jsonl: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each task and variant.")] = None,
    traces: Annotated[
        bool, typer.Option("--traces", help="Write what was recalled to the run's traces.jsonl.")
    ] = False,
    trace_output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the traces here instead.")] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the tasks, and run nothing.")] = None,
    no_extractor: Annotated[
        bool, typer.Option("--no-extractor", help="Let Memory learn no facts, to see what they add.")
    ] = False,
    model: AgentModel = None,
    judge: Judge = None,
    base_url: BaseUrl = None,
    run: RunFolder = None,
    seed: Seed = 0,
    ray: Ray = None,
    quiet: Quiet = False,
) -> None:
    """Answer questions across conversations.

    This is the Stigmergic Memory Benchmark. It needs no model. Reports go to stdout as JSON, and tables to stderr.

    Example: threadkeep bench smb --variant both --jsonl answers.jsonl
    """
    from threadkeep.bench import outfiles, summary
    from threadkeep.bench.runner import RunOptions
    from threadkeep.bench.smb import benchmark, builtin, outputs, task_files

    how = RunOptions(run, seed, ray, quiet)
    reader, grader = (how.model(name, base_url) for name in (model, judge))
    contest = benchmark.SmbContest(variant, budget, reader, grader, extractor=not no_extractor)
    tasks = benchmark.chosen(
        task_files.read_tasks(input) if input else builtin.builtin_tasks(seed), names(suite), limit
    )
    outfiles.prepare([json, jsonl, trace_output, export], input)
    if export:
        return emit(as_json(tasks), export)
    done = benchmark.run(tasks, contest, how)
    reports = outputs.reports(done.results)
    if json:
        emit(as_json(reports), json)
    if jsonl:
        outfiles.write_rows(jsonl, outputs.rows(done.results))
    if traces or trace_output:
        outfiles.write_rows(trace_output or done.folder / "traces.jsonl", outputs.traces(done.results))
    emit("\n".join(map(as_json, reports)))
    if not quiet:
        tell(summary.as_text(done, [outputs.BASELINE]))
    return None
