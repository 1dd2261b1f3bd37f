"""Which of the user's messages to read for rules and facts: none twice, and of a very long history not all."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from threadkeep.compaction.scenes import Scene
from threadkeep.compaction.strategy import Job
from threadkeep.extract.rules.statements import Place, Statement, statements
from threadkeep.extract.secrets import mask
from threadkeep.extract.skim import skim
from threadkeep.wire import Message

_MOST_READ = 400
_FIRST, _LAST = 10, 30  # are read in any case


class Reading(NamedTuple):
    """In order: what to read for rules, and the scenes to read for facts and for a change of goal."""

    statements: list[Statement]
    facts: list[int]
    goals: list[int]


def reading(scenes: Sequence[Scene], users: list[int], seen: str, job: Job) -> Reading:
    """`users` are the user's scenes, and `seen` is the fingerprint in the last checkpoint."""
    count = seen.partition(":")[0]
    read = int(count) if count.isdecimal() else 0
    unread = users[read:] if fingerprint(scenes[n].step[0] for n in users[:read]) == seen else users
    if not job.skim or len(unread) <= _MOST_READ:
        return Reading(_statements(scenes, unread), unread, users)
    first, middle, last = unread[:_FIRST], unread[_FIRST:-_LAST], unread[-_LAST:]
    choice = skim([scenes[n].step[0].text for n in middle], lambda n: scenes[middle[n]].typed)
    promising = []
    for n, chosen in groupby(sorted(choice.rules), lambda sentence: sentence.text):
        promising += _near(scenes[middle[n]].typed, [sentence.tail for sentence in chosen])
    job.help.note(
        f"{len(middle):,} of the user's messages were only skimmed, so a rule or fact in them may have been missed. "
        "Pass skim=False to read them all."
    )
    facts, goals = ([*first, *(middle[n] for n in sorted(some)), *last] for some in (choice.facts, choice.goals))
    said = [*_statements(scenes, first), *promising, *_statements(scenes, last)]
    return Reading(said, facts, [*users[: -len(unread)], *goals])


def _statements(scenes: Sequence[Scene], chosen: list[int]) -> list[Statement]:
    return [statement for n in chosen for statement in statements(mask(scenes[n].typed))]


def _near(typed: str, tails: list[str]) -> list[Statement]:
    """The statements that end in one of these ways, or that stand under a heading such as "Rules:"."""
    masked = mask(typed)
    return [
        statement
        for statement in statements(masked)
        if masked != typed
        or statement.place is Place.LISTED
        or any(tail in statement.text or statement.text in tail for tail in tails)
    ]


def fingerprint(messages: Iterable[Message]) -> str:
    """Names the user messages whose rules a checkpoint reflects. Reading a withdrawal twice could end two rules."""
    texts = [message.text for message in messages]
    digest = hashlib.blake2s("\0".join(texts).encode(errors="replace"), digest_size=3)
    return f"{len(texts)}:{digest.hexdigest()}" if texts else ""
