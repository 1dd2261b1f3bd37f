"""What one clause asserts, before it is compared with what is already known."""

from dataclasses import dataclass

SELF, TEAM = "<self>", "team"
IT, PERSON, THING = "<it>", "<person>", "<thing>"
"""Subjects that only earlier statements can identify: by the value amended, or as the person or thing last named."""
IS = "is currently"
"""The predicate of "the venue is the Elks Lodge". A bare "is" would hold many values at once."""


@dataclass(slots=True)
class Claim:
    subject: str
    """A name, a thing, one of the constants above, or `SELF + "'s sister"`."""
    predicate: str
    value: str
    type: str = "fact"
    many: bool = False
    """The value joins the others instead of replacing them."""
    mine: bool = False
    """The subject is a thing of the speaker's own: "my flight"."""
    denied: bool = False
    """The value, or with none the attribute, no longer holds. `predicate` then lists the attributes that can end."""
    former: bool = False
    """It is denied by being put in the past tense."""
    tentative: bool = False
    changes: bool = False
    """The wording says that an earlier value gives way."""
    corrects: bool = False
    """The speaker is putting something right."""
    switches: bool = False
    """The verb itself means leaving one thing for another."""
    replaces: str = ""
    """The earlier value, where the speaker names it."""
    needs_known: bool = False
    """It is only worth keeping as news of something that we know."""
    only_amends: bool = False
    """It came in an errand, and is dropped unless it replaces a value."""
    vague: bool = False
    """Its subject is only a guess, and gives way to that of a fact that it may amend."""
    spotted: bool = False
    """No frame gave it, so its predicate only says what kind of value it has."""
    fallback: bool = False
    """It only counts if no other reading of the turn keeps its value."""
    label: "Claim | None" = None
    """A reading with a more telling subject and predicate, for when it amends nothing."""
    cues: tuple[str, ...] = ()
    """Features of the words around a spotted value."""
    aside: bool = False
    """It was said in passing, so it amends only what it names."""
    tally: bool = False
    """It is a running total, which replaces the last count of the same things."""
    confirms: bool = False
    """It has no value of its own, and makes a tentative one firm."""
    when: str = ""
    """The words that date it."""
    past: bool = False
    """`when` lies behind the speaker."""
    brief: bool = False
    sentence: str = ""


def planned(predicate: str) -> str:
    """The predicate under which a value waits until it holds: "will live in" for "lives in"."""
    verb, _, preposition = predicate.partition(" ")
    return f"will {verb[:-1]} {preposition}".strip() if verb.endswith("s") else f"next {predicate}"
