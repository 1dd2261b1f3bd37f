"""TRL's GRPO on single steps, with the environment's reward."""

import tempfile
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from datasets import Dataset
from transformers import PrinterCallback
from trl import GRPOConfig, GRPOTrainer

from threadkeep.env.training.model import MAX_REPLY, LanguageModel
from threadkeep.env.training.play import Situation

PROMPTS, SAMPLES = 2, 4
"""A step compares so many replies to each of so many prompts."""
_RATE = 5e-5


def reinforce(
    model: LanguageModel, situations: Sequence[Situation], seed: int, report: Callable[[float], None]
) -> None:
    """One pass over the situations. `report` gets each step's mean reward."""

    def environment(completions: list[str], situation: list[int], **_: Any) -> list[float]:
        rewards = [situations[n].reward(reply) for n, reply in zip(situation, completions, strict=True)]
        report(fmean(rewards))
        return rewards

    rows = [{"prompt": situation.prompt.text, "situation": n} for n, situation in enumerate(situations)]
    with tempfile.TemporaryDirectory() as scratch:
        config = GRPOConfig(
            output_dir=scratch,
            num_train_epochs=1,
            per_device_train_batch_size=PROMPTS * SAMPLES,
            num_generations=SAMPLES,
            max_completion_length=MAX_REPLY,
            learning_rate=_RATE,
            seed=seed,
            use_cpu=model.device == "cpu",
            bf16=False,
            activation_checkpointing=False,
            dataloader_pin_memory=False,
            report_to="none",
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
        )
        trainer = GRPOTrainer(
            model.network, environment, config, train_dataset=Dataset.from_list(rows), processing_class=model.tokenizer
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
