"""`report` and `compare`, on a made-up benchmark: they must serve any."""

import json
import re
import shutil

import pytest
from support.command import threadkeep

from threadkeep import UsageError
from threadkeep.bench.comparison import compare
from threadkeep.bench.report import page
from threadkeep.bench.results import Benchmark, CaseResult, Curve, Metric
from threadkeep.bench.runner import RunOptions, execute

METRICS = [Metric("score", "higher", headline=True), Metric("size", "lower", digits=0), Metric("seconds", None)]
QUIZ = Benchmark("quiz", 1, METRICS, [Curve("tokens", "request")])
MARKUP = '<img src=x onerror="document.title=1">'


def saved(folder, results, benchmark=QUIZ):
    units = {str(n): result for n, result in enumerate(results)}
    return execute(
        benchmark, units, lambda result: [result], settings={MARKUP: MARKUP}, options=RunOptions(folder, quiet=True)
    )


def scores(folder, values, **others):
    return saved(folder, [CaseResult(f"q{n}", "ours", {"score": value, **others}) for n, value in enumerate(values)])


@pytest.mark.parametrize(
    ("values", "others", "regressions"),
    [
        ([1, 1, 0, 0], {}, 0),
        ([1, 1, 1, 0], {"size": 500, "seconds": 99}, 0),
        ([1, 0.99, 0, 0], {"size": 1004}, 0),
        ([1, 0, 0, 0], {}, 1),
        ([1, 1, 0, 0], {"size": 1010}, 1),
        ([1, 1, 0], {}, 1),
        ([1, 1, 0, None], {}, 1),
    ],
)
def test_a_regression_is_a_worse_or_missing_figure(tmp_path, values, others, regressions):
    usual = {"size": 1000, "seconds": 1}
    old, new = scores(tmp_path / "old", [1, 1, 0, 0], **usual), scores(tmp_path / "new", values, **usual | others)
    assert compare(old, new, tolerance=0.005).regressions == regressions


def test_noise_passes_only_when_asked_to(tmp_path):
    old, noisy = scores(tmp_path / "old", [1, 0] * 10), scores(tmp_path / "noisy", [0, 1] * 9 + [0, 0])
    worse = scores(tmp_path / "worse", [0] * 20)
    found = [
        compare(old, new, tolerance=0, significant=flag).regressions for new in (noisy, worse) for flag in (False, True)
    ]
    assert found == [1, 0, 1, 1]


def test_runs_with_nothing_in_common_do_not_pass(tmp_path):
    old = scores(tmp_path / "old", [1])
    with pytest.raises(UsageError, match="no case in common"):
        compare(old, saved(tmp_path / "a", [CaseResult("q0", "theirs", {"score": 1})]), tolerance=0)
    with pytest.raises(UsageError, match=r"quiz \(version 2\)"):
        compare(old, saved(tmp_path / "b", old.results, Benchmark("quiz", 2, METRICS)), tolerance=0)


def test_the_command_exits_with_one_on_a_regression(tmp_path):
    old, new = scores(tmp_path / "old", [1, 1]).folder, scores(tmp_path / "new", [1, 0]).folder
    worse, better = threadkeep("bench", "compare", old, new), threadkeep("bench", "compare", new, old, "--json")
    assert (worse.returncode, better.returncode, threadkeep("bench", "compare", old, tmp_path).returncode) == (1, 0, 2)
    assert re.search(r"ours +\| score +\| worse +\| 1.000 \| 0.500 \| -0.500", worse.stdout)
    assert [change["verdict"] for change in json.loads(better.stdout)["changes"]] == ["better"]


def varied(folder, budgets):
    results = [
        CaseResult(
            f"{MARKUP}{n}", name, {"score": n / 4}, f"{MARKUP}{n % 2}", budget, curves={"tokens": [9, None, 30 * n]}
        )
        for n in range(3)
        for name in ("ours", MARKUP)
        for budget in budgets
    ]
    return saved(folder, results)


def test_the_page_has_the_figures_and_treats_names_as_text(tmp_path):
    html = page([varied(tmp_path / "a", [100, 200]), varied(tmp_path / "b", [None])], ["ours"])
    assert re.findall("<b>(.*?)</b>", html) == [
        "score against budget",
        "tokens by request",
        "score",
        "tokens by request",
    ]
    assert "<title>ours: 0.250 (0.000 to 0.500)</title>" in html
    assert "Paired difference from ours" in html
    assert not re.search("<img|<script|<link|https?:", html)


@pytest.mark.parametrize("values", [[], [0, 0], [-3, 1e-12], [1e15]])
def test_odd_figures_still_make_a_page(tmp_path, values):
    html = page([scores(tmp_path, values)])
    assert html.count("<rect") == bool(values)
    assert not re.search(r'"-?(nan|inf)|width="-', html)


def test_the_command_reports_the_latest_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "There is no run" in threadkeep("bench", "report").stderr
    scores(tmp_path / "runs/only", [0.75])
    assert threadkeep("bench", "report").returncode == 0
    assert "0.750" in (tmp_path / "runs/only/report.html").read_text()


@pytest.mark.heavy
def test_the_page_in_a_browser(tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "This test needs Debian's chromium."
    (tmp_path / "page.html").write_text(page([varied(tmp_path / "a", [100, 200]), varied(tmp_path / "b", [None])]))
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=quiet) as browser:
        tab, asked, grounds = browser.new_page(viewport={"width": 360, "height": 700}), [], set()
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto((tmp_path / "page.html").as_uri())
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            grounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert (tab.title(), len(asked), len(grounds)) == ("threadkeep benchmarks", 1, 2)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert [chart.bounding_box()["width"] > 280 for chart in tab.locator("svg.chart").all()] == [True] * 4
        tab.locator(".key li").first.hover()
        lines = tab.locator("svg.chart").first.locator("g")
        assert lines.evaluate_all("all => all.map(line => getComputedStyle(line).opacity)") == ["0.08", "1"]
