"""`threadkeep env`."""

from threadkeep.cli.groups import group

app = group(
    __name__,
    ("serve", "eval", "rollouts", "train"),
    "An OpenEnv environment for learning to write memory.\n\nExample: threadkeep env eval --policy extractor",
)
