"""Provider requests: reading them, keeping them valid, and writing them back."""

from threadkeep.wire.format import Format
from threadkeep.wire.message import REMOVE, Item, Message, Part, Path
from threadkeep.wire.meter import Meter
from threadkeep.wire.repair import repair
from threadkeep.wire.request import Request
from threadkeep.wire.steps import Step, steps_of
from threadkeep.wire.text import as_text

__all__ = [
    "REMOVE",
    "Format",
    "Item",
    "Message",
    "Meter",
    "Part",
    "Path",
    "Request",
    "Step",
    "as_text",
    "repair",
    "steps_of",
]
