"""Holds values from outside to their declared types, with errors that name the field."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, get_type_hints

from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError

from threadkeep.errors import UsageError

_CONFIG = ConfigDict(coerce_numbers_to_str=True)  # Models and public data sets write 40 for "40".


def checked(value: object, hint: Any, name: str, error: Callable[[str], Exception] = UsageError) -> Any:
    """The value as its type wants it, such as a tuple for a list."""
    return _validated(value, _adapter(hint), name, error)


def check_fields(instance: object, owner: str) -> None:
    """For the `__post_init__` of a frozen dataclass."""
    kind: type = type(instance)
    for field, adapter in _adapters(kind).items():
        object.__setattr__(instance, field, _validated(getattr(instance, field), adapter, f"{owner}'s {field}"))


def one_of(choices: tuple[str, ...]) -> AfterValidator:
    """Unlike a Literal, it leaves the field a plain string for type checkers."""
    return AfterValidator(_adapter(Literal[choices]).validate_python)


def _validated(
    value: object, adapter: TypeAdapter[Any], name: str, error: Callable[[str], Exception] = UsageError
) -> Any:
    try:
        return adapter.validator.validate_python(value)
    except ValidationError as faults:
        fault = faults.errors()[0]
        demand = fault["msg"].partition("should ")[2].replace("valid tuple", "valid list") or "be valid"
        raise error(f"{name} must {demand}, not {fault['input']!r:.60}.") from None


@cache
def _adapters(kind: type) -> dict[str, TypeAdapter[Any]]:
    return {field: _adapter(hint) for field, hint in get_type_hints(kind, include_extras=True).items()}


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=_CONFIG)
