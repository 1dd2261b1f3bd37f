"""Gradient steps that make replies more or less likely. Both stages of training are made of these."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from threadkeep.env.training.model import LanguageModel, Tokens

_PACKED = {"cpu": 384, "cuda": 4096}
"""Tokens in one pass. Attention costs the square of it."""


class Lesson(NamedTuple):
    prompt: Tokens
    weights: dict[Tokens, float]
    """For each reply. A negative one makes it less likely."""

    @property
    def size(self) -> int:
        return len(self.prompt) + sum(map(len, self.weights))


class Learner:
    """The rate rises over the first twentieth of `steps`, and then falls in a straight line."""

    def __init__(self, model: LanguageModel, rate: float, steps: int) -> None:
        self.model, self.steps, self.done, self._rate = model, steps, 0, rate
        self._weights = [weight for weight in model.network.parameters() if weight.requires_grad]
        self._optimizer = torch.optim.AdamW(self._weights, weight_decay=0, fused=True)

    def step(self, lessons: Sequence[Lesson]) -> float:
        """Returns the loss: the weighted sum of the replies' negative log likelihoods."""
        self.model.network.train()
        total = 0.0
        for pack in _packs(lessons, _PACKED[self.model.device]):
            loss = loss_of(self.model, pack)
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        share = min((self.done + 1) / (self.steps // 20 + 1), 1 - self.done / self.steps)
        self._optimizer.param_groups[0]["lr"] = self._rate * share
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.done += 1
        return total

    def state(self) -> dict[str, Any]:
        return {"done": self.done, "optimizer": self._optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.done = state["done"]
        self._optimizer.load_state_dict(state["optimizer"])


def _packs(lessons: Sequence[Lesson], most: int) -> Iterator[list[Lesson]]:
    pack: list[Lesson] = []
    for lesson in lessons:
        if pack and sum(each.size for each in pack) + lesson.size > most:
            yield pack
            pack = []
        pack.append(lesson)
    if pack:
        yield pack


def loss_of(model: LanguageModel, lessons: Sequence[Lesson]) -> Any:
    """All in one row with no padding, where a prompt stands once and each reply sees only itself and its prompt."""
    row: list[tuple[int, int, int, int]] = []  # a token, its position, and where its prompt and its own part start
    asked: list[tuple[int, int, float]] = []  # a place in the row, the token that is to follow, and its weight
    for prompt, weights in lessons:
        start = len(row)
        row += [(token, n, start, start) for n, token in enumerate(prompt)]
        for reply, weight in weights.items():
            own = len(row)
            row += [(token, n, start, own) for n, token in enumerate(reply[:-1], len(prompt))]
            places = [start + len(prompt) - 1, *range(own, len(row))]
            asked += [(place, token, weight) for place, token in zip(places, reply, strict=True)]
    ids, positions, prompts, parts = torch.tensor(row, device=model.device).T
    sources, targets, shares = (torch.tensor(column, device=model.device) for column in zip(*asked, strict=True))
    seen = ((parts == parts[:, None]) | (parts == prompts[:, None])).tril()
    mask = torch.where(seen, 0.0, torch.finfo().min)[None, None]
    inputs = {"input_ids": ids[None], "position_ids": positions[None], "attention_mask": mask}
    logits = model.network(**inputs, use_cache=False, logits_to_keep=sources).logits[0]
    return (torch.nn.functional.cross_entropy(logits, targets, reduction="none") * shares).sum()
