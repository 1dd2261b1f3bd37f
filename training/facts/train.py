"""Fit the extractor's two linear models on the labelled development cases, and write their weights into the package.

The extractor is run over the cases with the labels taking each decision in the models' place, and what it would have
weighed is recorded. Usage: python training/facts/train.py [FILE.txt ...]
"""

import re
import runpy
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import numpy as np

from threadkeep.extract import facts
from threadkeep.extract.facts import PatternExtractor, Turn, likeness, notes
from threadkeep.extract.facts.claim import Claim
from threadkeep.extract.facts.features import features
from threadkeep.extract.facts.settings import Setting
from threadkeep.facts import Fact, Ledger

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "facts.py"))
CASES = sorted(BENCHMARK["CASES"].glob("*development.txt"))
STEPS, RATE = 600, 0.1
PENALTY = {"states": 1.2, "amends": 0.7}
RARE = 3  # A feature seen less often gets no weight.

Conversation = list[tuple[str, str, dict[str, list[str]]]]
Choice = tuple[list[list[str]], int]
"""The features of each option, and the index of the right one, or -1 for none."""


@dataclass
class Teacher:
    """Answers for the models from the current message's labels."""

    labels: dict[str, list[str]] = field(default_factory=dict)
    choices: dict[str, list[Choice]] = field(default_factory=lambda: {"states": [], "amends": []})

    def has(self, signs: str, value: str) -> bool:
        wanted = [label for sign in signs for label in self.labels[sign]]
        return any(BENCHMARK["holds"]([value], label) or BENCHMARK["holds"]([label], value) for label in wanted)

    def is_stated(self, at: Setting, claim: Claim) -> bool:
        stated = self.has("+?", at.spot.text)
        # A bare correction is no fact without what it corrects, and that is the other model's business.
        if (stated and (at.topic or not self.labels["-"])) or not self.has("+?~", at.spot.text):
            self.choices["states"].append(([features(at, claim)], 0 if stated else -1))
        return stated and bool(at.topic or not self.labels["-"])

    def choose(self, claim: Claim, candidates: list[tuple[Fact, list[str]]]) -> Fact | None:
        new = self.has("+?", claim.value)
        right = [
            n for n, (f, _) in enumerate(candidates) if new and (self.has("-", f.object) or f.object == claim.value)
        ]
        unclear = (new and self.labels["-"]) or any(self.has("~", fact.object) for fact, _ in candidates)
        if candidates and (right or not unclear):
            self.choices["amends"].append(([features for _, features in candidates], right[0] if right else -1))
        return candidates[right[0]][0] if right else None


def conversations(path: Path) -> Iterator[Conversation]:
    if path.stem.startswith("conversations"):
        yield from BENCHMARK["read_conversations"](path)
        return
    for case in BENCHMARK["read"](path):
        said = [{"+": [*case.want, *case.unwanted], "?": [], "-": [], "~": []} for _ in case.say]
        said[-1] = {"+": case.want, "?": case.unwanted if case.kind == "tentative" else [], "-": [], "~": []}
        said[-1]["-"] = case.unwanted if case.kind == "update" else []
        if case.kind != "noise":  # Only a few of the values in these cases are labelled.
            for text, labels in zip(case.say, said, strict=True):
                labels["~"] = [word for word in re.findall(r"[\w$]+", text) if word not in " ".join(case.unwanted)]
        yield [("", text, labels) for text, labels in zip(case.say, said, strict=True)]


def with_uncased(found: list[Conversation]) -> list[Conversation]:
    """Add every second conversation again without its capitals."""
    return found + [
        [(previous, text.lower(), labels) for previous, text, labels in conversation] for conversation in found[::2]
    ]


def with_strays(found: list[Conversation]) -> list[Conversation]:
    """Put each conversation that has no facts after one that has, so that there is something to leave alone."""
    has_facts = [any(labels["+"] for _, _, labels in conversation) for conversation in found]
    hosts = cycle(
        conversation for conversation, has in zip(found, has_facts, strict=True) if has and len(conversation) > 5
    )
    return [
        conversation if has or len(conversation) < 5 else next(hosts)[:4] + conversation
        for conversation, has in zip(found, has_facts, strict=True)
    ]


def collect(paths: list[Path]) -> dict[str, list[Choice]]:
    teacher = Teacher()
    with patch.object(notes, "is_stated", teacher.is_stated), patch.object(likeness, "choose", teacher.choose):
        for conversation in with_uncased(with_strays([found for path in paths for found in conversations(path)])):
            ledger = Ledger()
            for number, (previous, text, teacher.labels) in enumerate(conversation):
                for operation in PatternExtractor().extract(Turn(f"m{number}", text, previous=previous), ledger):
                    ledger.apply(operation)
    return teacher.choices


def fit(choices: list[Choice], penalty: float) -> dict[str, float]:
    """A softmax over each choice's options and "none", which scores 0. Full-batch Adam with an L2 penalty."""
    counts = Counter(feature for options, _ in choices for feature in {f for option in options for f in option})
    names = {name: n for n, name in enumerate(sorted(name for name in counts if counts[name] >= RARE))}
    options = [option for found, _ in choices for option in found]
    rows, columns = np.array([(n, names[f]) for n, option in enumerate(options) for f in option if f in names]).T
    groups = np.array([n for n, (found, _) in enumerate(choices) for _ in found])
    wanted = np.array([n == right for found, right in choices for n in range(len(found))])
    weights, mean, square = np.zeros((3, len(names)))
    for step in range(STEPS):
        odds = np.exp(np.bincount(rows, weights[columns], len(options)))
        errors = odds / (1 + np.bincount(groups, odds))[groups] - wanted
        gradient = np.bincount(columns, errors[rows], len(names)) + penalty * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= RATE * (1 - step / STEPS) * mean / (np.sqrt(square) + 1e-8)
    return {name: float(weights[n]) for name, n in names.items() if abs(weights[n]) >= 0.05}


def main() -> None:
    paths = [Path(path) for path in sys.argv[1:]] or CASES
    for name, choices in collect(paths).items():
        weights = fit(choices, PENALTY[name])
        lines = "".join(f"{weight:.2f} {feature}\n" for feature, weight in weights.items())
        (Path(facts.__file__).parent / f"{name}.txt").write_text(
            f"# Written by training/facts/train.py.\n{lines}", "utf-8"
        )
        print(
            f"{name}: {len(choices)} decisions, {sum(right >= 0 for _, right in choices)} yes, {len(weights)} weights"
        )


if __name__ == "__main__":
    main()
