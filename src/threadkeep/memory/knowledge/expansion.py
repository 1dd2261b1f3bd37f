"""What stands behind a reference."""

import re

from threadkeep.memory.knowledge.entries import original_text
from threadkeep.memory.scope import Scope
from threadkeep.store import Session

_SPAN = re.compile(r"\(?(m[0-9]{1,15})-m?([0-9]{1,15})\)?")


def expansion(scope: Scope, session: Session, ref: str) -> tuple[str, str]:
    """The reference as we write it, and its text. A span gives the level below it: smaller summaries, or messages."""
    span = _SPAN.fullmatch(str(ref).strip().lower())
    entry = scope.entry(session, span[1] if span else ref)
    if not span:
        return entry.ref, original_text(entry)
    first, last, lines = entry.number, int(span[2]), []
    covered = first - 1
    for summary in session.summaries.inside(entry.thread, first, last):
        if summary.first > covered:
            lines.append(summary.text)
            covered = summary.last
    if not lines:
        entries = [each for each in session.messages.of_thread(entry.thread, first, last) if each.state != "retracted"]
        lines = [f"{each.ref} {each.role}: {original_text(each)}" for each in entries]
    return f"m{first}-m{last}", "\n".join(lines)
