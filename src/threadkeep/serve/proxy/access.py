"""Who may call, and whose memory a call belongs to."""

import hashlib
import hmac
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from urllib.parse import unquote

import psutil
from starlette.requests import Request

from threadkeep.errors import UsageError
from threadkeep.memory.scope import checked_name
from threadkeep.network import address_of, is_loopback
from threadkeep.serve.proxy.refusal import Refusal
from threadkeep.serve.proxy.settings import ProxySettings

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:/@\s]+))(?::\d{1,5})?")
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_KEY_PARAMETERS = ("key", "api-key", "api_key")


@dataclass(frozen=True)
class Caller:
    tenant: str
    scope: str | None
    thread: str | None
    budget: int | None
    prefix: str = ""
    """Of its threads' names. The operator's scope is shared, but no caller may take over another's thread."""


def check_site(request: Request, settings: ProxySettings) -> None:
    """A web page can reach loopback, from its own origin or under a name that it has rebound to us."""
    given = request.headers.get("host", "").lower()
    match = _HOST.fullmatch(given)
    host = (match[1] or match[2]) if match else ""
    named = host in (name.lower() for name in (settings.host, *settings.allowed_hosts))
    if not (host and (is_loopback(host) or named or (address_of(host) and not is_loopback(settings.host)))):
        raise Refusal(403, "foreign_host", "The Host header names another server. --allow-host adds a name.")
    if request.headers.get("origin", f"http://{given}").lower() not in (f"http://{given}", f"https://{given}"):
        raise Refusal(403, "foreign_origin", "Requests from other sites' pages are refused.")


def check_process(request: Request) -> None:
    """Refuses a connection on loopback that none of this user's processes holds."""
    me, ends = psutil.Process(), (tuple(request.scope["client"]), tuple(request.scope["server"]))
    # Asking every process is slow, and the caller is nearly always the program that we started.
    for process in chain(me.children(recursive=True), psutil.process_iter()):
        with suppress(psutil.Error):
            held = process.net_connections("tcp") if process.username() == me.username() else ()
            if any((each.laddr, each.raddr) == ends for each in held):
                return
    raise Refusal(403, "another_user", "This proxy serves only the user who started it.")


def admitted_path(request: Request, token: str | None) -> str:
    """The path as sent, without the token. A client that cannot set headers puts that first in its base URL."""
    path: str = request.scope["raw_path"].decode("latin-1")
    if token:
        first, _, rest = path[1:].partition("/")
        if _same(first, token):
            path = f"/{rest}"
        elif path != "/health" and not _same(request.headers.get("x-threadkeep-token", ""), token):
            raise Refusal(401, "invalid_proxy_token", "Send the proxy's token in the header X-Threadkeep-Token.")
    if not path.startswith("/") or ".." in re.split(r"[/\\]", unquote(path)):
        raise Refusal(400, "invalid_path", "The path must stay within the upstream's URL.")
    return path


def caller_of(request: Request, settings: ProxySettings, salt: bytes) -> Caller:
    tenant, scope, thread = _tenant(request, settings, salt), _name(request, "scope"), _name(request, "thread")
    given = request.headers.get("x-threadkeep-budget")
    if given is not None and not re.fullmatch(r"[1-9][0-9]{0,11}", given):
        raise Refusal(400, "invalid_header", "X-Threadkeep-Budget is a number of tokens, like 8000.")
    budget = int(given) if given else settings.budget
    if settings.scope and not scope:
        prefix = "" if settings.one_user else f"{tenant[:12]}/"
        return Caller("", settings.scope, thread and prefix + thread, budget, prefix)
    return Caller(tenant, scope, thread, budget)


def check_may_read(caller: Caller, settings: ProxySettings) -> None:
    """We cannot tell a real key from any other, so only our own token can guard what all callers share."""
    if not caller.tenant and not settings.token:
        raise PermissionError("Reading the shared scope needs --token. Or run: threadkeep inspect --db PATH")


def _name(request: Request, what: str) -> str | None:
    given = request.headers.get(f"x-threadkeep-{what}")
    try:
        return None if given is None else checked_name(given.encode("latin-1").decode(), what)
    except (UsageError, UnicodeError):
        raise Refusal(400, "invalid_header", f"X-Threadkeep-{what.title()} is a short, printable name.") from None


def _tenant(request: Request, settings: ProxySettings, salt: bytes) -> str:
    """Every credential counts, since we cannot know which of them the upstream checks."""
    sent = [value for name in _KEY_HEADERS for value in request.headers.getlist(name)]
    sent += [value for name in _KEY_PARAMETERS for value in request.query_params.getlist(name)]
    keys = filter(None, (re.sub(r"(?i)^bearer(\s+|$)", "", value.strip()) for value in sent))
    digests = (hashlib.sha256(key.encode()).hexdigest() for key in keys)
    who = {("tenant", settings.tenants[each]) if each in settings.tenants else ("key", each) for each in digests}
    return hmac.new(salt, b"local" if settings.one_user else ascii(sorted(who)).encode(), "sha256").hexdigest()


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(), token.encode())
