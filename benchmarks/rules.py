"""Score the rule book on sentences and revisions that it was not trained on.

Usage: python benchmarks/rules.py
"""

import re
from collections import Counter
from pathlib import Path

from threadkeep.extract.rules import RuleBook

CASES = Path(__file__).parent / "rule_cases"


def lines(name: str) -> list[str]:
    return [line for line in (CASES / name).read_text("utf-8").splitlines() if line and not line.startswith("#")]


def kept(sentence: str) -> bool:
    book = RuleBook()
    book.read([sentence])
    return bool(book.rules)


def outcomes(pairs: list[list[str]]) -> Counter[str]:
    """What each revision does to a book that holds the rules of all the pairs."""
    counts: Counter[str] = Counter()
    for rule, later in pairs:
        book = RuleBook([(text, None) for text in [rule, *(old for old, _ in pairs if old != rule)]])
        book.read([later])
        dropped = {withdrawal.rule for withdrawal in book.withdrawals}
        noted = {held.text for held in book.rules if held.later}
        counts["dropped" if rule in dropped else "noted" if rule in noted else "missed"] += 1
        counts["other rules dropped"] += len(dropped - {rule})
        counts["other rules noted"] += len(noted - {rule})
    return counts


def main() -> None:
    rules, others = lines("rules.txt"), lines("others.txt")
    print(f"rules kept: {sum(map(kept, rules))} of {len(rules)}")
    print(f"look-alikes kept: {sum(map(kept, others))} of {len(others)}")
    pairs = [re.split(" [=~]> ", line) for line in lines("pairs.txt")]
    print(f"of {len(pairs)} revisions:", ", ".join(f"{n} {name}" for name, n in sorted(outcomes(pairs).items())))


if __name__ == "__main__":
    main()
