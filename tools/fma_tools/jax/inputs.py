"""Between a function's arguments and the named inputs of a finding, such as `x[1,2]=0.5`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

_ELEMENT = re.compile(r"(.*?)(?:\[([\d, ]+)\])?")
_MAX_ELEMENTS_SHOWN = 16
_SCALES = (1.1, 1.3, 0.7, 1.7, 0.9, 1.9)


class Inputs:
    """The arguments that are searched over, with the names that the user gave them."""

    def __init__(self, names: Sequence[str], given: Sequence[Any]) -> None:
        self.names, self.given = names, given
        self._positions = {name: position for position, name in enumerate(names)}

    def _located(self, name: str) -> tuple[int, tuple[int, ...]] | None:
        """The argument and the index that a name stands for. A guessed value has none.

        An array's name with no index stands for all of its elements.
        """
        found = _ELEMENT.fullmatch(name)
        if not found or (position := self._positions.get(found[1])) is None:
            return None
        index, given = tuple(map(int, re.findall(r"\d+", found[2] or ""))), self.given[position]
        is_element = _is_numeric(given) and len(index) in (0, len(getattr(given, "shape", ())))
        return (position, index) if is_element else None

    def own(self, inputs: Mapping[str, str]) -> dict[str, str]:
        """The inputs that are the user's arguments."""
        return {name: value for name, value in inputs.items() if self._located(name)}

    def arguments_at(self, inputs: Mapping[str, str]) -> list[Any]:
        elements: list[dict[tuple[int, ...], str]] = [{} for _ in self.given]
        for name, value in inputs.items():
            if located := self._located(name):
                elements[located[0]][located[1]] = value
        return list(map(_filled, self.given, elements))

    def shown(self, arguments: Sequence[Any], names: Sequence[str]) -> dict[str, str]:
        """The values that these inputs have in the arguments."""
        arrays = [np.asarray(each) if _is_numeric(each) else each for each in arguments]
        located = ((name, self._located(name)) for name in names)
        return {name: str(np.ravel(arrays[at[0]][at[1]])[0]) for name, at in located if at}

    def shown_as_given(self) -> dict[str, str]:
        found = {}
        for name, given in zip(self.names, self.given, strict=True):
            if not _is_numeric(given) or np.size(given) > _MAX_ELEMENTS_SHOWN:
                found[name] = "(as given)"
            else:
                found |= {name + subscript(i): str(x) for i, x in np.ndenumerate(np.asarray(given))}
        return found


def subscript(index: Sequence[int]) -> str:
    return f"[{','.join(map(str, index))}]" if index else ""


def with_like_points(arguments: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """The arguments, and then multiples of them, whose products round in other directions."""
    yield arguments
    for scale in _SCALES:
        yield [x * scale if jnp.issubdtype(x.dtype, jnp.floating) else x for x in arguments]


def _is_numeric(given: Any) -> bool:
    return isinstance(given, float) or not jnp.issubdtype(given.dtype, jax.dtypes.prng_key)


def _filled(given: Any, elements: Mapping[tuple[int, ...], str]) -> Any:
    """An array that repeats the elements, as the search takes long data to repeat."""
    if not elements:
        is_shape = isinstance(given, jax.ShapeDtypeStruct)
        if is_shape and not _is_numeric(given):
            return jax.random.split(jax.random.key(0), given.shape)
        return jnp.ones(given.shape, given.dtype) if is_shape else jnp.asarray(given)
    if isinstance(given, float):
        return jnp.asarray(float(elements[()]))
    is_float = jnp.issubdtype(given.dtype, jnp.inexact)
    numbers = [float(text) if is_float else _whole(text) for text in elements.values()]
    values = np.array(numbers).astype(given.dtype)
    if () in elements:
        return jnp.full(given.shape, values[0])
    period = [max(axis) + 1 for axis in zip(*elements, strict=True)]
    tile = np.full(period, values[0])
    for index, value in zip(elements, values, strict=True):
        tile[index] = value
    rest = [(0, extent - length) for extent, length in zip(given.shape, period, strict=True)]
    return jnp.asarray(np.pad(tile, rest, mode="wrap"))


def _whole(text: str) -> int:
    return int(text) if text.lstrip("-").isdecimal() else int(float(text))
