"""The episodes in play, whatever the transport. All calls run on the event loop, so none locks."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from pydantic import StrictBool

from threadkeep.env.catalogue import task_for
from threadkeep.env.episode import Episode
from threadkeep.errors import NotFoundError, ThreadkeepError, UsageError
from threadkeep.validation import checked

Json = dict[str, Any]

MAX_EPISODES, MAX_IDLE = 256, 900.0
_NOT_STARTED = "No episode has been started. Reset first."
_MAX_ID = 255
_OPTIONS = ("seed", "difficulty", "split", "turns", "hints", "episode_id")


class CapacityError(ThreadkeepError):
    """As many episodes are in play as the server allows."""


@dataclass
class EnvSession:
    """Holds one episode at a time."""

    id: str
    episode: Episode | None = None
    used: float = 0
    has_socket: bool = False
    closed: bool = False

    def reset(self, options: Mapping[str, Any]) -> Json:
        """OpenEnv drops options that it does not know. We name them, since a mistyped one changes the task."""
        hints = checked(options.get("hints"), StrictBool | None, "hints")
        task = task_for(
            options.get("seed"), options.get("difficulty"), split=options.get("split"), turns=options.get("turns")
        )
        self.episode = Episode(task, hints=bool(hints), episode_id=_checked_id(options.get("episode_id")) or self.id)
        ignored = [name for name in options if name not in _OPTIONS]
        return self._reply(None) | {"metadata": {"ignored_options": ignored} if ignored else {}}

    def step(self, action: Any) -> Json:
        return self._reply(self.started().step(action).reward)

    def state(self) -> Json:
        if self.episode is None:
            return {"episode_id": None, "step_count": 0}
        seen = self.episode.observation
        return {name: getattr(seen, name) for name in ("episode_id", "step_count", "difficulty", "phase", "done")}

    def started(self) -> Episode:
        if self.episode is None:
            raise NotFoundError(_NOT_STARTED)
        return self.episode

    def _reply(self, reward: float | None) -> Json:
        seen = self.started().observation
        return {"observation": seen.to_dict(), "reward": reward, "done": seen.done, "metadata": {}}


class Sessions:
    """At most `max_episodes` sessions, by id. Over HTTP, an episode's id is that of its session."""

    def __init__(
        self, max_episodes: int = MAX_EPISODES, max_idle: float = MAX_IDLE, clock: Callable[[], float] = time.monotonic
    ) -> None:
        if max_episodes < 1 or not max_idle > 0:
            raise UsageError("The most episodes and their idle time must both be above 0.")
        self.max_episodes, self.max_idle = max_episodes, max_idle
        self._clock = clock
        self._sessions: dict[str, EnvSession] = {}
        self._latest = ""

    def __len__(self) -> int:
        return len(self._live())

    def open(self, id: str | None = None) -> EnvSession:
        if id not in self._live():
            self._make_room()
        id = id or uuid4().hex
        self._sessions.setdefault(id, EnvSession(id)).used = self._clock()
        return self._sessions[id]

    def reset(self, options: Mapping[str, Any]) -> Json:
        """An episode with the same id is replaced, once the options have proved good."""
        fresh = EnvSession(_checked_id(options.get("episode_id")) or uuid4().hex)
        reply = fresh.reset(options)
        self.open(fresh.id).episode, self._latest = fresh.episode, fresh.id
        return reply

    def find(self, id: object) -> EnvSession:
        """With no id, the one that was last reset over HTTP, or else an empty one."""
        if (wanted := _checked_id(id) or self._latest) in self._live():
            return self.open(wanted)
        if id is None:
            return EnvSession("")
        raise NotFoundError(f"There is no episode {wanted!r}. One is dropped after {self.max_idle:g} s idle.")

    @contextmanager
    def socket(self, id: str | None) -> Iterator[EnvSession]:
        """A session that was joined by its id outlives the socket."""
        session = self.find(id) if id else self.open()
        if session.has_socket:
            raise UsageError(f"The session {id!r} already has a socket.")
        session.has_socket = True
        try:
            yield session
        finally:
            session.has_socket, session.used = False, self._clock()
            session.closed |= not id

    def _live(self) -> dict[str, EnvSession]:
        """One with a socket keeps its place until the socket goes, even if it has been closed."""
        oldest = self._clock() - self.max_idle
        self._sessions = {
            id: one for id, one in self._sessions.items() if one.has_socket or (one.used >= oldest and not one.closed)
        }
        return self._sessions

    def _make_room(self) -> None:
        if len(self._sessions) < self.max_episodes:
            return
        finished = [each for each in self._sessions.values() if each.state().get("done") and not each.has_socket]
        if not finished:
            raise CapacityError(
                f"{self.max_episodes} episodes are in play, which is the limit. "
                f"Finish one, reset with the id of one, or wait until one has been idle for {self.max_idle:g} s."
            )
        del self._sessions[min(finished, key=lambda each: each.used).id]


def _checked_id(id: object) -> str | None:
    if id is None or (isinstance(id, str) and 0 < len(id) <= _MAX_ID):
        return id
    raise UsageError(f"An episode_id is a string of 1 to {_MAX_ID} characters, not {id!r:.60}.")
