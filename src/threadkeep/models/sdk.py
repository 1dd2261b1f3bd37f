"""What the clients for OpenAI's and Anthropic's SDKs share: keys, retries and the deadline."""

import json
import os
import re
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar

from threadkeep.errors import UsageError
from threadkeep.extras import needs
from threadkeep.models.deadline import Errand, within
from threadkeep.models.failures import ModelError, failure, pause_before_retry
from threadkeep.models.protocol import Completion, ToolCall
from threadkeep.models.providers import Provider, checked_url, key_for, same_place
from threadkeep.wire import Item

ATTEMPTS = 3
MAX_REPLY_BYTES = 16 * 2**20
_MAX_EVENTS = 500_000
_KEY_HEADERS, _NO_KEY = ("authorization", "x-api-key"), "threadkeep-has-no-key"
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class ProviderClient(ABC):
    """A model behind an official SDK. Beside `ask`, it takes whole requests, with tools and streaming.

    Args:
        model: Its name at the provider.
        base_url: By default the provider's, or what its variable says.
        api_key: By default the key in the environment that belongs to `base_url`, if any does. "" sends none.
        client: An SDK client of your own, in place of both.
    """

    provider: ClassVar[Provider]
    _sdk_class: ClassVar[str]
    _key_header: ClassVar[tuple[str, str]]

    def __init__(
        self, model: str, *, base_url: str | None = None, api_key: str | None = None, client: Any = None
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            got = "a blank one" if isinstance(model, str) else type(model).__name__
            raise UsageError(f"A model's name is a string with something in it; got {got}.")
        self.name = self.model = model.strip()
        self.format = self.provider.format
        self._given, self._lock = client, threading.Lock()
        self._made: Any = None
        if client is None:
            self.base_url = checked_url(self.provider.url if base_url is None else base_url)
            self._key = key_for(self.base_url, self.format) if api_key is None else api_key.strip()
            if not (self._key.isascii() and self._key.isprintable()):
                raise UsageError("The API key holds a character that no key has. Copy it again.")
            if find_spec(package := self.provider.name) is None:  # an SDK that is there is imported only for a call
                with needs(package, self.name):
                    import_module(package)
            return
        if base_url is not None or api_key is not None:
            raise UsageError("Give client=, or base_url= and api_key=. An SDK client has its own.")
        if not any(kind.__name__ == self._sdk_class for kind in type(client).__mro__) and not self._is_like(client):
            raise UsageError(f"client= takes a synchronous {self._sdk_class} client, not {type(client).__name__}.")
        self.base_url, self._key = str(client.base_url).rstrip("/"), str(getattr(client, "api_key", None) or "")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model!r})"

    def ask(self, prompt: str, *, system: str = "", max_tokens: int, timeout: float) -> str:
        request = self.request([{"role": "user", "content": prompt}], system=system, max_tokens=max_tokens)
        reply = self.complete(request, timeout=timeout)
        if not (text := _THOUGHTS.sub("", reply.text).strip()):  # open models may think aloud first
            why = f", having spent its {max_tokens} tokens on thinking" * reply.cut_off
            raise ModelError(f"{self.name} gave an empty reply{why}.")
        return text

    def complete(self, request: Item, *, timeout: float, on_text: Callable[[str], None] | None = None) -> Completion:
        """Sends a request body. With `on_text` the reply is streamed, and is not retried once text has come."""
        try:
            endpoint = self._endpoint(self._sdk())
        except Exception as error:  # noqa: BLE001 - such as a broken install or proxy setting
            raise failure(self.name, error, self._key) from None
        # Half a surrogate pair, as from a file name that is not UTF-8, cannot be sent.
        body = json.loads(json.dumps(request, ensure_ascii=False).encode(errors="replace"))
        return within(self.name, timeout, lambda errand: self._tries(endpoint, body, errand, bool(on_text)), on_text)

    @abstractmethod
    def request(
        self, messages: Sequence[Item], *, system: str = "", tools: Sequence[Item] = (), max_tokens: int | None = None
    ) -> Item:
        """A request body in this client's `format`."""

    @abstractmethod
    def result(self, call: ToolCall, text: str, *, error: bool = False) -> Item:
        """The answer to one call, as `Thread.handle` gives it."""

    @abstractmethod
    def messages_of(self, results: Sequence[Item]) -> list[Item]:
        """The messages that carry the answers to one reply's calls."""

    @abstractmethod
    def _endpoint(self, sdk: Any) -> Any: ...

    @abstractmethod
    def _streamed(self, endpoint: Any, request: Item, errand: Errand) -> Item:
        """The response as it would have come in one piece."""

    @abstractmethod
    def _reply(self, response: Item) -> Completion: ...

    def _is_like(self, client: object) -> bool:
        """Clients for Bedrock and Vertex are no subclasses of the plain one."""
        kind = type(client)
        return kind.__module__.startswith(f"{self.provider.name}.") and not kind.__name__.startswith("Async")

    def _tries(self, endpoint: Any, request: Item, errand: Errand, stream: bool) -> Completion:
        for attempt in range(ATTEMPTS):
            try:
                return self._reply((self._streamed if stream else self._whole)(endpoint, request, errand))
            except Exception as error:  # noqa: BLE001 - whatever a server sends, the caller gets a ModelError
                problem, pause = failure(self.name, error, self._key), pause_before_retry(error, attempt)
            left = errand.left()
            if pause is None or pause >= left or errand.has_spoken or attempt == ATTEMPTS - 1:
                break
            errand.abandoned.wait(pause)
        raise problem

    def _whole(self, endpoint: Any, request: Item, errand: Errand) -> Item:
        body = bytearray()
        with endpoint.with_streaming_response.create(**request, timeout=errand.left()) as response:
            for chunk in response.iter_bytes():
                errand.left()
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ModelError(f"{self.name} sent an oversized reply.")
        try:
            parsed = json.loads(body)
        except ValueError:
            parsed = None
        if not isinstance(parsed, dict):
            raise ModelError(f"{self.name} did not answer in JSON. Check its base URL.")
        if parsed.get("error"):  # some gateways report a failure with status 200
            raise _ReportedError(parsed["error"])
        return parsed

    def _events(self, stream: Iterable[Any], errand: Errand) -> Iterator[Item]:
        for number, event in enumerate(stream):
            errand.left()
            if number > _MAX_EVENTS:
                raise ModelError(f"{self.name} sent an oversized reply.")
            yield event.to_dict(warnings=False)

    def _sdk(self) -> Any:
        with self._lock:
            if self._made is None:
                self._made = self._given.with_options(max_retries=0) if self._given is not None else self._make()
            return self._made

    def _make(self) -> Any:
        module = import_module(self.provider.name)
        # A redirect could carry the key to another host.
        http = module.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._header_filter()]})
        weakref.finalize(self, http.close)
        # Given no key, an SDK would take one from the environment.
        return getattr(module, self._sdk_class)(
            api_key=self._key or _NO_KEY, base_url=self.base_url, max_retries=0, http_client=http
        )

    def _header_filter(self) -> Callable[[Any], None]:
        """The SDKs add headers from the environment to every request. Those are for the provider's address only."""
        dropped: list[str] = []
        own: dict[str, str] = {}
        if not (same_place(self.base_url, self.provider.url) and self._key == self.provider.key):
            custom = os.environ.get(f"{self.provider.name.upper()}_CUSTOM_HEADERS", "").splitlines()
            names = (line.split(":")[0].strip() for line in custom)
            dropped = [*_KEY_HEADERS, "openai-organization", "openai-project", *names]
            header, scheme = self._key_header
            own = {header: scheme + self._key} if self._key else {}

        def apply(request: Any) -> None:
            placeholders = [name for name in _KEY_HEADERS if request.headers.get(name, "").endswith(_NO_KEY)]
            for name in (*dropped, *placeholders):
                request.headers.pop(name, None)
            request.headers.update(own)

        return apply


class _ReportedError(Exception):
    def __init__(self, body: object) -> None:
        super().__init__(body)
        self.body = body


def count(usage: object, key: str) -> int:
    value = usage.get(key) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and value > 0 else 0


def arguments_of(given: object) -> Item | None:
    try:
        value = json.loads(given.strip() or "{}") if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
