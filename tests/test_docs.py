"""The examples in the manual run, and the README shows what the product really prints."""

import re
import runpy
from pathlib import Path

import pytest
from support.command import threadkeep

ROOT = Path(__file__).parent.parent


def fenced(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", ["docs/compaction.md", "docs/memory.md", "docs/strategies.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(fenced(page, "python"))
    assert "assert" in code
    exec(code, {})


def test_the_readme_quotes_the_demo():
    done = threadkeep("compact", ROOT / "examples/session.json", "--budget", "1200", "--text")
    [shown] = fenced("README.md", "text")
    assert [piece for piece in re.split(r"\s*…\s*|\n", shown) if piece not in done.stdout + done.stderr] == []


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(((?!https?:)[^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize(
    ("script", "printed"),
    [("running_summary", "user / name: Marisol"), ("budget_manager", "March 1st.\nThe spare key")],
)
def test_the_example_scripts_run(script, printed, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [script])
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert printed in capsys.readouterr().out
