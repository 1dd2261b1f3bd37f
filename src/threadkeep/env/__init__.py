"""A deterministic environment that rewards the smallest trustworthy memory. See docs/environment.md."""

from threadkeep.env.catalogue import CANONICAL, FIXED, task_for
from threadkeep.env.episode import VERSION, Episode
from threadkeep.env.evaluation import EpisodeResult, Spec, evaluate, play, rollouts, suite, transitions
from threadkeep.env.observation import Observation, Step
from threadkeep.env.policies import ExtractorPolicy, Nothing, Oracle, Policy, towards
from threadkeep.env.task import Task

__all__ = [
    "CANONICAL",
    "FIXED",
    "VERSION",
    "Episode",
    "EpisodeResult",
    "ExtractorPolicy",
    "Nothing",
    "Observation",
    "Oracle",
    "Policy",
    "Spec",
    "Step",
    "Task",
    "evaluate",
    "play",
    "rollouts",
    "suite",
    "task_for",
    "towards",
    "transitions",
]
