"""The options that `ask`, `chat` and `exec` share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from threadkeep.cli.arguments import Budget, Db, Scope, Strategy

Attached = Annotated[str | None, typer.Argument(metavar="-", help="Attach stdin as a document.")]

_Model = Annotated[
    str, typer.Option("--model", "-m", help="Like openai:gpt-4o-mini, anthropic:claude-haiku-4-5 or ollama:llama3.2.")
]
_BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="A server of your own. It is sent no other's key.")]
_Helper = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="Writes summaries; or none. [default: --model, if the strategy needs one]"),
]
_Thread = Annotated[str | None, typer.Option(metavar="NAME", help="The thread to begin or continue. [default: new]")]

# The type and the default of each field of `AgentSettings`.
_OPTIONS: dict[str, tuple[object, object]] = {
    "model": (_Model, "auto"),
    "base_url": (_BaseUrl, None),
    "budget": (Budget, 8000),
    "strategy": (Strategy, "keep"),
    "helper": (_Helper, None),
    "thread": (_Thread, None),
    "resume": (Annotated[bool, typer.Option("--resume", help="Continue the latest thread.")], False),
    "timeout": (Annotated[float, typer.Option(metavar="SECONDS", help="For one reply, with its retries.")], 600),
    "db": (Db, None),
    "scope": (Scope, "default"),
}


def with_settings(**defaults: object) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the shared options to a command, whose first parameter gets them as an `AgentSettings`."""
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind, default=defaults.get(name, default))
        for name, (kind, default) in _OPTIONS.items()
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            from threadkeep.agent import AgentSettings

            command(AgentSettings(**{name: given.pop(name) for name in _OPTIONS}), **given)

        # The class is imported only when a command runs, so a stand-in lets its annotation be read.
        _, *own = signature(command, eval_str=True, locals={"AgentSettings": object}).parameters.values()
        run.__dict__["__signature__"] = Signature([*own, *shared])
        run.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
        return run

    return decorate
