"""Measure fact extraction on labelled cases.

Usage: python benchmarks/facts.py [CASES.txt ...] [--failures]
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
    every = [right for kind in results.values() for right in kind]
    kinds = ", ".join(f"{kind} {sum(rights)}/{len(rights)}" for kind, rights in results.items())
    return f"{mean(every):.3f} of {len(every)} ({kinds})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=sorted(CASES.glob("*.txt")))
    parser.add_argument("--failures", action="store_true", help="print each case that is wrong")
    arguments = parser.parse_args()
    for path in arguments.cases:
        print(f"{path.stem}: {score(read(path), failures=arguments.failures)}")


if __name__ == "__main__":
    main()
