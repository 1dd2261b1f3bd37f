"""A cheap test that spares most sentences from being parsed."""

import re

from threadkeep.extract.facts.grammar import VERBS
from threadkeep.extract.facts.words import PEOPLE, WORDS

# Values of these classes are written in lower case. Any other value has a capital or a digit, or follows a cue.
_VALUES = """pet possession trait diet marital condition ailment body drug pastime event attribute software
    number gadget vehicle race cue"""
_NOUNS = PEOPLE.union(*(WORDS[name] for name in _VALUES.split())) - {"one", "go", "time", "type", "best", "go-to"}
_CUES = frozenset(
    {part for noun in _NOUNS for form in (noun, f"{noun}s") for part in [re.split(r"[ '-]", form)[0]]}
    | {form for form, (verb, _) in VERBS.items() if verb in WORDS["telling verb"]}
) - {"go", "one", "back", "check", "all", "self", "co", "e", "low", "time", "right"}
_NAME_OR_NUMBER = re.compile(r"[A-HJ-Z\d]|I[^ ']")
_IDENTITY = re.compile(
    r"(?:'m| am|'ve been| have been) (?:\w+ )?(?:an?|on|into|off) |\bI (?:really |also |just )?like "
)


def may_inform(sentence: str, tokens: list[str]) -> bool:
    """False if no frame could find a value in `sentence`, whose lower-cased words are `tokens`."""
    return (
        not _CUES.isdisjoint(tokens)
        or len(tokens) < 7
        or sentence[0].islower()
        or bool(_NAME_OR_NUMBER.search(sentence, 1) or _IDENTITY.search(sentence))
    )
