"""What the reading of a turn carries from one clause to the next."""

from dataclasses import dataclass, field

from threadkeep.extract.facts.answers import Question
from threadkeep.extract.facts.words import WORDS, head

_CURT = 90  # Characters.
FIRST_PERSON = frozenset({"i", "we", "my", "our", "me", "us"})
_ATTRIBUTES = WORDS["attribute"] | WORDS["feature"]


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
    replaced: set[str] = field(default_factory=set)
    """Those of them that have found their successor."""

    @property
    def asked_about(self) -> str:
        """The thing in the assistant's question, where it names one and not only an attribute."""
        topic = self.question.topic("text")
        return "" if head(topic) in _ATTRIBUTES else topic

    @property
    def curt(self) -> bool:
        """Whether the sentence is so short that even plain words may be its point."""
        return self.pointed and len(self.sentence) <= _CURT and "\n" not in self.message

    @property
    def uncased(self) -> bool:
        """Whether names must be told without the help of capitals."""
        return self.pointed and self.message.islower()
