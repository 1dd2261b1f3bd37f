"""A small convolutional network over a sentence's words. Training runs this same forward pass."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threadkeep.embeddings import Vectors
from threadkeep.embeddings.protocol import products

WINDOW = 3


class Network(NamedTuple):
    """The weights, in the order of their use."""

    project: Vectors  # from a word's description to its vector
    known: Vectors  # added for words that were common in training; row 0 is for all others
    edges: Vectors  # the vectors before the first word and after the last
    filters: Vectors
    filter_bias: Vectors
    hidden: Vectors
    hidden_bias: Vectors
    output: Vectors
    output_bias: Vectors


class Pass(NamedTuple):
    """What each layer gave, for a batch of sentences."""

    windows: Vectors
    responses: Vectors
    pooled: Vectors
    hidden: Vectors
    logits: Vectors


def forward(net: Network, vectors: Vectors, lengths: NDArray[np.intp], keep: Vectors | None = None) -> Pass:
    """Run sentences given as word vectors of shape (word, sentence, size), padded at the end.

    `keep` scales the pooled features, for dropout in training.
    """
    longest, count, size = vectors.shape
    framed = np.zeros((longest + 2, count, size), np.float32)
    framed[0], framed[1:-1] = net.edges[0], vectors
    framed[lengths + 1, np.arange(count)] = net.edges[1]
    windows = np.concatenate([framed[n : n + longest] for n in range(WINDOW)], axis=2)
    responses = products(windows.reshape(longest * count, -1), net.filters.T).reshape(longest, count, -1)
    responses += net.filter_bias
    np.maximum(responses, 0, out=responses)
    responses[np.arange(longest)[:, None] >= lengths] = 0
    # The strongest response finds a cue anywhere; the mean notices how much of the sentence is something else.
    pooled = np.hstack([responses.max(axis=0), responses.sum(axis=0) / lengths[:, None].astype(np.float32)])
    if keep is not None:
        pooled *= keep
    hidden = np.maximum(products(pooled, net.hidden.T) + net.hidden_bias, 0)
    return Pass(windows, responses, pooled, hidden, products(hidden, net.output.T) + net.output_bias)
