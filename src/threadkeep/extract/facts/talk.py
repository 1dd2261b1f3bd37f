"""What the reading of a turn carries from one clause to the next."""

from dataclasses import dataclass, field

from threadkeep.extract.facts.answers import Question

FIRST_PERSON = frozenset({"i", "we", "my", "our", "me", "us"})


@dataclass(slots=True)
class Talk:
    message: str
    question: Question
    pointed: bool
    """The message is short, so that a statement in it is there for its own sake."""
    aside: bool
    """The message mainly asks for advice or narrates, so a value in it is seldom its point."""
    asks: bool
    """The message asks or says more, so that what the speaker is "thinking of" is only its occasion."""
    sentence: str = ""
    lead_in: str = ""
    """The sentence before, if it gave no claim: "New job!"."""
    answer: str = ""
    """The words of the sentence that answer the question."""
    speaks: bool = False
    """The sentence is in the first person."""
    correcting: bool = False
    """The sentence before said only that a correction follows."""
    topic: str = ""
    """What "it" would mean."""
    thing: str = ""
    """The last thing that was introduced, whether or not a fact was kept of it."""
    plain: bool = True
    """The sentence is short enough to read its names and numbers."""
    changing: bool = False
    """Some earlier value is giving way."""
    olds: list[str] = field(default_factory=list)
    """The values that are named as giving way."""

    @property
    def uncased(self) -> bool:
        """Whether names must be told without the help of capitals."""
        return self.pointed and self.message.islower()
