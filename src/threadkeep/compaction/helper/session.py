"""The helper model, held to a deadline. Whatever goes wrong with it costs quality only."""

import time
from dataclasses import dataclass, field
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.extract.secrets import mask
from threadkeep.models import Client, ContextOverflow, ModelError, client_for
from threadkeep.tokens import positive

_LEAST_WINDOW = 400


class Helper:
    """A model that helps to compact.

    Args:
        model: A name such as "ollama:qwen3", a client, or a function from a prompt to a reply.
        timeout: Seconds for all that one compaction asks of it.
        window: Tokens that it can read at once. If it says that this is too many, it is given fewer.
    """

    def __init__(self, model: Any, *, timeout: float = 30.0, window: int = 16_000) -> None:
        if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not timeout > 0:
            raise UsageError(f"The helper's timeout is a number of seconds above 0; got {timeout!r}.")
        self.client: Client = client_for(model)
        self.timeout, self.window = timeout, positive(window, "helper's window")


@dataclass
class HelperSession:
    """The use of a helper in one compaction. After a failure it is not asked again."""

    helper: Helper | None
    notes: list[str] = field(default_factory=list)
    """For the report."""
    failed: bool = False
    _deadline: float | None = None
    _replies: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def window(self) -> int:
        return self.helper.window if self.helper else 0

    def ask(self, system: str, prompt: str, tokens: int) -> str | None:
        """The reply, or None. If `helper` is still set after None, the prompt was too long and `window` has shrunk."""
        if (system, prompt) in self._replies or not self.helper:
            return self._replies.get((system, prompt))
        self._deadline = self._deadline or time.monotonic() + self.helper.timeout
        try:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise ModelError(f"It took more than {self.helper.timeout:g} seconds.")
            reply = self.helper.client.ask(mask(prompt), system=system, max_tokens=tokens, timeout=left)
            if not isinstance(reply, str) or not reply.strip():
                raise ModelError("Its reply was empty.")
        except Exception as error:  # noqa: BLE001 - a caller's own client may raise anything
            smaller = min(self.helper.window, len(prompt) // 3) // 2
            if isinstance(error, ContextOverflow) and smaller >= _LEAST_WINDOW:
                self.helper.window = smaller
            else:
                self.give_up(str(error) or type(error).__name__)
            return None
        self._replies[system, prompt] = mask(reply.strip())
        return self._replies[system, prompt]

    def give_up(self, why: str) -> None:
        self.note(f"The helper model failed, so the model-free path was used. {mask(why)[:300]}")
        self.helper, self.failed = None, True

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
