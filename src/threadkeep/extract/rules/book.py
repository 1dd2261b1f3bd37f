"""The rules in force, kept up to date as the user's messages are read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from threadkeep.extract.sentences import sentences

_CUE = re.compile(r"(?:please )?(?:always|never|do not|don't|from now on)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Rule:
    text: str
    score: float
    later: str | None = None


@dataclass(frozen=True)
class Withdrawal:
    rule: str
    by: str


class RuleBook:
    def __init__(self, rules: Iterable[tuple[str, str | None]] = (), withdrawals: Iterable[str] = ()) -> None:
        self.rules = [Rule(text, 0.9, later) for text, later in rules]
        self.withdrawals = [Withdrawal("", by) for by in withdrawals]

    def read(self, texts: Sequence[str]) -> None:
        known = {rule.text for rule in self.rules}
        for text in texts:
            for sentence in sentences(text):
                if len(sentence) < 400 and sentence not in known and _CUE.match(sentence):
                    known.add(sentence)
                    self.rules.append(Rule(sentence, 0.9))
