"""`--describe`: reading what the ops of other dialects compute, from TOML files."""

import argparse
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import fma_dialect
from fma_tools.text.printable import printable
from fma_tools.text.source import InputError, Position

Description: TypeAlias = tuple[str, dict[str, str]]

IN_FORCE: list[Description] = []
"""These are the descriptions read so far.

A worker is handed them, since it may not be a fork, and a file may be a pipe.
"""

_PLACE = re.compile(r" \(at line (\d+), column (\d+)\)$")


class DescribeAction(argparse.Action):
    """Puts a file's descriptions in force as soon as the option is read."""

    def __call__(self, _parser: Any, _namespace: Any, path: Any, _option: Any = None) -> None:
        try:
            put_in_force(list(_descriptions(_read(path))))
        except ValueError as error:
            raise InputError.at(Position(path), printable(str(error))) from None


def put_in_force(descriptions: Sequence[Description]) -> None:
    for each in descriptions:
        fma_dialect.describe(*each)
        IN_FORCE.append(each)


def _read(path: str) -> dict[str, Any]:
    import tomllib  # Few runs need it, and every command loads this module.

    try:
        return tomllib.loads(Path(path).read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise InputError.at(Position(path), f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError.at(Position(path), "a description must be UTF-8 text") from None
    except RecursionError:
        raise InputError.at(Position(path), "it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = _PLACE.search(str(error))
        position = Position(path, *map(int, place.groups() if place else ()))
        cause = printable(_PLACE.sub("", str(error)))
        raise InputError.at(position, f"this is not valid TOML: {cause}") from None


def _descriptions(tables: Mapping[str, Any]) -> Iterator[Description]:
    if not tables:
        raise ValueError("it describes nothing; write a table for each dialect, such as [npu]")
    for dialect, table in tables.items():
        if not isinstance(table, dict):
            raise ValueError(f"'{dialect}' is not a table; put each op under one such as [npu]")
        yield dialect, dict(_flattened(table))


def _flattened(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each value of a table under its dotted name.

    TOML reads a name with a dot, such as `fp.mul`, as a table inside a table.
    """
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from ((f"{key}.{name}", each) for name, each in _flattened(value))
        else:
            yield key, value
