"""Notices a user who changes the goal, and the reason that they give."""

from __future__ import annotations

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
_GOALS = ("goal", "objective", "priority", "plan", "focus")
SIGNS = (
    *("pivot", "pivoting", "pivoted"),
    *("change of", "change course", "change direction", "the goal", "our goal", "our focus", "the focus"),
    *(f"new {goal}" for goal in (*_GOALS, "task", "direction")),
    *(f"{goal} {verb}" for goal in _GOALS for verb in ("is", "has", "changes")),
    *(f"{verb} {goal}" for verb in ("shift", "shifting", "switch", "switching") for goal in ("focus", "goal")),
    *(f"{verb} {word}" for verb in ("forget", "drop", "scrap", "abandon") for word in ("about", "the", "that", "our")),
)
"""Each change of goal holds one of these words or pairs of words."""
_REASON = re.compile(r"\b(?:because|since|due to|given that|now that|as a result of)\b\s*(.+)", re.IGNORECASE)
_DOUBT = re.compile(
    r"\?\s*$|\b(?:if|maybe|might|no|not|never|sometimes|often|usually|tend)\b[^,.:;]{0,30}$|n['’]t $", re.IGNORECASE
)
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
