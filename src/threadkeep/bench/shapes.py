"""Checked access to the JSON of a data set. An error names the file, the item and the field."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from threadkeep.errors import FormatError
from threadkeep.transcripts import records
from threadkeep.transcripts.decoding import read_text
from threadkeep.validation import checked

Value = TypeVar("Value")
_checked = partial(checked, error=FormatError)


@dataclass(frozen=True)
class Fields:
    """A JSON object, and where it is."""

    values: dict[str, Any]
    place: str

    def get(self, name: str, kind: type[Value], default: Value | None = None) -> Value:
        value = self.values.get(name)
        if value is None and default is None:
            raise self.wrong(f"{name!r} is missing")
        return cast(Value, _checked(default if value is None else value, kind, f"{self.place}: {name!r}"))

    def texts(self, name: str, default: list[str] | None = None) -> tuple[str, ...]:
        return tuple(_checked(each, str, f"{self.place}: each of {name!r}") for each in self.get(name, list, default))

    def object(self, name: str) -> Fields:
        return Fields(self.get(name, dict), f"{self.place}, {name}")

    def objects(self, name: str) -> list[Fields]:
        return objects(self.get(name, list), f"{self.place}, {name}")

    def wrong(self, cause: str) -> FormatError:
        return FormatError(f"{self.place}: {cause}.")


def objects(values: object, place: str) -> list[Fields]:
    placed = ((value, f"{place} {n}") for n, value in enumerate(_checked(values, list, place), 1))
    return [Fields(_checked(value, dict, where), where) for value, where in placed]


def read_objects(path: Path, noun: str) -> list[Fields]:
    """Of an array or of JSON Lines. There is at least one."""
    text, notes = read_text(path), list[str]()
    loaded = records.load(records.json_in(text) or text, str(path), notes)
    if notes:  # a score on a part of the data would pass for the whole
        raise FormatError(f"{path}: the file is cut off or damaged ({notes[0].partition(' and was')[0]}).")
    values = [each for _, value in loaded for each in (value if isinstance(value, list) else [value])]
    if not values:
        raise FormatError(f"{path}: the file holds no {noun}.")
    return objects(values, f"{path}, {noun}")
