"""Checks a store. Indexes are derived, so they are mended; the log is the only copy, so it is never touched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from threadkeep.errors import StoreError, ThreadkeepError
from threadkeep.facts import Fact
from threadkeep.memory.knowledge.corpus import StoredCorpus
from threadkeep.memory.knowledge.entries import pieces_of
from threadkeep.memory.scope import Scope
from threadkeep.memory.threads.identity import ROOT, chains, content_hash
from threadkeep.memory.upkeep.relearning import Relearned
from threadkeep.recall.index import Index
from threadkeep.recall.segment import Segment
from threadkeep.store import LogEntry, Session, Store
from threadkeep.store.table import Table

_PAGE = 500
_MOST_PROBLEMS = 100  # told of one scope


@dataclass(frozen=True)
class Problem:
    scope: str
    """Empty if it is the database's."""
    text: str
    repaired: bool = False


@dataclass
class Diagnosis:
    scopes: int = 0
    messages: int = 0
    problems: list[Problem] = field(default_factory=list)
    ok: bool = True
    """Whether every problem was repaired."""
    relearned: Relearned | None = None


def examine(store: Store, names: Iterable[str], *, rebuild: bool) -> Diagnosis:
    found = Diagnosis(problems=_database(store, rebuild))
    sound = all(problem.repaired for problem in found.problems)
    try:
        for name in names:
            found.scopes += 1
            found.problems += _scope(Scope(store, name), found, rebuild=rebuild, may_write=sound)
    except StoreError as error:
        found.problems.append(Problem("", str(error)))
    found.ok = all(problem.repaired for problem in found.problems)
    return found


def _database(store: Store, rebuild: bool) -> list[Problem]:
    faults = left = []
    try:
        faults = left = store.check()
        # Writing to a file whose tables are damaged could spread the damage.
        if (faults or rebuild) and all("index" in fault for fault in faults):
            store.reindex()
            left = store.check()
    except StoreError as error:
        left = [*faults, str(error)]
    return [Problem("", fault, repaired=not left) for fault in dict.fromkeys([*faults, *left])]


def _scope(scope: Scope, found: Diagnosis, *, rebuild: bool, may_write: bool) -> list[Problem]:
    problems: list[Problem] = []
    try:
        with scope.session() as session:
            for text in chain(_log(session, found), _derived(session)):
                problems.append(Problem(scope.name, text))
                if len(problems) == _MOST_PROBLEMS:
                    return [*problems, Problem(scope.name, "There may be more; the rest was not checked.")]
            pieces = session.segments.all_keys()
            damaged = [piece for piece in pieces if not _is_whole(session, piece)]
        mends = may_write and not problems and bool(damaged or (rebuild and session.scope.messages))
        if mends:
            _index_again(scope, damaged, everything=rebuild)
        for _, first, last in damaged:
            problems.append(Problem(scope.name, f"The recall index of m{max(first, 1)} to m{last} is damaged.", mends))
    except StoreError as error:
        problems.append(Problem(scope.name, str(error)))
    return problems


def _log(session: Session, found: Diagnosis) -> Iterator[str]:
    last, previous = 0, None
    while numbers := session.messages.numbers_after(last, _PAGE):
        found.messages += len(numbers)
        last = numbers[-1]
        for number, entry in _readable(session, numbers).items():
            if entry is None:
                yield f"m{number} cannot be read."
            elif fault := _fault_of(session, entry, previous):
                yield f"m{number} {fault}."
            previous = entry
    if last > session.scope.messages:
        yield f"m{last} is past the scope's count of messages, so its number would be given out again."


def _readable(session: Session, numbers: list[int]) -> dict[int, LogEntry | None]:
    try:
        page = session.messages.between(numbers[0], numbers[-1])
    except StoreError:
        if len(numbers) == 1:
            return {numbers[0]: None}
        return {number: _readable(session, [number])[number] for number in numbers}
    return {entry.number: entry for entry in page}


def _fault_of(session: Session, entry: LogEntry, previous: LogEntry | None) -> str:
    try:
        pieces = pieces_of(entry)
    except (ThreadkeepError, AttributeError):
        return "is not a message"
    if not entry.redacted and not (pieces and content_hash(session.scope.key, pieces) == entry.content):
        return "does not match its hash"
    if not entry.parent:
        link: Any = ROOT, entry.thread, -1, "current"
    elif previous and previous.number == entry.parent:
        link = previous.chain, previous.thread, previous.position, previous.state
    elif not (link := session.messages.link(entry.parent)):
        return f"follows m{entry.parent}, which is missing"
    before, thread, position, state = link
    if (thread, position + 1) != (entry.thread, entry.position) or (entry.state == "current" != state):
        return "is out of place in its thread"
    if chains([entry.content], before) == [entry.chain]:
        return ""
    # Our marker for a forgotten message, sent back on a new branch, is chained as the original.
    originals = session.messages.redacted_contents(thread, position + 1)
    return "" if any(chains([each], before) == [entry.chain] for each in originals) else "breaks the hash chain"


def _derived(session: Session) -> Iterator[str]:
    for (number,) in session.facts.all_keys():
        try:
            Fact.from_dict(row.fact if (row := session.facts.get(number)) else {})
        except (ThreadkeepError, ValueError, TypeError):
            yield f"f{number} cannot be read."
    for what, table in (("Compaction", session.views), ("Note", session.notes)):
        for thread, number, anchor in table.anchors():
            if not _reads(table, thread, number):
                yield f"{what} {number} of the thread {thread!r} cannot be read."
            elif not session.messages.has(anchor):
                yield f"{what} {number} of the thread {thread!r} ends at m{anchor}, which is missing."
    for (number,) in session.pins.all_keys():
        if not _reads(session.pins, number):
            yield f"p{number} cannot be read."


def _reads(table: Table[Any], *key: object) -> bool:
    try:
        return table.get(*key) is not None
    except StoreError:
        return False


def _is_whole(session: Session, piece: tuple[str, int, int]) -> bool:
    row = session.segments.get(*piece)
    return row is not None and isinstance(row.data, bytes) and Segment.from_bytes(row.data) is not None


def _index_again(scope: Scope, damaged: list[tuple[str, int, int]], *, everything: bool) -> None:
    """Another embedder's vectors may have cost money. Only its damaged pieces go, and its next recall makes them."""
    index = Index(StoredCorpus(scope, None), None)
    with scope.session(write=True) as session:
        for piece in damaged:
            session.segments.remove(*piece)
        if everything:
            session.segments.remove_kind(index.kind)
    index.refresh()
