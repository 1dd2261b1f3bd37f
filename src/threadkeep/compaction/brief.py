"""What the user wants: the goal, the latest request, and the rules in force."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence

from threadkeep.compaction.checkpoint import Checkpoint, Rule
from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategy import Job
from threadkeep.extract.gist import request_gist
from threadkeep.extract.rules import RuleBook
from threadkeep.extract.secrets import mask
from threadkeep.extract.terms import terms
from threadkeep.wire import Message

_GREETING = re.compile(r"\W*(?:hi|hello|hey|good (?:morning|afternoon|evening)|hola|hallo|bonjour|ciao|olá)\b", re.I)
_SMALL_TALK = 32  # characters


class Brief:
    """`goal_at` and `latest_at` are the scenes that gave them, or None if they came from elsewhere."""

    def __init__(self, scenes: Sequence[Scene], job: Job) -> None:
        previous = job.previous or Checkpoint()
        requests = [n for n, scene in enumerate(scenes) if scene.role == "user" and scene.request]
        self.pinned = previous.pinned if job.rules is None else [mask(rule) for rule in job.rules]
        self._book = RuleBook(previous.rules)
        unread = _unread([scene for scene in scenes if scene.role == "user"], previous.seen)
        self._book.read([mask(scene.typed) for scene in unread])
        self._found = [rule for rule in self._book.rules if rule.text not in self.pinned]

        self.goal_at = None if job.goal or previous.goal else next((n for n in requests if _is_task(scenes, n)), None)
        self.latest_at = requests[-1] if requests else None
        goal = previous.goal if self.goal_at is None else mask(scenes[self.goal_at].request)
        latest = previous.latest if self.latest_at is None else mask(scenes[self.latest_at].request)
        if job.goal and not latest:
            latest = goal  # the stated goal displaces the only request that there was
        self.goal = mask(job.goal) if job.goal else self._up_to_date(goal)
        self.latest = "" if latest in (goal if not job.goal else "", self.goal) else self._up_to_date(latest)

    @property
    def rules(self) -> list[Rule]:
        return [Rule(rule.text, rule.later) for rule in self._found]

    @property
    def ranked_rules(self) -> list[Rule]:
        """The surest first, and of two equally sure the newer."""
        return [Rule(rule.text, rule.later) for rule in sorted(self._found[::-1], key=lambda rule: -rule.score)]

    @property
    def rule_sentences(self) -> list[str]:
        """Every rule that was read, in force or not."""
        return [rule.text for rule in self._found] + [each.rule for each in self._book.withdrawals if each.rule]

    @property
    def sequels(self) -> list[str]:
        """The sentences that withdrew or changed a rule."""
        return [each.by for each in self._book.withdrawals] + [rule.later for rule in self._found if rule.later]

    def closing(self, *, under_way: bool) -> str:
        """A model attends best to what it read last, so the checkpoint ends by saying what is wanted."""
        goal, latest = (request_gist(text, 110, self.rule_sentences) for text in (self.goal, self.latest))
        state = " (not finished)" if under_way else ""
        said = [f'The goal{"" if latest else state}: "{goal}"'] if goal else []
        return " ".join([*said, f'The latest request{state}: "{latest}"'] if latest else said)

    def _up_to_date(self, request: str) -> str:
        """A request that is quoted whole must not bring back a rule that has been withdrawn."""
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
                request = request.replace(rule.text, f"{rule.text} {_later(rule.later)}")
        return request


def fingerprint(messages: Iterable[Message]) -> str:
    """Names the user messages whose rules a checkpoint reflects. Reading a withdrawal twice could end two rules."""
    texts = [message.text for message in messages]
    digest = hashlib.blake2s("\0".join(texts).encode(errors="replace"), digest_size=3)
    return f"{len(texts)}:{digest.hexdigest()}" if texts else ""


def _unread(scenes: list[Scene], seen: str) -> list[Scene]:
    count = seen.partition(":")[0]
    read = int(count) if count.isdecimal() else 0
    return scenes[read:] if fingerprint(scene.step[0] for scene in scenes[:read]) == seen else scenes


def _is_task(scenes: Sequence[Scene], n: int) -> bool:
    """Anything but small talk that set no work in motion."""
    request = scenes[n].request
    if len(request) > _SMALL_TALK or (n + 1 < len(scenes) and scenes[n + 1].deeds):
        return True
    return len(terms(request)) >= 2 and not _GREETING.match(request)


def _later(sentence: str) -> str:
    return f'[threadkeep: later the user said: "{sentence}"]'
