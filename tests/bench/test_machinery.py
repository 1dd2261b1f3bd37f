"""Saving, resuming, cached calls and intervals."""

import pytest

from threadkeep import FormatError, UsageError
from threadkeep.bench import intervals, runs, summary
from threadkeep.bench.results import Benchmark, CaseResult, Metric
from threadkeep.bench.runner import RunOptions, execute

SQUARES = Benchmark("squares", 1, [Metric("square", "higher", headline=True)])


def squares(folder, work=None, settings=None, seed=0):
    work = work or (lambda n: [CaseResult(f"case {n}", "plain", {"square": n * n}, group="odd" if n % 2 else "even")])
    units = {str(n): n for n in range(4)}
    return execute(SQUARES, units, work, settings=settings or {"size": 4}, options=RunOptions(folder, seed, quiet=True))


def test_a_run_that_fails_resumes_where_it_stopped(tmp_path):
    seen = []

    def work(n):
        seen.append(n)
        if seen == [0, 1, 2]:
            raise UsageError("once")
        return [CaseResult(f"case {n}", "plain", {"square": n * n})]

    with pytest.raises(UsageError, match="once"):
        squares(tmp_path, work)
    assert runs.load(tmp_path).notes == ["Unfinished: 2 of 4 units of work are done."]
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"unit": "2", "resu')
    resumed = squares(tmp_path, work)
    assert seen == [0, 1, 2, 2, 3]
    assert [result.metrics["square"] for result in resumed.results] == [0, 1, 4, 9]
    assert runs.load(tmp_path).results == resumed.results


def test_other_settings_do_not_resume_a_run(tmp_path):
    before = squares(tmp_path).results
    with pytest.raises(UsageError, match="differs in: seed, size"):
        squares(tmp_path, settings={"size": 5}, seed=1)
    assert runs.load(tmp_path).results == before


def test_each_run_gets_a_folder_of_its_own_and_one_with_no_result_leaves_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = {squares(None).folder.name, squares(None).folder.name}
    with pytest.raises(ZeroDivisionError):
        squares(None, lambda n: 1 / 0)
    assert len(folders) == 2
    assert {path.name for path in (tmp_path / "runs").iterdir()} == folders


@pytest.mark.parametrize("line", ["{oops", "[]", '{"unit": "9", "results": [{"case": "a"}]}'])
def test_a_damaged_line_is_named(tmp_path, line):
    squares(tmp_path)
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write(f"{line}\n")
    with pytest.raises(FormatError, match=r"results\.jsonl, line 5"):
        runs.load(tmp_path)


def test_the_summary_has_means_overall_and_by_group(tmp_path):
    means, groups = summary.tables(squares(tmp_path))
    assert means.rows == [["plain", "4", "3.500"]]
    assert groups.rows == [["even", "plain", "2", "2.000"], ["odd", "plain", "2", "5.000"]]


def scored(values, cluster=lambda n: ""):
    return [CaseResult(f"{n:03}", "v", {"m": value}, cluster=cluster(n)) for n, value in enumerate(values)]


def test_an_interval_is_near_the_textbook_one_and_follows_the_seed():
    results = scored([n % 2 for n in range(400)])
    estimate = intervals.mean(results, "m")
    assert estimate.interval == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.005)
    assert intervals.mean(results[::-1], "m") == estimate
    assert len({intervals.mean(scored(range(30)), "m", seed=seed) for seed in range(3)}) == 3


def test_pairing_removes_what_the_cases_share():
    base, better = scored([*range(50), None]), scored([n + 0.5 for n in range(60)])
    assert intervals.difference(better, base, "m") == (0.5, (0.5, 0.5), 50)


def test_cases_of_one_cluster_are_resampled_together():
    values = [n // 50 for n in range(100)]
    assert intervals.mean(scored(values, lambda n: str(n // 50)), "m").interval == (0, 1)
    assert intervals.mean(scored(values, lambda n: "one"), "m") == (0.5, None, 100)
