"""What the user wants: the goal, the latest request, the rules in force, and the facts that hold."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from threadkeep.compaction.checkpoint import Checkpoint, Rule, quote
from threadkeep.compaction.known import known_facts, ranked
from threadkeep.compaction.reading import reading
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategy import Job
from threadkeep.extract import origin
from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.gist import closing_question, request_gist, shorten
from threadkeep.extract.goals import goal_change
from threadkeep.extract.rules import RuleBook
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact

_REPLY = re.compile(r"\n?\[threadkeep: since then[^\n]*\Z")
_EARLIER_NOTE = r'(?: \[threadkeep: later the user said: "[^\n]*?"\])?'
_MOVED = '\n[threadkeep: the user later changed the goal: "'
_GIST_READ = 1200  # characters; a long request goes on to examples and procedure


class Brief:
    """`goal_at` and `latest_at` are the scenes that gave them, or None if they came from elsewhere."""

    def __init__(self, scenes: Sequence[Scene], job: Job, *, ask_for_facts: bool = False) -> None:
        previous = job.previous or Checkpoint()
        users = [n for n, scene in enumerate(scenes) if scene.role == "user"]
        said_at = next((n for n in reversed(users) if scenes[n].request), None)
        # A bare "yes" leaves the request before it standing.
        requests = (n for n in reversed(users) if scenes[n].request and not is_chatter(scenes[n].request))
        self.latest_at = next(requests, None if previous.goal or previous.latest else said_at)
        self.goal_at = None if job.goal or previous.goal else next((n for n in users if _is_task(scenes, n)), None)

        self.pinned = previous.pinned if job.rules is None else [mask(rule) for rule in job.rules]
        self._book = RuleBook(previous.rules)
        read = reading(scenes, users, previous.seen, job)
        self._book.read(read.statements)
        known, self.operations = known_facts(scenes, read.facts, job, ask=ask_for_facts)
        self.corrected = _corrected(known)
        self._found = [rule for rule in self._book.rules if rule.text not in self.pinned]

        earlier, _, moved = previous.goal.partition(_MOVED)
        goal = earlier if self.goal_at is None else mask(scenes[self.goal_at].request)
        latest = previous.latest if self.latest_at is None else mask(scenes[self.latest_at].request)
        if job.goal and not latest:
            latest = goal  # the stated goal displaces the only request that there was
        self.goal = mask(job.goal) if job.goal else self._up_to_date(goal)
        self.latest = "" if latest in (goal if not job.goal else "", self.goal) else self._up_to_date(latest)
        self._asked = self.latest
        later = (scenes[n].typed for n in reversed(read.goals) if self.goal_at is None or n > self.goal_at)
        change = next(filter(None, map(goal_change, later)), None)
        self._new_goal = "" if job.goal else shorten(mask(change[0]), 400) if change else moved.removesuffix('"]')
        if said_at is not None and said_at not in (self.latest_at, len(scenes) - 1):
            self.latest = f"{_REPLY.sub('', self.latest)}\n{_reply(scenes, said_at)}".lstrip()
        self.facts = ranked(known, self.latest or self.goal, job.uses)
        """Those that hold, the most worth keeping first."""

    @property
    def goal_with_change(self) -> str:
        """The first task stays word for word, but must not pass for the current one."""
        return f'{self.goal}{_MOVED}{self._new_goal}"]' if self.goal and self._new_goal else self.goal

    @property
    def rules(self) -> list[Rule]:
        return [Rule(rule.text, rule.later) for rule in self._found]

    @property
    def ranked_rules(self) -> list[Rule]:
        """The surest first, and of two equally sure the newer."""
        rising = sorted(self._found, key=lambda rule: rule.score)
        return [Rule(rule.text, rule.later) for rule in reversed(rising)]

    @cached_property
    def sentences_apart(self) -> list[str]:
        """What the digest must not repeat: every rule that was read, in force or not, and what has been corrected."""
        withdrawn = [each.rule for each in self._book.withdrawals if each.rule]
        return [*self.pinned, *(rule.text for rule in self._found), *withdrawn, *self.corrected]

    @cached_property
    def sentences_to_keep(self) -> list[str]:
        """What a clip must keep. The sentence that lifts a rule matters as much as the rule."""
        stated = [sentence for rule in self._found for sentence in (rule.text, rule.later) if sentence]
        return stated + [each.by for each in self._book.withdrawals]

    def closing(self, *, under_way: bool) -> str:
        """A model attends best to what it read last, so the checkpoint ends by saying what is wanted."""
        ended = [*(each.rule for each in self._book.withdrawals if each.rule), *self.corrected]
        goal, latest = (
            request_gist(text, 110, self.sentences_apart) or request_gist(text, 110, ended)
            for text in (
                origin.typed(origin.split(each))[:_GIST_READ] for each in (self._new_goal or self.goal, self._asked)
            )
        )
        state = " (not finished)" if under_way else ""
        said = [f'The goal{"" if latest else state}: "{goal}"'] if goal else []
        return " ".join([*said, f'The latest request{state}: "{latest}"'] if latest else said)

    def _up_to_date(self, request: str) -> str:
        """A request that is quoted whole must not bring back a withdrawn rule or a corrected fact."""
        in_force = {rule.text for rule in self._book.rules}
        for withdrawal in self._book.withdrawals:
            if withdrawal.rule and withdrawal.rule not in in_force and withdrawal.by not in request:
                if len(withdrawal.rule) * 2 > len(request):  # it is most of the task, so it stays, with its sequel
                    request = request.replace(withdrawal.rule, f"{withdrawal.rule} {_later(withdrawal.by)}")
                else:
                    note = f'[threadkeep: a rule stood here until the user said: "{withdrawal.by}"]'
                    request = request.replace(withdrawal.rule, note)
        for rule in self._book.rules:
            if rule.later and rule.later not in request:
                # It takes the place of the note from an earlier compaction, or they would pile up.
                noted = re.compile(f'(?<!said: "){re.escape(rule.text)}{_EARLIER_NOTE}')
                request = f"{rule.text} {_later(rule.later)}".join(noted.split(request))
        for sentence, now in self.corrected.items():
            if sentence in request and f"{sentence} [threadkeep:" not in request:
                request = request.replace(sentence, f"{sentence} [threadkeep: {now}]")
        return request


def _corrected(facts: Sequence[Fact]) -> dict[str, str]:
    """Sentences whose fact has since been replaced, each with a word on that."""
    holding = {fact.source_text for fact in facts if fact.status == "active"}
    successors = {fact.updated_from_memory_id: fact for fact in facts}
    corrected = {}
    for fact in facts:
        successor = successors.get(fact.memory_id)
        if fact.status == "superseded" and fact.source_text and successor and successor.object != fact.object:
            # A sentence such as "I moved from A to B" gives the past value and the present one.
            if successor.source_text != fact.source_text:
                corrected[fact.source_text] = f'"{fact.object}" was later corrected'
        elif fact.status == "deleted" and fact.source_text and fact.source_text not in holding:
            corrected[fact.source_text] = f'"{fact.object}" no longer holds'
    return corrected


def _is_task(scenes: Sequence[Scene], n: int) -> bool:
    """A word or two is the task only if it names something or sets real work in motion."""
    request = scenes[n].request
    specific = (
        len(request) > 16 or len(request.split()) > 2 or not request.replace(" ", "").isalpha() or not request.isascii()
    )
    return not is_chatter(request) and (specific or sum(bool(scene.deeds) for scene in scenes[n + 1 : n + 3]) == 2)


def _reply(scenes: Sequence[Scene], n: int) -> str:
    question = closing_question(scenes[n - 1].said) if n else ""
    asked = f" the agent asked {quote(shorten(question, 200))} and" if question else ""
    return f'[threadkeep: since then{asked} the user said: "{shorten(scenes[n].request, 80)}"]'


def _later(sentence: str) -> str:
    return f'[threadkeep: later the user said: "{sentence}"]'
