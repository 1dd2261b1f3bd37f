"""What skimming loses: held-out rules and facts are planted in a long history, which is compacted both ways.

    python benchmarks/skim.py FILES... [--messages 10000]

The history is made of the files' messages, as in speed.py. Each compaction gets a few of the planted cases, so that
they do not crowd each other out. The counts are of the cases that come out right when every message is read.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

import facts
from speed import history, texts_of

import threadkeep

sys.path.append(str(Path(__file__).parents[1] / "training/rules"))

import corpus

BUDGET, ROUNDS = 32_000, 8


def cases():
    """The kind of each, its messages, and whether a checkpoint has it right."""
    for rule in corpus.lines(corpus.HELD_OUT / "rules.txt"):
        yield "rules kept", [rule], lambda note, rule=rule: rule in note
    for rule, later, _ in corpus.pairs(corpus.HELD_OUT):
        yield (
            "revised rules gone or noted",
            [rule, later],
            lambda note, old=rule, new=later: old not in note or new in note,
        )
    for case in facts.read(facts.CASES / "held_out.txt"):
        if case.want:
            yield "facts kept", case.say, lambda note, case=case: all(facts.holds(_values(note), v) for v in case.want)
        if case.unwanted and len(case.say) > 1:
            yield (
                "old values gone",
                case.say,
                lambda note, case=case: not any(facts.holds(_values(note), v) for v in case.unwanted),
            )


def _values(note):
    return [line.partition(": ")[2] for line in note.partition("## Facts\n")[2].partition("\n\n")[0].splitlines()]


def planted(messages, some, chance):
    """A case's messages stay in order and near each other. Half of the rules end a message that was there."""
    messages = list(messages)
    for kind, said, _ in some:
        at = chance.randrange(100, len(messages) - 1000, 2)
        for text in said:
            joins = "rules" in kind and chance.random() < 0.5
            messages[at] = {"role": "user", "content": f"{messages[at]['content']}\n\n{text}" if joins else text}
            at += 2 * chance.randint(1, 200 if "rules" in kind else 3)
    return messages


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--messages", type=int, default=10_000)
    given, chance = parser.parse_args(), random.Random(0)
    background, everything = history(texts_of(given.files), given.messages + 1), list(cases())
    thorough, skimmed = Counter(), Counter()
    for some in (everything[n::ROUNDS] for n in range(ROUNDS)):
        messages = planted(background, some, chance)
        whole, quick = (
            threadkeep.compact(messages, BUDGET, model="gpt-4o", skim=skim).request[0]["content"]
            for skim in (False, True)
        )
        for kind, _, is_right in some:
            thorough[kind] += is_right(whole)
            skimmed[kind] += is_right(whole) and is_right(quick)
    for kind, count in thorough.items():
        print(f"{kind}: {skimmed[kind]} of {count}")


if __name__ == "__main__":
    main()
