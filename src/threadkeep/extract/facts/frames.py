"""The verb frames of frames.txt."""

import re
from dataclasses import dataclass
from functools import cached_property

from threadkeep.extract.facts.words import any_of, data
from threadkeep.facts import TYPES


@dataclass(frozen=True)
class Frame:
    """One way in which a verb introduces a value."""

    lead: str
    reader: str
    predicate: str
    flags: frozenset[str]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches up to the value, or with a group `value`, around it."""
        lead = re.sub(r"<(\w+)>", lambda name: rf"(?:{any_of(name[1])}\b)", self.lead)
        lead = lead.replace("~ ", r"(?:\S+ ){0,5}?").replace("@", r"(?P<value>\S+(?: \S+){0,4}?)")
        # A lead that ends in a word ends at a word's end.
        return re.compile(rf"(?:{lead})(?:(?<![^ ])| |$|(?=,))", re.IGNORECASE)

    @cached_property
    def type(self) -> str:
        return next((name for name in TYPES if name in self.flags), "fact")


def _load() -> dict[str, list[Frame]]:
    frames: dict[str, list[Frame]] = {}
    for line in filter(None, data("frames.txt").splitlines()):
        verbs, lead, reader, predicate, flags = (cell.strip() for cell in re.split(r"(?<= )\|(?= |$)", line))
        frame = Frame(lead, reader, predicate, frozenset(flags.split()))
        for verb in verbs.split():
            frames.setdefault(verb, []).append(frame)
    return frames


FRAMES = _load()
