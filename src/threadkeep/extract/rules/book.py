"""The rules in force, kept up to date as the user's messages are read."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from threadkeep.extract.rules.classifier import shipped
from threadkeep.extract.rules.statements import Statement, statements
from threadkeep.extract.rules.topics import Topic, likeness, rivals, topic
from threadkeep.extract.rules.words import words

RULE = 0.25
"""The least chance at which a statement is kept as a rule. A lost rule costs more than a false one."""

_MAY_REVISE, _REVISES = 0.15, 0.6
_RELATED, _SAME, _MARGIN = 0.12, 0.5, 0.15
_DOUBT = 0.1  # A note needs this much from the chance of a revision times the likeness of its subject.
_REACH = 300  # How many rules, newest first, a sentence is compared with. It keeps reading linear.
_LONG_SENTENCE = 100  # characters; a longer one has more room for a cue that is there by accident
_LONG_MESSAGE = 12  # statements; the middle of a longer message is more often pasted than typed

_NARROWS = re.compile(
    r"\b(?:but\sonly|only|except|unless|as\slong\sas|this\s(?:once|time|one)|just\sfor|for\stoday|if)\b", re.IGNORECASE
)
_SEVERAL = re.compile(r"\b(?:and|or|nor|but)\b|;", re.IGNORECASE)
_AMENDS = re.compile(r"\b(?:make|change|raise|lower|bump)\s(?:that|it)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Rule:
    """A standing instruction, in the user's words."""

    text: str
    score: float
    """From 0 to 1, for ranking when rules outgrow their room."""
    later: str | None = None
    """A later sentence that may withdraw, narrow or change the rule. Show it right beside the rule."""


@dataclass(frozen=True)
class Withdrawal:
    """A rule that was dropped, and the sentence that dropped it."""

    rule: str
    """Empty when restored from a checkpoint."""
    by: str


class RuleBook:
    """Reads what the user typed and keeps the rules that are in force.

    `rules` and `withdrawals` restore a book from a checkpoint: (text, later) pairs, oldest first, and the sentences
    already applied. Reading the latest messages again then changes nothing.
    """

    def __init__(self, rules: Iterable[tuple[str, str | None]] = (), withdrawals: Iterable[str] = ()) -> None:
        restored = dict(rules)
        scores = shipped().score(list(restored))[:, 0].tolist() if restored else []
        self._rules = {
            _key(text): Rule(text, max(score, RULE), later)
            for (text, later), score in zip(restored.items(), scores, strict=True)
        }
        self.withdrawals = [Withdrawal("", by) for by in withdrawals]
        self._reopened: dict[str, str] = {}  # the notes of rules that were said again

    @property
    def rules(self) -> list[Rule]:
        """The rules in force, oldest first."""
        return list(self._rules.values())

    def read(self, texts: Sequence[str]) -> None:
        """Take in the user's typed messages, oldest first."""
        found = [
            (statement, len(said) > _LONG_MESSAGE and 2 <= n < len(said) - 2)
            for said in map(statements, texts)
            for n, statement in enumerate(said)
        ]
        if not found:
            return
        distinct = list(dict.fromkeys(statement.scored for statement, _ in found))
        chances = dict(zip(distinct, shipped().score(distinct).tolist(), strict=True))
        applied = {w.by for w in self.withdrawals} | {rule.later for rule in self.rules if rule.later}
        settled = frozenset(self._rules)
        for statement, buried in found:
            chance, revises = chances[statement.scored]
            chance = _in_context(chance, statement, buried)
            if chance >= RULE or revises >= _MAY_REVISE:
                # A sentence read before has had its effect on the rules that we started with.
                spared = settled if statement.text in applied else frozenset()
                if self._take(statement.text, chance, revises, spared):
                    self._overturn(statement.text, chances)

    def _take(self, text: str, chance: float, revises: float, spared: frozenset[str]) -> bool:
        """Apply one statement. Says whether it stands as a rule."""
        key = _key(text)
        newest = list(islice(reversed(self._rules), _REACH))[::-1]
        open_to = [k for k in newest if k != key and (k not in spared or self._reopened.get(k) == text)]
        revised = revises >= _MAY_REVISE and self._revise(text, revises, open_to)
        if rule := self._rules.get(key):
            # Said again, it stands, whatever came between. A note that follows it again is set again.
            self._rules[key] = replace(rule, later=None)
            if rule.later:
                self._reopened[key] = rule.later
            return True
        if _AMENDS.search(text) and revises >= _MAY_REVISE:
            return False  # "Make that 200" means something only beside the rule that it amends.
        if revised and "retract" in topic(text).kinds and any(old in key for old in open_to):
            return False  # It only quotes the rule that it withdraws.
        if revised and revises >= _REVISES and _sets_a_value(topic(text)):
            chance = max(chance, RULE)
        elif revises > max(chance, _REVISES) and chance < 0.6:
            return False
        if chance < RULE:
            return False
        if not revised or revises < _REVISES:
            self._note_rivals(text, [k for k in open_to if k in self._rules])
        self._rules[key] = Rule(text, chance)
        return True

    def _overturn(self, text: str, being_read: Container[str]) -> None:
        """Forget the withdrawals of a rule that stands again, so that they work if the user repeats them."""
        recent = [w for w in self.withdrawals[-_REACH:] if w.rule != text]
        if restored := [w.by for w in recent if not w.rule and w.by not in being_read]:
            matches = likeness(topic(text), [topic(by) for by in restored])
            undone = {by for by, match in zip(restored, matches, strict=True) if min(match) >= 0.4}
            recent = [w for w in recent if w.by not in undone]
        self.withdrawals[-_REACH:] = recent

    def _revise(self, text: str, chance: float, keys: list[str]) -> bool:
        """Drop or annotate the rules that `text` takes back. Says whether it found any."""
        about = topic(text)
        if not keys:
            return False
        if chance >= _REVISES and not about.values and _names_no_subject(about):
            return self._revise_latest(text, about, keys)
        matches = dict(zip(keys, likeness(about, [topic(self._rules[key].text) for key in keys]), strict=True))
        ranked = sorted(
            ((_strength(match), key) for key, match in reversed(matches.items())), key=lambda pair: -pair[0]
        )[:3]
        best, first = ranked[0]
        if best < _RELATED or chance * best < _DOUBT:
            return False
        close = [key for strength, key in ranked if strength >= max(best - _MARGIN, best * 0.7)]
        whole = matches[first][1] >= (0.9 if _SEVERAL.search(self._rules[first].text) else 0.45)
        plain = not (_NARROWS.search(text) or _AMENDS.search(text))
        if chance >= _REVISES and matches[first][0] >= _SAME and len(close) == 1 and whole and plain:
            self._drop(first, text)
        else:
            for key in close:
                self._note(key, text)
        return True

    def _revise_latest(self, text: str, about: Topic, keys: list[str]) -> bool:
        """Apply "ignore my last rule" or "forget all my rules"."""
        if "retract" not in about.kinds and not {"rule", "not"} <= about.kinds:
            return False
        if "rule" not in about.kinds:
            self._note(keys[-1], text)  # "Scratch that" may be about anything.
        elif "every" in about.kinds:
            for key in keys:
                self._drop(key, text)
        else:
            # A doubtful rule may be no rule at all, and then the user means the one before it.
            for key in reversed(keys[-3:]):
                if self._rules[key].score > 0.8:
                    (self._drop if key == keys[-1] else self._note)(key, text)
                    break
                self._note(key, text)
        return True

    def _note_rivals(self, text: str, keys: list[str]) -> None:
        about = topic(text)
        rivalling = {key: old for key in keys if rivals(about, old := topic(self._rules[key].text))}
        if rivalling:
            strengths = map(_strength, likeness(about, list(rivalling.values())))
            strength, key = max(zip(strengths, rivalling, strict=True))
            if strength >= 0.3:
                self._note(key, text)

    def _note(self, key: str, text: str) -> None:
        rule = self._rules[key]
        # There is room for one note, and a passing remark must not push out a real withdrawal.
        if rule.later is None or _weight(text, rule.text) >= 0.8 * _weight(rule.later, rule.text):
            self._rules[key] = replace(rule, later=text)

    def _drop(self, key: str, by: str) -> None:
        withdrawal, restored = Withdrawal(self._rules.pop(key).text, by), Withdrawal("", by)
        if restored in self.withdrawals[-_REACH:]:
            self.withdrawals[self.withdrawals.index(restored)] = withdrawal
        else:
            self.withdrawals.append(withdrawal)


def _in_context(chance: float, statement: Statement, buried: bool) -> float:
    """Adjust the classifier's verdict by what it cannot see: where the statement stands."""
    if statement.listed:
        return 0.5 + chance / 2
    if buried:
        return 0.9 * chance**2
    return float(chance**1.5) if len(statement.scored) > _LONG_SENTENCE else chance


def _key(text: str) -> str:
    """The same for rules that differ only in case, punctuation or a "please"."""
    return " ".join(word for word in words(text) if word not in (",", "!", "please"))


def _strength(match: tuple[float, float]) -> float:
    return 0.65 * match[0] + 0.35 * match[1]


@lru_cache(maxsize=1024)
def _weight(text: str, rule: str) -> float:
    """How seriously to take `text` as a revision of `rule`."""
    return float(shipped().score([text])[0, 1] + 0.1) * (0.2 + _strength(likeness(topic(text), [topic(rule)])[0]))


def _sets_a_value(about: Topic) -> bool:
    lifts = not about.kinds.isdisjoint(("fine", "may", "retract"))
    return not lifts and ("instead" in about.kinds or bool(about.values)) and "not" not in about.kinds


def _names_no_subject(about: Topic) -> bool:
    return all(stem in ("", "last", "latest", "gave", "given", "far", "sai", "say", "mention") for stem in about.stems)
