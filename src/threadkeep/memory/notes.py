"""What a thread adds to a conversation: pins and facts at its start, and later whatever changes elsewhere."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from threadkeep.compaction.clip import clip
from threadkeep.compaction.known import ranked
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact, Ledger
from threadkeep.memory.scope import Scope, moment
from threadkeep.store import Note, Session, View

STARTED = "started"
"""Among the references of whatever gave the model the scope's facts."""

_FACTS_OF_BUDGET, _MOST_FOR_FACTS = 0.10, 1500


@dataclass
class News:
    lines: list[str] = field(default_factory=list)
    refs: list[str] = field(default_factory=list)
    """The facts and pins that the lines tell of; "-p3" takes pin p3 back."""

    def add(self, heading: str, items: Sequence[tuple[str, str]]) -> None:
        if items:
            self.lines += [heading, *(f"- {mask(line)}" for _, line in items)]
            self.refs += [ref for ref, _ in items]


def summary_ref(summary: str) -> str:
    return f"s{zlib.crc32(summary.encode(errors='replace')):x}"


def fact_uses(session: Session) -> dict[str, int]:
    return {f"f{number}": uses for number, uses in session.facts.values("number, uses", "uses > 0")}


def news(
    scope: Scope,
    session: Session,
    thread: str,
    told: Sequence[View | Note],
    turn: str,
    budget: int,
    count: Callable[[str], int],
) -> News:
    """What the model should hear, given the view and the notes that it has been `told` so far."""
    found, ledger, today = News(), scope.ledger(session), f"{moment():%Y-%m-%d}"
    known: set[str] = set()
    for ref in (ref for each in told for ref in each.refs):
        if ref.startswith("-"):
            known.discard(ref[1:])
        else:
            known.add(ref)
    ever = {pin.ref: pin for pin in session.pins.find(then="ORDER BY number")}
    pins = {ref: pin.text for ref, pin in ever.items() if pin.pinned}
    found.add(
        f"Pinned by the user, in force as of {today}:", [(ref, text) for ref, text in pins.items() if ref not in known]
    )
    unpinned = [
        (f"-{ref}", shorten(mask(pin.text), 80)) for ref, pin in ever.items() if ref in known and not pin.pinned
    ]
    found.add(f"No longer pinned, as of {today}:", unpinned)

    def from_here(refs: Sequence[str]) -> bool:
        return any(entry.thread == thread and entry.state != "earlier" for entry in session.entries(refs))

    room = int(min(budget * _FACTS_OF_BUDGET, _MOST_FOR_FACTS))
    if ledger.summary and (ref := summary_ref(ledger.summary)) not in known:
        found.add(f"Hand-over summary, as of {today}:", [(ref, clip(" ".join(ledger.summary.split()), room, count))])
    if STARTED in known:
        since = max(each.revision for each in told)
        changed = [ledger.get(f"f{number}") for (number,) in session.facts.values("number", "revision > ?", since)]
        stale = [
            fact
            for fact in changed
            if fact and fact.status != "active" and not from_here(fact.ended_by)
            if known.intersection((fact.memory_id, *fact.source_turn_ids)) or from_here(fact.source_turn_ids)
        ]
        found.add(
            f"Corrected elsewhere, as of {today}:", [line for fact in stale for line in _correction(fact, ledger)]
        )
        found.refs += [fact.memory_id for fact in stale]
    else:
        found.refs.append(STARTED)
        facts = ranked(ledger.active(moment()), turn, fact_uses(session))[:room]
        lines = [(fact.memory_id, fact.describe()) for fact in facts if not from_here(fact.source_turn_ids)]
        lines = [(ref, line) for ref, line in lines if (room := room - count(line) - 2) >= 0]
        found.add(f"Known from earlier conversations, as of {today}:", lines)
    return found


def _correction(stale: Fact, ledger: Ledger) -> Iterator[tuple[str, str]]:
    now = [fact for fact in ledger.history(stale.memory_id) if fact.status == "active"]
    yield from ((fact.memory_id, f"now {fact.describe()}") for fact in now)
    if not now:
        yield stale.memory_id, f"no longer holds: {stale.describe()}"
