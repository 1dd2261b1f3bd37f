"""A causal language model with a LoRA adapter: loading, saving and greedy replies."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants as hub
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from threadkeep.env.training.lines import may_write
from threadkeep.env.training.settings import check_device
from threadkeep.errors import UsageError

MAX_REPLY = 40
"""In tokens: enough for two lines."""
_RANK = 16
_BATCH = {"cpu": 32, "cuda": 256}


class LanguageModel:
    def __init__(self, network: Any, tokenizer: Any, device: str) -> None:
        self.network, self.tokenizer, self.device = network.to(device).eval(), tokenizer, device
        self._lock = threading.Lock()

    @classmethod
    def fresh(cls, name: str, device: str) -> LanguageModel:
        """With a new adapter, which changes nothing yet."""
        device = _device(device)
        with _loading(name):
            base, tokenizer = _base(name)
            # Gradients stop at the lowest adapted layer, which spares a third of the backward pass.
            layers = base.config.num_hidden_layers
            adapted = [
                path
                for path, module in base.named_modules()
                if type(module).__name__ in ("Linear", "Conv1D")
                and any(part.isdigit() and int(part) >= layers // 3 for part in path.split("."))
            ]
            config = LoraConfig(task_type="CAUSAL_LM", r=_RANK, lora_alpha=2 * _RANK, target_modules=adapted)
            return cls(get_peft_model(base, config), tokenizer, device)

    @classmethod
    def saved(cls, folder: Path, device: str) -> LanguageModel:
        device = _device(device)
        with _loading(str(folder)):
            base, tokenizer = _base(PeftConfig.from_pretrained(str(folder)).base_model_name_or_path)
            return cls(PeftModel.from_pretrained(base, str(folder), is_trainable=True), tokenizer, device)

    def merged(self) -> LanguageModel:
        """With the adapter folded into the weights: quicker, and no longer trainable."""
        return LanguageModel(self.network.merge_and_unload(), self.tokenizer, self.device)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(str(folder), save_embedding_layers=False)

    def write(self, prompts: Sequence[str]) -> list[str]:
        """The greedy reply to each prompt. Prompts of like length share a batch, since padding costs as words do."""
        if not prompts:
            return []
        with self._lock, torch.no_grad():
            self.network.eval()
            encoded = self.tokenizer(list(prompts))["input_ids"]
            order, size = sorted(range(len(prompts)), key=lambda n: len(encoded[n])), _BATCH[self.device]
            replies: dict[int, str] = {}
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                replies.update(zip(batch, self._greedy([encoded[n] for n in batch]), strict=True))
        return [replies[n] for n in range(len(prompts))]

    def padded(self, rows: Sequence[Sequence[int]], side: str) -> tuple[Any, Any]:
        """The token ids and the attention mask."""
        batch = self.tokenizer.pad({"input_ids": rows}, padding_side=side, return_tensors="pt").to(self.device)
        return batch["input_ids"], batch["attention_mask"]

    def _greedy(self, rows: Sequence[Sequence[int]]) -> list[str]:
        """Unlike `generate`, this drops a finished row from the batch. Most finish after one token."""
        ids, mask = self.padded(rows, "left")
        replies, cache = [list[int]() for _ in rows], None
        running = replies
        for _ in range(MAX_REPLY):
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": positions, "cache": cache}
            result = self.network(**inputs, use_cache=True, logits_to_keep=1)  # A Trainer turns the default off.
            ids, cache, going = result.logits[:, -1:].argmax(-1), result.cache, []
            for n, token in enumerate(ids[:, 0].tolist()):
                if token != self.tokenizer.eos_token_id:
                    running[n].append(token)
                    going += [n] if may_write(self._text(running[n])) else []
            if not going:
                return list(map(self._text, replies))
            if len(going) < len(running):
                kept = torch.tensor(going, device=self.device)
                cache.batch_select_indices(kept)
                ids, mask, running = ids[kept], mask[kept], [running[n] for n in going]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
        # A line that ran out of room may end in half a value.
        return [self._text(r).rpartition("\n")[0] if r in running else self._text(r) for r in replies]

    def _text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def _base(name: str) -> tuple[Any, Any]:
    # The libraries read the variable when first imported, which may have been before us.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    hub.HF_HUB_DISABLE_TELEMETRY = True
    logging.disable_progress_bar()
    name = str(Path(name).resolve()) if Path(name).is_dir() else name  # The adapter records it.
    tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    # By default transformers fetches compiled kernels from the Hub for a GPU.
    return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, use_kernels=False), tokenizer


def _device(name: str) -> str:
    check_device(name)
    if name == "cuda" and not torch.cuda.is_available():
        raise UsageError("The device is cuda, but torch finds no GPU. Use cpu, or install a CUDA build of torch.")
    return name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def _loading(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise UsageError(f"Cannot load the model {what!r:.200}: {error!s:.400}") from error
