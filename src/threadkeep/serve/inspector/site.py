"""The inspector's routes, apart from any HTTP server: `threadkeep inspect` and the proxy both serve them."""

from __future__ import annotations

import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from threadkeep.compaction.strategies import BUILT_IN
from threadkeep.errors import NotFoundError, StoreError, ThreadkeepError, UsageError
from threadkeep.memory.corpus import opening
from threadkeep.memory.memory import Memory
from threadkeep.serve.inspector import beliefs
from threadkeep.serve.inspector.comparison import Comparison
from threadkeep.serve.inspector.timeline import Timeline
from threadkeep.store import Session, open_session

MAX_BODY = 100_000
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
class Call:
    """`path` is relative to the page. `scopes` gives those that the caller may see, or raises PermissionError."""

    method: str
    path: str
    query: str
    body: bytes
    same_origin: bool
    scopes: Callable[[], Sequence[str]]


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    type: str = "application/json"

    @property
    def headers(self) -> dict[str, str]:
        return _HEADERS | {"content-type": f"{self.type}; charset=utf-8"}

    @classmethod
    def of(cls, value: object, status: int = 200) -> Answer:
        return cls(status, json.dumps(value, default=lambda time: time.isoformat()).encode())


@dataclass
class Site:
    """`scratch` says that the memory is a replay of a file, so that changes to it will not last."""

    memory: Memory
    tokenizer: object = None
    scratch: bool = False
    _recent: OrderedDict[Hashable, Any] = field(default_factory=OrderedDict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, call: Call) -> Answer:
        try:
            return Answer.of(self._data(call)) if call.path.startswith("api/") else _asset(call)
        except (PermissionError, ThreadkeepError) as error:
            statuses = ((PermissionError, 403), (NotFoundError, 404), (StoreError, 503), (ThreadkeepError, 400))
            return Answer.of({"error": str(error)}, next(n for kind, n in statuses if isinstance(error, kind)))

    def _data(self, call: Call) -> object:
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
                return [asdict(hit) for hit in memory.recall(given.get("query", ""), 4000).hits]
            case "GET", ("chart" | "rules" | "request" | "sent" | "history") as what:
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
        strategies = [name for name in BUILT_IN if name != "none"]
        return {"threads": shown, "total": len(found), "strategies": strategies, "scratch": self.scratch}

    def _of_thread(self, what: str, scope: str, given: dict[str, str]) -> object:
        thread = given.get("thread", "")
        state = scope, thread, self._read(scope, lambda session: _state(session, thread))
        timeline = self._kept(state, lambda: self._read(scope, lambda s: Timeline(s, thread, self.tokenizer)))
        if what == "chart":
            return timeline.chart()
        if what == "rules":
            return self._kept((state, what), lambda: beliefs.rules_in(timeline.entries))
        end, strategy = timeline.ends[_number(given, "request", len(timeline.ends))], given.get("strategy")
        if not strategy:
            comparison = Comparison.as_sent(timeline, end)
        elif strategy in BUILT_IN:  # any other name may be a module to import
            tried = end, _number(given, "budget"), strategy
            comparison = self._kept((state, tried), lambda: Comparison.tried(timeline, *tried))
        else:
            raise UsageError(f"The inspector tries the built-in strategies: {', '.join(BUILT_IN)}.")
        if what == "request":
            return comparison.summary()
        return (comparison.sent_from if what == "sent" else comparison.history_from)(_number(given, "first"))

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
    return session.scope.generation, head and head.chain, *(table.next_number(thread) for table in tables)


def _asset(call: Call) -> Answer:
    name = call.path or "index.html"
    found = next((each for each in files(__package__).joinpath("page").iterdir() if each.name == name), None)
    if call.method != "GET" or found is None:
        raise NotFoundError("There is no such page.")
    return Answer(200, found.read_bytes(), _TYPES[name.rpartition(".")[2]])


def _fields(call: Call) -> dict[str, str]:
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
