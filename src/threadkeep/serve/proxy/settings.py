"""What the operator decides."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from threadkeep.errors import UsageError
from threadkeep.memory.scope import checked_name
from threadkeep.network import is_loopback
from threadkeep.transcripts.decoding import read_text

_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,}")  # safe both in a header and in a path


@dataclass(frozen=True)
class ProxySettings:
    budget: int | None = None
    """None chooses one for each model and client."""
    host: str = "127.0.0.1"
    port: int = 0
    """0 takes any free port."""
    db: str | None = None
    scope: str | None = None
    strategy: str = "keep"
    tokenizer: str | None = None
    helper: str | None = None
    """The name of a model that writes summaries."""
    token: str | None = field(default=None, repr=False)
    tenants: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Tenants' names, by the SHA-256 of each of their credentials."""
    one_user: bool = False
    """Every caller is the same tenant, whatever its credential."""
    client: str | None = None
    """If set, only this coding agent speaks for the user. Programs that it starts inherit our address too."""
    own_processes_only: bool = False
    """For a token that other users of this machine can see."""
    allowed_hosts: Sequence[str] = ()
    max_body: int = 64 * 2**20
    timeout: float = 600
    """Seconds that the upstream may stay silent."""
    trail: Path | None = None

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise UsageError(f"Listening on {self.host!r} needs a token. Set THREADKEEP_PROXY_TOKEN.")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise UsageError("The token is at least 16 letters, digits or ._~- characters. Try: openssl rand -hex 16")
        if not 0 <= self.port <= 65535:
            raise UsageError(f"A port is between 0 and 65535; got {self.port}.")
        if not (self.max_body > 0 and self.timeout > 0):
            raise UsageError("The body limit and the timeout are positive numbers.")
        if self.scope is not None:
            checked_name(self.scope, "scope")

    @property
    def store(self) -> str | None:
        """Nothing reaches the disk unasked. A scope asks for it, and None is the usual store."""
        if self.db is not None:
            return self.db
        return os.environ.get("THREADKEEP_DB") or (None if self.scope else ":memory:")


def read_tenants(path: Path | None) -> dict[str, str]:
    """From a TOML file of lines like `alice = ["<SHA-256 of a key>", ...]`. No message quotes a value from it."""
    if path is None:
        return {}
    text = read_text(path)
    try:
        listed = tomllib.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(f'{path} is not TOML. Write lines like: alice = ["<SHA-256 of a key>"]') from None
    if not listed:
        raise UsageError(f"{path} names no tenant.")
    tenants: dict[str, str] = {}
    for n, (name, digests) in enumerate(listed.items(), 1):
        for digest in digests if isinstance(digests, list) else [digests]:
            if not (isinstance(digest, str) and re.fullmatch(r"[0-9a-fA-F]{64}", digest)):
                raise UsageError(
                    f'{path}: tenant {n} needs hashes of keys. Make one with: printf %s "$KEY" | sha256sum'
                )
            if tenants.setdefault(digest.lower(), name) != name:
                raise UsageError(f"{path}: tenant {n} shares a key with another.")
    return tenants
