"""Supervised training on the oracle's replies."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

import torch
from transformers import get_linear_schedule_with_warmup

from threadkeep.env.training.model import LanguageModel
from threadkeep.env.training.play import Example

BATCH = 8
_GROUP = 4
_RATE = 1e-3


class _Row(NamedTuple):
    tokens: list[int]
    reply_at: int


def warm_up(model: LanguageModel, examples: Sequence[Example], seed: int, report: Callable[[float], None]) -> None:
    """One pass over the examples. `report` gets each step's loss for each example."""
    batches = _batches([_row(model.tokenizer, example) for example in examples], Random(seed))
    weights = [weight for weight in model.network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=_RATE, weight_decay=0, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    model.network.train()
    for batch in batches:
        total = 0.0
        for group in batch:
            loss = _loss(model, group) / sum(map(len, batch))
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        report(total)


def _row(tokenizer: Any, example: Example) -> _Row:
    prompt = tokenizer(example.prompt)["input_ids"]
    reply = tokenizer(example.reply, add_special_tokens=False)["input_ids"]
    return _Row([*prompt, *reply, tokenizer.eos_token_id], len(prompt))


def _batches(rows: Sequence[_Row], random: Random) -> list[list[list[_Row]]]:
    """Groups of like length have little padding. A batch takes two, since the short rows all have the same reply."""
    ordered = sorted(rows, key=lambda row: len(row.tokens))
    groups = [ordered[start : start + _GROUP] for start in range(0, len(ordered), _GROUP)]
    random.shuffle(groups)
    return [groups[start : start + BATCH // _GROUP] for start in range(0, len(groups), BATCH // _GROUP)]


def _loss(model: LanguageModel, group: Sequence[_Row]) -> Any:
    """On the replies alone, and only their positions pass through the vocabulary, which is a fifth of the weights."""
    ids, mask = model.padded([row.tokens for row in group], "right")
    starts = torch.tensor([[row.reply_at] for row in group], device=model.device)
    replying = ((torch.arange(ids.shape[1], device=model.device) >= starts) & mask.bool())[:, 1:]
    whole = model.network.get_base_model()
    hidden = whole.base_model(input_ids=ids[:, :-1], use_cache=False).last_hidden_state
    logits = whole.get_output_embeddings()(hidden[replying])
    return torch.nn.functional.cross_entropy(logits, ids[:, 1:][replying], reduction="sum")
