"""Set phrases whose grammatical subject is not the one that the fact is about."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.claim import SELF, TEAM, Claim
from threadkeep.extract.facts.clause import Clause
from threadkeep.extract.facts.readers import READERS

_BY_CHANNEL = ("you|", r"me (?:by|via|on|through|over) (?!\S*[@\d]|\w+day)", "words", SELF, "contact by")
# For each verb: the subject, the words before the value, its reader, and the claim's subject and predicate.
_IDIOMS = {
    "be": [
        ("it|this", r"(?=\w+,? (?:by the way|btw|here|again)$)", "person", SELF, "name"),
        ("the name", "", "person", SELF, "name"),
        ("today|yesterday|it", r"my first (?:day|week) at ", "company", SELF, "works at"),
        ("there", r"(?=\S+ (?:people|engineers|developers|of us)\b)", "amount", TEAM, "number of people"),
    ],
    "reach": [("you|", r"me (?:at|on) ", "code", SELF, "contact"), _BY_CHANNEL],
    "contact": [_BY_CHANNEL],
    "forget": [("", r"(?:what|everything) I (?:said|told you) about ", "phrase", SELF, "*")],
}


def claims(clause: Clause) -> Iterator[Claim]:
    if clause.verb not in _IDIOMS or clause.subject == "I" or clause.negated or clause.unreal or clause.bygone:
        return
    for subject, lead, reader, about, predicate in _IDIOMS.get(clause.verb, ()):
        found = re.fullmatch(subject, clause.subject, re.IGNORECASE) and re.match(lead, clause.rest)
        if found and (value := READERS[reader](clause.rest[found.end() :])):
            yield Claim(about, predicate, value, denied=predicate == "*", tentative=clause.hedged)
