"""Recognises what was forgotten when a client sends it again: a whole message, a sentence, or a fact in other words.

Only keyed hashes are kept. What a user types afresh, in a new place, is remembered again.
"""

import re
from collections.abc import Sequence
from functools import partial
from hashlib import blake2b

from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.facts import Turn
from threadkeep.extract.sentences import sentences
from threadkeep.facts import Fact
from threadkeep.memory.knowledge.citations import cited, generation_of, our_results
from threadkeep.memory.knowledge.entries import FORGOTTEN, hollowed, original_text, pieces_of, struck
from threadkeep.store import LogEntry, Session
from threadkeep.store.records import Tombstone

_TELLING = 24  # bytes from which the same text is no coincidence
_TELLING_SENTENCE = 10
_ANY_THREAD = ""
_WORD = re.compile(r"\w+")


def is_telling(text: str) -> bool:
    return len(text.encode(errors="replace")) >= _TELLING and not is_chatter(text)


def wording(text: str) -> str:
    """The same for sentences that differ only in case, spacing and punctuation."""
    return " ".join(_WORD.findall(text.replace(FORGOTTEN, "").casefold()))


def for_message(session: Session, entry: LogEntry, *, final: bool, singled_out: bool) -> list[Tombstone]:
    thread, text = _hash(session, entry.thread, size=8).hex(), original_text(entry)
    stones = [Tombstone(entry.chain, thread, final)]
    if is_telling(text) or (entry.role == "user" and not is_chatter(text)):
        stones.append(Tombstone(entry.content, thread, singled_out and is_telling(text)))
    return stones


def for_words(session: Session, entry: LogEntry, said: Sequence[str | Fact]) -> list[Tombstone]:
    """For sentences or facts that are taken out of a message."""
    place, stones = _place(entry, session.entry(entry.parent)), []
    for words in filter(None, map(_words, said)):
        places = [place, ""] if len(words.encode(errors="replace")) >= _TELLING_SENTENCE else [place]
        stones += [Tombstone(_hash(session, f"{each}\n{words}"), _ANY_THREAD, True) for each in places]
    return stones


def without_forgotten(
    session: Session, parent: LogEntry | None, entries: list[LogEntry], *, live: bool
) -> list[LogEntry]:
    """New messages as they may be logged. With `live`, those since the model last spoke are being said right now."""
    if not session.scope.generation:
        return entries
    now = len(entries)
    while live and now and entries[now - 1].role != "assistant":
        now -= 1
    erased = _resent(session, entries, now, live=live)
    entries = [hollowed(e) if n in erased or _quotes_the_erased(session, e) else e for n, e in enumerate(entries)]
    if not session.tombstones.has_words():
        return entries

    def buried(entry: LogEntry, before: LogEntry | None, afresh: bool, text: str) -> list[str]:
        return [str(each) for each in _buried(session, _place(entry, before), sentences(text), afresh=afresh)]

    befores = [parent, *entries]
    return [struck(entry, partial(buried, entry, befores[n], n >= now))[0] for n, entry in enumerate(entries)]


class ResentFacts:
    """Refuses a forgotten fact that comes back in other words, and takes its sentence out of `entries`."""

    def __init__(self, session: Session, parent: LogEntry | None, entries: list[LogEntry], latest: Turn) -> None:
        self._session, self._entries, self._parent, self._latest = session, entries, parent, latest
        self._applies = bool(session.scope.generation) and session.tombstones.has_words()
        self.refused: set[str] = set()

    def refuses(self, turn: Turn, fact: Fact) -> bool:
        if not self._applies:
            return False
        n = int(turn.id[1:]) - self._entries[0].number
        place = _place(self._entries[n], self._entries[n - 1] if n else self._parent)
        if not _buried(self._session, place, [fact], afresh=turn is self._latest):
            return False
        value = f" {wording(fact.object)} " if fact.object.isascii() else wording(fact.object)
        self._entries[n], _ = struck(
            self._entries[n], lambda text: [each for each in sentences(text) if value in f" {wording(each)} "]
        )
        self.refused.add(turn.id)
        return True


def _buried(session: Session, place: str, said: Sequence[str | Fact], *, afresh: bool) -> list[str | Fact]:
    """What is said afresh counts only in the very place that it was erased from, as in a retry or an edit."""
    here, anywhere = ({_hash(session, f"{at}\n{_words(each)}"): each for each in said} for at in (place, ""))
    found = {stone.hash for stone in session.tombstones.matching([*here, *anywhere])}
    if afresh and found.isdisjoint(here):
        for each in found:  # from now on it may be resent like any other
            session.tombstones.remove(each)
        return []
    return [each for key, each in (here | anywhere).items() if key in found]


def _resent(session: Session, entries: Sequence[LogEntry], now: int, *, live: bool) -> set[int]:
    """Which were forgotten whole."""
    found = session.tombstones.matching([each for entry in entries for each in (entry.chain, entry.content)])
    name = _hash(session, entries[0].thread, size=8).hex()
    anywhere = {stone.hash for stone in found}
    here = {stone.hash for stone in found if stone.thread == name}
    final = {stone.hash for stone in found if stone.final}
    erased = {n for n, e in enumerate(entries) if e.chain in here or e.content in here or e.content in final}
    # In another thread, a history is a copy if it follows a forgotten one to its end, or to its own.
    ends = (n + 1 for n, entry in enumerate(entries) if entry.chain in final or (n + 1 == len(entries) and not live))
    copied = max((end for end in ends if entries[end - 1].chain in anywhere), default=0)
    erased |= {n for n in range(copied) if entries[n].chain in anywhere}
    # It is said afresh, unless it is more than a greeting and stands in the very place that was erased.
    return erased - {n for n, e in enumerate(entries[now:], now) if e.chain not in here or is_chatter(original_text(e))}


def _quotes_the_erased(session: Session, entry: LogEntry) -> bool:
    """A result of our own tools may have been made before an erasure, and sent after it."""
    for result in our_results(pieces_of(entry)) if entry.role == "tool" else ():
        if generation_of(result) != session.scope.generation:
            numbers = cited(result)
            if sum(not each.redacted for each in session.messages.numbered(numbers)) < len(numbers):
                return True
    return False


def _words(said: str | Fact) -> str:
    return (
        wording(said) if isinstance(said, str) else "/".join(map(wording, (said.subject, said.predicate, said.object)))
    )


def _place(entry: LogEntry, parent: LogEntry | None) -> str:
    return parent.content.hex() if parent else f"start of {entry.thread}"


def _hash(session: Session, text: str, size: int = 16) -> bytes:
    """Also of a thread's name, which may say as much as its messages."""
    return blake2b(text.encode(errors="surrogatepass"), key=session.scope.key, digest_size=size).digest()
