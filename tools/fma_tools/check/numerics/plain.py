"""The inputs that people type: small integers, short decimals, and the program's own constants."""

from collections.abc import Mapping

import numpy as np

from fma_tools.check.numerics import integers
from fma_tools.check.numerics.formats import Array, Format, width_of
from fma_tools.check.numerics.graph import CONSTANT, LOOKUP, Node
from fma_tools.check.numerics.kernel import Kernel
from fma_tools.check.numerics.samples import Bounds, Origin, Samples, is_within

# Each scale is a largest numerator and a denominator. The first three give whole numbers.
_SCALES = np.array(
    [(3, 1), (12, 1), (100, 1), (10, 10), (20, 20), (100, 100), (100, 10), (999, 1000)]
)
_WHOLE = 3
_GRIDS = np.array([(9, 10), (15, 10), (30, 10), (15, 100), (100, 100)])
_FACTORS = (1, 1, 1, 1, -1, 2, 3, 0.5)
_MAX_CONSTANTS = 4096
_SPARE_BITS = 3


def plain(
    kernel: Kernel, count: int, rng: np.random.Generator, bounds: Mapping[Node, Bounds]
) -> Samples:
    nodes = list(kernel.inputs)
    shape = (len(nodes), count)
    scales = rng.integers(len(_SCALES), size=shape)
    is_whole = (rng.random(count) < 0.25) | np.array([[not n.is_float] for n in nodes])
    tops, units = _SCALES[np.where(is_whole, scales % _WHOLE, scales)].transpose(2, 0, 1)
    is_negative = (rng.random(count) < 0.3) & (rng.random(shape) < 0.5)
    table = np.where(is_negative, -1, 1) * rng.integers(0, tops + 1) / units
    _mirror(table, rng, kernel)
    _multiply(table, rng)
    table[:, :2] = [0, 1][:count]
    constants = _constants(kernel)
    takes_constants = (rng.random(count) < 0.25) & (np.arange(count) >= 2)
    values, salt = {}, rng.random(count)
    for node, column in zip(nodes, table, strict=True):
        if len(constants):
            is_taken = takes_constants & (rng.random(count) < max(0.5, 1.5 / len(nodes)) * 0.8)
            column = np.where(is_taken, _near(rng.choice(constants, count), node, rng), column)
        values[node] = _within(column, node, bounds.get(node), salt)
    return Samples(values, Origin.PLAIN)


def on_one_grid(
    kernel: Kernel, count: int, rng: np.random.Generator, bounds: Mapping[Node, Bounds]
) -> Samples:
    """Draws rows whose floats are multiples of one short decimal, as 3.3, 4.4 and 5.5 are."""
    tops, units = _GRIDS[rng.integers(len(_GRIDS), size=count)].T
    factors = np.where(rng.random(count) < 0.5, rng.integers(1, 12, count), 1)
    values, salt = {}, rng.random(count)
    for node in kernel.inputs:
        column = rng.integers(1, tops + 1) * (factors if node.is_float else 1)
        column = column / units if node.is_float else column
        values[node] = _within(column, node, bounds.get(node), salt)
    return Samples(values, Origin.PLAIN)


def converted_integers(kernel: Kernel) -> dict[Node, Format]:
    """Maps each integer input that is converted to a float to that float's format."""
    formats: dict[Node, Format] = {}
    for node in reversed(kernel.nodes):
        if node.kind in ("sitofp", "uitofp") and isinstance(node.type, Format):
            formats.setdefault(node.operands[0], node.type)
        elif node in formats and not node.is_float and node.kind != LOOKUP:
            for operand in node.operands[node.kind == "select" :]:
                formats.setdefault(operand, formats[node])
    return {n: formats[n] for n in kernel.inputs if n in formats and not n.is_float and n.type != 1}


def with_large_integers(
    kernel: Kernel, count: int, rng: np.random.Generator, bounds: Mapping[Node, Bounds]
) -> Samples:
    """Draws plain rows whose integers are so large that a float cannot hold the product of two.

    Those of a row grow by one factor, so that points on a line stay on a line.
    """
    samples, shares = plain(kernel, count, rng, bounds), rng.random(count)
    for node, type_ in converted_integers(kernel).items():
        # The difference of two must not overflow.
        small, room = samples.values[node], width_of(node.type) - 2
        most = min(type_.precision / 2 + _SPARE_BITS, room - 1)
        factors = np.exp2(np.maximum(most - 2 * _SPARE_BITS * shares, 0)).astype(np.int64) | 1
        fits = np.abs(small.astype(np.float64)) * factors < 2.0**room
        large = small * factors
        samples.values[node] = np.where(fits & is_within(large, bounds.get(node)), large, small)
    return samples


def _within(column: Array, node: Node, bounds: Bounds | None, salt: Array) -> Array:
    if bounds:
        inside = _short_numbers_within(bounds, node, column, salt)
        column = np.where(is_within(_held(column, node), bounds), column, inside)
    return _held(column, node)


def _held(column: Array, node: Node) -> Array:
    if isinstance(node.type, Format):
        return node.type.round(np.clip(column, -node.type.largest, node.type.largest))
    return integers.wrap(np.clip(np.rint(column), -(2.0**62), 2.0**62).astype(np.int64), node.type)


def _mirror(table: Array, rng: np.random.Generator, kernel: Kernel) -> None:
    """Makes later inputs repeat earlier ones in some rows: equal points, or parallel vectors."""
    size, count = table.shape
    last_family = [each.family for each in kernel.inputs.values()]
    shifts = rng.choice([1, 2, 3, size // 2 or 1, last_family.count(last_family[-1])], count)
    starts = np.where(rng.random(count) < 0.5, shifts, size - shifts)
    starts = np.where(rng.random(count) < 0.4, np.maximum(starts, shifts), size)
    factors, rows = rng.choice(_FACTORS, count), np.arange(count)
    for position in range(1, size):
        copies = table[np.maximum(position - shifts, 0), rows]
        copies = np.round(copies * np.where(position < starts + shifts, factors, 1), 6)
        table[position] = np.where(position >= starts, copies, table[position])


def _multiply(table: Array, rng: np.random.Generator) -> None:
    """Makes one input a square or a product of others in some rows, as 4.41 is of 2.1."""
    size, count = table.shape
    rows = np.flatnonzero(rng.random(count) < 0.15)
    if size > 1:
        target, first, second = rng.integers(size, size=(3, len(rows)))
        second = np.where(rng.random(len(rows)) < 0.3, first, second)
        table[target, rows] = np.round(table[first, rows] * table[second, rows], 6)


def _constants(kernel: Kernel) -> Array:
    nodes = (node for node in kernel.nodes if node.kind == CONSTANT)
    numbers = np.array(
        [node.integer if node.float is None else node.float for node in nodes], float
    )
    return np.unique(numbers[np.isfinite(numbers)][:_MAX_CONSTANTS])


def _near(constants: Array, node: Node, rng: np.random.Generator) -> Array:
    """Returns each constant or a neighbour of it, and negates some of them."""
    # Nobody types the float next to 0.
    steps = rng.choice([0, 0, -1, 1], len(constants)) * ((constants != 0) | (not node.is_float))
    unit = node.type.ulp(node.type.round(constants)) if isinstance(node.type, Format) else 1
    near: Array = (constants + steps * unit) * rng.choice([1, 1, 1, -1], len(constants))
    return near


def _short_numbers_within(bounds: Bounds, node: Node, column: Array, salt: Array) -> Array:
    """Maps the column to short numbers in the range. Inputs that were equal in a row stay equal."""
    low, high = bounds
    if high == np.inf:
        return np.asarray(np.abs(column))
    share = np.nan_to_num((column * np.pi * 1000 + salt) % 1)
    values = low * (1 - share) + high * share
    if not node.is_float:
        return np.clip(np.rint(values), np.ceil(low), np.floor(high))
    places = np.floor(salt * 1000) % 4 - np.floor(np.log10(high / 2 - low / 2 or 1))
    scale = 10.0 ** np.clip(places, -300, 300)
    return np.asarray(np.clip(np.rint(values * scale) / scale, low, high))
