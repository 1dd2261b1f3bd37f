"""Score the shipped rule book on the held-out sentences, or with --tuning on those that thresholds are chosen on."""

import sys
from collections import Counter
from pathlib import Path

import corpus

from threadkeep.extract.rules import RuleBook


def kept(sentence: str) -> bool:
    book = RuleBook()
    book.read([sentence])
    return bool(book.rules)


def outcomes(pairs: list[tuple[str, str, bool]]) -> Counter[str]:
    """What each revision does to a book that holds the rules of all the pairs."""
    counts: Counter[str] = Counter()
    for rule, later, _ in pairs:
        book = RuleBook([(text, None) for text in [rule, *(old for old, _, _ in pairs if old != rule)]])
        book.read([later])
        dropped = {withdrawal.rule for withdrawal in book.withdrawals}
        noted = {held.text for held in book.rules if held.later}
        counts["dropped" if rule in dropped else "noted" if rule in noted else "missed"] += 1
        counts["other rules dropped"] += len(dropped - {rule})
        counts["other rules noted"] += len(noted - {rule})
    return counts


def report(folder: Path) -> None:
    rules, others = (corpus.lines(folder / name) for name in ("rules.txt", "others.txt"))
    print(f"rules kept: {sum(map(kept, rules))} of {len(rules)}")
    print(f"look-alikes kept: {sum(map(kept, others))} of {len(others)}")
    pairs = corpus.pairs(folder)
    print(f"of {len(pairs)} revisions:", ", ".join(f"{n} {name}" for name, n in sorted(outcomes(pairs).items())))


if __name__ == "__main__":
    report(corpus.TUNING if "--tuning" in sys.argv else corpus.HELD_OUT)
