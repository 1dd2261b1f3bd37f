"""All that a run needs in order to go on, in one file that is replaced whole."""

import io
import pickle
from collections.abc import Mapping

import torch
from peft import get_peft_model_state_dict, set_peft_model_state_dict

from threadkeep.env.evaluation import EpisodeResult
from threadkeep.env.training.learner import Learner
from threadkeep.env.training.model import LanguageModel
from threadkeep.env.training.report import TrainingReport
from threadkeep.env.training.settings import CHECKPOINT, Settings
from threadkeep.errors import UsageError
from threadkeep.files import write_file

_FREE = ("output", "device", "threads")
"""The settings that may differ when a run goes on."""


class Checkpoint:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._path = settings, settings.output / CHECKPOINT

    def save(self, model: LanguageModel, learners: Mapping[str, Learner], report: TrainingReport) -> None:
        state = {
            "report": report.to_dict(),
            "adapter": get_peft_model_state_dict(model.network, save_embedding_layers=False),
            "learners": {name: learner.state() for name, learner in learners.items()},
        }
        torch.save(state, buffer := io.BytesIO())
        write_file(self._path, [buffer.getvalue()])

    def restore(self, model: LanguageModel, learners: Mapping[str, Learner]) -> TrainingReport:
        """Puts them as they were saved, and returns the report so far. With no checkpoint, that is an empty one."""
        if not self._path.exists():
            return TrainingReport(self._settings, model.device)
        try:
            state = torch.load(self._path, map_location="cpu", weights_only=True)
            saved, now = state["report"], self._settings.to_dict()
        except (OSError, EOFError, RuntimeError, LookupError, pickle.UnpicklingError) as error:
            raise UsageError(f"{self._path} is damaged, so the run cannot go on. Choose another folder.") from error
        if other := [f"{k}={v}" for k, v in saved["settings"].items() if k not in _FREE and v != now[k]]:
            raise UsageError(f"{self._path} is of a run with {', '.join(other)}. Give those, or another folder.")
        set_peft_model_state_dict(model.network, state["adapter"])
        for name, learner in learners.items():
            learner.restore(state["learners"][name])
        results = {name: [EpisodeResult(**each) for each in stage] for name, stage in saved["results"].items()}
        times = saved["seconds"], saved["cpu_seconds"]
        return TrainingReport(self._settings, model.device, results, saved["curves"], *times)
