"""The one server that we forward to."""

import re
from collections.abc import Iterable
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from starlette.requests import Request

from threadkeep.errors import UsageError
from threadkeep.network import is_loopback
from threadkeep.serve.proxy.refusal import Refusal

Headers = list[tuple[bytes, bytes]]

_HOP_BY_HOP = b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade"
_SECONDS_TO_CONNECT = 20
# Where a route follows with no /v1: a version, a gateway's or Gemini's /openai, Azure's deployment, Vertex's endpoint.
_WHOLE_API = re.compile(r"(/v\d\w*((/.+)?/openai)?|/(deployments|endpoints)/[^/]+)$")


class Upstream:
    """With `exact`, the URL stands for our /v1 even if it names no version, as an OpenAI client would take it."""

    def __init__(self, url: str, timeout: float, *, exact: bool = False) -> None:
        self._url = _checked(url)
        path = self._url.raw_path.partition(b"?")[0].decode().rstrip("/")
        self._root = path.removesuffix("/v1")
        self._api = path if exact or _WHOLE_API.search(path) else f"{path}/v1"
        self.name = f"{self._url.scheme}://{self._url.netloc.decode()}{self._api}"
        self._client = httpx.AsyncClient(
            timeout=httpx.Timeout(timeout, connect=min(timeout, _SECONDS_TO_CONNECT)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=32),
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # a cookie belongs to one caller
            trust_env=not is_loopback(self._url.host),
        )

    def url_for(self, path: str, query: bytes) -> httpx.URL:
        if path.startswith("/v1/"):
            own = f"{self._api}{path[3:]}"
        else:  # both may name the version, as in /v1beta
            version = re.match(r"/v\d\w*(?=/)", path)
            own = self._root.removesuffix(version[0] if version else "") + path
        query = b"&".join(filter(None, (self._url.query, query)))
        try:
            return self._url.copy_with(raw_path=own.encode("ascii") + (b"?" + query if query else b""))
        except (httpx.InvalidURL, UnicodeError):
            raise Refusal(400, "invalid_path", "The path is not valid in a URL.") from None

    async def send(
        self, request: Request, path: str, body: bytes, *, readable: bool, rewritten: bool
    ) -> httpx.Response:
        """Returns when the headers have come. `readable` asks for a reply that is not compressed."""
        dropped = [b"host", b"content-length", b"expect"]
        dropped += [b"accept-encoding"] * readable + [b"content-encoding"] * rewritten
        headers = [(name, value) for name, value in end_to_end(request.headers.raw) if name not in dropped]
        headers += [(b"accept-encoding", b"identity")] if readable else []
        url = self.url_for(path, request.scope["query_string"])
        try:
            return await self._client.send(
                httpx.Request(request.method, url, headers=headers, content=body), stream=True
            )
        except httpx.HTTPError as error:
            raise self.failure(error) from None

    def failure(self, error: httpx.HTTPError) -> Refusal:
        if isinstance(error, httpx.TimeoutException):
            return Refusal(504, "upstream_timeout", f"{self.name} did not answer in time.")
        # Other messages can quote a header, and so a credential.
        cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
        return Refusal(502, "upstream_failed", f"The call to {self.name} failed: {cause}")

    async def close(self) -> None:
        await self._client.aclose()


def end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Without the headers of one connection, and without our own."""
    lowered = [(name.lower(), value) for name, value in headers]
    named = {each.strip().lower() for name, value in lowered if name == b"connection" for each in value.split(b",")}
    dropped = named.union(_HOP_BY_HOP.split())
    return [(name, value) for name, value in lowered if name not in dropped and not name.startswith(b"x-threadkeep-")]


def _checked(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise UsageError("The upstream is a URL like https://api.openai.com or http://127.0.0.1:11434/v1.")
    if url.userinfo:
        raise UsageError("The upstream's URL may not hold a user or password. Clients send their own credentials.")
    return url.copy_with(fragment=None)
