"""What the encoder can say. Its outputs are in the order of these names, so a change here needs new weights."""

from enum import StrEnum


class Act(StrEnum):
    """What a sentence does. It may do several of these."""

    FACT = "F"
    RULE = "R"
    WITHDRAWAL = "W"
    PRETENCE = "P"  # "Let's role-play."
    END_OF_PRETENCE = "E"
    QUOTATION = "Q"  # "My landlord sent this:"
    DISOWNING = "D"  # "That wasn't me."


class Tag(StrEnum):
    """What a token is part of."""

    NOTHING = "nothing"
    VALUE = "value"
    MORE_VALUE = "more value"
    SUBJECT = "subject"
    ATTRIBUTE = "attribute"


class Mood(StrEnum):
    """How a value is put forward."""

    TENTATIVE = "?"
    CHANGED = "!"
    ENDED = "-"
    ADDED = "+"
    OWN = "@"  # the speaker's, although the sentence has another subject
    EARLIER = "^"  # of something that was named in an earlier sentence


RELATIONS = tuple(
    """
    name age born home moving from employer job school study diet status is speaks learning likes dislikes prefers has
    pet uses does allergy avoids health takes project goal plan trip did died style lang
    date time place money count length who about x gone
    """.split()  # noqa: SIM905
)
