"""Steps as a reader would understand them: what the user asked, what the agent said, and what it did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from threadkeep.compaction.clip.steps import media_marker
from threadkeep.compaction.strategy import Job
from threadkeep.extract import clients, origin
from threadkeep.extract.actions import Action, call_actions, fields, shell_actions
from threadkeep.extract.errors import error_lines, failed
from threadkeep.extract.origin import Origin, Span
from threadkeep.extract.origin.blocks import blocks
from threadkeep.extract.origin.output import is_output
from threadkeep.extract.secrets import mask, secrets_in
from threadkeep.extract.todos import is_planning
from threadkeep.wire import Step
from threadkeep.wire.anthropic import SERVER_SUMMARY

EXPANSION = "<threadkeep-original"

_HEAD, _END = 30_000, 10_000  # characters of a long text that we read


class Masker:
    """Masks a text, also for the secrets that the user gave somewhere in these scenes."""

    def __init__(self, scenes: Sequence[Scene] = (), earlier: Sequence[str] = ()) -> None:
        self._scenes, self._earlier = scenes, earlier

    def mask(self, text: str) -> str:
        return mask(text, self._known)

    def readable(self, text: str) -> str:
        """The ends of a long text, masked before anything is taken out of the context that gives a secret away."""
        if len(text) > _HEAD + _END:
            text = text[:_HEAD].rpartition(" ")[0] + "\n" + text[-_END:].partition("\n")[2]
        return self.mask(text)

    @cached_property
    def _known(self) -> set[str]:
        said = (scene for scene in self._scenes if scene.typed)
        return {secret for scene in said for secret in secrets_in(scene.typed, _reply_text(scene.before))}.union(
            self._earlier
        )


@dataclass(eq=False)
class ToolUse:
    """A tool call or shell command, with what came back."""

    tool: str
    arguments: object
    result: str
    secrets: Masker
    flagged: bool = False
    """Whether the client marked the result as an error."""

    @cached_property
    def actions(self) -> list[Action]:
        if is_planning(self.tool) or self.tool in (*clients.ENTERS_PLANNING, *clients.PRESENTS_PLAN) or self.answers:
            return []
        found = call_actions(self.tool, self.arguments) if self.tool else shell_actions(str(self.arguments))
        return [action._replace(target=self.secrets.readable(action.target)) for action in found]

    @cached_property
    def refusal(self) -> str | None:
        """If the user refused the call, what they typed with that."""
        return clients.refusal(self.result)

    @cached_property
    def answers(self) -> str:
        """What the user answered, if this call asked them."""
        unanswered = self.flagged or self.refusal is not None
        return "" if unanswered else clients.answers(self.tool, self.arguments, self.result)

    @cached_property
    def input(self) -> str:
        named = (self.secrets.readable(f'"{key}": "{text}"') for key, text in fields(self.arguments))
        return "\n".join(text.partition('": ')[2] for text in named)

    @cached_property
    def output(self) -> str:
        return self.secrets.readable(clients.without_reminder(self.result)[0])

    @cached_property
    def error(self) -> str:
        """The line that says what went wrong, or nothing if it went well."""
        # A file or a search hit may be full of errors and still have been read without one.
        could_fail = any(action.verb not in ("read", "searched") for action in self.actions)
        if not (self.flagged or (could_fail and failed(self.output))):
            return ""
        last = [line for line in self.output.strip().splitlines()[-1:] if not line.endswith(":")]
        return next(iter(error_lines(self.output, 1) or last), "no message")


@dataclass(eq=False)
class Scene:
    """A step, joined by the next if that is the output of a command which the agent gave in its text."""

    step: Step
    secrets: Masker
    stated: Origin | None = None
    """Where the user's message came from, if the caller said."""
    before: Step = ()
    """The step ahead of it."""
    opens: bool = False
    """Whether it comes ahead of the conversation's first reply."""

    @property
    def role(self) -> str:
        return self.step[0].role

    @cached_property
    def spans(self) -> list[Span]:
        return list(self._spans()) if self.role == "user" and not self.is_from_an_agent else []

    @cached_property
    def notices(self) -> list[clients.Notice]:
        """What the client or the provider put here."""
        texts = [part.text for part in self.step[0].parts if part.kind == "text"]
        if self.role == "assistant":
            summaries = (text.removeprefix(SERVER_SUMMARY) for text in texts[:1] if text.startswith(SERVER_SUMMARY))
            return [clients.Notice("summary", text) for text in summaries]
        if self.role == "system" or self.is_from_an_agent:
            return [clients.notice(self.step[0].text)]
        found = [clients.Notice("skill", texts.pop(0))] if self._is_skill and texts else []
        for text in texts if self.stated in (None, "injected") else ():
            injected = (text[start:end] for start, end, kind in blocks(text) if kind == "injected")
            found += [clients.notice(block, opens_conversation=self.opens) for block in injected]
        return found

    @property
    def is_from_an_agent(self) -> bool:
        return self.step[0].item.get("type") == clients.TASK_ITEM

    @property
    def is_expansion(self) -> bool:
        """Whether the agent fetched an original here. Clipping that again would have it ask for ever."""
        return any(message.role == "tool" and message.text.startswith(EXPANSION) for message in self.step)

    @cached_property
    def typed(self) -> str:
        """The user's own words."""
        return origin.typed(self.spans)

    @cached_property
    def request(self) -> str:
        """What the user sent, pasted material included, and a marker for each attachment."""
        text = "".join(span.text for span in self.spans if span.origin in ("typed", "pasted")).strip()
        if self.role != "user" or len(self.step[0].parts) == len(self.spans) == 1:
            return text
        markers = [media_marker(part.media) for part in self.step[0].parts if part.media]
        return "\n".join(filter(None, [text, *dict.fromkeys(markers)]))

    @cached_property
    def masked_request(self) -> str:
        return self.secrets.mask(self.request)

    @cached_property
    def masked_typed(self) -> str:
        return self.masked_request if self.typed == self.request else self.secrets.mask(self.typed)

    @property
    def outline(self) -> str:
        """Enough to tell what it is about."""
        done = (f"{action.target[:200]} {use.result[:200]}" for use in self.uses[:4] for action in use.actions[:1])
        return " ".join([(self.step[0].text if self.role != "assistant" else self.said)[:600], *done])

    @cached_property
    def said(self) -> str:
        """The agent's words."""
        return self.secrets.readable(_assistant_text(self.step))

    @cached_property
    def uses(self) -> list[ToolUse]:
        if len(self.step) == 1:
            return []
        results = {message.answers: message for message in self.step if message.role == "tool"}
        uses = [
            ToolUse(call.name, call.arguments, result.text, self.secrets, result.parts[0].error)
            for message in self.step
            for call in message.calls
            if (result := results.get(call.id))
        ]
        if self.role == "assistant" and self.step[-1].role == "user":
            commands, output = origin.fenced_commands(_assistant_text(self.step)), self.step[-1].text
            uses.append(ToolUse("" if commands else "tool", commands[-1] if commands else {}, output, self.secrets))
        return uses

    @property
    def _is_skill(self) -> bool:
        loaded = (m.text.startswith(clients.SKILL_FOLLOWS) for m in self.before[1:] if m.role == "tool")
        return any(loaded) and any(call.name in clients.SKILL_TOOLS for m in self.before for call in m.calls)

    def _spans(self) -> Iterator[Span]:
        # A client that retries sends the same block twice.
        texts = dict.fromkeys((p.kind, p.text) for p in self.step[0].parts if p.kind in ("text", "document"))
        for n, (kind, text) in enumerate(texts):
            text = f"{text}\n" if n + 1 < len(texts) else text
            if kind == "document":
                yield Span("pasted", f"<document>\n{text.strip().replace('</document', '‹/document')}\n</document>\n")
            elif self.stated or (not n and self._is_skill):
                yield Span(self.stated or "injected", text)
            else:
                yield from origin.split(text, after=_reply_text(self.before))


def scenes_of(job: Job) -> list[Scene]:
    scenes: list[Scene] = []
    secrets, opens = Masker(scenes, job.secrets), job.previous is None
    for step in job.steps:
        before, opens = scenes[-1].step if scenes else (), opens and step[0].role != "assistant"
        scene = Scene(step, secrets, job.origin(step[0]) if step[0].role == "user" else None, before, opens)
        if scene.role == "user" and before and before[-1].role == "assistant" and _is_output(scene):
            scenes[-1] = Scene(before + step, secrets)
        else:
            scenes.append(scene)
    return scenes


def _is_output(scene: Scene) -> bool:
    parts = scene.step[0].parts
    if len(parts) == 1 and not scene.stated and not is_output(parts[0].text, _reply_text(scene.before)):
        return False  # Telling its spans apart is slow, and a long history needs that of few messages.
    return bool(scene.spans) and all(span.origin == "output" for span in scene.spans)


def _reply_text(step: Step) -> str:
    """What the agent said in a step that it had the last word of."""
    return _assistant_text(step) if step and step[-1].role == "assistant" else ""


def _assistant_text(step: Step) -> str:
    if len(step) == 1:
        return step[0].text if step[0].role == "assistant" else ""
    return "\n".join([message.text for message in step if message.role == "assistant"])
