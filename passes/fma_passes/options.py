"""Checking pass options, with errors that list the right values."""

from collections.abc import Callable, Collection
from dataclasses import field
from typing import Any, TypeAlias, TypeVar, get_args

from xdsl.dialects.builtin import AnyFloat

from fma_dialect.permission import FAST, NONE, flag_set
from fma_dialect.vocabulary import Flags

NameList: TypeAlias = str | tuple[str, ...]
"""The value of a list option. From Python, one name or a comma-separated string will do."""

_Value = TypeVar("_Value")

DEFAULT_TYPES = ("f16", "bf16", "f32", "f64")
FLOAT_TYPES = tuple(type_.name for type_ in get_args(AnyFloat))
_FLAG_NAMES = tuple(sorted(flag.value for flag in FAST))


def option(default: _Value, help: str, check: Callable[[str, Any], object]) -> _Value:
    """Declare an option, with its line for `--list-passes` and a check of its value."""
    return field(default=default, metadata={"help": help, "check": check})


def choice_option(choices: tuple[str, ...], help: str) -> str:
    """Declare an option with a fixed set of values, of which the first is the default."""
    return option(choices[0], help, lambda name, value: check_choice(name, value, choices))


def switch_option(help: str) -> bool:
    return option(False, help, _check_switch)


def limit_option(help: str) -> int | None:
    return option(None, help, _check_limit)


def _wrong(option: str, value: object, expected: str) -> ValueError:
    return ValueError(f"invalid value {value!r} for option '{option}'; expected {expected}")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise _wrong(option, value, "one of: " + ", ".join(choices))


def _check_switch(option: str, value: object) -> None:
    if not isinstance(value, bool):
        raise _wrong(option, value, "true or false")


def _check_limit(option: str, value: object) -> None:
    if value is not None and (type(value) is not int or value < 0):
        raise _wrong(option, value, "a whole number, 0 or more")


def _names(option: str, value: object, choices: Collection[str]) -> tuple[str, ...]:
    if isinstance(value, str):
        value = value.split(",")
    names = tuple(value) if isinstance(value, Collection) and value else (value,)
    for name in names:
        check_choice(option, name, choices)
    return tuple(map(str, names))


def chosen_types(value: NameList) -> frozenset[str]:
    return frozenset(_names("types", value, FLOAT_TYPES))


def assumed_flags(value: NameList) -> Flags | None:
    """The flags that `assume` names, or None for `auto`."""
    names = _names("assume", value, ("auto", "none", "fast", *_FLAG_NAMES))
    if len(names) > 1 and ("auto" in names or "none" in names):
        raise _wrong("assume", value, "auto or none alone, or a list of: " + ", ".join(_FLAG_NAMES))
    if "auto" in names:
        return None
    if "fast" in names:
        return FAST
    return NONE if "none" in names else flag_set(*names)
