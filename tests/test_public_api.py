"""Programs depend on every line of public_api.txt. Running this file adds the new ones."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Protocol

import pytest
import typer

from threadkeep import cli

PINNED = Path(__file__).with_name("public_api.txt")

# Each module's `__all__`, or these names of it.
MODULES = {
    "threadkeep": None,
    "threadkeep.strategies": None,
    "threadkeep.env": None,
    "threadkeep.env.training": ["TrainedExtractor"],
    "threadkeep.transcripts": None,
    "threadkeep.models": ["client_for", "OpenAIClient", "AnthropicClient", "ModelError", "ContextOverflow"],
    "threadkeep.facts": ["Ledger"],
    "threadkeep.embeddings": ["Embedder"],
    "threadkeep.embeddings.endpoint": ["EndpointEmbedder"],
    "threadkeep.embeddings.onnx": ["OnnxEmbedder"],
    "threadkeep.extract.facts": ["Extractor", "PatternExtractor", "Turn"],
    "threadkeep.extract.rules": ["RuleBook"],
    "threadkeep.extract.secrets": ["mask"],
    "threadkeep.integrations.wrap": ["last_report"],
}
ADAPTERS = {
    "threadkeep.integrations.langchain": ["ThreadkeepMiddleware", "MessageFitter"],
    "threadkeep.integrations.openai_agents": ["InputFilter"],
    "threadkeep.integrations.pydantic_ai": ["Threadkeep", "history_processor"],
}
MADE_BY_US = {"Thread", "Job", "Report", "Result", "Hit", "Recall", "Pin", "Observation", "Step"}
_OF_A_CLIENT = ("complete", "messages_of", "provider", "request", "result")
# These lack an underscore only because other modules of ours use them.
INTERNAL = {
    "AnthropicClient": _OF_A_CLIENT,
    "Job": ("footnote", "hint", "most", "previous", "ref", "reserved", "uses", "with_all_room"),
    "Ledger": ("citing", "put", "remove"),
    "Mask": ("masked",),
    "Memory": ("store",),
    "OpenAIClient": _OF_A_CLIENT,
    "Oracle": ("wanted",),
    "Pin": ("number", "pinned"),
    "SummaryCheckpoint": ("laid_out",),
    "Thread": ("turn",),
}
# It takes what only `Thread.turn` makes.
INTERNAL_ARGUMENTS = {"threadkeep.Thread.record(turn) at 1"}


def parameters(name, function):
    for n, each in enumerate(each for each in inspect.signature(function).parameters.values() if each.name != "self"):
        place = f" at {n}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        required = each.default is each.empty and not str(each).startswith("*")
        yield f"{name}({each.name}){place}{' required' * required}"


def described(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from parameters(name, thing)
    elif inspect.isclass(thing):
        ours = [base for base in thing.__mro__ if base.__module__.startswith("threadkeep")]
        if thing.__name__ not in MADE_BY_US and not issubclass(thing, Exception) and Protocol not in thing.__bases__:
            yield from parameters(name, thing)
        for member in {each for base in ours for each in (*vars(base), *inspect.get_annotations(base))}:
            if not member.startswith("_") and member not in INTERNAL.get(thing.__name__, ()):
                yield from described(f"{name}.{member}", getattr(thing, member, None))


def names(modules):
    for path, chosen in modules.items():
        module = import_module(path)
        for name in chosen or module.__all__:
            yield from described(f"{path}.{name}", getattr(module, name))


def flags(name, command):
    yield name
    yield from (f"{name} {flag}" for each in command.params for flag in (*each.opts, *each.secondary_opts))
    for word, below in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {word}", below)


def core():
    return {*names(MODULES), *flags("$ threadkeep", typer.main.get_command(cli.app))} - INTERNAL_ARGUMENTS


def pinned(*, adapters):
    return {line for line in PINNED.read_text().splitlines() if line.startswith(tuple(ADAPTERS)) == adapters}


def test_the_library_and_the_command_are_as_pinned():
    assert core() == pinned(adapters=False)


@pytest.mark.heavy
def test_the_adapters_are_as_pinned():
    assert set(names(ADAPTERS)) == pinned(adapters=True)


if __name__ == "__main__":
    lines = {*PINNED.read_text().splitlines(), *core(), *names(ADAPTERS)}
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
