"""Reading another program's command line, as far as a launcher must."""

from collections.abc import Iterator, Sequence


def before_separator(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def names_in(arguments: Sequence[str]) -> list[str]:
    return [each.partition("=")[0] for each in before_separator(arguments)]


def values_of(arguments: Sequence[str], *names: str) -> Iterator[tuple[int, int, str]]:
    """Each use of an option: where it starts, where it ends, and its value."""
    options = before_separator(arguments)
    for n, argument in enumerate(options):
        for name in names:
            if argument == name:
                yield from ((n, n + 2, value) for value in options[n + 1 : n + 2])
            elif argument.startswith(f"{name}=" if name.startswith("--") else name):
                yield n, n + 1, argument.removeprefix(name).removeprefix("=")
