"""What the server says about itself: its metadata, its tasks and the JSON Schemas of its messages."""

from functools import cache

from pydantic import TypeAdapter

from threadkeep.env.catalogue import CANONICAL, FIXED, task_for
from threadkeep.env.episode import MAX_ITEMS, VERSION
from threadkeep.env.generator import MAX_TURNS, MIN_TURNS
from threadkeep.env.observation import Observation
from threadkeep.env.server.sessions import Json
from threadkeep.env.task import DIFFICULTIES, SPLITS
from threadkeep.facts import OPERATIONS, STATUSES, TYPES, Fact

NAME = "threadkeep_memory"
DESCRIPTION = (
    "Keep the smallest trustworthy memory of a conversation. Each step shows one turn and takes one memory "
    "operation. Then memory freezes, and hidden queries are answered from it."
)
METADATA = {"name": NAME, "description": DESCRIPTION, "version": VERSION}

_EPISODE_ID = {"type": "string", "description": "Left out, it is the episode that was last reset."}


def _fact() -> Json:
    """With nothing required: an item that names a fact by its id may leave out the rest."""
    fields = TypeAdapter(Fact).json_schema()["properties"]
    fields["type"]["enum"], fields["status"]["enum"] = list(TYPES), list(STATUSES)
    return {"type": "object", "properties": fields, "additionalProperties": False}


ACTION: Json = {
    "type": "object",
    "properties": {
        "operation": {"type": "string", "enum": list(OPERATIONS)},
        "memory_items": {"type": "array", "items": _fact(), "maxItems": MAX_ITEMS},
        "summary_text": {"type": ["string", "null"]},
        "rationale": {"type": ["string", "null"]},
        "metadata": {"type": "object"},
    },
    "required": ["operation"],
    "additionalProperties": False,
}
RESET: Json = {
    "type": "object",
    "properties": {
        "difficulty": {"type": "string", "enum": list(DIFFICULTIES)},
        "seed": {"type": "integer", "minimum": 0},
        "hints": {"type": "boolean", "default": False},
        "split": {"type": "string", "enum": list(SPLITS)},
        "turns": {"type": "integer", "minimum": MIN_TURNS, "maximum": MAX_TURNS},
        "episode_id": {"type": "string"},
    },
    "examples": [{"difficulty": "easy", "seed": CANONICAL["easy"]}],
}
STEP: Json = {
    "type": "object",
    "properties": {"action": ACTION, "episode_id": _EPISODE_ID},
    "required": ["action"],
    "examples": [{"action": {"operation": "noop"}}],
}
_STATE: Json = {
    "type": "object",
    "properties": {
        "episode_id": {"type": ["string", "null"]},
        "step_count": {"type": "integer"},
        "difficulty": {"type": "string"},
        "phase": {"type": "string"},
        "done": {"type": "boolean"},
    },
    "required": ["episode_id", "step_count"],
}


@cache
def schemas() -> Json:
    observation = TypeAdapter(Observation).json_schema()
    return {"action": ACTION, "observation": observation, "state": _STATE, "reset_observation": observation}


@cache
def tasks() -> Json:
    listed = [
        {
            "name": task.name,
            "title": task.title,
            "difficulty": task.difficulty,
            "seed": task.seed,
            "canonical": task.seed in CANONICAL.values(),
        }
        for task in map(task_for, FIXED)
    ]
    return {"tasks": listed, "generated": {"splits": SPLITS, "min_turns": MIN_TURNS, "max_turns": MAX_TURNS}}
