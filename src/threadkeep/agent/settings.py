"""What chat and exec both let the user choose."""

from dataclasses import dataclass

from threadkeep.errors import UsageError
from threadkeep.models import Client, ProviderClient, provider_client
from threadkeep.models.providers import PROVIDERS

_NEED_NO_MODEL = ("keep", "none", "truncate", "mask", "semantic", "budget")


@dataclass(frozen=True, kw_only=True)
class AgentSettings:
    model: str | ProviderClient = "auto"
    base_url: str | None = None
    budget: int = 8000
    strategy: str = "keep"
    helper: str | None = None
    """A model, or "none". By default a strategy that is written by a model uses the main one."""
    db: str | None = None
    scope: str = "default"
    thread: str | None = None
    """Continued if it exists."""
    resume: bool = False
    """Continue `thread`, or else the latest one; it is an error if there is none."""
    timeout: float = 600
    """Seconds for one reply."""

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise UsageError(f"The timeout is a number of seconds above 0; got {self.timeout!r}.")

    def client(self) -> ProviderClient:
        return provider_client(self.model, base_url=self.base_url) if isinstance(self.model, str) else self.model

    def helper_beside(self, client: ProviderClient) -> Client | None:
        if self.helper is None:
            return None if self.strategy in _NEED_NO_MODEL else client
        if self.helper == "none":
            return None
        if self.base_url and self.helper != "auto" and self.helper.partition(":")[0] not in PROVIDERS:
            return type(client)(self.helper, base_url=self.base_url)
        return provider_client(self.helper)
