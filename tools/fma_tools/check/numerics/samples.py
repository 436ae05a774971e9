"""Rows of inputs, and the ranges that they must keep to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

import numpy as np

from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.formats import Array, Format, Scalar
from fma_tools.check.numerics.graph import INPUT, Node
from fma_tools.check.numerics.kernel import Input, Kernel, family_of

Bounds: TypeAlias = tuple[float, float]
Ranges: TypeAlias = Mapping[str | None, Bounds]
"""The ranges by input name. The range under None holds for all other float inputs."""

_MAX_DECIMALS = 4
_MAX_FACTORS = 16
# In the budget's units, for each input.
_COST_OF_PICKING, _COST_OF_WEIGHING = 1, 120


class Origin(Enum):
    """How a batch was drawn, which says how much a finding in it weighs."""

    GIVEN = auto()
    """The user gave the inputs, with `--at`."""
    ORDINARY = auto()
    PLAIN = auto()
    HARD = auto()
    NOT_FINITE = auto()


@dataclass
class Samples:
    """A batch of inputs: a column for each input, and a row for each try."""

    values: dict[Node, Array]
    origin: Origin

    def __len__(self) -> int:
        return len(next(iter(self.values.values()))) if self.values else 1

    def pick(self, rows: Array | Sequence[int]) -> dict[Node, Array]:
        spend(len(self.values) * (_COST_OF_PICKING + len(rows) / 200))
        return {node: values[rows] for node, values in self.values.items()}


class BadValue(Exception):
    """The user gave a value or a range that an input cannot hold."""


def named_range(name: str, ranges: Ranges) -> Bounds | None:
    return ranges.get(name, ranges.get(family_of(name)))


def check_range(name: str, type_: Scalar, bounds: Bounds, *, may_stick_out: bool) -> None:
    low, high = bounds
    if isinstance(type_, Format):
        inside = np.clip(bounds, -type_.largest, type_.largest)
        fits = low <= inside[0] <= high if may_stick_out else tuple(inside) == bounds
        # A range of one number is rounded, as a value of `--at` is.
        middle = type_.round(np.array([inside[0] / 2 + inside[1] / 2]))[0]
        fits = fits and (low <= middle <= high or (low == high and (middle != 0 or low == 0)))
    else:
        fits = -(2 ** (type_ - 1)) <= low and high < min(2**type_, 2**63)
        fits = fits and np.ceil(low) <= high
    if not fits:
        kind = type_.name if isinstance(type_, Format) else f"i{type_}"
        raise BadValue(f"input '{name}' is {kind}, which cannot hold the range {low:g},{high:g}")


def bounds_of(kernel: Kernel, ranges: Ranges) -> dict[Node, Bounds]:
    """Returns the bounds of each input that has any."""
    found: dict[Node, Bounds] = {}
    for node, each in kernel.inputs.items():
        own = named_range(each.name, ranges)
        if bounds := own or (ranges.get(None) if node.is_float else None):
            check_range(each.name, node.type, bounds, may_stick_out=own is None)
            found[node] = bounds
    return dict.fromkeys(_moments(kernel), (0, np.inf)) | found


def _moments(kernel: Kernel) -> Iterator[Node]:
    """Yields the elements that go under a root with only squares added, like Adam's second moment.

    The program evidently takes such an array to hold no negative number.
    """
    for root in (node for node in kernel.original_nodes if node.kind in ("sqrt", "rsqrt")):
        pending, elements, seen = [root.operands[0]], [], set()
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            if node.kind in ("addf", "divf", "extf", "truncf"):
                pending += node.operands[: 1 + (node.kind == "addf")]
            elif node.kind == INPUT and kernel.inputs.get(node, Input("")).is_element:
                elements.append(node)
            elif len(odd := _odd_factors(node)) > 1 or node in odd:
                break
            else:
                pending += odd
        else:
            yield from elements


def _odd_factors(product: Node) -> set[Node]:
    """Returns the factors of a product, without its squares and positive constants."""
    factors = [product]
    odd: set[Node] = set()
    for node in factors:
        if node.kind == "mulf" and len(factors) < _MAX_FACTORS:
            factors += node.operands
        elif node.float is None or node.float < 0:
            odd ^= {node}
    return odd


def is_within(values: Array, bounds: Bounds | None) -> Array:
    low, high = bounds or (-np.inf, np.inf)
    inside: Array = np.isfinite(values) & (values >= low) & (values <= high)
    return inside


def oddness(columns: Mapping[Node, Array], count: int) -> Array:
    """Scores how hard each row is to read: least for 0 and 1, most for long or huge numbers."""
    total = np.zeros(count)
    spend(len(columns) * (_COST_OF_WEIGHING + count / 10))
    for node, values in columns.items():
        size = np.abs(np.nan_to_num(values.astype(np.float64)))
        cost = 20 + np.abs(np.frexp(size)[1]) / 2
        for decimals in reversed(range(_MAX_DECIMALS + 1)):
            short = np.round(size, decimals)
            is_short = (node.type.round(short) if isinstance(node.type, Format) else short) == size
            cost = np.where(is_short & (size < 1e6), 3 * decimals + np.log2(1 + size) / 4, cost)
        total += cost + np.signbit(values) / 2
    return total
