"""Takes in what did not come through `fit`: past messages, saved conversations, and facts written outright."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from threadkeep.extract.origin import Origin
from threadkeep.extract.secrets import mask
from threadkeep.facts import Fact, Operation
from threadkeep.memory.knowledge.intake import Intake, Source
from threadkeep.memory.scope import Scope, moment
from threadkeep.memory.threads.identity import ROOT, chains
from threadkeep.memory.threads.incoming import Incoming, incoming_of
from threadkeep.memory.threads.placement import deepest
from threadkeep.memory.threads.signing import Signer
from threadkeep.store import LogEntry, Session
from threadkeep.transcripts import Transcript
from threadkeep.transcripts.titles import title_for
from threadkeep.wire import Request
from threadkeep.wire.request import system_length, take_apart

WRITTEN = "written facts"
"""The thread that logs what `apply` was given without a source, so that it has one and can be recalled."""


def add(
    scope: Scope, thread: str, given: object, at: datetime | None, author: str | None, origin: Origin | None
) -> list[str]:
    with scope.session(write=True) as session:
        messages, head = list(_read(session, given, None).values()), session.head(thread)
        contents = [message.content for message in messages]
        whole = head and chains(contents[: head.position + 1])[-1:] == [head.chain]
        if (
            head
            and whole
            and (not at or len(messages) > head.position + 1)
            and _is_by(session, thread, 0, head.position + 1, author)
        ):
            messages = messages[head.position + 1 :]  # the whole thread again, perhaps with more
        elif at and messages and _holds(session, thread, contents, at, author):
            messages = []
        when = moment(at)
        return [
            entry.ref
            for entry in _append(scope, session, thread, messages, Source(lambda n: when, lambda n: origin, author))
        ]


def ingest(scope: Scope, thread: str | None, transcript: Transcript, at: datetime, author: str | None) -> list[str]:
    with scope.session(write=True) as session:
        found = _read(session, transcript.request, transcript.format)
        messages, own = list(found.values()), chains(message.content for message in found.values())
        thread = thread or _thread_for(session, transcript, own)
        known = deepest(session, thread, own)
        first = known.position + 1 if known else 0
        if first == len(messages):  # an older copy of the file takes nothing back
            return []
        # A message without a time is as old as the one before it.
        latest = next(filter(None, transcript.times), at)
        times = [latest := (transcript.times[n] if n < len(transcript.times) else None) or latest for n in found]
        # As pasted text, a program's orders can be recalled but are nobody's rules.
        origin: Origin | None = "pasted" if transcript.delegated else None
        source = Source(lambda n: moment(times[first + n]), lambda n: origin, author)
        entries = Intake(scope, session, thread).extend(known, messages[first:], own[first:], source)
        # A title may tell what has been forgotten. The user's first words are none: cut short, a secret escapes `mask`.
        if not known and not any(e.redacted for e in entries) and transcript.title != title_for(transcript.messages):
            session.threads.set_title(thread, mask(transcript.title))
        return [entry.ref for entry in entries]


def apply(scope: Scope, operations: Sequence[Operation], author: str, at: datetime) -> list[Fact]:
    with scope.session(write=True) as session:
        ledger, changed = scope.ledger(session), []
        for operation in operations:
            items = [_sourced(scope, session, item, operation, author, at) for item in operation.memory_items]
            changed += ledger.apply(
                Operation(operation.operation, tuple(items), mask(operation.summary_text)), author=author, at=at
            )
        if ledger.summary != session.scope.summary:
            session.set(summary=ledger.summary)
        scope.save(session, changed)
        return list({fact.memory_id: fact for fact in changed}.values())


def _thread_for(session: Session, transcript: Transcript, own: Sequence[bytes]) -> str:
    """Conversations without ids may begin alike, and one that goes another way must not replace the other."""
    if (named := (transcript.id or "").strip()[:200]) and named.isprintable():
        return named
    for name in (f"log-{chain.hex()[:8]}" for chain in own):
        head = session.head(name)
        if not head or session.entry_by_chain(name, own[min(head.position, len(own) - 1)]):
            return name
    return f"log-{own[-1].hex()}" if own else "log"


def _sourced(scope: Scope, session: Session, item: Fact, operation: Operation, author: str, at: datetime) -> Fact:
    # The predicate may be all that marks the value as a secret.
    named = scope.ledger(session).get(item.updated_from_memory_id or item.memory_id)
    about = named if named and not item.predicate else item
    value = mask(f"{about.predicate}: {item.object}").removeprefix(f"{about.predicate}: ")
    said = mask(item.source_text if value == item.object else item.source_text.replace(item.object, value))
    item = replace(
        item, subject=mask(item.subject), predicate=mask(item.predicate), object=mask(value), source_text=said
    )
    refs = tuple(scope.entry(session, ref).ref for ref in item.source_turn_ids)
    if not refs and operation.operation != "delete_memory":
        text = "\n".join(
            filter(None, [f"{about.subject} {about.predicate}: {item.object}", said, mask(operation.rationale)])
        )
        [message] = _read(session, [{"role": "user", "name": author, "content": text}], "chat").values()
        # As pasted text, it can be recalled but is not searched for facts again.
        refs = (
            _append(scope, session, WRITTEN, [message], Source(lambda n: at, lambda n: "pasted", live=True))[0].ref,
        )
    return replace(item, source_turn_ids=refs)


def _read(session: Session, given: object, format: str | None) -> dict[int, Incoming]:
    """The messages after the system prompt, by index."""
    request, originals = Request.read(given, format=format), take_apart(given)[1]
    found, head = incoming_of(request, Signer(session.scope.key), originals), system_length(originals)
    return {n: message for n, message in found.items() if message and n >= head}


def _append(
    scope: Scope, session: Session, thread: str, messages: Sequence[Incoming], source: Source
) -> list[LogEntry]:
    head, intake = session.head(thread), Intake(scope, session, thread)
    own = chains((message.content for message in messages), head.chain if head else ROOT)
    # Some may be on a branch that was edited away.
    known = deepest(session, thread, own)
    first = known.position - (head.position if head else -1) if known else 0
    return intake.extend(known or head, messages[first:], own[first:], source)


def _holds(session: Session, thread: str, contents: list[bytes], at: datetime, author: str | None) -> bool:
    """Whether the thread already has these very messages at this very time."""
    for start in [entry.position for entry in session.positions_of(thread, contents[0]) if entry.at == at]:
        end = start + len(contents)
        if [entry.content for entry in session.path(thread, start, end)] == contents and _is_by(
            session, thread, start, end, author
        ):
            return True
    return False


def _is_by(session: Session, thread: str, start: int, end: int, author: str | None) -> bool:
    """Two people may well say the same."""
    return author is None or any(entry.author == author for entry in session.path(thread, start, end))
