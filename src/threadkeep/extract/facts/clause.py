"""A clause, as the grammar leaves it for the readers."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Clause:
    subject: str = ""
    verb: str = ""
    """In its base form; empty for a fragment."""
    verbs: str = ""
    """The verb and its auxiliaries, as they were said."""
    rest: str = ""
    tense: str = "present"
    """present, past, perfect or future."""
    progressive: bool = False
    passive: bool = False
    negated: bool = False
    hedged: bool = False
    changed: bool = False
    corrects: bool = False
    adds: bool = False
    fresh: bool = False
    """It has "just" or "already"."""
    bygone: bool = False
    needed: bool = False
    able: bool = False
    unreal: bool = False
    decided: bool = False
    doubted: bool = False
    """It is hedged by words outside it, such as "I think" or "but nothing is confirmed"."""
    follows: bool = False
    """It is a consequence: it comes after "so"."""
    habit: bool = False
    """It has "always" or "only"."""
    text: str = ""
    """Its own words, without those of its `tails`."""
    tails: list["Clause"] = field(default_factory=list)
    """The pieces with no verb that follow it. They are also part of `rest`."""
