"""Fit the skimmer's four linear models and write them into the package. It learns from the other extractors' data."""

import random
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from threadkeep.extract import skim
from threadkeep.extract.facts import PatternExtractor, Turn
from threadkeep.extract.rules.revisions import LIKELY
from threadkeep.extract.rules.verdicts import RULE, judged
from threadkeep.extract.rules.words import english, lexicon
from threadkeep.extract.sentences import sentences
from threadkeep.extract.skim.features import BUCKETS, features
from threadkeep.facts import Ledger

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "training/rules"), str(ROOT / "benchmarks")]

import corpus  # noqa: E402
import facts  # noqa: E402

ROUNDS, RATE, DROPOUT, STEP = 10, 0.15, 0.15, 1 / 32
HEADINGS = ["Rules:", "Ground rules:", "House rules", "Guidelines:", "Constraints:", "Conventions:", "Restrictions:"]
HEADINGS += ["My preferences:", "Never:", "Always:", "Don't:", "Do not:", "Things to avoid:", "Forbidden:"]
ASKS = "What would you suggest? I was wondering how other people go about this kind of thing."

Labelled = tuple[str, bool, bool]


def about_rules(chance: random.Random) -> Iterator[Labelled]:
    """Sentences, with whether each states a rule and whether it revises one."""
    examples = corpus.examples(corpus.DATA)
    remarks = [example.text for example in examples if example.source == "others-background"]
    for _ in range(ROUNDS):
        fresh = corpus.generated(3500, chance) + corpus.scrambled(examples, 500, chance)
        for example in examples + fresh + corpus.documented(1500, chance):
            yield corpus.vary(example, remarks, chance), example.rule, example.revises
        yield from ((heading, True, False) for heading in HEADINGS * 4)
        prose = filler(chance)
        verdicts = judged(prose)
        yield from ((text, verdicts[text].rule >= RULE, verdicts[text].revises >= LIKELY) for text in prose)
        yield from ((text, False, False) for text in clutter(examples, chance))


def about_facts(chance: random.Random) -> Iterator[Labelled]:
    """Sentences, with whether the extractor takes a fact from each and whether that ends an earlier one."""
    talks = [[("", text) for text in case.say] for case in facts.read(facts.CASES / "development.txt")]
    for path in sorted(facts.CASES.glob("conversations*development.txt")):
        talks += [[(previous, text) for previous, text, _ in talk] for talk in facts.read_conversations(path)]
    read = [each for talk in talks for each in _read(talk)]
    read += [(previous, False, False) for talk in talks for previous, _ in talk if previous]
    examples = corpus.examples(corpus.DATA)
    others = [each for example in examples for each in _read([("", example.text)])]
    for _ in range(ROUNDS):
        yield from read + chance.sample(others, len(others) // 2)
        prose = corpus.documented(1500, chance) + corpus.scrambled(examples, 500, chance)
        yield from ((text, False, False) for text in [example.text for example in prose] + clutter(examples, chance))
        # In a message that goes on to ask for advice, the extractor takes less.
        yield from (each for text in filler(chance) for each in _read([("", f"{text} {ASKS}")]))


def filler(chance: random.Random) -> list[str]:
    """Everyday prose, also run together and about other things."""
    lines, classed = corpus.lines(Path(__file__).with_name("prose.txt")), english()
    words = [word for line in lines for word in line.split() if word.isalpha() and word.lower() not in classed]
    longer = [f"{line[:-1]}, and {_uncapitalised(chance.choice(lines))}" for line in lines * 2]
    varied = [
        " ".join(w if w.lower() in classed or chance.random() < 0.6 else chance.choice(words) for w in line.split())
        for line in lines * 4
    ]
    return lines * 4 + longer + varied


def clutter(examples: list[corpus.Example], chance: random.Random) -> list[str]:
    """Headings, lists of names and rows of tables, which state nothing."""
    words = [word for example in examples for word in example.text.split() if word.isalpha() and word.isascii()]
    words = [word for word in words if word.lower() not in english("not dont never always only avoid rule must")]

    def title(most: int) -> str:
        return " ".join(chance.choices(words, k=chance.randint(1, most))).title()

    def cell() -> str:
        return chance.choice([title(2), f"{title(1)} 3", "12", "9 am - 5 pm", "$40", "Monday", "May 4"])

    shapes = (
        lambda: f"{title(3)} {title(3)}{chance.choice(['', ':'])}",
        lambda: f"{title(2)}: {', '.join(cell() for _ in range(chance.randint(2, 5)))}",
        lambda: f"| {' | '.join(cell() for _ in range(chance.randint(2, 8)))} |",
    )
    return [shape() for shape in shapes for _ in range(200)]


def _uncapitalised(text: str) -> str:
    return text if text.startswith(("I ", "I'")) else text[0].lower() + text[1:]


def _read(talk: list[tuple[str, str]]) -> Iterator[Labelled]:
    ledger, extractor = Ledger(), PatternExtractor()
    for number, (previous, text) in enumerate(talk):
        operations = extractor.extract(Turn(f"m{number}", text, previous=previous), ledger)
        changed = [fact for operation in operations for fact in ledger.apply(operation)]
        sources = {item.source_text for operation in operations for item in operation.memory_items}
        ends = any(fact.status != "active" for fact in changed)
        for sentence in sentences(text):
            told = sentence in sources or text in sources
            yield sentence, told, ends and (told or all(source not in text for source in sources))


def fit(labelled: list[Labelled], chance: random.Random) -> np.ndarray:
    """Logistic regression by AdaGrad. The weights of a word's classes, and of any word at all, end up in its own."""
    chance.shuffle(labelled)
    found = features([text if chance.random() < 0.9 else text.lower().replace("'", "") for text, *_ in labelled])
    classes = _classes()
    weights, squares = np.zeros((BUCKETS + len(lexicon()) + 1, 2)), np.full((BUCKETS + len(lexicon()) + 1, 2), 0.5)
    bias, noise = np.zeros(2), np.random.default_rng(0)
    cuts = np.append(found.first_word, len(found.words))[np.searchsorted(found.text, np.arange(len(labelled) + 1))]
    for (start, end), (_, *labels) in zip(pairwise(cuts), labelled, strict=True):
        words = found.words[start:end].tolist()
        shared = [column for word in words for column in (-1, *classes.get(word, ()))]
        used = np.array([*words, *found.pairs[start:end], *shared], np.intp)
        used = used[noise.random(len(used)) > DROPOUT]
        error = 1 / (1 + np.exp(-weights[used].sum(axis=0) - bias)) - labels
        np.add.at(squares, used, error**2)
        np.subtract.at(weights, used, RATE * error / np.sqrt(squares[used]))
        bias -= 0.01 * error
    for word, columns in classes.items():
        weights[word] += weights[columns].sum(axis=0)
    # A word is looked up twice, alone and in its pair.
    return (weights[:BUCKETS] + weights[-1] / 2).T


def _classes() -> dict[int, list[int]]:
    """By a word's bucket, where the weights of its classes are."""
    classes: dict[int, list[int]] = {}
    for column, members in enumerate(lexicon().values(), BUCKETS):
        words = sorted(word for word in members if word.isalpha() and min(word) <= "z")
        shortened = [f"{word[:-1]}'t" for word in words if word.endswith("nt")]
        for word in set(features(words + shortened).words.tolist()):
            classes.setdefault(word, []).append(column)
    return classes


if __name__ == "__main__":
    chance = random.Random(0)
    heads = np.vstack([fit(list(labelled(chance)), chance) for labelled in (about_rules, about_facts)])
    target = Path(skim.__file__).with_name("weights.npz")
    np.savez_compressed(target, weights=np.round(heads / STEP).clip(-127, 127).astype(np.int8))
    print(f"Wrote {target.stat().st_size:,} bytes to {target}")
