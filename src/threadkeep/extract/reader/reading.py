"""What the encoder found in one sentence, and how its scores become that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadkeep.extract.reader.labels import RELATIONS, Act, Mood, Tag
from threadkeep.extract.reader.pieces import Piece
from threadkeep.extract.reader.statements import speaks_of_self
from threadkeep.extract.terms import STOP_WORDS

Scores = NDArray[np.float32]

BARS = {
    Act.FACT: 0.7,
    Act.RULE: 0.75,
    Act.WITHDRAWAL: 0.5,
    Act.PRETENCE: 0.6,
    Act.END_OF_PRETENCE: 0.5,
    Act.QUOTATION: 0.6,
    Act.DISOWNING: 0.5,
}
"""The chance from which a sentence is taken to do each thing. A false memory costs more than a missed one."""

_MOOD_BARS = {Mood.CHANGED: -1.2, Mood.TENTATIVE: -0.2}  # log odds
_POSSIBLE_FACT = 0.35
_FACT_IN_A_RULE = 0.15  # A rule is known to last, so the tool or language that it names needs less.
_FACT_OF_A_THING = 0.85  # Talk about the task in hand names many tools, people and numbers that are not worth keeping.
_OF_THINGS = frozenset({"place", "count", "length", "who", "about", "x", "uses", "name", "avoids", "project"})
_HARMLESS_FACT = 0.45  # A taste or a habit replaces nothing.
_HARMLESS = frozenset({"likes", "dislikes", "does", "did", "has", "pet", "is"})
_RULE_SAID_TO_LAST = 0.3
_LASTING = re.compile(r"(?:^|[,:;] |please |and |but )(?:always|never)\b|from now on|going forward", re.IGNORECASE)
_ACTS, _TAGS = list(Act), list(Tag)
_SPACED = r"[^\W\u3040-\u9fff]"
_IN_WORD = re.compile(
    rf"(?<={_SPACED}){_SPACED}|(?<=\d)[.,:/]\d|(?<=\d[.,:/])\d|(?<={_SPACED})[-@]{_SPACED}|(?<={_SPACED}[-@]){_SPACED}"
)
_LOOSE_ENDS = re.compile(r"^(?:(?:and|the|an?|my|our) (?!(?:few|couple|lot)\b))+|(?: (?:of|and|the|an?|with|for|to))+$")
_UNIT = re.compile("[a-z]{2,}s")
_EDGES = " ,.;:!?\"'“”‘’()`*，。、！？「」"


@dataclass(frozen=True, slots=True)
class Claim:
    """One value that a sentence gives. Its words are the sentence's own, or the question's."""

    relation: str
    value: str
    moods: frozenset[Mood] = frozenset()
    subject: str = ""
    attribute: str = ""
    certainty: float = 1.0
    """The chance that the relation is the right one."""


@dataclass(frozen=True, slots=True)
class Reading:
    chances: tuple[float, ...] = (0.0,) * len(Act)
    claims: tuple[Claim, ...] = ()
    possible_claims: tuple[Claim, ...] = ()
    """Those of a sentence that falls short of the bar for a fact."""
    says_it_lasts: bool = False

    def chance(self, act: Act) -> float:
        return self.chances[_ACTS.index(act)]

    def does(self, act: Act) -> bool:
        return self.chance(act) >= (_RULE_SAID_TO_LAST if act is Act.RULE and self.says_it_lasts else BARS[act])


class _Span(NamedTuple):
    tag: Tag
    first: int
    last: int
    """Its first and last piece."""
    start: int
    end: int


def decode(
    question: str, sentence: str, pieces: Sequence[Piece], acts: Scores, tags: Scores, relations: Scores, moods: Scores
) -> Reading:
    reading = Reading(tuple((1 / (1 + np.exp(-acts))).tolist()), says_it_lasts=bool(_LASTING.search(sentence)))
    if reading.chance(Act.FACT) < (_FACT_IN_A_RULE if reading.does(Act.RULE) else _POSSIBLE_FACT):
        return reading
    text = f"{question}{sentence}"
    spans = _spans(text, len(question), pieces, tags)
    values = [span for span in spans if span.tag is Tag.VALUE and span.start >= len(question)]
    subjects = [span for span in spans if span.tag is Tag.SUBJECT]
    attributes = [span for span in spans if span.tag is Tag.ATTRIBUTE]

    def words(span: _Span | None) -> str:
        return _LOOSE_ENDS.sub("", text[span.start : span.end].strip(_EDGES)) if span else ""

    claims = []
    for value in values:
        inside = slice(value.first, value.last + 1)
        felt = frozenset(
            mood for mood, score in zip(Mood, moods[inside].mean(0), strict=True) if score > _MOOD_BARS.get(mood, 0)
        )
        subject = None if Mood.OWN in felt else _nearest(value, subjects)
        attribute = _nearest(value, [each for each in attributes if _nearest(each, values, ahead=True) is value])
        chances = _softmax(relations[inside]).mean(0)
        relation = RELATIONS[int(chances.argmax())]
        claims.append(Claim(relation, words(value), felt, words(subject), words(attribute), float(chances.max())))
    found = tuple(claim for claim in claims if claim.value and claim.value not in STOP_WORDS)
    bar = BARS[Act.FACT] if question else min((_bar(claim, sentence) for claim in found), default=1)
    if reading.does(Act.RULE) or reading.chance(Act.FACT) >= bar:
        return replace(reading, claims=found)
    return replace(reading, possible_claims=found)


def _bar(claim: Claim, sentence: str) -> float:
    if speaks_of_self(sentence) and claim.relation not in _OF_THINGS:
        return _HARMLESS_FACT if claim.relation in _HARMLESS else BARS[Act.FACT]
    return BARS[Act.FACT] if Mood.CHANGED in claim.moods else _FACT_OF_A_THING


def _spans(text: str, answer: int, pieces: Sequence[Piece], scores: Scores) -> list[_Span]:
    """The tagged stretches. A word that was cut into pieces takes the tag that they favour together."""
    chances = _softmax(scores)
    words: list[list[int]] = []
    for n, piece in enumerate(pieces):
        if words and piece.start != answer and piece.end > piece.start and _IN_WORD.match(text, piece.start):
            words[-1].append(n)
        elif piece.end > piece.start:
            words.append([n])
    if not words:
        return []
    nothing, value, more, subject, attribute = np.array([chances[word].mean(0) for word in words]).T
    label, leaning = subject + attribute, np.convolve(subject - attribute, [0.5, 1, 0.5])[1:-1]
    best = np.argmax([nothing, value + more, 0 * more, label * (leaning > 0), label * (leaning <= 0)], axis=0)
    if _TAGS.index(Tag.VALUE) not in best:  # The sentence states something, so its likeliest value is taken.
        best[(value + more > 0.6 * (value + more).max()) & (value + more > 0.1)] = _TAGS.index(Tag.VALUE)
    written = [text[pieces[word[0]].start : pieces[word[-1]].end] for word in words]
    for n in range(1, len(words)):  # A name runs on through its capitals, and a number takes its unit.
        before, word_text = written[n - 1], written[n]
        runs_on = (before.istitle() and word_text.istitle() and n > 1) or (
            before.isdigit() and _UNIT.fullmatch(word_text)
        )
        runs_on = runs_on or (len(before) == 1 and before > "\u3040" and more[n] > 0.05)  # Half of a Chinese word.
        if (
            _TAGS[best[n - 1]] is Tag.VALUE
            and _TAGS[best[n]] is Tag.NOTHING
            and runs_on
            and word_text.lower() not in STOP_WORDS
        ):
            best[n] = best[n - 1]
    spans: list[_Span] = []
    for n, word in enumerate(words):
        tag, start, end = _TAGS[best[n]], pieces[word[0]].start, pieces[word[-1]].end
        opens = tag is Tag.VALUE and chances[word[0], _TAGS.index(Tag.VALUE)] > 0.8
        if spans and spans[-1].tag is tag and not opens and start != answer:
            spans[-1] = spans[-1]._replace(last=word[-1], end=end)
        else:
            spans.append(_Span(tag, word[0], word[-1], start, end))
    return spans


def _softmax(scores: Scores) -> Scores:
    raised: Scores = np.exp(scores - scores.max(1, keepdims=True))
    raised /= raised.sum(1, keepdims=True)
    return raised


def _nearest(span: _Span, others: Sequence[_Span], *, ahead: bool = False) -> _Span | None:
    """A label mostly comes before its value, so a gap on that side counts for less."""

    def gap(other: _Span) -> int:
        before = other.last < span.first
        return (span.first - other.last if before else other.first - span.last) * (3 if before == ahead else 1)

    return min(others, key=gap, default=None)
