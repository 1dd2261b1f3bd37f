"""Replays transcripts request by request, and scores what each strategy would have sent."""

from threadkeep.bench.replay.benchmark import REPLAY, Contender, Fit, Threaded, replay
from threadkeep.bench.replay.tape import RULES, Tape, tapes_in

__all__ = ["REPLAY", "RULES", "Contender", "Fit", "Tape", "Threaded", "replay", "tapes_in"]
