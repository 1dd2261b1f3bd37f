"""Play against a server over HTTP, with the same observations and actions as in process."""

import json
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from threadkeep.env.episode import Action
from threadkeep.env.observation import Observation, Step
from threadkeep.errors import ThreadkeepError, UsageError
from threadkeep.facts import Operation
from threadkeep.network import is_loopback

_TIMEOUT = 60


class ServerError(ThreadkeepError):
    """The server refused a call, or did not answer."""


class Remote:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self.host, self.port = parts.hostname or "", parts.port or 80
        except ValueError as error:
            raise UsageError(f"{url!r:.80} is no URL: {error}.") from None
        if parts.scheme not in ("http", "https") or not self.host:
            raise UsageError(f"The environment's URL must start with http:// or https://, not {url!r:.80}.")
        self.url = url.rstrip("/")
        self.local = parts.scheme == "http" and is_loopback(self.host)
        """Whether this process could serve the URL itself."""
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if self.local else None))

    def answers(self) -> bool:
        try:
            return self._call("/health").get("status") == "healthy"
        except ServerError:
            return False

    def reset(self, **options: Any) -> Observation:
        return Observation.from_dict(self._call("/reset", options)["observation"])

    def step(self, episode_id: str, action: Action) -> Step:
        reply = self._call("/step", {"episode_id": episode_id, "action": Operation.of(action).to_dict()})
        return Step(Observation.from_dict(reply["observation"]), reply["reward"], reply["done"])

    def _call(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"content-type": "application/json"})
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return dict(json.load(response))
        except urllib.error.HTTPError as error:
            with error:
                said = error.read(300).decode(errors="replace")
            raise ServerError(f"{self.url}{path} answered {error.code}: {said}") from None
        except (OSError, HTTPException, ValueError, TypeError) as error:
            raise ServerError(f"No environment answers at {self.url}: {error}") from None
