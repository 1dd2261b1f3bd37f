"""The model-free extractor: read a turn's claims, set them against what is known, and write the operations."""

from dataclasses import replace
from datetime import datetime, timedelta

from threadkeep.extract.facts import targets
from threadkeep.extract.facts.claim import IT, PERSON, SELF, Claim, planned
from threadkeep.extract.facts.denials import denied
from threadkeep.extract.facts.fields import PERSONAL
from threadkeep.extract.facts.known import Known, is_vital
from threadkeep.extract.facts.likeness import REACH
from threadkeep.extract.facts.reading import claims
from threadkeep.extract.facts.topics import stems
from threadkeep.extract.facts.turn import Turn
from threadkeep.extract.facts.values import kind_of, meant
from threadkeep.extract.facts.words import WORDS, head, keywords
from threadkeep.facts import Fact, Ledger, Operation, accumulates
from threadkeep.facts.fact import normal, utc
from threadkeep.facts.index import slot

_LONGEST_SOURCE = 400
_PASSING = timedelta(days=14)  # How long a passing state with no end date is believed.
_PREGNANCY = timedelta(days=280)
_GRACE = timedelta(days=1)  # The speaker's day may end up to a day after UTC's.
_YEARLY = ("birthday", "anniversary", "born")
_VITAL = frozenset({"name", "lives in", "works at", "job", "allergic to", "takes", "diet"})
_IMPORTANCE = {"constraint": 0.8, "decision": 0.7, "plan": 0.6, "goal": 0.6, "fact": 0.5, "preference": 0.4}
_OPPOSITES = {"likes": "dislikes", "dislikes": "likes, prefers"}


class PatternExtractor:
    """Reads statements by their grammar and a few word lists. It holds no state, so threads can share one."""

    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        """The operations that `turn` calls for, to be applied in order."""
        found = claims(turn)
        if not found:
            return []
        changes = _Changes(ledger, turn)
        for claim in found:
            changes.take(claim)
        return changes.operations


def may_hold_fact(turn: Turn) -> bool:
    """Whether a turn is worth showing to a helper model."""
    return bool(claims(turn))


def _is_twin(fact: Fact, other: Fact) -> bool:
    """Whether one statement was kept twice, as the trip's date and as the flight's."""
    same = (fact.object, fact.source_text, fact.type) == (other.object, other.source_text, other.type)
    return same and not is_vital(fact)


class _Changes:
    def __init__(self, ledger: Ledger, turn: Turn) -> None:
        self.turn = turn
        self.known = Known(ledger, turn)
        self.operations: list[Operation] = []
        self._former: dict[tuple[str, str], Claim] = {}

    def take(self, claim: Claim) -> None:
        if not (subject := self.known.subject(claim)) or (claim.fallback and not self._is_needed(claim, subject)):
            return
        if claim.subject == PERSON and claim.predicate == "name" and subject.startswith(f"{self.turn.author}'s "):
            subject, claim.predicate = subject.split("'s ", 1)  # "I have a new teacher. His name is Rob."
        if claim.value.startswith(SELF):
            claim.value = claim.value.replace(SELF, self.turn.author)
        if claim.denied:
            if claim.former:
                self._former[subject, claim.predicate] = claim
            ended = denied(self.known, claim, subject)
            self.known.vacated += (f for f in ended if f.memory_id and keywords(claim.value) & keywords(f.object))
            self._delete(ended)
        elif claim.confirms:
            self._confirm(claim)
        elif not (claim.predicate == "destination" and self.known.link(claim.value)):  # One visits people too.
            self._keep(claim, subject)

    def _keep(self, claim: Claim, subject: str) -> None:
        target = targets.target(self.known, claim, subject)
        if (
            target is None
            and claim.needs_known
            and (claim.spotted or subject in (IT, self.turn.author) or not self.known.has_met(subject))
        ):
            return
        if target is None and (claim.only_amends or (claim.spotted and self._is_old_news(claim))):
            return
        if target is None and (label := claim.label):
            subject, claim.predicate, claim.type = self.known.subject(label) or subject, label.predicate, label.type
        single = claim.predicate in PERSONAL and not claim.vague
        claim.many |= claim.spotted and target is None and not single  # What amends nothing must not displace anything.
        self._keep_history(claim, subject, target)
        fact = self._fact(claim, subject, target)
        if not fact.requires_confirmation:
            self._clear_way(claim, fact)
        self._write(fact, claim, target)
        self.known.vacated = [other for other in self.known.vacated if other is not target]
        if target and target.predicate == "destination" and not fact.requires_confirmation:
            self._rename(f"{target.subject} to {target.object}", f"{fact.subject} to {fact.object}")

    def _is_needed(self, claim: Claim, subject: str) -> bool:
        """Whether the plain reading adds anything. "He's a beagle" is a fact of a pet; "he's a gem" is none."""
        if claim.predicate == "breed":
            link = self.known.link(subject)
            if head(link.predicate if link else "" if subject.istitle() else subject) not in WORDS["pet"]:
                return False
        return all(keywords(claim.value).isdisjoint(keywords(fact.object)) for fact in self.known.added)

    def _is_old_news(self, claim: Claim) -> bool:
        """Whether a value that is already held is only being talked about, as in "the 17th is a holiday"."""
        passing = claim.vague or "opens" in claim.cues or kind_of(claim.value) in ("name", "text")
        duty = claim.predicate.endswith(("owner", " by", " with"))
        held = (*self.known.vacated, *self.known.mentioning(keywords(claim.value)))
        return passing and not duty and any(normal(fact.object) == normal(claim.value) for fact in held)

    def _confirm(self, claim: Claim) -> None:
        """Make firm the tentative facts that the turn names, or that its "it" can only mean."""
        said = stems(claim.sentence[:_LONGEST_SOURCE]) if len(self.turn.text) > 100 else stems(self.turn.text)
        unsure = [fact for fact in self.known.recent(REACH) if fact.requires_confirmation and fact.memory_id]
        named = [fact for fact in unsure if stems(fact.object) & said]
        if not named and not self.known.added:
            named = [fact for fact in unsure if stems(fact.subject) & said][:1] or (unsure[:1] if claim.vague else [])
        for fact in named:
            if all(normal(fact.object) != normal(other.object) for other in self.known.added):
                firm = replace(claim, value=fact.object, many=accumulates(fact.predicate))
                self._write(
                    replace(self._fact(firm, fact.subject, fact), date=fact.date, expires_at=fact.expires_at),
                    firm,
                    fact,
                )

    def _rename(self, old: str, new: str) -> None:
        """A trip keeps its dates when its destination changes."""
        for fact in self.known.about(old) if normal(old) != normal(new) else ():
            self._delete([fact])
            moved = replace(
                fact, memory_id="", subject=new, updated_from_memory_id=None, source_turn_ids=(self.turn.id,)
            )
            self.known.added.append(moved)
            self.operations.append(Operation("update_memory", (moved,)))

    def _keep_history(self, claim: Claim, subject: str, target: Fact | None) -> None:
        """ "I used to live in Cork, now in Galway" leaves Cork in the history."""
        former = self._former.pop((subject, claim.predicate), None)
        if (
            former
            and target is None
            and not (claim.many or claim.tentative or self.known.ended or accumulates(claim.predicate))
        ):
            self.operations.append(Operation("append_memory", (self._fact(former, subject, None),)))

    def _clear_way(self, claim: Claim, fact: Fact) -> None:
        """End the plan that this fact fulfils, and the opposite taste."""
        ended = _OPPOSITES.get(fact.predicate) or planned(fact.predicate)
        for predicate in ended.split(", "):
            self._delete(
                [f for f in self.known.about(fact.subject, predicate) if normal(f.object) == normal(claim.value)]
            )

    def _write(self, fact: Fact, claim: Claim, target: Fact | None) -> None:
        replaces = target is not None and normal(target.object) != normal(fact.object)
        if target and replaces and not fact.requires_confirmation:
            if not target.memory_id:  # Corrected within the turn: the slip is never stored.
                fact = replace(fact, updated_from_memory_id=target.updated_from_memory_id)
                self._delete([target])
            elif target.memory_id not in self.known.ended:
                self.known.ended.add(target.memory_id)
                self._delete([f for f in self.known.mentioning(keywords(target.object)) if _is_twin(f, target)])
                if (
                    claim.corrects
                    or claim.changes
                    or claim.replaces
                    or claim.many
                    or accumulates(fact.predicate)
                    or slot(fact) != slot(target)
                ):
                    fact = replace(fact, updated_from_memory_id=target.memory_id)
        appends = (
            claim.many
            and (target is None or accumulates(fact.predicate) or not replaces)
            and not fact.updated_from_memory_id
        )
        self.known.added.append(fact)
        self.operations.append(Operation("append_memory" if appends else "update_memory", (fact,)))

    def _delete(self, facts: list[Fact]) -> None:
        for fact in facts:
            if not fact.memory_id:
                self.known.added = [other for other in self.known.added if other is not fact]
                self.operations = [op for op in self.operations if op.memory_items[0] is not fact]
            elif fact.memory_id not in self.known.ended:
                self.known.ended.add(fact.memory_id)
                item = replace(fact, source_turn_ids=(self.turn.id,), updated_from_memory_id=None)
                self.operations.append(Operation("delete_memory", (item,)))

    def _fact(self, claim: Claim, subject: str, target: Fact | None) -> Fact:
        inherits = target and (claim.vague or claim.needs_known or not targets.is_better_named(claim, target))
        subject, predicate, kind = (
            (target.subject, target.predicate, target.type)
            if target and inherits
            else (subject, claim.predicate, claim.type)
        )
        date, expires = self._dates(claim, predicate, kind, target)
        return Fact(
            type=kind,
            subject=subject,
            predicate=predicate,
            object=claim.value,
            confidence=0.5 if claim.tentative else 0.8 if claim.subject == IT else 0.9,
            source_turn_ids=(self.turn.id,),
            source_text=claim.sentence[:_LONGEST_SOURCE],
            expires_at=expires,
            importance=0.9 if predicate in _VITAL and subject == self.turn.author else _IMPORTANCE[kind],
            task_relevance=0.8 if kind in ("constraint", "decision", "plan") else 0.5,
            requires_confirmation=claim.tentative,
            author=self.turn.author,
            stated_at=self.turn.at,
            date=date,
        )

    def _dates(
        self, claim: Claim, predicate: str, kind: str, target: Fact | None
    ) -> tuple[str | None, datetime | None]:
        """What the claim's date resolves to, and when the fact lapses."""
        at = self.turn.at
        if at is None or predicate.endswith(_YEARLY):
            return None, None
        since = at
        if target and target.date and len(target.date) > 4 and claim.when[:-2].isdigit():  # "The 15th" of that month.
            since = max(utc(at), utc(datetime.fromisoformat(f"{target.date[:7]}-01")))
        period = meant(claim.when, since, past=claim.past)
        date = period.iso if period else None
        if period and not claim.past and (claim.brief or kind == "plan" or predicate == "date"):
            return date, period.end + _GRACE
        if claim.brief:
            return date, utc(at) + (_PREGNANCY if claim.value == "pregnant" else _PASSING)
        return date, target.expires_at if target and predicate == "time" else None
