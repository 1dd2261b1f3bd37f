"""The rules in force, kept up to date as the user's messages are read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from threadkeep.extract.reader import Act, Reading, read, statements
from threadkeep.extract.rules import revisions
from threadkeep.extract.rules.revisions import Revision

_REACH = 300  # How many rules, newest first, a sentence is compared with. It keeps reading linear.
_LEAST_SCORE = 0.5


@dataclass(frozen=True)
class Rule:
    """A standing instruction, in the user's words."""

    text: str
    score: float
    """From 0.5 to 1, for ranking when rules outgrow their room."""
    later: str | None = None
    """A later sentence that may withdraw, narrow or change the rule. Show it right beside the rule."""


@dataclass(frozen=True)
class Withdrawal:
    """A rule that was dropped, and the sentence that dropped it."""

    rule: str
    by: str


class RuleBook:
    """Reads what the user typed, each message once, and keeps the rules that are in force.

    `rules` restores a book from a checkpoint: (text, later) pairs, oldest first.
    """

    def __init__(self, rules: Iterable[tuple[str, str | None]] = ()) -> None:
        self._rules = {_key(text): Rule(text, _score(read(text, "")), later) for text, later in rules}
        self.withdrawals: list[Withdrawal] = []
        """The rules that were dropped while reading and not stated again."""

    @property
    def rules(self) -> list[Rule]:
        """The rules in force, oldest first."""
        return list(self._rules.values())

    def read(self, texts: Sequence[str]) -> None:
        """Take in the user's typed messages, oldest first."""
        for text in texts:
            said, quoting = [each for each in statements(text) if not each.speaker], False
            for statement in said:
                # After a quotation, only a closing line of the message can be the user's own again.
                if quoting and not (statement is said[-1] and f"\n{statement.text}" in text):
                    continue
                reading = read(statement.plain, "")
                is_rule = reading.does(Act.RULE) or statement.listed_as_rule
                if is_rule or reading.does(Act.WITHDRAWAL) or (self._rules and revisions.may_revise(statement.text)):
                    self._take(statement.text, reading, is_rule=is_rule)
                else:
                    quoting = quoting or reading.does(Act.QUOTATION)

    def _take(self, text: str, reading: Reading, *, is_rule: bool) -> None:
        key = _key(text)
        if key in self._rules:
            self._rules[key] = replace(self._rules[key], later=None)  # Said again, it stands, whatever came between.
            return
        newest = list(islice(reversed(self._rules.values()), _REACH))[::-1]
        earlier = [rule.text for rule in newest]
        if reading.does(Act.WITHDRAWAL) or revisions.replaces(text):
            self._apply(revisions.revision(text, earlier), newest, text)
            is_rule = is_rule and revisions.stands_alone(text)
        elif revisions.may_revise(text) and (hinted := revisions.hinted(text, earlier)).noted:
            self._apply(hinted, newest, text)
        elif is_rule:
            self._apply(revisions.rivalry(text, earlier), newest, text)
        if is_rule:
            self._rules[key] = Rule(text, _score(reading))
            self.withdrawals[-_REACH:] = [each for each in self.withdrawals[-_REACH:] if each.rule != text]

    def _apply(self, revision: Revision, rules: list[Rule], by: str) -> None:
        for rule in (rules[n] for n in revision.dropped):
            del self._rules[_key(rule.text)]
            self.withdrawals.append(Withdrawal(rule.text, by))
        for rule in (rules[n] for n in revision.noted):
            # There is room for one note, and a loose match must not push out a real withdrawal.
            if not rule.later or revisions.likeness(by, rule.text) >= revisions.likeness(rule.later, rule.text):
                self._rules[_key(rule.text)] = replace(rule, later=by)


def _score(reading: Reading) -> float:
    return max(reading.chance(Act.RULE), _LEAST_SCORE)


def _key(text: str) -> str:
    """The same for rules that differ only in case, punctuation or a "please"."""
    return " ".join(word for word in re.findall(r"[\w/+#<>=$€£%]+", text.casefold()) if word != "please") or text
