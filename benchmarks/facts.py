"""Measure fact extraction on labelled cases, and on whole conversations labelled message by message.

Usage: python benchmarks/facts.py [FILE.txt ...] [--failures]
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from threadkeep.extract.facts import PatternExtractor, Turn
from threadkeep.facts import Fact, Ledger

CASES = Path(__file__).parent / "fact_cases"
START = datetime(2025, 1, 6, 9, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    kind: str
    say: list[str]
    want: list[str]
    unwanted: list[str]


@dataclass(frozen=True)
class Verdict:
    """How one message of a conversation was read."""

    kind: str
    text: str
    faults: list[str]
    changes: list[str]
    learned: int
    unlabelled: int


def read(path: Path) -> Iterator[Case]:
    kind = ""
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            say, want, unwanted, *_ = (cell.strip() for cell in f"{line}||".split("|"))
            yield Case(
                kind, say.split(" >> "), want.split("; ") if want else [], unwanted.split("; ") if unwanted else []
            )


def learn(messages: Iterable[str]) -> list[Fact]:
    """The confident facts that hold after these messages, said a minute apart."""
    ledger, extractor, at = Ledger(), PatternExtractor(), START
    for number, text in enumerate(messages):
        at += timedelta(minutes=1)
        for operation in extractor.extract(Turn(f"m{number}", text, at=at), ledger):
            ledger.apply(operation, at=at)
    return [fact for fact in ledger.active(at) if not fact.requires_confirmation]


def is_right(case: Case, facts: list[Fact]) -> bool:
    """Each wanted value is in an object of at most four words, and no unwanted one is in any. Noise yields nothing."""
    if case.kind == "noise":
        return not facts
    values = [fact.object for fact in facts]
    short = [value for value in values if len(value.split()) <= 4]
    return all(holds(short, want) for want in case.want) and not any(holds(values, no) for no in case.unwanted)


def holds(values: list[str], wanted: str) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", value, re.IGNORECASE) for value in values)


def score(cases: Iterable[Case], *, failures: bool = False) -> str:
    results = defaultdict(list)
    for case in cases:
        facts = learn(case.say)
        results[case.kind].append(right := is_right(case, facts))
        if failures and not right:
            print(" >> ".join(case.say), [fact.describe() for fact in facts])
    return _summary(results)


def read_conversations(path: Path) -> Iterator[list[tuple[str, str, dict[str, list[str]]]]]:
    """For each user message: what the assistant said before it, its text, and its labels by sign."""
    for conversation in re.split(r"(?m)^\[.*\]\n", path.read_text("utf-8"))[1:]:
        messages, previous = [], ""
        for line in filter(None, conversation.splitlines()):
            text, _, cell = line.partition(" | ")
            labels = {sign: [label[1:] for label in cell.split("; ") if label[:1] == sign] for sign in "+?-~"}
            if not line.startswith("> "):
                messages.append((previous, text, labels))
            previous = line[2:] if line.startswith("> ") else ""
        yield messages


def judge(path: Path) -> Iterator[Verdict]:
    """A verdict on each user message. A value that was wanted and held must stay held until a label ends it."""
    for conversation in read_conversations(path):
        ledger, extractor, at = Ledger(), PatternExtractor(), START
        standing: set[str] = set()
        turns: list[Turn] = []
        for number, (previous, text, labels) in enumerate(conversation):
            at += timedelta(minutes=1)
            before = ledger.active(at)
            turns.append(Turn(f"m{number}", text, at=at, previous=previous, earlier=tuple(turns)))
            for operation in extractor.extract(turns[-1], ledger):
                ledger.apply(operation, at=at)
            standing -= {*labels["-"], *labels["~"]}
            verdict = _verdict(text, labels, standing, before, ledger.active(at))
            firm = [fact.object for fact in ledger.active(at) if not fact.requires_confirmation]
            standing = {value for value in (*standing, *labels["+"]) if holds(firm, value)}
            yield verdict


def _verdict(
    text: str, labels: dict[str, list[str]], standing: set[str], before: list[Fact], after: list[Fact]
) -> Verdict:
    short = [fact for fact in after if len(fact.object.split()) <= 4]
    firm = [fact.object for fact in short if not fact.requires_confirmation]
    hedged = [fact.object for fact in short if fact.requires_confirmation]
    old, now = {fact.memory_id for fact in before}, {fact.memory_id for fact in after}
    new = [fact for fact in after if fact.memory_id not in old]
    faults = [f"missed {value}" for value in labels["+"] if not holds(firm, value)]
    faults += (f"not tentative {value}" for value in labels["?"] if not holds(hedged, value))
    faults += (f"kept {value}" for value in labels["-"] if holds([fact.object for fact in after], value))
    faults += (f"lost {value}" for value in sorted(standing) if not holds([fact.object for fact in after], value))
    allowed = [*labels["+"], *labels["?"], *labels["~"], *standing]
    extra = [fact for fact in new if not any(holds([fact.object], value) for value in allowed)]
    kind = "correction" if labels["-"] else "tentative" if labels["?"] else "statement" if labels["+"] else "noise"
    if kind == "noise" and extra:
        faults.append("learned from noise")
    changes = [f"+ {f.describe()}" for f in new] + [f"- {f.describe()}" for f in before if f.memory_id not in now]
    return Verdict(kind, text, faults, changes, len(new), len(extra))


def score_conversations(verdicts: list[Verdict], *, failures: bool = False) -> str:
    results = defaultdict(list)
    for verdict in verdicts:
        results[verdict.kind].append(not verdict.faults)
        if failures and (verdict.faults or verdict.unlabelled):
            print(verdict.text, verdict.faults, verdict.changes)
    unlabelled, learned = sum(v.unlabelled for v in verdicts), sum(v.learned for v in verdicts)
    return f"{_summary(results)}; {unlabelled} of {learned} facts match no label"


def _summary(results: dict[str, list[bool]]) -> str:
    every = [right for kind in results.values() for right in kind]
    kinds = ", ".join(f"{kind} {sum(rights)}/{len(rights)}" for kind, rights in results.items())
    return f"{mean(every):.3f} of {len(every)} ({kinds})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=sorted(CASES.glob("*.txt")))
    parser.add_argument("--failures", action="store_true", help="print each case that is wrong")
    arguments = parser.parse_args()
    for path in arguments.cases:
        if path.stem.startswith("conversations"):
            print(f"{path.stem}: {score_conversations(list(judge(path)), failures=arguments.failures)}")
        else:
            print(f"{path.stem}: {score(read(path), failures=arguments.failures)}")


if __name__ == "__main__":
    main()
