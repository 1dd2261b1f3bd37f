"""A language model as the product's extractor, and so as a policy."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from threadkeep.env.training.lines import prompts
from threadkeep.env.training.settings import FOLDER, check_adapter
from threadkeep.extract.facts import Turn
from threadkeep.extras import needs
from threadkeep.facts import Ledger, Operation

Write = Callable[[Sequence[str]], list[str]]
"""From prompts to the model's replies."""


class LineExtractor:
    """The model proposes lines. Only those that the turn supports become operations."""

    def __init__(self, write: Write) -> None:
        self._write = write

    def extract(self, turn: Turn, ledger: Ledger) -> list[Operation]:
        asked = prompts(turn, ledger)
        replies = self._write([prompt.text for prompt in asked])
        return [each for prompt, reply in zip(asked, replies, strict=True) for each in prompt.parse(reply).operations]


class TrainedExtractor(LineExtractor):
    """What `threadkeep env train` saved, for `Memory(extractor=...)`. Threads can share one.

    Args:
        folder: By default that in THREADKEEP_EXTRACTOR, or else runs/extractor.
        device: "cpu", "cuda", or "auto" for a GPU if there is one.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, *, device: str = "auto") -> None:
        path = Path(folder or os.environ.get("THREADKEEP_EXTRACTOR") or FOLDER).expanduser()
        saved = check_adapter(path).stat().st_mtime_ns
        super().__init__(_loaded(path.resolve(), saved, device))


@lru_cache(maxsize=1)
def _loaded(folder: Path, saved: int, device: str) -> Write:
    """`threadkeep env eval` makes a policy for each episode, which must not load the model each time."""
    with needs("train", "A trained extractor"):
        from threadkeep.env.training.model import LanguageModel
    return LanguageModel.saved(folder, device).merged().write
