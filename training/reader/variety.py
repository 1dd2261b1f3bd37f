"""Change a training sentence in ways that leave its labels true, so that its surface is not learnt by heart."""

import random
import re
from dataclasses import replace

from examples import Example, relation_and_moods

_NAMES = {"name": "person", "who": "person", "home": "town", "moving": "town", "from": "town", "trip": "town"}
_INTERCHANGEABLE = (
    "employer",
    "job",
    "likes",
    "dislikes",
    "uses",
    "allergy",
    "date",
    "time",
    "place",
    "money",
    "count",
)
_LINKS = (", ", ", ", " ", " and ", ", also ", " but ", " - ")
_REASONS = (" because ", ", ", " since ", " so that ", " and ")


class Variety:
    def __init__(self, examples: list[Example], chance: random.Random) -> None:
        self._chance = chance
        plain = [e for e in examples if not (e.marks or e.acts)]
        self._questions = [e.sentence for e in plain if e.sentence.endswith("?") and " you" in e.sentence]
        self._remarks = [e.sentence.rstrip(".?! ") for e in plain if e.source == "coding" and len(e.sentence) < 60]
        self._values: dict[str, list[str]] = {}
        for example in filter(_is_english, examples):
            for start, end, label in example.marks:
                if sort := _sort_of(label, value := (example.question + example.sentence)[start:end]):
                    self._values.setdefault(sort, []).append(value)

    def of(self, example: Example) -> Example:
        draw = self._chance.random
        if _is_english(example):
            example = self._with_other_values(example) if draw() < 0.4 else example
            example = self._in_a_run_on(example) if not example.marks and draw() < _run_on_share(example) else example
            example = self._with_a_typo(example) if draw() < 0.12 else example
        example = self._recased(example)
        if example.question or len(example.sentence) > 60 or draw() > 0.08:
            return example
        question = self._chance.choice(self._questions)
        marks = [(start + len(question), end + len(question), label) for start, end, label in example.marks]
        return replace(example, question=question, marks=marks)

    def _with_other_values(self, example: Example) -> Example:
        text, marks, grown = example.question + example.sentence, [], 0
        for first, last, label in sorted(example.marks):
            start, end = first + grown, last + grown
            others = self._values.get(_sort_of(label, text[start:end])) if start >= len(example.question) else None
            new = self._chance.choice(others) if others else text[start:end]
            text, grown = text[:start] + new + text[end:], grown + len(new) - (end - start)
            marks.append((start, start + len(new), label))
        return replace(example, sentence=text[len(example.question) :], marks=marks)

    def _in_a_run_on(self, example: Example) -> Example:
        """Nearly all rules are written and nearly all real text has none, so style alone would tell them apart."""
        remark, sentence = self._chance.choice(self._remarks), example.sentence
        if self._chance.random() < 0.4:
            return replace(
                example, sentence=f"{remark}{self._chance.choice(_LINKS)}{sentence[0].lower()}{sentence[1:]}"
            )
        return replace(example, sentence=f"{sentence.rstrip('.!')}{self._chance.choice(_REASONS)}{remark.lower()}")

    def _with_a_typo(self, example: Example) -> Example:
        text = example.sentence
        if places := [match.start() for match in re.finditer(r"(?<=[a-z]{2})[a-z](?=[a-z]{2})", text)]:
            at = self._chance.choice(places)
            text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
        return replace(example, sentence=text)

    def _recased(self, example: Example) -> Example:
        text, lower, draw = example.sentence, example.sentence.lower(), self._chance.random
        if text.islower() and text.endswith(" ."):  # The persona chats were lower-cased and spaced out.
            text = text.removesuffix(" .") + self._chance.choice([".", ".", "!", ""])
        if text.islower() and text.isascii() and draw() < 0.5:
            text = f" {text[0].upper()}{text[1:]}".replace(" i ", " I ").replace(" i'", " I'")[1:]
        elif len(lower) == len(text) and draw() < 0.1:
            text = lower
        if len(text) > 2 and draw() < 0.25:
            text = text[:-1] if text[-1] in ".。" else text + "." * text[-1].isalnum()
        return replace(example, sentence=text)


def _run_on_share(example: Example) -> float:
    return 0.35 if example.acts == "R" else 0.15 if example.source in ("agent", "lookalikes", "others") else 0


def _is_english(example: Example) -> bool:
    return example.sentence.isascii() and not example.source.endswith(("languages", "-fr"))


def _sort_of(label: str, value: str) -> str:
    relation = relation_and_moods(label)[0]
    if value.istitle() and relation in _NAMES:
        return _NAMES[relation]
    return f"{relation} {value[0].isdigit()} {value[0].islower()}" if relation in _INTERCHANGEABLE else ""
