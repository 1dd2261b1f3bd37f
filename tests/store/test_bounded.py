"""A long-lived process holds no more as more conversations pass through it."""

import gc
import sys
import weakref
from itertools import pairwise

from support.histories import ask, said
from support.stores import only_sqlite

import threadkeep
from threadkeep.memory.threads import conversations
from threadkeep.memory.upkeep import eviction


def converse(router, n):
    """Each with a tenant, words and a fact of its own. It compacts and recalls."""
    history = [*said(f"I live in Town{n}. " + f"Street{n} is long. " * 30, f"Reply{n} goes on. " * 40), *ask("Go on.")]
    for more in ([], [*said("", "Sure.")[1:], *ask(f"How long is Street{n}?")]):
        router.fit(history + more, tenant=f"t{n}", scope=f"user{n}" if n % 2 else None)


@only_sqlite
def test_nothing_is_kept_for_each_scope_or_thread(db, monkeypatch):
    def held():
        for module in [module for name, module in sys.modules.items() if name.startswith("threadkeep.")]:
            for each in vars(module).values():
                if hasattr(each, "cache_parameters") and each.cache_parameters()["maxsize"]:
                    each.cache_clear()  # it has a bound, which is far off
        # So have the interpreter's cache of method names, and sqlite3's list of its last 200 cursors.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        gc.collect()
        dead = sum(type(each) is weakref.ref and each() is None for each in gc.get_objects())
        return sys.getallocatedblocks() - dead

    monkeypatch.setattr(conversations, "_OPEN", 4)
    with threadkeep.Memory(db) as memory:
        router, sizes = conversations.Conversations(memory, 350), []
        for n in range(60):
            converse(router, n)
            sizes += [held()] if n % 15 == 14 else []
    # One object left by each would add 15 to every step. Tables of the interpreter's own may grow in any one.
    assert min(later - earlier for earlier, later in pairwise(sizes)) < 15, sizes


def test_a_store_in_memory_drops_its_idlest_conversations(monkeypatch):
    monkeypatch.setattr(eviction, "_MOST_BYTES", limit := 600_000)
    with threadkeep.Memory(":memory:") as memory:
        memory.add(said("I live in Porto."), at="2020-01-01")
        router, busy, names, sizes = conversations.Conversations(memory, 50_000), ask("Count."), set(), []
        for n in range(60):
            router.fit([*said(f"Question {n}.", "word " * 8000), *ask("Go on.")])
            busy = [*busy, *said("", f"{n}")[1:], *ask("Next.")]
            names.add(router.fit(busy).thread.name)
            sizes.append(memory.store.bytes_in_memory())
        assert limit * 0.9 < max(sizes) < limit * 1.2
        assert (len(names), memory.expand("m1")) == (1, "I live in Porto.")
