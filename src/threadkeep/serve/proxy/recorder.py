"""Where a reply goes beside the client: the record of usage, its thread, and the task trail."""

from threadkeep.errors import StoreError
from threadkeep.extract.secrets import mask
from threadkeep.serve.proxy.call import ClientCall, Fitted
from threadkeep.serve.proxy.fitter import Fitter, log
from threadkeep.serve.proxy.reply import UpstreamReply
from threadkeep.trail import TurnRecord
from threadkeep.wire import Item, Message, Request
from threadkeep.wire.reply import read_reply

_CLAUDE_CODE_LIMIT_AT_1M = 967_000


def record(fitter: Fitter, call: ClientCall, fitted: Fitted, reply: UpstreamReply) -> None:
    try:
        response, error, billed = reply.outcome()
        if billed:
            _record_usage(fitter, call, fitted, billed)
        if response and fitted.report:
            said = Request.read(read_reply(response).items, format=call.format).messages
            if fitted.own_memory:
                fitter.open_calls.replied(fitted.own_memory, (each for message in said for each in message.calls))
            if fitted.turn:
                fitted.turn.record(response)
            if fitter.trail:
                request = call.request_in(call.parsed(fitter.settings.max_body))
                fitter.trail.turn(_trail_row(Request.read(request, format=call.format), response, said, fitted))
        elif error and fitted.turn:
            fitter.refit(call, fitted, error)  # too late for a retry of ours, but the client's will fit
    except Exception as error:  # noqa: BLE001 - the client has its reply, whatever shape the server gave it
        fitter.metrics.unlogged_replies.inc()
        # Other messages may quote the conversation.
        log.warning("A reply was not logged: %s", error if isinstance(error, StoreError) else type(error).__name__)


def _record_usage(fitter: Fitter, call: ClientCall, fitted: Fitted, billed: Item) -> None:
    report, has_large_window = fitted.report, "context-1m" in call.headers.get("anthropic-beta", "")
    fitter.usage.record(
        billed,
        model=fitted.model,
        thread=fitted.turn.thread.name if fitted.turn else None,
        tokens_before=fitted.tokens_before,
        tokens_after=report.tokens_after if report else 0,
        compacted=bool(report and report.compacted),
        session=fitted.purpose.session,
        project=call.caller.scope,
        client_limit=_CLAUDE_CODE_LIMIT_AT_1M if fitted.purpose.client == "claude" and has_large_window else None,
    )


def _trail_row(asked: Request, response: Item, said: list[Message], fitted: Fitted) -> TurnRecord:
    """`asked` is the client's own request, so no note of ours passes for what the user said."""
    typed = (message.text for message in reversed(asked.messages) if message.role == "user" and message.text)
    return TurnRecord(
        message_id=str(response.get("id") or ""),
        user_preview=mask(next(typed, "")),
        assistant_preview=mask("\n".join(message.text for message in said if message.text)),
        tool_step_count=sum(len(message.calls) for message in said),
        tool_prompt_tokens=fitted.report.sections_after.get("tools", 0) if fitted.report else 0,
        tool_prompt_exposed_count=len(asked.tools),
    )
