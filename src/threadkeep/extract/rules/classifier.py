"""Score sentences: how likely each is to state a standing rule, and to take back or change one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from threadkeep.embeddings import Vectors
from threadkeep.embeddings.protocol import products
from threadkeep.extract.rules.form import Form
from threadkeep.extract.rules.network import Network, forward
from threadkeep.extract.rules.words import describe

_BATCH = 48
_BLOCK = 20_000  # sentences whose words are held in memory at once
_HOPELESS = -3.5  # Where the first network's logits are all below this, the others are not asked.


@dataclass(frozen=True)
class Classifier:
    """Several networks trained from different seeds, whose logits are averaged."""

    known: dict[str, int]
    networks: Sequence[Network]

    def score(self, sentences: Sequence[list[str]]) -> Vectors:
        """A row for each `tagged` sentence: the chance that it states a rule, and that it revises an earlier one."""
        logits = np.zeros((len(sentences), 2), np.float32)
        for start in range(0, len(sentences), _BLOCK):
            logits[start : start + _BLOCK] = self._logits(sentences[start : start + _BLOCK])
        chances: Vectors = 1 / (1 + np.exp(-logits.clip(-30, 30)))
        return chances

    def _logits(self, rows: Sequence[list[str]]) -> Vectors:
        flat = list(chain.from_iterable(rows))
        index = {word: n for n, word in enumerate(dict.fromkeys(flat))}
        ids = np.fromiter(map(index.__getitem__, flat), np.intp, len(flat))
        lengths = np.fromiter(map(len, rows), np.intp, len(rows))
        starts = np.cumsum(lengths) - lengths
        described = describe(list(index))
        known = np.array([self.known.get(word, 0) for word in index])

        def run(net: Network, chosen: NDArray[np.intp]) -> Vectors:
            table = products(described, net.project.T) + net.known[known]
            logits = np.zeros((len(rows), 2), np.float32)
            for n in range(0, len(chosen), _BATCH):
                batch = chosen[n : n + _BATCH]
                places = starts[batch] + np.arange(lengths[batch[-1]])[:, None]
                logits[batch] = forward(net, table[ids.take(places, mode="clip")], lengths[batch]).logits
            return logits

        shortest_first = np.argsort(lengths)  # so that a batch needs little padding
        logits = run(self.networks[0], shortest_first)
        hopeful = shortest_first[logits[shortest_first].max(axis=1) > _HOPELESS]
        for net in self.networks[1:]:
            logits += run(net, hopeful)
        logits[hopeful] /= len(self.networks)
        return logits


def tagged(said: list[str], form: Form) -> list[str]:
    """What the networks read: a sentence's words, then its form as one more word."""
    return [*said, f"<{form}>"]


@cache
def shipped() -> Classifier:
    """The classifier whose weights are in the package."""
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as saved:
        known = {word: n for n, word in enumerate(saved["words"].tobytes().decode().split("\n"), 1)}
        layers = [saved[name].astype(np.float32) * saved[f"{name}_step"] for name in Network._fields]
    return Classifier(known, [Network(*weights) for weights in zip(*layers, strict=True)])
