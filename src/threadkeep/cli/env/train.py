from pathlib import Path
from typing import Annotated

import typer

from threadkeep.cli.arguments import Json
from threadkeep.cli.output import show
from threadkeep.console import tell


def train(
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder, or that of a run to resume.")] = Path(
        "runs/extractor"
    ),
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A causal language model on the Hugging Face Hub, or its folder.")
    ] = "HuggingFaceTB/SmolLM2-360M-Instruct",
    adapter: Annotated[Path | None, typer.Option(help="Go on from this earlier result, with its own model.")] = None,
    warmup_steps: Annotated[int, typer.Option(help="Supervised steps, of 8 turns each.")] = 300,
    grpo_steps: Annotated[int, typer.Option(help="GRPO steps, of 12 replies to each of 16 turns.")] = 120,
    episodes: Annotated[int, typer.Option(help="How many test tasks each stage is scored on.")] = 18,
    seed: Annotated[int, typer.Option(help="Decides the training tasks, the first weights and the samples.")] = 0,
    device: Annotated[str, typer.Option(metavar="NAME", help="cpu, cuda, or auto for a GPU if there is one.")] = "auto",
    threads: Annotated[int, typer.Option(help="CPU threads. 0 leaves it to torch.")] = 0,
    json: Json = False,
) -> None:
    """Train a small model to write memory.

    A supervised warm-up comes first, and then GRPO on the environment's reward.

    Example: threadkeep env train --output runs/extractor
    """
    from threadkeep.env import training

    settings = training.Settings(
        output=output,
        model=model,
        adapter=adapter,
        warmup_steps=warmup_steps,
        grpo_steps=grpo_steps,
        episodes=episodes,
        seed=seed,
        device=device,
        threads=threads,
    )
    report = training.train(settings, tell)
    show(report.to_dict(), str(report), json=json)
    tell(f"Saved to {output}.")
