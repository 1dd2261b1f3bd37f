"""Pins are whole while they fit. One that does not must not make every request of its scope fail."""

from collections.abc import Callable, Sequence

from threadkeep.compaction.clip import clip
from threadkeep.extract.secrets import mask
from threadkeep.store import Pin

_SHARE_OF_ROOM = 0.75
_BULLET, _MARKER, _LEAST = 4, 24, 20  # tokens


def within(pins: Sequence[Pin], room: int, count: Callable[[str], int]) -> dict[str, str]:
    """The text to show for each pin, by reference. The shortest stay whole, and the rest share what is left."""
    left, shown = int(room * _SHARE_OF_ROOM), {}
    waiting = sorted(((count(mask(pin.text)) + _BULLET, pin) for pin in pins), reverse=True)
    if sum(size for size, _ in waiting) > left:
        left -= _MARKER
    while waiting and waiting[-1][0] <= left:
        size, pin = waiting.pop()
        left, shown[pin.ref] = left - size, pin.text
    share = left // len(waiting) - _MARKER - _BULLET if waiting else 0
    for _, pin in waiting if share >= _LEAST else ():
        shown[pin.ref] = f"{clip(mask(pin.text), share, count)} [threadkeep: pin {pin.ref} is too long to show whole]"
    if waiting and share < _LEAST:
        shown[max(pin for _, pin in waiting).ref] = f"[threadkeep: no room for {len(waiting)} of the user's pins]"
    return {pin.ref: shown[pin.ref] for pin in pins if pin.ref in shown}


def warnings(pins: Sequence[Pin], shown: dict[str, str]) -> tuple[str, ...]:
    cut = ", ".join(pin.ref for pin in pins if shown.get(pin.ref) != pin.text)
    return (
        (f"The pins leave too little room, so these were cut: {cut}. Unpin some, or raise the budget.",) if cut else ()
    )
