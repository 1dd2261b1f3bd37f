"""Score the shipped rule book on the held-out sentences. With --ablate, also retrain with and without embeddings."""

import sys

import corpus
import numpy as np
import train

from threadkeep.extract.rules import RuleBook
from threadkeep.extract.rules.book import RULE


def kept(sentence: str) -> bool:
    book = RuleBook()
    book.read([sentence])
    return bool(book.rules)


def report() -> None:
    rules, others = (corpus.lines(corpus.HELD_OUT / name) for name in ("rules.txt", "others.txt"))
    print(f"rules kept: {sum(map(kept, rules))} of {len(rules)}")
    print(f"look-alikes kept: {sum(map(kept, others))} of {len(others)}")
    pairs = corpus.pairs(corpus.HELD_OUT)
    dropped = noted = wrong = 0
    for rule, later, _ in pairs:
        book = RuleBook([(text, None) for text in [rule, *(old for old, _, _ in pairs if old != rule)]])
        book.read([later])
        dropped += any(withdrawal.rule == rule for withdrawal in book.withdrawals)
        wrong += any(withdrawal.rule != rule for withdrawal in book.withdrawals)
        noted += any(held.text == rule and held.later == later for held in book.rules)
    print(f"of {len(pairs)} revisions among as many rules: {dropped} dropped, {noted} noted, {wrong} hit another rule")


def ablate() -> None:
    held_out = [example for example in corpus.examples(corpus.HELD_OUT) if example.source != "pairs"]
    truth = np.array([example.rule for example in held_out])
    for embeddings in (True, False):
        classifier = train.train(corpus.examples(corpus.DATA), embeddings=embeddings)
        scores = classifier.score([example.text for example in held_out])[:, 0]
        area = (scores[truth][:, None] > scores[~truth]).mean()
        recall, false = (scores[truth] >= RULE).mean(), (scores[~truth] >= RULE).mean()
        print(f"{embeddings=}: AUC {area:.3f}, recall {recall:.3f}, look-alikes {false:.3f}")


if __name__ == "__main__":
    report()
    if "--ablate" in sys.argv:
        ablate()
