"""What training takes from the environment: demonstrations, single steps to practise, and scores. Hints are off."""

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

    def regret(self, reply: str) -> float:
        """How much more the oracle's reply earns. A low reward alone may be an earlier mistake, which none can mend."""
        best = self.prompt.reply(Oracle(self._episode.task).act(self._episode.observation))
        return self.reward(best) - self.reward(reply)

    def reward(self, reply: str) -> float:
        """The environment's reward for the step. A refused line is passed over, as it is in use."""
        ledger = Ledger(self._held)
        for operation in self.prompt.parse(reply).operations:
            ledger.apply(operation, author=self._turn.author, at=self._turn.at)
        return self._episode.preview(towards(ledger.active(self._turn.at), self._held)).reward


def train_tasks(seed: int) -> Iterator[Task]:
    """The train split without end. Each seed of a run has its own stretch."""
    return (task_for(n, split="train") for n in count(seed * 1_000_000))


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


def lockstep(write: Remembering, tasks: Sequence[Task]) -> Iterator[tuple[Situation, str]]:
    """Plays all the tasks at once, so that each call of the model is a batch. Yields each step with its reply."""
    playing = [(Episode(task), ExtractorPolicy(LineExtractor(write))) for task in tasks]
    while playing := [(episode, policy) for episode, policy in playing if episode.observation.current_turn]:
        situations = [Situation(episode) for episode, _ in playing]
        yield from zip(situations, write([situation.prompt.text for situation in situations]), strict=True)
        for episode, policy in playing:
            episode.step(policy.act(episode.observation), strict=False)


def score(write: Write, tasks: Sequence[Task]) -> list[EpisodeResult]:
    """What `threadkeep env eval` gives, sooner: playing in lockstep first leaves every reply at hand."""
    remembering = Remembering(write)
    for _ in lockstep(remembering, tasks):
        pass
    return [play(ExtractorPolicy(LineExtractor(remembering)), task) for task in tasks]


def practice(write: Write, tasks: Iterator[Task], number: int, *, among: int = 5) -> list[Situation]:
    """The steps at which the model had most to gain, of `among` times as many in its own play.

    Where every sampled reply earns the same, GRPO has no gradient, and after the warm-up that is most steps.
    """
    chosen, turns = [], 0
    while turns < number * among:
        chosen.append(next(tasks))
        turns += len(chosen[-1].turns)
    regrets = {situation: situation.regret(reply) for situation, reply in lockstep(Remembering(write), chosen)}
    return sorted(regrets, key=regrets.__getitem__, reverse=True)[:number]
