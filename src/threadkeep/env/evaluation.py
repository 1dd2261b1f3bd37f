"""Play a policy over many tasks. `run` is pure and picklable, so any pool's `map` can spread the work."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from threadkeep.env.catalogue import CANONICAL, FIXED, task_for
from threadkeep.env.episode import VERSION, Action, Episode
from threadkeep.env.observation import Observation, Step
from threadkeep.env.policies import NOOP, Copying, ExtractorPolicy, Nothing, Oracle, Policy, SummaryOnly, Window
from threadkeep.env.task import DIFFICULTIES, SPLITS, Task
from threadkeep.errors import UsageError
from threadkeep.facts import Operation

POLICIES: dict[str, Callable[[Task], Policy]] = {
    "extractor": lambda task: ExtractorPolicy(),
    "window": lambda task: Window(),
    "summary-only": lambda task: SummaryOnly(),
    "copying": lambda task: Copying(),
    "nothing": lambda task: Nothing(),
    "oracle": Oracle,
}
BASELINES = ("window", "summary-only", "copying", "nothing")
SUITES = ("canonical", "fixed", *SPLITS)
MAX_EPISODES = 1_000_000

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class Spec(NamedTuple):
    """Names a task."""

    seed: int
    difficulty: str | None = None
    split: str | None = None
    turns: int | None = None

    def task(self) -> Task:
        return task_for(self.seed, self.difficulty, split=self.split, turns=self.turns)


@dataclass(frozen=True)
class EpisodeResult:
    task: str
    difficulty: str
    score: float
    parts: dict[str, float]
    tokens: int
    verdicts: dict[str, int]


def suite(name: str, episodes: int = 60, difficulty: str | None = None, turns: int | None = None) -> list[Spec]:
    """The canonical three, the fixed 30, or the first `episodes` seeds of a generated split."""
    if name not in SUITES:
        raise UsageError(f"The tasks must be one of {', '.join(SUITES)}, not {name!r:.60}.")
    if difficulty not in (None, *DIFFICULTIES):
        raise UsageError(f"The difficulty must be one of {', '.join(DIFFICULTIES)}, not {difficulty!r:.60}.")
    if not 1 <= episodes <= MAX_EPISODES:
        raise UsageError(f"The number of episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")
    if name in SPLITS:
        return [Spec(seed, difficulty, name, turns) for seed in range(episodes)]
    seeds = CANONICAL.values() if name == "canonical" else FIXED
    return [Spec(seed, turns=turns) for seed in seeds if difficulty in (None, FIXED[seed])]


def policy_for(name: str, task: Task) -> Policy:
    """A policy of ours, or `module:Class`, called with no arguments, which has `act` or is an `Extractor`."""
    if name in POLICIES:
        return POLICIES[name](task)
    if ":" not in name:
        raise UsageError(f"Unknown policy {name!r:.60}. Use one of {', '.join(POLICIES)}, or module:Class.")
    if (here := os.getcwd()) not in sys.path:  # noqa: PTH109 - a console script leaves it out
        sys.path.append(here)
    try:
        made = resolve_name(name)()
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise UsageError(f"Cannot load the policy {name!r:.60}: {error}") from error
    if not hasattr(made, "act") and not hasattr(made, "extract"):
        raise UsageError(f"The policy {name!r:.60} needs a method act(observation) or extract(turn, ledger).")
    return made if hasattr(made, "act") else ExtractorPolicy(made)


def transitions(policy: Policy, episode: Episode) -> Iterator[tuple[Observation, Action, Step]]:
    """Plays the episode to its end. A malformed action costs its step."""
    while not episode.done:
        seen = episode.observation
        action = policy.act(seen) if seen.current_turn else NOOP
        yield seen, action, episode.step(action, strict=False)


def play(policy: Policy, task: Task) -> EpisodeResult:
    """One episode, without hints."""
    episode = Episode(task)
    last = [step.observation for _, _, step in transitions(policy, episode)][-1]
    return EpisodeResult(
        task.name,
        task.difficulty,
        last.info["score"],
        last.info["score_parts"],
        last.info["token_budget"] - last.token_budget_remaining,
        dict(Counter(answer.verdict for _, answer in episode.answers())),
    )


def run(policy: str, spec: Spec) -> EpisodeResult:
    task = spec.task()
    return play(policy_for(policy, task), task)


def evaluate(policy: str, specs: Sequence[Spec], mapper: Mapper = map) -> list[EpisodeResult]:
    return list(mapper(partial(run, policy), specs))


def rollout(policy: str, spec: Spec) -> list[dict[str, Any]]:
    """One record for each step of an episode, without hints."""
    task = spec.task()
    episode = Episode(task)
    steps = [(*each, episode.reward_parts) for each in transitions(policy_for(policy, task), episode)]
    head = {"version": VERSION, "policy": policy, "task": task.name, "seed": task.seed, "split": task.split}
    return [
        head
        | {
            "observation": seen.to_dict(),
            "action": _recorded(action),
            "reward": step.reward,
            "reward_parts": parts,
            "error": step.observation.info["error"],
            "next_observation": step.observation.to_dict(),
            "done": step.done,
            "episode_score": episode.observation.info["score"],
        }
        for seen, action, step, parts in steps
    ]


def rollouts(policy: str, specs: Sequence[Spec], mapper: Mapper = map) -> Iterator[dict[str, Any]]:
    for records in mapper(partial(rollout, policy), specs):
        yield from records


def _recorded(action: Action) -> dict[str, Any] | None:
    """None for a malformed action."""
    try:
        return Operation.of(action).to_dict()
    except UsageError:
        return None
