"""What must hold of any result."""

import json

from support import provider

from threadkeep import compact

BUDGETS = (60, 150, 250, 400, 600, 900, 5000)


def kept(fit, request, budget):
    """Calls `fit(request)`. The input is unchanged, and the result fits and is valid."""
    before = json.dumps(request)
    result = fit(request)
    assert json.dumps(request) == before
    report = result.report
    assert str(report)
    if any("provider's server" in note for note in report.notes):
        return result
    again = compact(json.loads(json.dumps(result.request)), 10**9, format=report.format).report
    assert not again.repairs, again.repairs
    assert again.tokens_before <= budget, (again.tokens_before, budget)
    # A thread reports a repair only until it has compacted the repaired messages.
    if _accepted(request, report.format) and not compact(request, 10**9).report.repairs:
        provider.check(result.request, report.format)
    return result


def _accepted(request, format):
    try:
        provider.check(request, format)
    except (AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return False
    return True
