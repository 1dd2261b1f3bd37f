"""Train a small language model in the environment, and use it as an extractor. See docs/training.md."""

from threadkeep.env.training.extractor import TrainedExtractor
from threadkeep.env.training.report import TrainingReport
from threadkeep.env.training.run import train
from threadkeep.env.training.settings import Settings

__all__ = ["Settings", "TrainedExtractor", "TrainingReport", "train"]
