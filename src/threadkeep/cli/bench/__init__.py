"""`threadkeep bench`: one file a benchmark, and two commands that read any run."""

from threadkeep.cli.groups import group

app = group(
    __name__,
    ("handover", "replay", "drift", "smb", "recall", "trail", "report", "compare"),
    "Measure strategies and memory, on your own transcripts too.\n\n"
    "Example: threadkeep bench replay session.jsonl --budget 8k",
)
