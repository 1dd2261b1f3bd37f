"""A causal language model with a LoRA adapter: loading, saving, and greedy or sampled replies."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import constants as hub
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from threadkeep.env.training.lines import at_type, may_write
from threadkeep.env.training.settings import check_device
from threadkeep.errors import UsageError

MAX_REPLY = 40
"""In tokens: enough for two lines."""
_RANK = 16
_BATCH = {"cpu": 32, "cuda": 256}

Tokens = tuple[int, ...]


class Reply(NamedTuple):
    text: str
    tokens: Tokens
    times: int
    """How many of the samples it was."""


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

    def prompt(self, text: str) -> Tokens:
        return tuple(self.tokenizer(text)["input_ids"])

    def reply(self, text: str) -> Tokens:
        return (*self.tokenizer(text, add_special_tokens=False)["input_ids"], self.tokenizer.eos_token_id)

    def write(self, prompts: Sequence[str]) -> list[str]:
        """The greedy reply to each prompt."""
        return [reply.text for [reply] in self.sample(prompts, 1)]

    def sample(self, prompts: Sequence[str], times: int) -> list[list[Reply]]:
        """The distinct replies among so many to each prompt. A single one is greedy."""
        with self._lock, torch.no_grad():
            self.network.eval()
            rows, size = list(map(self.prompt, prompts)), _BATCH[self.device]
            order = sorted(range(len(rows)), key=lambda n: len(rows[n]))  # Padding costs as words do.
            replies: dict[int, list[Reply]] = {}
            for start in range(0, len(order), size):
                batch = order[start : start + size]
                replies.update(zip(batch, self._decode([rows[n] for n in batch], times), strict=True))
        return [replies[n] for n in range(len(prompts))]

    def _decode(self, rows: Sequence[Tokens], times: int) -> list[list[Reply]]:
        """Unlike in `generate`, samples share a row until they differ, and a finished row leaves the batch."""
        batch = self.tokenizer.pad({"input_ids": list(map(list, rows))}, return_tensors="pt").to(self.device)
        ids, mask, cache = batch["input_ids"], batch["attention_mask"], None
        finished = [list[Reply]() for _ in rows]
        running = [(replies, Reply("", (), times)) for replies in finished]
        for _ in range(MAX_REPLY):
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": positions, "cache": cache}
            result = self.network(**inputs, use_cache=True, logits_to_keep=1)
            cache, parents, going = result.cache, [], []
            for n, (replies, start) in enumerate(running):
                for reply in self._continued(start, result.logits[n, -1], greedy=times == 1):
                    if reply.tokens[-1] == self.tokenizer.eos_token_id or not may_write(reply.text):
                        replies.append(reply)
                    else:
                        parents.append(n)
                        going.append((replies, reply))
            if not going:
                return finished
            if parents != list(range(len(running))):
                cache.batch_select_indices(torch.tensor(parents, device=self.device))
            ids = torch.tensor([reply.tokens[-1:] for _, reply in going], device=self.device)
            mask, running = torch.nn.functional.pad(mask[parents], (0, 1), value=1), going
        for replies, reply in running:  # A line that ran out of room may end in half a value.
            replies.append(reply._replace(text=reply.text.rpartition("\n")[0]))
        return finished

    def _continued(self, start: Reply, logits: Any, *, greedy: bool) -> Iterator[Reply]:
        if greedy or at_type(start.text):
            drawn = [int(logits.argmax())] * start.times
        else:
            drawn = torch.multinomial(logits.softmax(0), start.times, replacement=True).tolist()
        for token, times in Counter(drawn).items():
            yield Reply(self._text(tokens := (*start.tokens, token)), tokens, times)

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
