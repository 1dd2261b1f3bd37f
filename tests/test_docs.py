"""The examples in the manual run, and the README shows what the product really prints."""

import json
import re
import runpy
from pathlib import Path

import pytest
from anthropic import Anthropic
from openai import OpenAI
from support.command import threadkeep

import threadkeep as library

ROOT = Path(__file__).parent.parent


def fenced(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


PAGES = [page.relative_to(ROOT) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]]
# These need a download, a trained model or a framework, and have tests of their own.
HEAVY = ("OnnxEmbedder", "MessageFitter", "env.training")


def examples(page):
    return [code for code in fenced(page, "python") if not any(name in code for name in HEAVY)]


@pytest.mark.parametrize("page", [str(page) for page in PAGES if examples(page)])
def test_the_examples_run(page, tmp_path, monkeypatch, server):
    monkeypatch.chdir(tmp_path)
    hello = [{"role": "user", "content": "I live in Porto."}]
    Path("conversations.json").write_text(json.dumps([{"messages": hello}, {"messages": hello * 2}]))
    server.script("Hello.")
    chat, claude = OpenAI(base_url=server.url, api_key="none"), Anthropic(base_url=server.root, api_key="none")
    with library.Memory(":memory:") as memory, chat, claude:
        given = {"threadkeep": library, "memory": memory, "request": hello, "history": hello}
        exec("\n".join(examples(page)), given | {"OpenAI": lambda: chat, "Anthropic": lambda: claude})


def test_the_readme_quotes_the_demo():
    done = threadkeep("compact", ROOT / "examples/session.json", "--budget", "1200", "--text")
    [shown] = fenced("README.md", "text")
    assert [piece for piece in re.split(r"\s*…\s*|\n", shown) if piece not in done.stdout + done.stderr] == []


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, part in re.findall(r"\]\(((?!https?:)[^)#]+)#?([^)]*)", page.read_text(encoding="utf-8")):
            linked = page.parent / target
            assert linked.exists(), f"{page.name} links to {target}"
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE) if part else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not part or part in anchors, f"{page.name} links to {target}#{part}"


@pytest.mark.parametrize(
    ("script", "printed"),
    [("running_summary", '"My name is Marisol."'), ("budget_manager", "March 1st.\nThe spare key")],
)
def test_the_example_scripts_run(script, printed, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [script])
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert printed in capsys.readouterr().out
