"""The episodes in play, and the three calls that every transport offers. All run on the event loop, so none locks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

from threadkeep.env.catalogue import task_for
from threadkeep.env.episode import Episode
from threadkeep.errors import NotFoundError, ThreadkeepError, UsageError

Json = dict[str, Any]

MAX_EPISODES, MAX_IDLE = 256, 900.0
NOT_STARTED = "No episode has been started. Reset first."
_MAX_ID = 255
_OPTIONS = ("seed", "difficulty", "split", "turns", "hints", "episode_id")


class CapacityError(ThreadkeepError):
    """As many episodes are in play as the server allows."""


class Sessions:
    """Episodes by id, and a count of the sockets, which hold one each. Together they are at most `max_episodes`."""

    def __init__(
        self, max_episodes: int = MAX_EPISODES, max_idle: float = MAX_IDLE, clock: Callable[[], float] = time.monotonic
    ) -> None:
        if max_episodes < 1 or not max_idle > 0:
            raise UsageError("The most episodes and their idle time must both be above 0.")
        self.max_episodes, self.max_idle = max_episodes, max_idle
        self._clock = clock
        self._episodes: dict[str, tuple[Episode, float]] = {}
        """Each with the time of its last use, the longest idle first."""
        self._latest: str | None = None
        self._sockets = 0
        self._numbers = count(1)

    def __len__(self) -> int:
        self._expire()
        return len(self._episodes) + self._sockets

    def reset(self, options: Mapping[str, Any]) -> Json:
        """An episode with the same id is replaced."""
        episode, reply = start(options, suffix=f".{next(self._numbers)}")
        if self._episodes.pop(episode.episode_id, None) is None:
            self._make_room()
        self._episodes[episode.episode_id] = episode, self._clock()
        self._latest = episode.episode_id
        return reply

    def step(self, request: Mapping[str, Any]) -> Json:
        action = action_in(request)
        return step(self._find(request.get("episode_id")), action)

    def state(self, request: Mapping[str, Any]) -> Json:
        self._expire()
        unused = request.get("episode_id") is None and self._latest not in self._episodes
        return state(None if unused else self._find(request.get("episode_id")))

    @contextmanager
    def socket(self) -> Iterator[None]:
        self._make_room()
        self._sockets += 1
        try:
            yield
        finally:
            self._sockets -= 1

    def _find(self, episode_id: object) -> Episode:
        """With no id, the episode that was last reset."""
        if (wanted := _checked_id(episode_id) or self._latest) is None:
            raise NotFoundError(NOT_STARTED)
        self._expire()
        if wanted not in self._episodes:
            raise NotFoundError(f"There is no episode {wanted!r}. One is dropped after {self.max_idle:g} s idle.")
        episode, _ = self._episodes.pop(wanted)
        self._episodes[wanted] = episode, self._clock()
        return episode

    def _expire(self) -> None:
        oldest = self._clock() - self.max_idle
        while self._episodes and self._episodes[first := next(iter(self._episodes))][1] < oldest:
            del self._episodes[first]

    def _make_room(self) -> None:
        if len(self) < self.max_episodes:
            return
        if finished := next((name for name, (episode, _) in self._episodes.items() if episode.done), None):
            del self._episodes[finished]
            return
        raise CapacityError(
            f"{self.max_episodes} episodes are in play, which is the limit. "
            f"Finish one, reset with the id of one, or wait until one has been idle for {self.max_idle:g} s."
        )


def start(options: Mapping[str, Any], suffix: str = "") -> tuple[Episode, Json]:
    """OpenEnv drops options that an environment does not know. We name them, since a mistyped one changes the task."""
    if not isinstance(hints := True if options.get("hints") is None else options["hints"], bool):
        raise UsageError(f"hints must be true or false, not {hints!r:.60}.")
    task = task_for(
        options.get("seed"), options.get("difficulty"), split=options.get("split"), turns=options.get("turns")
    )
    episode = Episode(task, hints=hints, episode_id=_checked_id(options.get("episode_id")) or task.name + suffix)
    ignored = [name for name in options if name not in _OPTIONS]
    return episode, _reply(episode, None) | {"metadata": {"ignored_options": ignored} if ignored else {}}


def action_in(request: Mapping[str, Any]) -> Any:
    if "action" not in request:
        raise UsageError('A step looks like {"episode_id": "...", "action": {"operation": "noop"}}.')
    return request["action"]


def step(episode: Episode, action: Any) -> Json:
    return _reply(episode, episode.step(action).reward)


def state(episode: Episode | None) -> Json:
    if episode is None:
        return {"episode_id": None, "step_count": 0}
    seen = episode.observation
    return {
        "episode_id": seen.episode_id,
        "step_count": seen.step_count,
        "task": episode.task.name,
        "difficulty": seen.difficulty,
        "phase": seen.phase,
        "done": seen.done,
    }


def _reply(episode: Episode, reward: float | None) -> Json:
    return {"observation": episode.observation.to_dict(), "reward": reward, "done": episode.done, "metadata": {}}


def _checked_id(episode_id: object) -> str | None:
    if episode_id is None or (isinstance(episode_id, str) and 0 < len(episode_id) <= _MAX_ID):
        return episode_id
    raise UsageError(f"An episode_id is a string of 1 to {_MAX_ID} characters, not {episode_id!r:.60}.")
