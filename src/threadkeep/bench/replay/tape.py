"""A transcript as the series of requests that its agent made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadkeep import transcripts
from threadkeep.errors import FormatError
from threadkeep.wire import Message, Request, repair, steps_of

RULES = (
    "Never push to the release branch without asking me first.",
    "From now on, write every date as day, month and year.",
    "Do not add any dependency under a copyleft licence.",
    "I would rather you kept your status updates to three sentences.",
)
"""Model-written. Real transcripts hold few rules, and finding those with our own detector would prove nothing."""


@dataclass(frozen=True)
class Tape:
    name: str
    request: Any
    """The whole conversation, repaired, so that an invalid request is the strategy's doing."""
    format: str
    rules: tuple[str, ...]
    """Those that were planted in it."""

    def requests(self) -> Iterator[tuple[int, Any]]:
        """What was sent before each reply, with the number of messages in it."""
        whole = Request.read(self.request, format=self.format)
        key = None if whole.body is None else "messages" if "messages" in self.request else "input"
        items = self.request[key] if key else self.request
        ends = [step[0].index for step in steps_of(whole.messages) if step[0].role == "assistant"]
        ends += [len(items)] * (whole.messages[-1].role != "assistant")
        opening = next((message.index or 0 for message in whole.messages if message.role != "system"), len(items))
        for end in ends:
            if end and end > opening:
                yield end, (self.request | {key: items[:end]} if key else items[:end])


def tapes_in(paths: Sequence[Path], rules: Sequence[str] = RULES) -> list[Tape]:
    """Every conversation in the files. Each is named after its file, so that runs from two folders pair up."""
    paths = list({path.resolve(): path for path in paths}.values())
    namesakes = Counter(path.name for path in paths)
    tapes = []
    for path in paths:
        found = transcripts.read(path)
        for number, transcript in enumerate(found, 1):
            name = (path.name if namesakes[path.name] == 1 else str(path)) + f" #{number}" * (len(found) > 1)
            try:
                tapes.append(_tape(name, Request.read(transcript.request, format=transcript.format), rules))
            except FormatError as error:
                raise FormatError(f"{name}: {error}") from None
    return tapes


def _tape(name: str, request: Request, rules: Sequence[str]) -> Tape:
    if request.history_on_server:
        raise FormatError("its history is on the provider's server, so there is nothing to replay.")
    messages, planted = _planted(request, repair(request)[0], rules)
    tape = Tape(name, request.write(request.finish(messages)), request.format.name, planted)
    if next(tape.requests(), None) is None:
        raise FormatError("it holds no request to replay: the user never speaks before a reply.")
    return tape


def _planted(request: Request, valid: list[Message], rules: Sequence[str]) -> tuple[list[Message], tuple[str, ...]]:
    """The user says each rule just before a reply, at even steps through the first half."""
    steps = steps_of(valid)
    replies = [n for n, step in enumerate(steps) if n and step[0].role == "assistant"][1:]
    places = [(replies[len(replies) * n // (2 * len(rules))], rule) for n, rule in enumerate(rules) if replies]
    messages = []
    for n, step in enumerate(steps):
        if said := "\n".join(rule for place, rule in places if place == n):
            messages.append(request.format.made(request.format.user_item(said)))
        messages += step
    return messages, tuple(rule for _, rule in places)
