"""Measure how often `threadkeep.extract.origin` is wrong, on labels that follow from a transcript's structure.

Usage: python benchmarks/origin.py REQUEST.json[.gz] ...
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadkeep.extract.origin import split, typed

AGENT = "THOUGHT: I will look at the project.\n\n```bash\n./inspect.sh\n```"
CHAT = "Run this:\n\n```bash\n./inspect.sh\n```"
RULES = [
    "Never rename a public function.",
    "please don't touch the lock file",
    "Commit messages go in the past tense from here on.",
    "Bitte schreibe alle Kommentare auf Deutsch.",
    "以后不要修改配置文件。",
]
# A turn that opens like this may be wholly a client's, so its structure gives it no label.
CLIENT_OPENINGS = ("<", "[", "Caveat:", "# AGENTS.md", "Operation stopped by hook", "This session is being continued")


@dataclass
class Samples:
    results: list[str] = field(default_factory=list)
    replies: list[tuple[str, str]] = field(default_factory=list)  # A harness's reply, and the assistant text before it.
    turns: list[tuple[str, str]] = field(default_factory=list)  # A person's turn, and the assistant text before it.

    def add(self, path: Path) -> None:
        raw = path.read_bytes()
        body = json.loads(gzip.decompress(raw) if path.suffix == ".gz" else raw)
        parts = list(read(body if isinstance(body, list) else body.get("messages") or body["input"]))
        # In an agent run without tool calls, every user message after the task comes from the harness.
        has_tools = any(role == "tool" for role, _ in parts)
        is_harness = not has_tools and all("```" in text for role, text in parts if role == "assistant")
        after = ""
        for role, text in parts:
            if role == "tool" and text.strip():
                self.results.append(text)
            elif role == "user" and is_harness and after:
                self.replies.append((text, after))
            elif role == "user" and text.strip() and not text.lstrip().startswith(CLIENT_OPENINGS):
                self.turns.append((text, after))
            after = text if role == "assistant" else ""


def read(messages: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """The role and text of each part of a request in any of the three formats."""
    for message in messages:
        role = "tool" if "output" in message else message.get("role", "")
        for block in blocks(message.get("output") or message.get("content")):
            if block.get("type") == "tool_result":
                yield "tool", "\n".join(inner.get("text", "") for inner in blocks(block.get("content")))
            elif "text" in block:
                yield role, block["text"]


def blocks(content: Any) -> list[dict[str, Any]]:
    return [{"text": content}] if isinstance(content, str) else content or []


def row(case: str, error: str, wrong: list[bool]) -> None:
    print(f"| {case} | {error} | {sum(wrong):,} of {len(wrong):,} | {sum(wrong) / max(len(wrong), 1):.1%} |")


def own_words(text: str, after: str = "") -> str:
    return typed(split(text, after=after))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    samples = Samples()
    for path in parser.parse_args().paths:
        samples.add(path)
    results, turns = list(dict.fromkeys(samples.results)), samples.turns

    print("| Text | Counted as an error | Errors | Rate |\n|---|---|---|---|")
    row("Harness replies, as recorded", "any of it typed", [bool(own_words(*reply)) for reply in samples.replies])
    contexts = {"after an agent's command": AGENT, "after a command in a chat": CHAT, "with no context": ""}
    for name, after in contexts.items():
        leaked = [len(own_words(text, after)) for text in results]
        row(f"Bare tool results {name}", "any of it typed", [size > 0 for size in leaked])
        print(f"| | characters typed | | {sum(leaked) / max(sum(map(len, results)), 1):.1%} |")
    row("Human turns, as recorded", "none of it typed", [not own_words(*turn) for turn in turns])
    row("Human turns after a command in a chat", "none of it typed", [not own_words(text, CHAT) for text, _ in turns])
    row("Human turns after an agent's command", "none of it typed", [not own_words(text, AGENT) for text, _ in turns])
    places = {
        "on the line before": "{rule}\n{text}",
        "on the line after": "{text}\n{rule}",
        "on the last line of": "{text} {rule}",
    }
    for place, frame in places.items():
        for name, texts in (("a human turn", [text for text, _ in turns]), ("a pasted tool result", results)):
            lost = [
                rule not in own_words(frame.format(text=text.rstrip(), rule=rule))
                for i, text in enumerate(texts)
                for rule in [RULES[i % len(RULES)]]
            ]
            row(f"A rule {place} {name}", "rule not typed", lost)


if __name__ == "__main__":
    main()
