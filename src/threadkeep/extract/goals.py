"""Notices a user who changes the goal, calls work off, or agrees to it."""

import re

from threadkeep.extract.sentences import sentences

_PIVOT = re.compile(
    r"""\b(?: change\ of\ (?:plans?|direction|goal) | new\ (?:goal|plan|objective|task|direction|priority)\ ?(?::|is\b)
      | (?:goal|objective|priority|plan|focus)\ (?:is\ now|has\ changed|has\ shifted|changes)
      | (?:we(?:'re|\ are|'ll|\ will|\ need\ to|\ have\ to)|let's|i(?:'m|\ am|\ want\ to)|decided\ to)
        \ (?:pivot|change\ (?:course|direction|the\ goal)|(?:shift|switch)(?:ing)?\ (?:our\ |the\ )?(?:focus|goal))
      | (?:forget|drop|scrap|abandon)\ (?:about\ )?(?:the|that|our)\ [^.!?]{0,80}\binstead\b )""",
    re.VERBOSE | re.IGNORECASE,
)
_REASON = re.compile(r"\b(?:because|since|due to|given that|now that|as a result of)\b\s*(.+)", re.IGNORECASE)
_DOUBT = re.compile(
    r"\?\s*$|\b(?:if|maybe|might|no|not|never|sometimes|often|usually|tend)\b[^,.:;]{0,30}$|n['’]t $", re.IGNORECASE
)
_CALLING_OFF = re.compile(
    r"""(?:^|[,:;]\ |\b(?:let's|please|just|and|actually|can|ok(?:ay)?)\ )
    (?: scrap | scratch | forget(?:\ about)? | never\ ?mind | skip | abandon | cancel | ditch | drop
      | don't\ bother\ with | no\ need\ (?:for|to) | we\ don't\ need
      | olvida | descarta | oublie | laisse\ tomber | vergiss | esque[cç][ea] | 算了 | 取消 | 不用做? )
    (?![a-z]) \s*(?P<what>[^,:;]*)""",
    re.VERBOSE | re.IGNORECASE,
)
_ALL_OF_IT = re.compile(
    r"""(?:all\ (?:of\ )?)?(?:the\ |that\ |this\ |those\ |your\ |our\ |el\ |le\ |den\ |o\ )?
    (?:whole\ |remaining\ |other\ )?(?:plano?|(?:to-?do\ |task\ )?list|to-?dos|tasks|steps|rest)\b
    | (?:all\ (?:of\ )?)?(?:it|that|this|those|them|everything|all|eso|todo|[çc]a|tout|das|alles|isso|tudo|)
      (?:\ (?:all|entirely|for\ now))?\W*(?:$|\ and\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_AGREEING = re.compile(
    r"""\W*(?:please\ )?(?: implement\ (?:the\ |this\ |that\ )?(?:plan|it) | ye[sp] | yeah | ok(?:ay)?
      | sure | lgtm | approved | go\ (?:ahead|for\ it) | do\ it | proceed | (?:looks|sounds)\ (?:good|great)
      | s[ií]m? | oui | ja | 好的? | はい )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_REFUSING = re.compile(r"\W*(?:no|nope|non|nein|não|不要?|いいえ)\b", re.IGNORECASE)
_BARE = 40  # characters of an announcement that leaves the new goal to the next sentence


def goal_change(text: str) -> tuple[str, str] | None:
    """The new goal and the reason, in the user's words. The reason is empty if none was given."""
    if not _PIVOT.search(text := text[:5000]):
        return None
    said = sentences(text)
    for n, sentence in enumerate(said):
        if (pivot := _PIVOT.search(sentence)) and not (
            _DOUBT.search(sentence[: pivot.start()]) or sentence.endswith("?")
        ):
            goal = " ".join(said[n : n + (2 if len(sentence) < _BARE else 1)])
            reasons = (match[1].rstrip(".") for each in said[max(0, n - 1) : n + 3] if (match := _REASON.search(each)))
            return goal, next(reasons, "")
    return None


def calls_off(text: str) -> list[str]:
    """The words for each thing that the user calls off."""
    said = (sentence for sentence in sentences(text[:5000]) if not sentence.endswith(("?", "？")))
    return [match["what"] for sentence in said for match in _CALLING_OFF.finditer(sentence)]


def calls_off_everything(text: str) -> bool:
    return any(map(_ALL_OF_IT.match, calls_off(text))) or bool(goal_change(text))


def verdict(text: str) -> bool | None:
    """Whether the user's reply accepts a proposal or turns it down; None if it does neither, as a question does."""
    if _REFUSING.match(text) or calls_off_everything(text):
        return False
    return True if _AGREEING.match(text) and not text.rstrip().endswith(("?", "？")) else None
