"""Finds the thread for a request from its history alone, for callers that serve many conversations at once."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from hashlib import blake2b
from inspect import signature
from typing import Any, TypeVar

from threadkeep.errors import UsageError
from threadkeep.memory.memory import Memory
from threadkeep.memory.scope import checked_name, moment
from threadkeep.memory.threads.identity import ROOT
from threadkeep.memory.threads.incoming import ClientHistory
from threadkeep.memory.threads.signing import Signer
from threadkeep.memory.threads.tails import REACH, Tail, possible_tails
from threadkeep.memory.threads.thread import ModelCall, Thread
from threadkeep.memory.upkeep.eviction import Eviction
from threadkeep.memory.upkeep.pruning import CONVERSATION, ROUTES
from threadkeep.store import Session, open_session
from threadkeep.wire.request import is_on_server, system_length, take_apart

_OPEN = 256  # threads and scopes kept in memory; the rest resume from the store
_LOOK_BACK = 400  # messages that a client may add between two requests
_LOOK_BACK_FOR_TAIL = 60

K = TypeVar("K")
V = TypeVar("V")


class Conversations:
    """A request belongs to the conversation whose latest request it repeats or extends. Any other starts a new one.

    So conversations that begin alike part ways when they differ, and an edited history is a new conversation.
    `echoed` is for callers that may keep our output as their history, as some frameworks do. It costs a second write.
    """

    def __init__(self, memory: Memory, budget: int, *, echoed: bool = True, **thread_options: Any) -> None:
        self._memory, self._budget, self._echoed, self._options = memory, budget, echoed, thread_options
        self._lock, self._eviction = threading.Lock(), Eviction(memory.store)
        self._scopes: OrderedDict[str, Memory] = OrderedDict()
        self._histories: OrderedDict[tuple[object, ...], ClientHistory] = OrderedDict()
        self._threads: OrderedDict[tuple[object, ...], Thread] = OrderedDict()
        if unknown := thread_options.keys() - signature(memory.thread).parameters.keys():
            raise UsageError(f"There is no option {min(unknown)!r}. For a store, give memory=threadkeep.Memory(PATH).")
        memory.thread("check", budget, **thread_options)  # a wrong option fails now, and not on the first request

    def fit(
        self,
        request: Any,
        *,
        tenant: str = "",
        scope: str | None = None,
        thread: str | None = None,
        budget: int | None = None,
        format: str | None = None,
        model: str | None = None,
        compact: bool = False,
    ) -> ModelCall:
        """Without `scope`, a conversation has a scope of its own. Threads and scopes are kept apart by `tenant`."""
        self._eviction.shed()
        format, model = format or self._options.get("format"), model or self._options.get("model")
        shared = scope and _within(tenant, checked_name(scope, "scope"))
        routes = ROUTES + _digest(tenant, scope)
        name = checked_name(thread, "thread") if thread else self._claim(routes, request, format, model)
        home = shared or CONVERSATION + _digest(tenant, name)
        turn = self._thread(home, name, budget or self._budget, format, model).turn(request, compact=compact)
        if self._echoed and not thread and not _same_messages(turn.result.request, request):
            self._claim(routes, turn.result.request, format, model, name)
        return turn

    def scopes(self, tenant: str, scope: str | None = None, thread: str | None = None, most: int = _OPEN) -> list[str]:
        """Where `fit` keeps what it is given with these arguments. With neither name, the latest conversations'."""
        if scope or thread:
            return [_within(tenant, scope) if scope else CONVERSATION + _digest(tenant, thread)]
        with open_session(self._memory.store, ROUTES + _digest(tenant, None)) as session:
            latest = session.routes.latest_threads(most)
        return [CONVERSATION + _digest(tenant, thread) for thread in latest]

    def memory_of(self, tenant: str, scope: str | None, thread: str | None) -> Memory:
        """The memory that `fit` uses with these arguments. One of the names must be given."""
        return self._scope(self.scopes(tenant, scope, thread)[0])

    def _claim(self, routes: str, request: Any, format: str | None, model: str | None, alias_of: str = "") -> str:
        """Moves a conversation's end to this request, in one transaction, so that only one branch inherits it."""
        body, originals = take_apart(request)
        head = system_length(originals)
        # Only a guess at who sent this before, which spares hashing what they sent then.
        sender = routes, format, model, _digest(originals[head : head + 2])
        with open_session(self._memory.store, routes, write=True) as session:
            with self._lock:
                history = _recent(self._histories, sender, lambda: ClientHistory(format, model))
            history.update(request, body, originals, head, Signer(session.scope.key))
            # With the history on the server, what was said here is no sign of which conversation it is.
            own = [] if is_on_server(body) else history.chains[-_LOOK_BACK:]
            known = session.routes.threads_at(own)
            name = alias_of or next((known[chain] for chain in reversed(own) if chain in known), None)
            tails = _tails(session.scope.key, history) if own else []
            name = name or _continued_without_tail(session, history, tails) or f"c-{secrets.token_hex(8)}"
            if own and known.get(own[-1]) != name:
                if not alias_of:
                    session.routes.remove_thread(name)
                session.routes.claim([own[-1], *map(_tail_route, tails)], name, moment())
        return name

    def _scope(self, name: str) -> Memory:
        with self._lock:
            return _recent(self._scopes, name, lambda: self._memory.scope(name))

    def _thread(self, scope: str, name: str, budget: int, format: str | None, model: str | None) -> Thread:
        memory = self._scope(scope)
        options: dict[str, Any] = self._options | {"format": format, "model": model}
        with self._lock:
            return _recent(
                self._threads, (scope, name, budget, format, model), lambda: memory.thread(name, budget, **options)
            )


def _tails(key: bytes, history: ClientHistory) -> list[Tail]:
    before = history.chains[-REACH - 1] if len(history.chains) > REACH else ROOT
    return possible_tails(key, before, [(message.content, message.pieces) for message in history.messages[-REACH:]])


def _continued_without_tail(session: Session, history: ClientHistory, tails: list[Tail]) -> str | None:
    """The thread whose latest request this one goes on from, if both end in a tail that begins alike."""
    recent = range(len(history.messages) - 1, max(0, len(history.messages) - _LOOK_BACK_FOR_TAIL), -1) if tails else ()
    answered = [history.chains[n - 1] for n in recent if history.messages[n].role == "assistant"]
    routes = [_tail_route(Tail(chain, opening)) for chain in answered for opening in {tail.opening for tail in tails}]
    known = session.routes.threads_at(routes)
    return next((known[route] for route in routes if route in known), None)


def _tail_route(tail: Tail) -> bytes:
    return blake2b(tail.chain + tail.opening.encode(errors="surrogatepass"), digest_size=16).digest()


def _recent(kept: OrderedDict[K, V], key: K, make: Callable[[], V]) -> V:
    kept[key] = kept.pop(key, None) or make()
    if len(kept) > _OPEN:
        kept.popitem(last=False)
    return kept[key]


def _same_messages(one: Any, other: Any) -> bool:
    return list(take_apart(one)[1]) == list(take_apart(other)[1])


def _within(tenant: str, scope: str) -> str:
    return f"tenant/{_digest(tenant)}/{scope}" if tenant else scope


def _digest(*names: object) -> str:
    return blake2b(ascii(names).encode(), digest_size=12).hexdigest()
