"""What training takes from the environment: demonstrations, turns to practise, and scores. Hints are off."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from threadkeep.env.catalogue import task_for
from threadkeep.env.episode import Episode
from threadkeep.env.evaluation import EpisodeResult, play, transitions
from threadkeep.env.policies import ExtractorPolicy, Oracle, towards
from threadkeep.env.task import Task
from threadkeep.env.training.extractor import LineExtractor, Write
from threadkeep.env.training.lines import Prompt
from threadkeep.facts import Ledger, Operation

_POOL = 3
"""So many times more episodes are under way than a step takes."""
REFUSAL = 0.01
"""The environment never sees a refused line. If it were free, the model would learn to add one on the off chance."""


class Example(NamedTuple):
    prompt: str
    reply: str


class Situation:
    """An episode just before one turn. Trying a reply leaves it as it is."""

    def __init__(self, episode: Episode) -> None:
        seen = episode.observation
        assert seen.current_turn
        self._episode, self._turn, self._held = episode.fork(), seen.current_turn, seen.durable_memory
        self.prompt = Prompt(self._turn, Ledger(self._held))

    def reward(self, reply: str) -> float:
        """The environment's reward for the step, less a trifle for each line that is refused."""
        refused = self.prompt.parse(reply).refused
        return self._episode.preview(self._action(reply)).reward - REFUSAL * len(refused)

    def after(self, reply: str) -> Episode:
        episode = self._episode.fork()
        episode.step(self._action(reply), strict=False)
        return episode

    def _action(self, reply: str) -> Operation:
        ledger = Ledger(self._held)
        for operation in self.prompt.parse(reply).operations:
            ledger.apply(operation, author=self._turn.author, at=self._turn.at)
        return towards(ledger.active(self._turn.at), self._held)


class Practice:
    """Episodes that the model plays side by side, so that it meets the memories that its own replies make."""

    def __init__(self, tasks: Iterator[Task]) -> None:
        self._tasks = tasks
        self._waiting: list[Situation] = []

    def take(self, number: int) -> list[Situation]:
        """The turn that has waited longest, and those nearest to it in length, which a batch pads least."""
        self._waiting += (Situation(Episode(next(self._tasks))) for _ in range(_POOL * number - len(self._waiting)))
        length = len(self._waiting[0].prompt.text)
        taken = sorted(self._waiting, key=lambda each: abs(len(each.prompt.text) - length))[:number]
        self._waiting = [each for each in self._waiting if each not in taken]
        return taken

    def go_on(self, situation: Situation, reply: str) -> None:
        if (episode := situation.after(reply)).observation.current_turn:
            self._waiting.append(Situation(episode))


def train_tasks(seed: int, skipped: int = 0) -> Iterator[Task]:
    """The train split without end. Each seed of a run has its own stretch."""
    return (task_for(n, split="train") for n in count(seed * 1_000_000 + skipped))


def demonstrations(tasks: Iterator[Task], number: int) -> list[Example]:
    """The oracle's actions. A prompt counts once, or the few stock remarks would be much of the data."""
    found: dict[str, str] = {}
    while len(found) < number:
        task = next(tasks)
        for seen, action, _ in transitions(Oracle(task), Episode(task)):
            if seen.current_turn:
                prompt = Prompt(seen.current_turn, Ledger(seen.durable_memory))
                found.setdefault(prompt.text, prompt.reply(Operation.of(action)))
    return [Example(*pair) for pair in islice(found.items(), number)]


class Remembering:
    """Asks the model each prompt once. Replies are greedy, so this changes none."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self._replies: dict[str, str] = {}

    def __call__(self, prompts: Sequence[str]) -> list[str]:
        if new := [prompt for prompt in dict.fromkeys(prompts) if prompt not in self._replies]:
            self._replies.update(zip(new, self._write(new), strict=True))
        return [self._replies[prompt] for prompt in prompts]


def score(write: Write, tasks: Sequence[Task]) -> list[EpisodeResult]:
    """What `threadkeep env eval` gives, sooner: playing all tasks at once, in batches, leaves every reply at hand."""
    remembering = Remembering(write)
    playing = [(Episode(task), ExtractorPolicy(LineExtractor(remembering))) for task in tasks]
    while playing := [(episode, policy) for episode, policy in playing if episode.observation.current_turn]:
        remembering([Situation(episode).prompt.text for episode, _ in playing])
        for episode, policy in playing:
            episode.step(policy.act(episode.observation), strict=False)
    return [play(ExtractorPolicy(LineExtractor(remembering)), task) for task in tasks]
