"""Any function from a prompt to a reply, as a client."""

import inspect
from collections.abc import Awaitable, Callable

from threadkeep.models.deadline import Errand, within
from threadkeep.models.failures import ModelError, failure

Function = Callable[[str], str | Awaitable[str]]


class FunctionClient:
    """Calls it once, in another thread, with the system text and the prompt joined. It never sees `max_tokens`."""

    def __init__(self, function: Function, name: str | None = None) -> None:
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self._function = function

    def ask(self, prompt: str, *, system: str = "", max_tokens: int, timeout: float) -> str:
        text = f"{system}\n\n{prompt}" if system else prompt
        reply = within(self.name, timeout, lambda errand: self._call(text, errand))
        if not isinstance(reply, str):
            raise ModelError(f"{self.name} returned {type(reply).__name__}, not a string.")
        if not reply.strip():
            raise ModelError(f"{self.name} gave an empty reply.")
        return reply

    def _call(self, text: str, errand: Errand) -> object:
        try:
            reply = self._function(text)
            return _awaited(reply, errand) if inspect.isawaitable(reply) else reply
        except BaseException as error:  # noqa: BLE001 - even sys.exit or a cancellation is only a failed call
            problem = failure(self.name, error)
        errand.left()
        raise problem


def _awaited(reply: Awaitable[object], errand: Errand) -> object:
    import asyncio

    async def bounded() -> object:
        task = asyncio.ensure_future(reply)
        return await asyncio.wait_for(task, errand.left())

    return asyncio.run(bounded())
