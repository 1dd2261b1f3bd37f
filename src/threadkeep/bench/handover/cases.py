"""A case: a request that ends at a cut, and what the next model must know of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from threadkeep.bench.inputs import read_json
from threadkeep.errors import FormatError
from threadkeep.wire import Request

OURS = Path(__file__).with_name("examples")
"""Model-written, with invented tool output."""


@dataclass(frozen=True)
class Need:
    question: str
    answer: str
    evidence: tuple[str, ...]
    """Passages of the history, any one of which gives the answer."""


@dataclass(frozen=True)
class Case:
    name: str
    request: Any
    format: str
    needs: tuple[Need, ...]
    client_summary: str

    def sampled(self, needs: int | None, seed: int) -> Case:
        drawn = list(self.needs)
        Random(f"{seed} {self.name}").shuffle(drawn)
        return replace(self, needs=tuple(drawn[:needs])) if needs else self


def cases_in(paths: Sequence[Path]) -> list[Case]:
    """Each path is a file, or a folder of them."""
    files: dict[Path, None] = {}
    for path in paths:
        found = sorted([*path.glob("*.json"), *path.glob("*.json.gz")]) if path.is_dir() else [path]
        if not found:
            raise FormatError(f"{path}: the folder has no .json or .json.gz file.")
        files |= dict.fromkeys(found)
    names = [file.name for file in files]
    return [_case(file, file.name if names.count(file.name) == 1 else str(file)) for file in files]


def _case(path: Path, name: str) -> Case:
    match given := read_json(path):
        case {"request": request, "needs": [_, *_] as needs}:
            try:
                format = Request.read(request).format.name
            except FormatError as error:
                raise FormatError(f"{path}: {error}") from None
            listed = tuple(_need(need, f"{path}, need {n}") for n, need in enumerate(needs, 1))
            return Case(name, request, format, listed, str(given.get("client_summary") or ""))
    raise FormatError(f'{path}: a case is an object with a "request" and a list of "needs".')


def _need(given: object, where: str) -> Need:
    match given:
        case {"evidence": [_, *_] as texts, **rest} if all(isinstance(text, str) and text.strip() for text in texts):
            return Need(str(rest.get("question") or ""), str(rest.get("answer") or ""), tuple(texts))
    raise FormatError(f'{where}: "evidence" must list at least one passage of the history.')
