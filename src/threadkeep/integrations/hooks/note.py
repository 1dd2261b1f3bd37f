"""The note that follows a client's compaction: a checkpoint with no turns, since the client has its own summary."""

import re
from typing import Any

from threadkeep.compaction import driver
from threadkeep.compaction.options import Options
from threadkeep.compaction.report import Report
from threadkeep.compaction.strategies.keep import Keep
from threadkeep.errors import BudgetError, UsageError
from threadkeep.extract.secrets import mask
from threadkeep.memory.memory import Memory
from threadkeep.store import open_session
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Meter, Request, repair

MOST_BYTES = 10_000
"""Claude Code takes 10,000 characters, and Codex 2,500 tokens of four bytes. Both cut more down to a preview."""

_OPEN, _CLOSE = "<threadkeep-handover>", "</threadkeep-handover>"
_NOTE = re.compile(rf"{_OPEN}\n(?:[^<]++|<(?!/?threadkeep))*+{_CLOSE}")
_IN_ITS_PLACE = "[threadkeep: a hand-over note stood here]"
_FOOTNOTE = "Use it beside the summary. What the user says after it comes first."


def note_for(memory: Memory, thread: str, budget: int) -> str:
    """Within `budget` tokens and the clients' limit. It is drawn from the store, so what was forgotten stays out."""
    with open_session(memory.store, memory.name) as session:
        entries = [entry for entry in session.path(thread) if entry.item]
    if not entries:
        return ""
    request = Request.read([entry.item for entry in entries], format=entries[-1].format)
    meter = Meter(request, tokenizer_for("o200k_base", request.model))
    messages = [message for message in repair(request)[0] if message.role != "system" and not message.has("summary")]
    if not messages:
        return ""
    pins, facts = [mask(pin.text) for pin in memory.pins()], memory.facts(history=True)
    room = min(budget, MOST_BYTES // 3)
    while True:
        options = Options.checked(room, Keep(turns=False), rules=pins)
        report = Report(room, request.format.name, meter.tokenizer.name, {}, {})
        try:
            draft = driver.run(messages, meter, options, report, facts=facts, footnote=_FOOTNOTE).draft
        except BudgetError:
            if room == budget or not pins:
                raise
            raise UsageError(f"The pins leave no room in the {MOST_BYTES:,} bytes that a hook may add.") from None
        assert draft
        assert draft.checkpoint
        # Under a tag of its own it is never parsed back as a checkpoint, whose rules would count as the user's.
        note = "\n".join([_OPEN, *draft.checkpoint.split("\n")[1:-1], _CLOSE])
        size, tokens = len(note.encode(errors="backslashreplace")), meter.text(note)
        if size <= MOST_BYTES and tokens <= budget:
            return note
        room = max(1, int(room * 0.98 * min(MOST_BYTES / size, budget / tokens)))


def without_notes(value: Any) -> Any:
    """A transcript's request without our earlier notes. Stored, they would be copies that `forget` cannot trace."""
    if isinstance(value, str):
        return _NOTE.sub(_IN_ITS_PLACE, value)
    if isinstance(value, dict):
        return {key: without_notes(item) for key, item in value.items()}
    return list(map(without_notes, value)) if isinstance(value, list) else value
