"""Keep errands out of memory: "I need to cancel my order from Acme" is for now, and says little that will hold."""

import re

from threadkeep.extract.facts.claim import IS, Claim

_ERRAND = re.compile(
    r"""\b(?: (?:like|love|want|need|have|looking|hoping|trying)\ to | please | (?:can|could|would)\ (?:you|we|i) )
        \ (?:(?:also|just|please|help\ me|go\ ahead\ and)\ )*
        (?: change | modify | adjust | amend | update | upgrade | downgrade | cancel | refund | return | exchange | add
          | remove | delete | proceed | switch | keep | fix | run | check | get\ a\ refund )\b
      | \blet'?s\ (?:proceed|go\ ahead|update|fix|run|check)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z].*[A-Z])[A-Z\d]{5,}")
_PLACES = ("destination", "place", "hotel", "lives in")


def without_errands(found: list[Claim]) -> list[Claim]:
    """What an errand mentions may amend a fact, but it starts none unless a frame is sure of it."""
    for claim in found:
        loose = claim.spotted or claim.fallback or claim.type in ("plan", "goal", "decision") or claim.predicate == IS
        if loose and not claim.denied and _ERRAND.search(claim.sentence.replace("’", "'")):
            claim.only_amends = True
    return [claim for claim in found if not (claim.predicate in _PLACES and _CODE.fullmatch(claim.value))]
