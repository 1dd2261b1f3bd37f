"""An exchange as a row of the task trail."""

from __future__ import annotations

from threadkeep.compaction.report import Report
from threadkeep.extract.secrets import mask
from threadkeep.trail import TurnRecord
from threadkeep.wire import Item, Request
from threadkeep.wire.reply import read_reply


def record_of(request: Item, response: Item, format: str, report: Report) -> TurnRecord:
    """`request` is the client's own, so no note of ours passes for what the user said."""
    asked = Request.read(request, format=format)
    said = (message.text for message in reversed(asked.messages) if message.role == "user" and message.text)
    reply = [piece for item in read_reply(response).items for piece in asked.format.pieces(item)]
    return TurnRecord(
        message_id=str(response.get("id") or ""),
        user_preview=mask(next(said, "")),
        assistant_preview=mask("\n".join(piece.text for piece in reply if piece.text)),
        tool_step_count=sum(len(piece.calls) for piece in reply),
        tool_prompt_tokens=report.sections_after.get("tools", 0),
        tool_prompt_exposed_count=len(asked.tools),
    )
