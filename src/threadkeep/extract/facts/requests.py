"""What takes a whole sentence to see: a standing request about form, something ruled out, or a bare suggestion."""

import re
from collections.abc import Iterator

from threadkeep.extract.facts.claim import SELF, Claim
from threadkeep.extract.facts.grammar import parse_openly
from threadkeep.extract.facts.markers import doubts
from threadkeep.extract.facts.statements import FORM, RECURS
from threadkeep.extract.facts.values import complement, kind_of
from threadkeep.extract.facts.words import WORDS, any_of, tokens

_BIDS = r"(?:^|, |please |always |(?P<never>never |do not (?:ever )?))"
_REQUEST = re.compile(rf"{_BIDS}(?P<verb>{any_of('presents')}) (?:to me )?(?P<rest>.+)", re.IGNORECASE)
_STANDING = re.compile(
    r"""\b(?:always|never|not\ ever)\b | from\ now\ on | going\ forward | in\ (?:the\ )?future\b
      | by\ default | \b(?:any|every)thing\ you | \b(?:with|for)\ me\b | ^(?:please\ )?give\ (?:me\ )?\w+s\ in\x20
      | when(?:ever)?\ you | (?:in|for|keep)\ (?:all\ (?:of\ )?(?:my|our|your)|every)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_HABIT = re.compile(r"\b(?:I|we|you|they|s?he) (?:(?!to )\w+ )?(?:always|never|do not) $", re.IGNORECASE)
_RULED_OUT = re.compile(
    rf"(?:[Pp]lease )?[Nn]o ((?:[a-z]+ ){{1,2}}?(?:on |at |in the |(?=before|after)))"
    rf"((?=.*{RECURS}|before|after)[^,]+)"
)
_MANNER = re.compile(r"[Kk]eep (?:your |the |all )?(answers|replies|responses|explanations) (?!to |in |under )(\w+)")
_FLOATED = re.compile(r"(?:maybe|perhaps|possibly|probably) ([^,?]+?)(?= if |[,?]|$)", re.IGNORECASE)


def claims(said: str, message: str) -> Iterator[Claim]:
    asked = None if WORDS["presents"].isdisjoint(tokens(said)) else _REQUEST.search(said)
    if asked and _STANDING.search(said) and not _HABIT.search(said, 0, asked.start("verb")):
        form = FORM.match(asked["rest"]) if asked["verb"].lower() != "use" and not asked["never"] else None
        link, value = complement(asked["rest"][form.end() if form else 0 :])
        predicate = "avoids" if asked["never"] else f"prefers {form[1]}{link}" if form else "prefers"
        if value:
            yield Claim(SELF, predicate, value, "preference", many=not form, fallback=True)
    elif manner := _MANNER.search(said):
        yield Claim(SELF, f"prefers {manner[1]}", manner[2], "preference", fallback=True)
    elif ruled := _RULED_OUT.match(said):
        yield Claim(
            SELF,
            f"has no {ruled[1].strip()}",
            " ".join(ruled[2].split()[:2]).removesuffix(" please"),
            "constraint",
            fallback=True,
        )
    elif (
        (idea := _FLOATED.match(said))
        and (doubts(said) or doubts(message) or " if " in said)
        and not parse_openly(idea[1])
    ):
        link, value = complement(idea[1])
        predicate = kind_of(value) if kind_of(value) in ("date", "time") else f"might be {link}".strip()
        if value:
            purpose = re.search(r" (?:for|as) (?:the|our|my) (.+)", idea[1])
            yield Claim(
                purpose[1] if purpose else "idea", predicate, value, "plan", many=True, tentative=True, fallback=True
            )
