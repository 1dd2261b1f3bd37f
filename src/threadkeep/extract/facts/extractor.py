"""The default extractor: read a turn's claims, set them against what is known, and write the operations."""

from dataclasses import replace

from threadkeep.extract.facts import matching
from threadkeep.extract.facts.filing import FILINGS, TEAM, UNNAMED, dates, filed, tidied
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.voice import said_in_earnest
from threadkeep.extract.reader import Act, Claim, Mood, Reading, Statement, read, speaks_of_self, statements
from threadkeep.extract.rules.revisions import revision
from threadkeep.facts import USER, Fact, Ledger, Operation, accumulates
from threadkeep.facts.fact import normal
from threadkeep.facts.index import slot, value

_REACH = 40  # How many facts are looked at for each subject and word, and of the latest. It keeps reading linear.
_RUN_OF_FACTS = 8  # turns
_MOST_CLAIMS = 64
_WORTH_ASKING = 0.1
_INTRODUCES = ("works on", "pet", "has", "person", "did", "plans", "travels to")
_FILED = frozenset(filing.predicate for filing in FILINGS.values())
_ENDS = {"likes": ("dislikes",), "dislikes": ("likes", "prefers"), "lives in": ("will live in",), "uses": ("avoids",)}
_ENDS |= {"avoids": ("uses",)}


class PatternExtractor:
    """Reads statements with the encoder that ships in the package. It holds no state, so threads can share one."""

    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        """The operations that `turn` calls for, to be applied in order."""
        fruitful = sum(bool(ledger.citing(each.id)) for each in turn.earlier[-_RUN_OF_FACTS:])
        said, changes = (
            said_in_earnest(turn, expecting_facts=fruitful >= min(2, len(turn.earlier)) > 0),
            _Changes(ledger, turn),
        )
        if said.disowns_previous_turn and turn.earlier and turn.earlier[-1].author == turn.author:
            changes.undo(turn.earlier[-1].id)
        for statement, reading in said.statements[:_MOST_CLAIMS]:
            changes.take(statement, reading)
        return changes.finished()


def may_hold_fact(turn: Turn) -> bool:
    """Whether a turn is worth showing to a helper model. The bar is far lower than the extractor's own."""
    answers = turn.previous.rstrip().endswith(("?", "？")) and bool(said_in_earnest(turn).statements)
    return answers or any(read(each.plain, "").chance(Act.FACT) >= _WORTH_ASKING for each in statements(turn.text))


class _Changes:
    """The operations of one turn. Facts that it adds have no id yet."""

    def __init__(self, ledger: Ledger, turn: Turn) -> None:
        self._ledger, self._turn = ledger, turn
        self._ended: set[str] = set()
        self._vacated: list[Fact] = []
        """What the turn has said no longer holds. Unless a later value takes its place, it is deleted."""
        self._operations: list[Operation] = []

    def undo(self, turn_id: str) -> None:
        """End what that turn alone stated, and state again what it ended."""
        for fact in self._ledger.citing(turn_id):
            if fact.status == "active" and fact.source_turn_ids == (turn_id,):
                self._delete(fact)
        for fact in self._ledger.ended_by(turn_id):
            again = replace(fact, memory_id="", updated_from_memory_id=None, status="active")
            self._operations.append(Operation("append_memory", (again,)))

    def take(self, statement: Statement, reading: Reading) -> None:
        speaker = statement.speaker if normal(statement.speaker) not in ("", "me", USER) else self._turn.author
        if reading.does(Act.WITHDRAWAL):
            self._withdraw(statement.plain)
        claims = tidied(reading.claims, statement.plain, self._turn.previous[-200:])
        # What has ended comes first, since it tells which fact a new value is for.
        for claim in sorted(claims, key=lambda each: not _has_ended(each)):
            known = self._known(claim)
            stated = replace(claim, relation="plan") if claim.relation == "gone" else claim
            fact = filed(stated, statement.text, self._turn, speaker, self._topic(known))
            if not _has_ended(claim):
                self._state(claim, fact, known)
            elif not fact.requires_confirmation:
                self._vacated += matching.ended(claim, fact, known)

    def finished(self) -> list[Operation]:
        for fact in self._vacated:
            self._delete(fact)
        return self._operations

    def _state(self, claim: Claim, fact: Fact, known: list[Fact]) -> None:
        twin = self._twin(claim, fact, known)
        heirs = [old for old in self._vacated if matching.succeeds(fact, old)]
        target = twin or (heirs[0] if heirs else matching.replaced(claim, fact, known, self._turn.text))
        unnamed = Mood.EARLIER in claim.moods and not claim.subject
        if target and (unnamed or slot(target)[1] != slot(fact)[1] or target.predicate != fact.predicate):
            if unnamed or not FILINGS[claim.relation].single or target.predicate == fact.predicate:
                fact = replace(fact, subject=target.subject, predicate=target.predicate, type=target.type)
        elif not target and fact.subject == UNNAMED and not speaks_of_self(fact.source_text):
            return  # "Make that 40", of nothing that we know.
        if twin and twin.requires_confirmation:
            fact = replace(fact, object=twin.object)
        fact = self._dated(claim, fact, target)
        if fact.requires_confirmation and target and not target.requires_confirmation:
            if twin:
                return
            target = None
        if not fact.requires_confirmation:
            for old in known:
                opposed = old.predicate in _ENDS.get(fact.predicate, ()) and slot(old)[1] == slot(fact)[1]
                if opposed and matching.same_value(old.object, fact.object):
                    self._delete(old)
        self._vacated = [old for old in self._vacated if old != target]
        self._write(fact, target, corrects=Mood.CHANGED in claim.moods)

    def _twin(self, claim: Claim, fact: Fact, known: list[Fact]) -> Fact | None:
        """The fact that this one repeats, or the tentative one that it confirms."""
        for old in known:
            confirms = old.requires_confirmation and not fact.requires_confirmation and old.predicate != "will live in"
            fits = old.predicate == fact.predicate or not FILINGS[claim.relation].single
            if value(old) == value(fact) or (confirms and fits and matching.same_value(old.object, fact.object)):
                return old
        return None

    def _dated(self, claim: Claim, fact: Fact, target: Fact | None) -> Fact:
        if claim.relation == "date":
            date, expires = dates(claim.value, fact.source_text, self._turn.at, target.date if target else None)
            return replace(fact, date=date, expires_at=expires)
        if claim.relation == "moving":  # It never lapses: on its date it becomes the home.
            when = fact.source_text.rpartition(claim.value)[2] + " " + fact.source_text  # What follows it comes first.
            return replace(fact, date=dates(when, "", self._turn.at, None)[0])
        return fact

    def _write(self, fact: Fact, target: Fact | None, *, corrects: bool) -> None:
        if target and not target.memory_id:  # Corrected within the turn: the slip is never stored.
            at = next(n for n, each in enumerate(self._operations) if each.memory_items[0] is target)
            item = replace(fact, updated_from_memory_id=target.updated_from_memory_id)
            self._operations[at] = replace(self._operations[at], memory_items=(item,))
            return
        beside = self._added() + self._ledger.about(fact.subject, fact.predicate, limit=_REACH)
        beside = [old for old in beside if slot(old) == slot(fact) and old is not target]
        if target and value(target) != value(fact):
            self._ended.add(target.memory_id)
            # Left unnamed, a plain statement that contradicts another author's is recorded as a dispute.
            if corrects or beside or slot(target) != slot(fact) or accumulates(fact.predicate):
                fact = replace(fact, updated_from_memory_id=target.memory_id)
        adds = any(old.memory_id not in self._ended for old in beside) and not fact.updated_from_memory_id
        self._operations.append(Operation("append_memory" if adds else "update_memory", (fact,)))

    def _delete(self, fact: Fact) -> None:
        if not fact.memory_id:
            self._operations = [each for each in self._operations if each.memory_items[0] is not fact]
        elif fact.memory_id not in self._ended:
            self._ended.add(fact.memory_id)
            item = replace(fact, source_turn_ids=(self._turn.id,), updated_from_memory_id=None)
            self._operations.append(Operation("delete_memory", (item,)))

    def _withdraw(self, sentence: str) -> None:
        """End the facts that came of a rule which `sentence` takes back."""
        ruled = [
            fact
            for fact in self._known(Claim("", sentence))
            if fact.predicate.startswith(("answer ", "avoids", "uses", "prefers", "dislikes"))
            and fact.author == self._turn.author
            and read(fact.source_text, "").does(Act.RULE)
        ]
        rules = list(dict.fromkeys(fact.source_text for fact in reversed(ruled)))
        found, said = revision(sentence, rules, all_known=False), matching.words(sentence)
        for fact in ruled:
            n = rules.index(fact.source_text)
            if n in found.dropped or (n in found.noted and matching.words(fact.object) <= said):
                self._delete(fact)

    def _added(self) -> list[Fact]:
        return [each.memory_items[0] for each in reversed(self._operations) if each.operation != "delete_memory"]

    def _known(self, claim: Claim) -> list[Fact]:
        """The active facts that a claim may bear on: this turn's, the latest, and those that share a word or label."""
        ledger, label = self._ledger, FILINGS[claim.relation].predicate if claim.relation in FILINGS else "answer"
        found = ledger.latest(_REACH) + ledger.about(claim.subject or self._turn.author, label, limit=_REACH)
        for word in normal(f"{claim.subject} {claim.attribute} {claim.value}").split()[:12]:
            found += ledger.mentioning(word.strip(",.!?"), limit=8)
        distinct = {fact.memory_id: fact for fact in found if fact.memory_id not in self._ended}
        return [*self._added(), *distinct.values()]

    def _topic(self, known: list[Fact]) -> str:
        """What "it" or "she" means: the last thing or person that this conversation spoke of."""
        turns = {self._turn.id, *(each.id for each in self._turn.earlier[-4:])}
        for fact in known[:6]:
            elsewhere = turns.isdisjoint(fact.source_turn_ids) and (self._turn.earlier or fact is not known[0])
            if elsewhere or not matching.just_said(fact, self._turn.at):
                break
            if fact.subject not in (fact.author, TEAM):
                return fact.subject
            if fact.predicate in _INTRODUCES or (
                accumulates(fact.predicate) and fact.type == "fact" and fact.object.istitle()
            ):
                return fact.object
            if fact.predicate not in _FILED and not accumulates(fact.predicate):
                return fact.predicate
        return UNNAMED


def _has_ended(claim: Claim) -> bool:
    return Mood.ENDED in claim.moods or claim.relation == "gone"
