"""Read an answer with the question before it: "Porto." after "Where do you live?"."""

import re
from dataclasses import dataclass

from threadkeep.extract.facts.claim import IS, SELF, TEAM, Claim
from threadkeep.extract.facts.grammar import parse
from threadkeep.extract.facts.topics import nouns, occasion_of
from threadkeep.extract.facts.values import phrase
from threadkeep.extract.facts.words import NOUNS, STOP, WORDS, canonical, head, tokens

_STEMS = [
    (re.compile(question + r"\?", re.IGNORECASE), statement)
    for question, statement in [
        (
            r"(?:where|wh\w+ (?:city|town|country)) (?:do you (?:\w+ )?live|are you (?:based|located))[\w ]{0,12}",
            "I live in {}",
        ),
        (r"where are you from", "I am from {}"),
        (r"(?:where do you work|who do you work for)[\w ]{0,12}", "I work at {}"),
        (r"what do you do(?: for (?:a living|work))?", "I work as {}"),
        (r"how old are you", "I am {}"),
        (
            r"(?:what (?:should|can|shall|do) I call you|(?:may|can|could) I (?:have|get|ask) your name)",
            "My name is {}",
        ),
        (r"(?:allergies|are you allergic to anything|what are you allergic to)[\w ]{0,24}", "I am allergic to {}"),
        (r"how many (?!days|weeks)(\w+) do you have", "I have {} {1}"),
        (r"wh\w+ (?:\w+ ){0,2}do you (drive|use|prefer|speak|play|study)", "I {1} {}"),
        (r"(?:what|when|who|how much)(?: \w+)?(?:'s| is| are) your ([\w' -]{2,40})", "My {1} is {}"),
    ]
]
_LEAD = re.compile(
    r"(?:(?:oh|um|well|sure|yes|yeah),? )*(?:it'?s |it is |that'?s |in |at |for |to |from |just )?", re.IGNORECASE
)
_EVASION = re.compile(
    r"""(?: no | nope | nah | none | not | nothing | why | what | never | dunno | idk | guess | skip | pass | later
            | sorry
          | thanks? | hm+ | yes | yeah | yep | sure | ok(?:ay)? | please | either | whatever | whichever | any\w*
          | good | both
          | up\ to | surprise )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_HEDGE = re.compile(r"(?:maybe|probably|possibly|perhaps),? ", re.IGNORECASE)
_ASKS = re.compile(
    r"""\b(?: (?P<time> what\ time ) | (?P<date> when | (?:what|which)\ (?:\w+\ )?(?:dates?|days?|month) | dates
            | deadline | timeline )
            | (?P<money> how\ much | budget ) | (?P<number> how\ (?:many|big|large|long|old|often) )
            | (?P<place> where )
            | (?P<person> who ) | (?P<thing> what | which | any | do\ you\ (?:prefer|have)
              | have\ you\ (?:picked|chosen|booked|found|decided\ on) ) )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_OFFERS = re.compile(
    r"\b(?:help|assist|like (?:me|to know)|want me|shall I|should I|else|you think|on your mind|next)\b", re.I
)
_TOPICS = NOUNS | WORDS["feature"] | WORDS["sum"] | WORDS["travel"] | {"people", "person", "guest", "country"}
_MENU = 200  # Characters. A longer message that ends in "which?" mostly offers a list to pick from.
_TAKES = {
    "date": ("date", "time"),
    "time": ("time", "number"),
    "money": ("money", "number"),
    "number": ("number", "money"),
    "place": ("name", "text"),
    "person": ("name", "text"),
    "thing": ("name", "text", "number", "money", "time", "date"),
}


@dataclass(frozen=True, slots=True)
class Question:
    """What the assistant asked for: for each sort of thing, its topic."""

    asks: dict[str, str]

    def takes(self, kind: str) -> bool:
        return any(kind in _TAKES[sort] for sort in self.asks)

    def answered_by(self, words: str) -> list[Claim]:
        """The claim of an answer in plain lower-case words, if it is one."""
        value = phrase(bare(words))
        return [self.claim("text", value)] if value and self.takes("text") and tokens(value)[0] not in STOP else []

    def claim(self, kind: str, value: str) -> Claim:
        """The claim that a value of a kind that the question takes makes as its answer."""
        sort = min((sort for sort in self.asks if kind in _TAKES[sort]), key=lambda sort: _TAKES[sort].index(kind))
        topic = self.asks[sort]
        if kind in ("date", "time") or sort == "time":
            return Claim(topic or "plan", "date" if kind == "date" else "time", value, "plan")
        if kind == "money" or sort == "money":
            return Claim(topic or "budget", "amount", value, "constraint")
        if sort == "number" and canonical(head(topic)) in ("people", "team", "group"):
            return Claim(TEAM, "number of people", value)
        if head(topic) in ("trip", "city", "country", "destination") and kind != "number":
            return Claim("trip", "destination", value, "plan", many=True)
        if not topic and sort == "thing":
            return Claim(SELF, "prefers", value, "preference", many=True)
        if sort == "number" and head(value) in WORDS["stay"] and not topic:
            return Claim("trip", "length", value, "plan")
        predicate = {"number": "amount", "place": "place", "person": "owner"}.get(sort, IS)
        return Claim(topic or "plan", predicate, value, many=sort == "thing")


def question_in(previous: str) -> Question | None:
    """What the closing questions of the assistant's message ask about the user or their plans."""
    if (end := previous.rfind("?", -300)) < 0:
        return None
    asked = re.split(r"[.!:\n]\s", previous[max(0, end - 240) : end].replace("’", "'"))[-1]
    asks: dict[str, str] = {}
    for part in re.split(r"\? |,? and (?=wh|how|do|is|are|for)", asked):
        if not _OFFERS.search(part) and (found := _ASKS.search(part)) and found.lastgroup:
            sort, rest = found.lastgroup, re.sub(r"^'s", "", part[found.end() :])
            topic = next(iter(nouns(f"is {rest}")), "") or occasion_of(rest)
            if sort == "thing" and (sharper := _ASKS.search(rest)) and sharper.lastgroup in ("date", "money"):
                sort = sharper.lastgroup
            topic = topic or ("venue" if " place" in rest else "")
            sort = "money" if sort == "thing" and head(topic) in WORDS["sum"] else sort
            ours = head(topic) in _TOPICS or " your " in part or "prefer" in part or len(previous) < _MENU
            if (topic or sort != "thing" or "prefer" in part) and (ours or sort in ("date", "time", "money")):
                asks.setdefault(sort, "" if head(topic) in ("date", "timeline") else topic)
        elif " or " in part and len(previous) < _MENU and len(tokens(part)) < 9 and not _OFFERS.search(part):
            asks.setdefault("thing", "")
    return Question(asks) if asks else None


def bare(answer: str) -> str:
    """The few words of an answer that has no verb and does not dodge the question."""
    lead = _LEAD.match(answer)
    value = answer[lead.end() if lead else 0 :].strip().rstrip(".!")
    if not value or value.count(" ") > 5 or "?" in value or "\n" in value or _EVASION.match(value) or parse(value):
        return ""
    return value


def as_statement(question: str, answer: str) -> str:
    """The statement that a bare answer to a question about the user makes, or else `answer` itself."""
    asked = question.rstrip()[-160:].replace("’", "'")
    first, stop, rest = answer.partition(". ")
    if not asked.endswith("?") or not (value := bare(first)):
        return answer
    hedge = _HEDGE.match(value)
    for pattern, statement in _STEMS:
        if (found := pattern.search(asked)) and found.end() == len(asked):
            said = value[hedge.end() :] if hedge else value
            said = said[0].lower() + said[1:] if said.startswith(("A ", "An ", "The ")) else said
            return (
                ("Maybe " if hedge else "") + statement.replace("{}", "{0}").format(said, *found.groups()) + stop + rest
            )
    return answer
