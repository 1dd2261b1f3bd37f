"""The rules in force, kept up to date as the user's messages are read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from threadkeep.extract.rules import revisions
from threadkeep.extract.rules.revisions import LIKELY, POSSIBLE, Revision
from threadkeep.extract.rules.statements import Statement, statements
from threadkeep.extract.rules.topics import overlap, subject_stems
from threadkeep.extract.rules.verdicts import HINTED, RULE, Verdict, judged, verdicts
from threadkeep.extract.rules.words import having, words

_REACH = 300  # How many rules, newest first, a sentence is compared with. It keeps reading linear.
_HINT_OVERLAP = 0.3  # A mere hint of a revision is weighed only if it has this much in common with some rule.
_SURE = 0.8  # A sentence that lifts one rule is kept as another only from this chance.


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
        restored = dict(rules)
        notes = [later for later in restored.values() if later]
        found = judged([*restored, *notes])
        self._rules = {_key(text): Rule(text, max(found[text].rule, RULE), later) for text, later in restored.items()}
        self._note_chances = {note: found[note].revises for note in notes}
        self._subjects = {stem for text in restored for stem in subject_stems(text)}
        self.withdrawals: list[Withdrawal] = []
        """The rules that were dropped while reading and not stated again."""

    @property
    def rules(self) -> list[Rule]:
        """The rules in force, oldest first."""
        return list(self._rules.values())

    def read(self, texts: Sequence[str | Statement]) -> None:
        """Take in the user's typed messages, or statements that were picked from them, oldest first."""
        said = [each for text in texts for each in (statements(text) if isinstance(text, str) else [text])]
        found = verdicts(said)
        for statement in said:
            verdict = found.get(statement)
            if verdict and self._matters(statement.text, verdict):
                self._take(statement.text, verdict)

    def _matters(self, text: str, verdict: Verdict) -> bool:
        if verdict.rule >= RULE or verdict.revises >= POSSIBLE:
            return True
        if verdict.revises < HINTED or self._subjects.isdisjoint(stems := subject_stems(text)):
            return False
        return any(overlap(stems, subject_stems(rule.text)) >= _HINT_OVERLAP for rule in self._newest())

    def _newest(self) -> list[Rule]:
        return list(islice(reversed(self._rules.values()), _REACH))[::-1]

    def _take(self, text: str, verdict: Verdict) -> None:
        key = _key(text)
        if key in self._rules:
            self._rules[key] = replace(self._rules[key], later=None)  # Said again, it stands, whatever came between.
            return
        newest = self._newest()
        earlier = [rule.text for rule in newest]
        revision = revisions.revision(text, verdict.revises, earlier)
        revised = [earlier[n] for n in (*revision.dropped, *revision.noted)]
        stands = _is_rule(text, verdict, revised)
        if stands and not revised:
            revision = revisions.rivalry(text, earlier)
        self._apply(revision, newest, text, verdict.revises)
        if stands:
            self._rules[key] = Rule(text, max(verdict.rule, RULE))
            self._subjects |= subject_stems(text)
            self.withdrawals[-_REACH:] = [each for each in self.withdrawals[-_REACH:] if each.rule != text]

    def _apply(self, revision: Revision, rules: list[Rule], by: str, chance: float) -> None:
        for rule in (rules[n] for n in revision.dropped):
            del self._rules[_key(rule.text)]
            self.withdrawals.append(Withdrawal(rule.text, by))
        for rule in (rules[n] for n in revision.noted):
            # There is room for one note, and a passing remark must not push out a real withdrawal.
            held = revisions.weight(rule.later, self._note_chances[rule.later], rule.text) if rule.later else 0
            if revisions.weight(by, chance, rule.text) >= 0.8 * held:
                self._rules[_key(rule.text)] = replace(rule, later=by)
                self._note_chances[by] = chance


def _is_rule(text: str, verdict: Verdict, revised: list[str]) -> bool:
    """Whether a sentence stands as a rule of its own, given the rules that it revises."""
    if verdict.revises >= POSSIBLE and revisions.amends(text):
        return False
    if having(words(text), "retract") and any(_key(rule) in _key(text) for rule in revised):
        return False  # It only quotes the rule that it withdraws.
    if revised and verdict.revises >= LIKELY:
        return verdict.rule >= _SURE or revisions.sets_a_value(text)
    return verdict.rule >= RULE


def _key(text: str) -> str:
    """The same for rules that differ only in case, punctuation or a "please"."""
    return " ".join(word for word in words(text) if word not in (",", "!", "please"))
