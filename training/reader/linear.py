"""Fit the screen: logistic regression on the same sentences as the encoder."""

import numpy as np
import torch
from torch.nn import functional

from examples import Example
from threadkeep.extract.reader.screen import BUCKETS, JUDGED, features

PENALTY = 0.15


def fitted_screen(examples: list[Example]) -> np.ndarray:
    rows = [features(example.sentence) for example in examples]
    places = torch.tensor([(n, feature) for n, row in enumerate(rows) for feature in row]).T
    matrix = torch.sparse_coo_tensor(places, torch.ones(places.shape[1]), (len(rows), BUCKETS), check_invariants=True)
    truth = torch.tensor([[e.states_a_fact, "R" in e.acts, e.states_a_fact or bool(e.acts)] for e in examples]).float()
    known = torch.tensor([[e.facts_known, True, e.facts_known or bool(e.acts)] for e in examples]).float()
    weights = torch.zeros(BUCKETS, len(JUDGED) + 1, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=120, history_size=10, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        misfit = functional.binary_cross_entropy_with_logits(
            torch.sparse.mm(matrix, weights), truth, known, reduction="sum"
        )
        total = misfit + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return weights.detach().numpy().astype(np.float16)
