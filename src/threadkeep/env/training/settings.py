"""What a training run can be told. It is all checked before torch is imported."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from threadkeep.errors import UsageError

FOLDER = Path("runs/extractor")
CHECKPOINT = "checkpoint.pt"
DEVICES = ("auto", "cpu", "cuda")
_RANGES = {
    "warmup_steps": (0, 100_000),
    "grpo_steps": (0, 10_000),
    "episodes": (1, 10_000),
    "seed": (0, 2**32 - 1),
    "threads": (0, 1024),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    output: Path = FOLDER
    model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    adapter: Path | None = None
    """An earlier result to go on from, which names its own model."""
    warmup_steps: int = 300
    grpo_steps: int = 120
    episodes: int = 18
    """Of the test split, on which each stage is scored."""
    seed: int = 0
    device: str = "auto"
    threads: int = 0
    """0 leaves it to torch."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
                raise UsageError(f"{name} must be a whole number from {least} to {most:,}, not {value!r:.60}.")
        if not self.warmup_steps and not self.grpo_steps:
            raise UsageError("There is nothing to train: both stages have 0 steps.")
        check_device(self.device)
        if self.adapter:
            check_adapter(self.adapter)

    def to_dict(self) -> dict[str, Any]:
        return {name: str(value) if isinstance(value, Path) else value for name, value in asdict(self).items()}


def check_device(name: str) -> None:
    if name not in DEVICES:
        raise UsageError(f"The device must be one of {', '.join(DEVICES)}, not {name!r:.60}.")


def check_adapter(folder: Path) -> Path:
    """Returns the file of weights. PEFT would take a folder without one for a name on the Hub."""
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        if not (file := folder / name).is_file():
            raise UsageError(f"{folder} holds no trained extractor: {name} is missing. Run `threadkeep env train`.")
    return file
