"""What `forget` would erase and leave. It is found by erasing, in a transaction that is then rolled back."""

from contextlib import suppress
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.extract.secrets import mask
from threadkeep.memory.knowledge.entries import original_text
from threadkeep.memory.knowledge.forgetting import Erasure
from threadkeep.memory.memory import Memory
from threadkeep.memory.scope import Scope
from threadkeep.serve.inspector.alignment import aligned
from threadkeep.store import Session

_MOST_LISTED = 30


class _RollBack(Exception):  # noqa: N818 - it is no error
    pass


def preview(memory: Memory, fact: str | None, message: str | None) -> dict[str, Any]:
    if (fact is None) == (message is None):
        raise UsageError("Name one fact or one message.")
    scope = Scope(memory.store, memory.name)
    with suppress(_RollBack), scope.session(write=True) as session:
        before, secrets, erasure = _texts(scope, session), session.secrets.first_given(), Erasure(scope, session)
        if fact is not None:
            erasure.fact(scope.fact(session, fact))
        else:
            erasure.message(scope.entry(session, message or ""))
        left = erasure.finish().left
        after = _texts(scope, session)
        raise _RollBack
    gone = [ref for ref in before if before[ref] != after.get(ref)]
    return {
        "gone": [
            {"ref": ref, "parts": aligned(mask(before[ref], secrets), mask(after.get(ref, ""), secrets))}
            for ref in gone[:_MOST_LISTED]
        ],
        "left": [{"ref": ref, "parts": [(mask(after[ref], secrets), True)]} for ref in left[:_MOST_LISTED]],
        "counts": {"gone": len(gone), "left": len(left)},
    }


def _texts(scope: Scope, session: Session) -> dict[str, str]:
    texts = {
        fact.memory_id: f"{fact.subject} / {fact.predicate}: {fact.object}" for fact in scope.ledger(session).all()
    }
    texts |= {pin.ref: pin.text for pin in session.pinned()} | {"summary": session.scope.summary}
    return texts | {entry.ref: original_text(entry) for entry in session.messages.all()}
