"""Train the rule classifier and write its weights into the package. Needs only threadkeep's own dependencies."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import corpus
import numpy as np
from corpus import Example

from threadkeep.extract import rules
from threadkeep.extract.rules.classifier import Classifier, tagged
from threadkeep.extract.rules.form import form_of
from threadkeep.extract.rules.network import WINDOW, Network, forward
from threadkeep.extract.rules.words import describe, words

NETWORKS, EPOCHS, BATCH = 5, 12, 32
SIZE, FILTERS, HIDDEN = 32, 96, 32
RATE, DECAY, DROPOUT, SMOOTHING = 4e-3, 0.1, 0.3, 0.02
GENERATED = 3_500  # sentences from the grammar, new in each epoch
SCRAMBLED = 500
DOCUMENTED = 1_000  # sentences from docstrings, new in each epoch
BLANK = 0.1  # How often a word loses its classes too, so that no single cue is relied on.
COMMON = 25  # Words seen this often get a vector of their own.
FORGET = 0.25  # How often a word's identity or meaning is hidden, which forces the network to use structure.
STATIC = 256  # The leading columns of a word's description, which come from the static embeddings.


def row(sentence: str) -> list[str]:
    said = words(sentence)
    return tagged(said, form_of(said))


def train(examples: list[Example], networks: int = NETWORKS) -> Classifier:
    counts = Counter(word for example in examples for word in row(example.text))
    known = {word: n for n, word in enumerate(sorted(word for word in counts if counts[word] >= COMMON), 1)}
    return Classifier(known, [_fit(examples, known, seed) for seed in range(networks)])


def _fit(examples: list[Example], known: dict[str, int], seed: int) -> Network:
    chance, noise = random.Random(seed), np.random.default_rng(seed)
    batches = list(_batches(examples, chance))
    index = {word: n for n, word in enumerate(sorted({w for rows, _ in batches for said in rows for w in said}))}
    described, identity = describe(list(index)), np.array([known.get(word, 0) for word in index])

    net = _initial(described.shape[1], len(known) + 1, noise)
    means, squares = [np.zeros_like(w) for w in net], [np.zeros_like(w) for w in net]
    for step, (rows, labels) in enumerate(batches, 1):
        lengths = np.array([len(said) for said in rows])
        ids = np.array([[index[word] for word in said] + [0] * (lengths.max() - len(said)) for said in rows]).T
        inputs = described[ids]
        inputs[noise.random(ids.shape) < FORGET, :STATIC] = 0
        named = identity[ids] * (noise.random(ids.shape) > FORGET)
        inputs[noise.random(ids.shape) < BLANK, STATIC:] = 0
        keep = ((noise.random((len(rows), 2 * FILTERS)) > DROPOUT) / (1 - DROPOUT)).astype(np.float32)
        gradients = _gradients(net, inputs, named, lengths, labels, keep)
        rate = RATE * min(step / 100, 1 - step / len(batches))
        for weights, gradient, mean, square in zip(net, gradients, means, squares, strict=True):  # AdamW
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weights -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6) + DECAY * weights)
    return net


def _batches(examples: list[Example], chance: random.Random) -> Iterator[tuple[list[list[str]], np.ndarray]]:
    remarks = [example.text for example in examples if example.source == "others-background"]
    for _ in range(EPOCHS):
        shuffled = examples + corpus.generated(GENERATED, chance) + corpus.scrambled(examples, SCRAMBLED, chance)
        shuffled += corpus.documented(DOCUMENTED, chance)
        chance.shuffle(shuffled)
        for start in range(0, len(shuffled), BATCH):
            some = shuffled[start : start + BATCH]
            rows = [row(corpus.vary(example, remarks, chance)) for example in some]
            yield rows, np.array([(example.rule, example.revises) for example in some], np.float32)


def _initial(columns: int, known: int, noise: np.random.Generator) -> Network:
    def normal(scale: float, *shape: int) -> np.ndarray:
        return noise.normal(0, scale, shape).astype(np.float32)

    project = np.vstack([normal(0.03, STATIC, SIZE), normal(0.3, columns - STATIC, SIZE)])
    return Network(
        *(project, normal(0.03, known, SIZE), normal(0.3, 2, SIZE)),
        *(normal(0.1, WINDOW * SIZE, FILTERS), normal(0, FILTERS)),
        *(normal(0.1, 2 * FILTERS, HIDDEN), normal(0, HIDDEN)),
        *(normal(0.1, HIDDEN, 2), normal(0, 2)),
    )


def _gradients(
    net: Network, inputs: np.ndarray, named: np.ndarray, lengths: np.ndarray, labels: np.ndarray, keep: np.ndarray
) -> Network:
    """Back-propagate the cross-entropy through `forward`."""
    longest, count = named.shape
    inputs = inputs.reshape(longest * count, -1)
    seen = forward(net, (inputs @ net.project).reshape(longest, count, -1) + net.known[named], lengths, keep)
    logits = (1 / (1 + np.exp(-seen.logits)) - (labels * (1 - SMOOTHING) + SMOOTHING / 10)) / count
    hidden = logits @ net.output.T * (seen.hidden > 0)
    pooled = hidden @ net.hidden.T * keep
    responses = (seen.responses == seen.responses.max(axis=0)) * pooled[:, :FILTERS]
    responses += pooled[:, FILTERS:] / lengths[:, None].astype(np.float32)
    responses = (responses * (seen.responses > 0)).reshape(longest * count, -1)
    windows = (responses @ net.filters.T).reshape(longest, count, WINDOW, SIZE)
    framed = np.zeros((longest + 2, count, SIZE), np.float32)
    for n in range(WINDOW):
        framed[n : n + longest] += windows[:, :, n]
    edges = np.stack([framed[0].sum(axis=0), framed[lengths + 1, np.arange(count)].sum(axis=0)])
    framed[lengths + 1, np.arange(count)] = 0
    vectors = framed[1:-1].reshape(longest * count, SIZE)
    known = np.zeros_like(net.known)
    np.add.at(known, named.ravel(), vectors)
    return Network(
        *(inputs.T @ vectors, known, edges),
        *(seen.windows.reshape(longest * count, -1).T @ responses, responses.sum(axis=0)),
        *(seen.pooled.T @ hidden, hidden.sum(axis=0)),
        *(seen.hidden.T @ logits, logits.sum(axis=0)),
    )


def save(classifier: Classifier, path: Path) -> None:
    """Store each layer of all the networks as bytes, with the size of one step."""
    arrays = {"words": np.frombuffer("\n".join(classifier.known).encode(), np.uint8)}
    for name, layers in zip(Network._fields, zip(*classifier.networks, strict=True), strict=True):
        step = np.abs(layers).max() / np.float32(127)
        arrays |= {name: np.round(np.stack(layers) / step).astype(np.int8), f"{name}_step": step}
    np.savez_compressed(path, **arrays)


if __name__ == "__main__":
    target = Path(rules.__file__).with_name("weights.npz")
    save(train(corpus.examples(corpus.DATA)), target)
    print(f"Wrote {target.stat().st_size:,} bytes to {target}")
