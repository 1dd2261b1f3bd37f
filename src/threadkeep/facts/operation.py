"""The five ways in which memory changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from threadkeep.errors import UsageError
from threadkeep.facts.fact import Fact

OPERATIONS = ("append_memory", "update_memory", "delete_memory", "replace_summary", "noop")
_FIELDS = ("operation", "memory_items", "summary_text", "rationale")


@dataclass(frozen=True, slots=True)
class Operation:
    """One change. An item of an update or a delete may name its target by id and leave out what that implies."""

    operation: str
    memory_items: tuple[Fact, ...] = ()
    summary_text: str = ""
    rationale: str = ""

    def __post_init__(self) -> None:
        if self.operation not in OPERATIONS:
            raise UsageError(f"Unknown operation {self.operation!r:.60}. Use one of {', '.join(OPERATIONS)}.")
        if not isinstance(self.memory_items, tuple | list):
            raise UsageError(f"memory_items must be a list of facts, not {self.memory_items!r:.60}.")
        for name in ("summary_text", "rationale"):
            if not isinstance(getattr(self, name), str):
                raise UsageError(f"{name} must be a string, not {getattr(self, name)!r:.60}.")
        object.__setattr__(self, "memory_items", tuple(self._item(item) for item in self.memory_items))
        if self.operation.endswith("_memory") and not self.memory_items:
            raise UsageError(f"{self.operation} needs at least one fact in memory_items.")

    @classmethod
    def of(cls, value: Operation | Mapping[str, Any]) -> Operation:
        """`value` itself, or the operation that a dict such as `{"operation": "noop"}` describes."""
        if isinstance(value, Operation):
            return value
        if not isinstance(value, Mapping) or value.get("operation") is None:
            raise UsageError(f'An operation looks like {{"operation": "noop"}}, not {value!r:.60}.')
        if unknown := [name for name in value if name not in (*_FIELDS, "metadata")]:  # OpenEnv adds metadata.
            raise UsageError(f"An operation has no field {unknown[0]!r:.60}. Its fields are {', '.join(_FIELDS)}.")
        return cls(**{name: value[name] for name in _FIELDS if value.get(name) is not None})

    def to_dict(self) -> dict[str, Any]:
        """The JSON form that `of` reads."""
        items = [item.to_dict() for item in self.memory_items]
        return {name: items if name == "memory_items" else getattr(self, name) for name in _FIELDS}

    def _item(self, item: Fact | Mapping[str, Any]) -> Fact:
        if isinstance(item, Mapping):
            item = {"predicate": "", "object": ""} | {name: value for name, value in item.items() if value is not None}
        fact = item if isinstance(item, Fact) else Fact.from_dict(item)
        named = self.operation != "append_memory" and bool(fact.memory_id or fact.updated_from_memory_id)
        needed = () if named else ("subject", "predicate")
        for name in needed if self.operation == "delete_memory" else (*needed, "object"):
            if not getattr(fact, name).strip():
                raise UsageError(f"Each item of {self.operation} needs its {name}.")
        return fact
