"""Steps as a reader would understand them: what the user asked, what the agent said, and what it did."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from threadkeep.compaction.shrink import media_marker
from threadkeep.compaction.strategy import Job
from threadkeep.extract import origin
from threadkeep.extract.actions import Action, call_actions, fields, process_polled, process_started, shell_actions
from threadkeep.extract.errors import error_lines, failed
from threadkeep.extract.origin import Origin, Span
from threadkeep.extract.origin.blocks import SUMMARY, may_hold_summary
from threadkeep.extract.origin.output import is_output
from threadkeep.extract.secrets import mask
from threadkeep.extract.todos import is_planning
from threadkeep.wire import Message, Step
from threadkeep.wire.anthropic import SERVER_SUMMARY

EXPANSION = "<threadkeep-original"

RECENT = 400
"""How many scenes back we read what the agent said and did."""

_HEAD, _END = 30_000, 10_000  # characters of a long text that we read


def _readable(text: str) -> str:
    """Secrets are masked before anything is taken out of the context that gives them away."""
    if len(text) > _HEAD + _END:
        text = text[:_HEAD].rpartition(" ")[0] + "\n" + text[-_END:].partition("\n")[2]
    return mask(text)


@dataclass
class Deed:
    """A tool call or shell command, with what came back."""

    tool: str
    arguments: object
    result: str
    flagged: bool = False
    """Whether the client marked the result as an error."""

    @cached_property
    def actions(self) -> list[Action]:
        if is_planning(self.tool):
            return []
        found = call_actions(self.tool, self.arguments) if self.tool else shell_actions(str(self.arguments))
        return [action._replace(target=_readable(action.target)) for action in found]

    @cached_property
    def input(self) -> str:
        return "\n".join(_readable(f'"{key}": "{text}"').partition('": ')[2] for key, text in fields(self.arguments))

    @cached_property
    def output(self) -> str:
        return _readable(self.result)

    @cached_property
    def error(self) -> str:
        """The line that says what went wrong, or nothing if it went well."""
        # A file or a search hit may be full of errors and still have been read without one.
        could_fail = self.actions and self.actions[0].verb in ("ran", "called", "changed")
        if not (self.flagged or (could_fail and failed(self.output))):
            return ""
        last = [line for line in self.output.strip().splitlines()[-1:] if not line.endswith(":")]
        return next(iter(error_lines(self.output, 1) or last), "no message")


@dataclass
class Scene:
    """A step, joined by the next if that is the output of a command which the agent gave in its text."""

    step: Step
    stated: Origin | None = None
    """Where the user's message came from, if the caller said."""
    after: str = ""
    """What the agent had just said."""

    @property
    def role(self) -> str:
        return self.step[0].role

    @cached_property
    def spans(self) -> list[Span]:
        return list(_spans(self.step[0], self.stated, self.after)) if self.role == "user" else []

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

    @property
    def summary(self) -> str:
        """What a client or provider wrote here in place of the history before."""
        parts = self.step[0].parts
        if self.role == "assistant":
            first = parts[0].text if parts else ""
            return first.removeprefix(SERVER_SUMMARY) if first.startswith(SERVER_SUMMARY) else ""
        if not may_hold_summary(self.step[0].text):
            return ""
        return next((span.text for span in self.spans if span.origin == "injected" and SUMMARY.match(span.text)), "")

    @property
    def outline(self) -> str:
        """Enough to tell what it is about."""
        done = (f"{action.target[:200]} {deed.result[:200]}" for deed in self.deeds[:4] for action in deed.actions[:1])
        return " ".join([(self.step[0].text if self.role != "assistant" else self.said)[:600], *done])

    @cached_property
    def said(self) -> str:
        return _readable(_assistant_text(self.step))

    @cached_property
    def deeds(self) -> list[Deed]:
        results = {message.answers: message for message in self.step if message.role == "tool"}
        deeds = [
            Deed(call.name, call.arguments, results[call.id].text, results[call.id].parts[0].error)
            for message in self.step
            for call in message.calls
            if call.id in results
        ]
        if self.role == "assistant" and self.step[-1].role == "user":
            commands = origin.fenced_commands(_assistant_text(self.step))
            deeds.append(
                Deed("", commands[-1], self.step[-1].text) if commands else Deed("tool", {}, self.step[-1].text)
            )
        return deeds


def scenes_of(job: Job) -> list[Scene]:
    scenes: list[Scene] = []
    for step in job.steps:
        if step[0].role != "user":
            scenes.append(Scene(step))
            continue
        before = scenes[-1].step if scenes and scenes[-1].step[-1].role == "assistant" else ()
        scene = Scene(step, job.origin(step[0]), _assistant_text(before))
        if before and _is_output(scene):
            scenes[-1] = Scene(before + step)
        else:
            scenes.append(scene)
    _follow_processes(scenes[-RECENT:])
    return scenes


def _follow_processes(scenes: list[Scene]) -> None:
    """Output that a later call fetches from a background command belongs to that command."""
    started: dict[str, Deed] = {}
    for deed in (deed for scene in scenes for deed in scene.deeds):
        if (command := started.get(process_polled(deed.arguments))) and deed.actions:
            deed.actions = command.actions if deed.actions[0].verb == "called" else deed.actions
        elif process := process_started(deed.result):
            started[process] = deed


def _is_output(scene: Scene) -> bool:
    parts = scene.step[0].parts
    if len(parts) == 1 and not scene.stated and not is_output(parts[0].text, scene.after):
        return False  # Telling its spans apart is slow, and a long history needs that of few messages.
    return bool(scene.spans) and all(span.origin == "output" for span in scene.spans)


def _spans(message: Message, stated: Origin | None, after: str) -> Iterator[Span]:
    # A client that retries sends the same block twice.
    texts = dict.fromkeys((part.kind, part.text) for part in message.parts if part.kind in ("text", "document"))
    for n, (kind, text) in enumerate(texts):
        text = f"{text}\n" if n + 1 < len(texts) else text
        if kind == "document":
            yield Span("pasted", f"<document>\n{text.strip().replace('</document', '‹/document')}\n</document>\n")
        elif stated:
            yield Span(stated, text)
        else:
            yield from origin.split(text, after=after)


def _assistant_text(step: Step) -> str:
    if len(step) == 1:
        return step[0].text if step[0].role == "assistant" else ""
    return "\n".join([message.text for message in step if message.role == "assistant"])
