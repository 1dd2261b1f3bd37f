"""Read the labelled sentences, and vary them in ways that keep their labels."""

import ast
import random
import re
import sysconfig
from functools import cache
from pathlib import Path
from typing import NamedTuple

import splintr

from threadkeep.extract.rules.form import Form, form_of
from threadkeep.extract.rules.words import english, lexicon, words
from threadkeep.extract.sentences import sentences

DATA = Path(__file__).parent / "data"
TUNING = Path(__file__).parent / "tuning"
HELD_OUT = Path(__file__).parent / "heldout"

# Openers and closers that say nothing about whether a sentence is a rule.
_OPENERS = """Also,|And|Oh, and|By the way,|btw|OK,|Okay so|One more thing:|Thanks, and|Right,|So|But|Well,|Hey,|Note:|
Just so you know,|FYI,|Quick note:|Great, and|Sorry,|Look,|Honestly,|PS:|Before I forget,|Anyway,|Yeah,|Hmm,|Actually,|
To be clear,|One thing though,|Again,|Heads up:|Good, but|Side note -|Oh,|Alright,|Seriously,|For what it's worth,"""
_CLOSERS = ", thanks|, thank you|, ok|!|, by the way|, though|, to be honest| :)|, cheers|, just so you know"
OPENERS, CLOSERS = [opener.strip() for opener in _OPENERS.split("|")], _CLOSERS.split("|")

_BINDERS = ["Never", "Never", "Don't", "Do not", "Please don't", "Always", "You must not", "From now on,"]
_DUTIES = ["must", "must never", "must not", "should always", "should never", "has to"]
_IS = re.compile(" (?:is|are) ")


class Example(NamedTuple):
    text: str
    rule: bool
    revises: bool
    source: str


def lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").splitlines() if line.strip() and not line.startswith("# ")]


def pairs(folder: Path) -> list[tuple[str, str, bool]]:
    """Each rule with the sentence that revises it, and whether that sentence is a new rule."""
    found = []
    for path in sorted(folder.glob("pairs*.txt")):
        for line in lines(path):
            replaces = " ~> " in line
            rule, later = line.split(" ~> " if replaces else " => ")
            found.append((rule, later, replaces))
    return found


def examples(folder: Path) -> list[Example]:
    found = [
        Example(line, kind == "rules", False, path.stem)
        for kind in ("rules", "others")
        for path in sorted(folder.glob(f"{kind}*.txt"))
        for line in lines(path)
    ]
    for rule, later, replaces in pairs(folder):
        found += [Example(rule, True, False, "pairs")] * bool(rule) + [Example(later, replaces, True, "pairs")]
    return list({example.text: example for example in found}.values())


def vary(example: Example, remarks: list[str], chance: random.Random) -> str:
    """The sentence as someone else might have typed it: with an opener, a closer or an unrelated clause."""
    text, roll = example.text, chance.random()
    if not text.isascii() or "languages" in example.source:
        return text
    if roll < 0.2:
        return f"{chance.choice(OPENERS)} {text}"
    if roll < 0.27 and text.endswith("."):
        return text[:-1] + chance.choice(CLOSERS)
    if roll < 0.4:
        return chance.choice(remarks).rstrip(".") + chance.choice([", so ", ", and ", "; ", " - ", ", "]) + text
    if roll < 0.46 and text.endswith("."):
        return text[:-1] + chance.choice([", because ", ", since ", "; ", " - ", ", "]) + chance.choice(remarks)
    return text


def generated(count: int, chance: random.Random) -> list[Example]:
    """Fresh sentences from the frames in grammar.txt."""
    kinds = chance.choices(["rule", "other", "lift", "change"], [31, 57, 9, 3], k=count)
    return [
        Example(_expand(kind, chance), kind in ("rule", "change"), kind in ("lift", "change"), "grammar")
        for kind in kinds
    ]


def _expand(name: str, chance: random.Random) -> str:
    return re.sub(r"<(\w+)>", lambda slot: _expand(slot[1], chance), chance.choice(_grammar()[name]))


@cache
def _grammar() -> dict[str, list[str]]:
    entries = (line.partition(":") for line in lines(DATA / "grammar.txt"))
    return {name: [choice.strip() for choice in choices.split("|")] for name, _, choices in entries}


def documented(count: int, chance: random.Random) -> list[Example]:
    """Technical prose from the docstrings of Python's standard library, which binds nobody.

    Some of it is reworded into rules, or the networks would learn that a technical subject makes a non-rule.
    """
    found = [Example(text, False, False, "docstrings") for text in chance.sample(_docstring_sentences(), count)]
    short = [text for text in _docstring_sentences() if len(text) < 70]
    orders = [text for text in short if words(text)[0] in english("verb") and not _IS.search(text)]
    states = [text for text in short if text.startswith(("The ", "All ", "Each ")) and _IS.search(text)]
    for text in chance.choices(orders, k=count // 6):
        found.append(Example(f"{chance.choice(_BINDERS)} {text}", True, False, "docstrings"))
    for text in chance.choices(states, k=count // 20):
        found.append(Example(_IS.sub(f" {chance.choice(_DUTIES)} be ", text, count=1), True, False, "docstrings"))
    return found


@cache
def _docstring_sentences() -> list[str]:
    found: set[str] = set()
    for path in Path(sysconfig.get_path("stdlib")).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                for paragraph in (ast.get_docstring(node) or "").split("\n\n"):
                    found.update(sentences(" ".join(paragraph.split())))
    # "Do not call this twice" and "The size must be positive" would be rules if a user typed them.
    ambiguous = (Form.ABSOLUTE, Form.BINDING, Form.RECURRING, Form.DUTY, Form.MANNER)
    return sorted(text for text in found if 15 < len(text) < 200 and form_of(words(text)) not in ambiguous)


def scrambled(examples: list[Example], count: int, chance: random.Random) -> list[Example]:
    """Non-rules about unheard-of things, and bare runs of words: what is unfamiliar is no rule by default."""
    others = [e.text for e in examples if not e.rule and not e.revises and "languages" not in e.source]
    classed, strange = frozenset().union(*lexicon().values()), _vocabulary()
    texts = [
        " ".join(w if w in classed or chance.random() < 0.4 else chance.choice(strange) for w in words(text))
        for text in chance.choices(others, k=count)
    ]
    marks = [":", "-", "/", "`", "(", "12", "3.5", "src/x.py", "of", "the", "and"]
    for _ in range(count // 3):
        texts.append(
            " ".join(chance.choice(chance.choice([strange, strange, marks])) for _ in range(chance.randint(2, 14)))
        )
    return [Example(text, False, False, "scrambled") for text in texts]


@cache
def _vocabulary() -> list[str]:
    """The longer pieces of the embeddings' vocabulary that are in no word class."""
    tokenizer = splintr.Tokenizer.from_pretrained("llama2")
    pieces = {tokenizer.decode([token]).strip().lower() for token in range(1_000, 29_000)}
    return sorted(piece for piece in pieces.difference(*lexicon().values()) if re.fullmatch("[a-z]{4,}", piece))
