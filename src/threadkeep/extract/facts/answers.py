"""Complete a bare answer from the question before it: "Porto." after "Where do you live?"."""

import re

from threadkeep.extract.facts.grammar import parse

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
        (r"where are you (?:going|travell?ing|flying|headed)[\w ]{0,12}", "I am going to {}"),
        (r"(?:any (?:food )?allergies|are you allergic to anything|what are you allergic to)", "I am allergic to {}"),
        (r"how many (\w+) do you have", "I have {} {1}"),
        (r"wh\w+ (?:\w+ ){0,2}do you (drive|use|prefer|speak|play|study)", "I {1} {}"),
        (r"(?:what|when|who|how much)(?: \w+)?(?:'s| is| are) your ([\w' -]{2,40})", "My {1} is {}"),
        (r"(?:when|what time|what day|what|how much)(?:'s| is) the ([\w' -]{2,40})", "The {1} is {}"),
        (r"where(?:'s| is) (the|your) ([\w' -]{2,40})", "The {2} is in {}"),
    ]
]
_LEAD = re.compile(
    r"(?:(?:oh|um|well|sure|yes|yeah),? )*(?:it'?s |it is |that'?s |in |at |for |to |from )?", re.IGNORECASE
)
_EVASION = re.compile(
    r"(?:no|nope|none|not|nothing|why|what|never|dunno|idk|guess|skip|pass|later|sorry|thanks|hm+|yes)\b", re.I
)
_HEDGE = re.compile(r"(?:maybe|probably|possibly|perhaps),? ", re.IGNORECASE)


def as_statement(question: str, answer: str) -> str:
    """The statement that `answer` makes, or `answer` itself if it is no bare reply to the last question asked."""
    asked = question.rstrip()[-160:].replace("’", "'")
    lead = _LEAD.match(answer) if asked.endswith("?") else None
    value = answer[lead.end() :].strip().rstrip(".!") if lead else ""
    if not value or value.count(" ") > 5 or "?" in value or "\n" in value or _EVASION.match(value) or parse(value):
        return answer
    hedge = _HEDGE.match(value)
    for pattern, statement in _STEMS:
        if (found := pattern.search(asked)) and found.end() == len(asked):
            said = value[hedge.end() :] if hedge else value
            said = said[0].lower() + said[1:] if said.startswith(("A ", "An ", "The ")) else said
            return ("Maybe " if hedge else "") + statement.replace("{}", "{0}").format(said, *found.groups())
    return answer
