"""The scores of several policies on the same tasks, side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from threadkeep.env.episode import VERSION
from threadkeep.env.evaluation import EpisodeResult, Mapper, Spec, evaluate
from threadkeep.env.task import DIFFICULTIES

_PARTS = ("recall", "consistency", "trustworthiness", "compactness")


class Scoreboard:
    def __init__(self, policies: Sequence[str], specs: Sequence[Spec], mapper: Mapper = map) -> None:
        self.results = {policy: evaluate(policy, specs, mapper) for policy in dict.fromkeys(policies)}
        self._episodes = len(specs)

    def to_dict(self) -> dict[str, Any]:
        policies = {
            policy: _means(results) | {"verdicts": _verdicts(results), "episodes": list(map(asdict, results))}
            for policy, results in self.results.items()
        }
        return {"version": VERSION, "hints": False, "policies": policies}

    def __str__(self) -> str:
        rows = {policy: _means(results) for policy, results in self.results.items()}
        first, width = next(iter(rows)), max(len("policy"), *map(len, rows))
        lines = ["policy".ljust(width) + "".join(f"  {name:>6}" for name in rows[first])]
        for policy, means in rows.items():
            cells = (f"  {mean:{max(6, len(name))}.{0 if name == 'tokens' else 3}f}" for name, mean in means.items())
            lines.append(policy.ljust(width) + "".join(cells))
        answers = ", ".join(f"{number} {verdict}" for verdict, number in _verdicts(self.results[first]).items())
        note = f"Episodes: {self._episodes:,}, without hints, in version {VERSION}. Answers of {first}: {answers}."
        return "\n".join([*lines, "", note])


def _means(results: Sequence[EpisodeResult]) -> dict[str, float]:
    by_difficulty = {level: [r.score for r in results if r.difficulty == level] for level in DIFFICULTIES}
    columns: dict[str, Sequence[float]] = {
        "score": [result.score for result in results],
        **by_difficulty,
        **{part: [result.parts[part] for result in results] for part in _PARTS},
        "tokens": [result.tokens for result in results],
    }
    return {name: round(fmean(values), 6) for name, values in columns.items() if values}


def _verdicts(results: Sequence[EpisodeResult]) -> dict[str, int]:
    return dict(sum((Counter(result.verdicts) for result in results), Counter[str]()).most_common())
