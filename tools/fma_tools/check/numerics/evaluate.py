"""Running a graph on arrays of inputs."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from fma_tools.check.numerics import integers
from fma_tools.check.numerics.arithmetic import MPFR_OPS, Arithmetic
from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.formats import FORMATS, Array, Format, Scalar, width_of
from fma_tools.check.numerics.graph import CONSTANT, FLUSH, INPUT, LOOKUP, LookupTable, Node, cone

_CLASSES = ("isnan", "isinf", "isfinite", "isnormal", "signbit")
_FLOAT_TO_INTEGER = ("fptosi", "fptoui", "fptosi_sat", "fptoui_sat")
_INTEGER_TO_FLOAT = ("sitofp", "uitofp")
_FLOAT_TO_FLOAT = ("extf", "truncf")
_BINARY = "addf subf mulf divf remf maxnumf minnumf maximumf minimumf copysign powf atan2 hypot"
OPERAND_COUNTS = {
    **dict.fromkeys((*MPFR_OPS, *_CLASSES, *_FLOAT_TO_INTEGER), 1),
    **dict.fromkeys((*_INTEGER_TO_FLOAT, *_FLOAT_TO_FLOAT), 1),
    **dict.fromkeys((*_BINARY.split(), "cmpf", "cmpi", "fpowi", "ldexp"), 2),
    **dict.fromkeys(("fma", "clampf"), 3),
    **integers.OPERAND_COUNTS,
}
_COST_OF_A_NODE, _COSTS_OF_NODES = 9, {"fma": 70, "cmpf": 25}
"""The cost of evaluating a node however few rows there are, in the budget's units."""
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def fits_types(function: str, source: Scalar, result: Scalar) -> bool:
    """Whether the function works on these types. Some dialects use one op for floats and ints."""
    if function in integers.OPERAND_COUNTS or function == "cmpi":
        return isinstance(source, int) and isinstance(result, int)
    return source == result and isinstance(source, Format) if function in MPFR_OPS else True


def each_value(
    nodes: Sequence[Node],
    given: Mapping[Node, Array],
    arithmetic: Arithmetic,
    split: Container[Node] = (),
) -> Iterator[tuple[Node, Array]]:
    """Yields the value of each node of a cone, and holds only the values that are still needed.

    `given` has the inputs, and any other node that is to be overruled. FMAs in `split` round twice.
    """
    count = len(next(iter(given.values()))) if given else 1
    last_user = {operand: node for node in nodes for operand in node.operands}
    values: dict[Node, Array] = {}
    for node in nodes:
        operands = [values[operand] for operand in node.operands]
        if node.kind == INPUT or node in given:
            result = arithmetic.lift(given[node]) if node.is_float else given[node]
        elif not operands:
            result = np.broadcast_to(_constant(node, arithmetic), count)
        elif node in split and isinstance(node.type, Format):
            product = arithmetic.apply("mulf", operands[:2], node.type)
            result = arithmetic.apply("addf", [product, operands[2]], node.type)
        else:
            result = _apply(node, operands, arithmetic)
        spend(_COSTS_OF_NODES.get(node.kind, _COST_OF_A_NODE) + count * _row_cost(node, arithmetic))
        values[node] = result
        yield node, result
        for operand in node.operands:
            if last_user[operand] is node:
                values.pop(operand, None)


def _row_cost(node: Node, arithmetic: Arithmetic) -> float:
    if node.kind != CONSTANT and (node.is_float or (node.operands and node.operands[0].is_float)):
        return arithmetic.cost(node.kind, node.type)
    return integers.cost(node.kind)


def cost_of(nodes: Sequence[Node], arithmetic: Arithmetic) -> float:
    """Returns what evaluating the nodes costs for each row, in the budget's units."""
    return sum(_row_cost(node, arithmetic) for node in nodes)


def evaluate(
    outputs: Sequence[Node],
    given: Mapping[Node, Array],
    arithmetic: Arithmetic,
    split: Container[Node] = (),
) -> list[Array]:
    wanted = set(outputs)
    found = {n: v for n, v in each_value(cone(outputs), given, arithmetic, split) if n in wanted}
    return [found[node] for node in outputs]


def _constant(node: Node, arithmetic: Arithmetic) -> Array:
    """Returns a constant's value. Poison may be anything, so it becomes NaN or 0."""
    if node.is_float:
        return arithmetic.lift(np.array([math.nan if node.float is None else node.float]))
    return np.array([node.integer or 0], dtype=np.int64)


def _apply(node: Node, operands: list[Array], arithmetic: Arithmetic) -> Array:
    kind, source, result = node.kind, node.operands[0].type, node.type
    first = operands[0]
    if kind == "select":
        return np.where(first != 0, operands[1], operands[2])
    if isinstance(node.setting, LookupTable):
        bits = _bits_in_table(first, node.setting, result)
        return arithmetic.lift(result.from_bits(bits)) if isinstance(result, Format) else bits
    if kind == LOOKUP:
        return _looked_up(first, int(str(node.setting)), result, arithmetic)
    if kind == "bitcast":
        bits = (
            source.to_bits(arithmetic.lower(first, source)) if isinstance(source, Format) else first
        )
        return arithmetic.lift(result.from_bits(bits)) if isinstance(result, Format) else bits
    if isinstance(result, Format):
        return _to_float(node, operands, result, arithmetic)
    if kind == "cmpf":
        return integers.compare_floats(int(str(node.setting)), *operands)
    if kind == "fpclass" and isinstance(source, Format):
        classes = _classes(arithmetic.lower(first, source), source)
        return integers.truth(classes & int(str(node.setting)) != 0)
    if isinstance(source, Format):
        return _from_float(kind, first, source, result, arithmetic)
    return integers.integer_op(kind, operands, source, result, node.setting)


def _classes(values: Array, type_: Format) -> Array:
    """Returns each value's bit in `llvm.is.fpclass`: two are for NaNs, the rest from -inf up."""
    size = np.abs(values)
    rank = (size > 0).astype(np.int64) + (size >= type_.smallest_normal) + np.isinf(size)
    return 1 << np.where(np.isnan(values), 1, np.where(np.signbit(values), 5 - rank, 6 + rank))


def _bits_in_table(offsets: Array, table: LookupTable, type_: Scalar) -> Array:
    """Reads the table at each offset. An offset outside is undefined, so it is clamped."""
    width = width_of(type_)
    size = -(-width // 8)
    places = np.clip(offsets, 0, max(table.size - size, 0))[:, None] + np.arange(size)
    data = np.frombuffer(table.data, np.uint8)[places % len(table.data)].astype(np.int64)
    shifts = 8 * np.arange(size)[:: -1 if table.is_big_endian else 1]
    return integers.wrap((data << shifts).sum(axis=1), width)


def _looked_up(offsets: Array, seed: int, type_: Scalar, arithmetic: Arithmetic) -> Array:
    """Makes up a number for each offset: a small integer, or a float between 1 and 2."""
    mixed = (offsets.astype(np.uint64) + np.uint64(seed)) * _GOLDEN
    mixed = ((mixed ^ mixed >> np.uint64(29)) * _GOLDEN >> np.uint64(11)).astype(np.int64)
    if isinstance(type_, Format):
        return arithmetic.lift(type_.round(1 + np.ldexp(mixed, -53)))
    return integers.wrap(mixed >> 47, type_)


def _to_float(node: Node, operands: list[Array], result: Format, arithmetic: Arithmetic) -> Array:
    kind, source = node.kind, node.operands[0].type
    if isinstance(source, int):
        numbers = integers.unsigned(operands[0], source) if kind == "uitofp" else operands[0]
        approximate = numbers.astype(np.float64)
        if np.abs(approximate).max() < 2**53:
            return arithmetic.convert(approximate, result)
        return arithmetic.convert(numbers.astype(object), result)
    if kind == FLUSH:
        return arithmetic.flush(operands[0], result)
    if isinstance(node.setting, str):
        return arithmetic.apply_directed(kind, operands, result, node.setting)
    if kind in _FLOAT_TO_FLOAT:
        return arithmetic.convert(operands[0], result)
    if kind == "ldexp":
        operands = [operands[0], arithmetic.lift(operands[1].astype(np.float64))]
    if kind == "fpowi":
        wide, power = FORMATS["f64"], arithmetic.lift(operands[1].astype(np.float64))
        return arithmetic.convert(arithmetic.apply("powf", [operands[0], power], wide), result)
    return arithmetic.apply(kind, operands, result)


def _from_float(
    kind: str, values: Array, source: Format, width: int, arithmetic: Arithmetic
) -> Array:
    if kind in _FLOAT_TO_INTEGER:
        # Out of range is undefined, or else saturates, so saturating is right for both.
        whole = np.nan_to_num(arithmetic.apply("trunc", [values], source).astype(np.float64))
        low, high = (0, 2**width) if "ui" in kind else (-(2 ** (width - 1)), 2 ** (width - 1))
        whole = np.clip(whole, low, min(high - 1, np.nextafter(float(high), 0)))
        return integers.wrap(np.where(whole < 2**63, whole, whole - 2**64).astype(np.int64), width)
    numbers = arithmetic.lower(values, source)
    if kind == "isnormal":
        return integers.truth(np.isfinite(numbers) & (np.abs(numbers) >= source.smallest_normal))
    return integers.truth(getattr(np, kind)(numbers))
