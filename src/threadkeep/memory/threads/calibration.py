"""Corrects our counts by what the provider reports, within bounds, since some servers report nonsense."""

_LEAST_TOKENS = 50  # below this, framing outweighs the text
_BELIEVABLE = (0.3, 3.0)
_LOWEST, _HIGHEST = 0.6, 2.0
_MARGIN = 1.05


def calibrated(factor: float, counted: int, reported: object, *, exact: bool) -> float:
    """The new factor, after a request that we `counted` with the old one.

    It rises at once and falls slowly, since counting low is the worse mistake. An exact tokenizer is never
    corrected downwards: a lower figure then means that the server cut the prompt or left its cache out.
    """
    if not isinstance(reported, int) or counted < _LEAST_TOKENS:
        return factor
    seen = factor * reported / counted
    if not _BELIEVABLE[0] <= seen <= _BELIEVABLE[1]:
        return factor
    seen *= 1 if exact else _MARGIN
    return round(min(_HIGHEST, max(1.0 if exact else _LOWEST, seen, (factor + seen) / 2)), 3)
