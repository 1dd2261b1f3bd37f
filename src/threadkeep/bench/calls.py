"""Model calls that are paid for once."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from threadkeep.bench.runs import make_folder
from threadkeep.files import write_file
from threadkeep.models import provider_client

Answer = TypeVar("Answer")
TIMEOUT = 300.0


@dataclass
class CachedModel:
    """A `models.Client` that keeps each reply in a file. It can be pickled: a worker reads its own keys."""

    choice: str
    base_url: str | None
    folder: Path
    sample: str = ""
    name: str = field(init=False)
    _address: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        client = provider_client(self.choice, base_url=self.base_url)  # a bad choice fails here, early
        self.name, self._address = client.name, client.base_url

    def sampled(self, trial: object) -> CachedModel:
        """Each trial must draw its own replies, or the trials would agree only because of the cache."""
        return replace(self, sample=f"{self.sample}/{trial}")

    def ask(self, prompt: str, *, system: str = "", max_tokens: int, timeout: float = TIMEOUT) -> str:
        return self.ask_for(str, prompt, system=system, max_tokens=max_tokens, timeout=timeout)

    def ask_for(
        self, read: Callable[[str], Answer], prompt: str, *, system: str = "", max_tokens: int, timeout: float = TIMEOUT
    ) -> Answer:
        """`read(reply)`. If that raises, as for a verdict with no score in it, the reply is not kept."""
        call = json.dumps([self.name, self._address, self.sample, system, prompt, max_tokens])
        path = self.folder / f"{hashlib.sha256(call.encode()).hexdigest()[:32]}.json"
        try:
            kept = json.loads(path.read_bytes())["reply"]
        except (OSError, ValueError, LookupError, TypeError):
            pass
        else:
            return read(kept)
        reply = _client(self.choice, base_url=self.base_url).ask(
            prompt, system=system, max_tokens=max_tokens, timeout=timeout
        )
        answer = read(reply)
        make_folder(self.folder)
        write_file(path, [json.dumps({"model": self.name, "reply": reply}).encode()], private=True)
        return answer


_client = cache(provider_client)
