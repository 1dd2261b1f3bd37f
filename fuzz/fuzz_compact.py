"""Requests in the three formats, through `compact`."""

import engine
import promises
import seeds

from threadkeep import compact

_STRATEGIES = ("keep",) * 6 + ("truncate", "mask", "summary", "codex", "checkpoint", "hierarchical")


def check(request, random):
    budget, strategy = random.choice(promises.BUDGETS), random.choice(_STRATEGIES)
    with engine.refusals():
        promises.kept(lambda given: compact(given, budget, strategy=strategy), request, budget)


if __name__ == "__main__":
    engine.run(check, list(seeds.requests()), ["threadkeep.wire", "threadkeep.tokens", "threadkeep.extract.actions"])
