"""Steps a second of the environment, in process on one core: python benchmarks/env.py

Actions are recorded first, so that the policy's time is not counted. Resets are. It exits with 1 if a row of the
in-process API is below the target.
"""

import json
import sys
import time

from threadkeep.env import Episode, ExtractorPolicy, Oracle, suite, transitions

TARGET = 5000
REPEATS = 3


def recorded(policy, specs):
    tasks = ((spec, spec.task()) for spec in specs)
    return [(spec, [action for _, action, _ in transitions(policy(task), Episode(task))]) for spec, task in tasks]


def rate(episodes, *, as_json):
    steps, start = 0, time.process_time()
    for spec, actions in episodes:
        episode = Episode(spec.task())
        for action in actions:
            step = episode.step(action)
            if as_json:
                json.dumps(step.observation.to_dict())
        steps += len(actions)
    return steps / (time.process_time() - start)


def main():
    fixed, generated = suite("fixed") * 10, suite("train", 300)
    rows = [
        ("fixed tasks, oracle's actions", recorded(Oracle, fixed), False),
        ("fixed tasks, extractor's actions", recorded(lambda task: ExtractorPolicy(), fixed), False),
        ("a task generated at each reset, oracle's actions", recorded(Oracle, generated), False),
        ("fixed tasks, each observation also as JSON", recorded(Oracle, fixed), True),
    ]
    slow = False
    for name, episodes, as_json in rows:
        best = max(rate(episodes, as_json=as_json) for _ in range(REPEATS))
        slow |= best < TARGET and not as_json
        print(f"{best:8,.0f} steps a CPU second  {name}")
    sys.exit(slow)


if __name__ == "__main__":
    main()
