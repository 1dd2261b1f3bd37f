"""The two stages of training. Each takes the steps that its learner has left, and yields a figure after every one."""

from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean

from threadkeep.env.training.learner import Learner, Lesson
from threadkeep.env.training.play import Example, Practice

WARMUP_RATE, GRPO_RATE = 6e-4, 1e-4
EXAMPLES = 8
"""In a step of the warm-up."""
TURNS, SAMPLES = 16, 12
"""A step of GRPO compares so many replies to each of so many turns."""
_LEAST_SPREAD = 0.005


def warm_up(learner: Learner, examples: Sequence[Example], seed: int) -> Iterator[float]:
    """Imitates the examples, once each. Yields the loss for an example."""
    model, order = learner.model, Random(seed).sample(examples, len(examples))
    while learner.done < learner.steps:
        batch = order[learner.done * EXAMPLES :][:EXAMPLES]
        yield learner.step([Lesson(model.prompt(e.prompt), {model.reply(e.reply): 1 / len(batch)}) for e in batch])


def reinforce(learner: Learner, practice: Practice) -> Iterator[float]:
    """GRPO on the model's own play, with the reward of each step. Yields the mean reward of the samples.

    An advantage is not divided by its group's deviation, which would make a trifle weigh as much as a lost fact.
    Each sample is used once, by the weights that drew it, so there is no ratio to clip.
    """
    model = learner.model
    while learner.done < learner.steps:
        situations, lessons, means = practice.take(TURNS), [], []
        drawn = model.sample([situation.prompt.text for situation in situations], SAMPLES)
        for situation, replies in zip(situations, drawn, strict=True):
            rewards = [situation.reward(reply.text) for reply in replies]
            means.append(mean := fmean(rewards, [reply.times for reply in replies]))
            if max(rewards) - min(rewards) >= _LEAST_SPREAD:
                weights = {r.tokens: r.times * (got - mean) / SAMPLES for r, got in zip(replies, rewards, strict=True)}
                lessons.append(Lesson(model.prompt(situation.prompt.text), weights))
            practice.go_on(situation, max(replies, key=lambda reply: reply.times).text)
        learner.step(lessons)
        yield fmean(means)
