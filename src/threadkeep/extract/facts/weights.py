"""The two small linear models that training/facts/train.py fits. Each is a weight for every named feature."""

from collections.abc import Iterable

from threadkeep.extract.facts.words import data


class Model:
    def __init__(self, name: str) -> None:
        lines = (line.split(" ", 1) for line in data(f"{name}.txt").splitlines())
        self.weights = {feature: float(weight) for weight, feature in lines}

    def score(self, features: Iterable[str]) -> float:
        """The log odds. Above 0 is a yes."""
        return sum(filter(None, map(self.weights.get, features)))


STATES = Model("states")
"""Whether a value, in its setting, is a fact."""
AMENDS = Model("amends")
"""Whether a new value replaces a known one."""
