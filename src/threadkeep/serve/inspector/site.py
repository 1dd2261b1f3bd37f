"""The inspector's routes, apart from any HTTP server: `threadkeep inspect` and the proxy both serve them."""

from __future__ import annotations

import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from threadkeep.compaction.strategies import BUILT_IN
from threadkeep.errors import NotFoundError, StoreError, ThreadkeepError, UsageError
from threadkeep.extract.secrets import mask
from threadkeep.memory.knowledge.corpus import opening
from threadkeep.memory.knowledge.entries import original_text
from threadkeep.memory.memory import Memory
from threadkeep.serve.inspector import beliefs, costs, erasure
from threadkeep.serve.inspector.comparison import SideBySide
from threadkeep.serve.inspector.replay import ReplayedThread
from threadkeep.serve.inspector.timeline import Timeline
from threadkeep.store import Session, open_session

MAX_BODY = 100_000
MOST_SCOPES = 5000
_MOST_THREADS, _REMEMBERED = 2000, 6
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}

T = TypeVar("T")


@dataclass(frozen=True)
class PageRequest:
    """`path` is relative to the page. `scopes` gives those that the caller may see, or raises PermissionError."""

    method: str
    path: str
    query: str
    body: bytes
    same_origin: bool
    scopes: Callable[[], Sequence[str]]


@dataclass(frozen=True)
class PageResponse:
    status: int
    body: bytes
    type: str = "application/json"

    @property
    def headers(self) -> dict[str, str]:
        return _HEADERS | {"content-type": f"{self.type}; charset=utf-8"}

    @classmethod
    def of(cls, value: object, status: int = 200) -> PageResponse:
        return cls(status, json.dumps(value, default=lambda time: time.isoformat()).encode())


@dataclass
class Site:
    """`replays` are by scope, if the memory is a replay of a file."""

    memory: Memory
    tokenizer: object = None
    replays: Mapping[str, ReplayedThread] = field(default_factory=dict)
    _recent: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, call: PageRequest) -> PageResponse:
        try:
            return PageResponse.of(self._data(call)) if call.path.startswith("api/") else _asset(call)
        except (PermissionError, ThreadkeepError) as error:
            statuses = ((PermissionError, 403), (NotFoundError, 404), (StoreError, 503), (ThreadkeepError, 400))
            return PageResponse.of({"error": str(error)}, next(n for kind, n in statuses if isinstance(error, kind)))

    def _data(self, call: PageRequest) -> object:
        route = call.method, call.path.removeprefix("api/")
        if call.method != "GET" and not call.same_origin:
            raise PermissionError("A change must come from the inspector's own page.")
        if route == ("GET", "threads"):
            return self._threads(call.scopes())
        given = _fields(call)
        if (scope := given.get("scope", "")) not in call.scopes():
            raise NotFoundError(f"There is no scope {scope!r:.60} for you to see.")
        memory = self._kept(("scope", scope), lambda: self.memory.scope(scope))
        match route:
            case "GET", "facts":
                return beliefs.listing(memory)
            case "GET", "why":
                return beliefs.grounds(memory, given.get("fact", ""))
            case "GET", "search":
                return _search(memory, given.get("query", ""))
            case "GET", "message":
                return self._read(scope, lambda session: _message(session, given.get("ref", "")))
            case "POST", "erasure":
                return erasure.preview(memory, given.get("fact"), given.get("message"))
            case "GET", ("chart" | "cost" | "rules" | "request" | "sent" | "history") as what:
                return self._of_thread(what, scope, given)
            case "POST", "change":
                beliefs.change(memory, given)
                with self._lock:
                    self._recent.clear()
                return {}
        raise NotFoundError("There is no such route.")

    def _threads(self, scopes: Sequence[str]) -> dict[str, Any]:
        found: list[dict[str, Any]] = []
        for scope in scopes:
            infos, has_pins = self._read(scope, lambda session: (session.thread_infos(), session.scope.pins))
            found += [asdict(info) | {"scope": scope} for info in infos]
            found += [{"scope": scope, "name": "", "updated": None}] if has_pins and not infos else []
        shown = sorted(found, key=lambda each: str(each["updated"] or ""), reverse=True)[:_MOST_THREADS]
        for each in shown:
            each["opening"] = self._read(each["scope"], lambda session, name=each["name"]: opening(session, name))
            each["replay"] = (replay := self.replays.get(each["scope"])) and replay.about()
        strategies = [name for name in BUILT_IN if name != "none"]
        more = {"total": len(found), "more_scopes": len(scopes) >= MOST_SCOPES}
        return {"threads": shown, **more, "strategies": strategies}

    def _of_thread(self, what: str, scope: str, given: dict[str, str]) -> object:
        thread = given.get("thread", "")
        state = scope, thread, self._read(scope, lambda session: _state(session, thread))
        timeline = self._kept(state, lambda: self._read(scope, lambda s: Timeline(s, thread, self.tokenizer)))
        if what == "chart":
            return timeline.chart()
        if what == "cost":
            return costs.of_thread(scope, timeline, self.replays.get(scope))
        if what == "rules":
            return self._kept((state, what), lambda: beliefs.rules_in(timeline))
        end, strategy = timeline.ends[_number(given, "request", len(timeline.ends))], given.get("strategy")
        if not strategy:
            comparison = SideBySide.as_sent(timeline, end)
        elif strategy in BUILT_IN:  # any other name may be a module to import
            tried = end, _number(given, "budget"), strategy
            comparison = self._kept((state, tried), lambda: SideBySide.tried(timeline, *tried))
        else:
            raise UsageError(f"The inspector tries the built-in strategies: {', '.join(BUILT_IN)}.")
        if what == "request":
            return comparison.summary()
        page = comparison.sent_from if what == "sent" else comparison.history_from
        return page(_number(given, "first"), whole="whole" in given)

    def _read(self, scope: str, read: Callable[..., T]) -> T:
        with open_session(self.memory.store, scope) as session:
            return read(session)

    def _kept(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            found: T | None = self._recent.pop(key, None)
        found = make() if found is None else found
        with self._lock:
            self._recent[key] = found
            if len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return found


def _state(session: Session, thread: str) -> Hashable:
    """Changes whenever the thread does."""
    head, tables = session.head(thread), (session.views, session.notes)
    return (
        session.scope.generation,
        session.scope.revision,
        head and head.chain,
        *(table.next_number(thread) for table in tables),
    )


def _search(memory: Memory, query: str) -> dict[str, Any]:
    found = memory.recall(query, 4000)
    return {"hits": [asdict(hit) for hit in found.hits], "close": found.is_close}


def _message(session: Session, ref: str) -> str:
    for entry in session.entries([ref[:16]]):
        return mask(original_text(entry), session.secrets.first_given())
    raise NotFoundError(f"There is no message {ref!r:.60}.")


def _asset(call: PageRequest) -> PageResponse:
    name = call.path or "index.html"
    found = next((each for each in files(__package__).joinpath("page").iterdir() if each.name == name), None)
    if call.method != "GET" or found is None:
        raise NotFoundError("There is no such page.")
    return PageResponse(200, found.read_bytes(), _TYPES[name.rpartition(".")[2]])


def _fields(call: PageRequest) -> dict[str, str]:
    if len(call.body) > MAX_BODY:
        raise UsageError(f"A body has at most {MAX_BODY:,} bytes.")
    try:
        given = dict(parse_qsl(call.query)) if call.method == "GET" else json.loads(call.body)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        raise UsageError("The body is a JSON object of strings.")
    if not all(given.get(name, "").isprintable() for name in ("scope", "thread")):
        raise UsageError("The name of a scope or thread is printable.")
    return given


def _number(given: dict[str, str], name: str, below: int = 10**9) -> int:
    text = given.get(name, "")
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text) < below):
        raise UsageError(f"`{name}` is a whole number from 0 to {below - 1:,}.")
    return int(text)
