"""Running a graph on arrays of inputs."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from fma_tools.numerics import integers
from fma_tools.numerics.arithmetic import MPFR_OPS, Arithmetic
from fma_tools.numerics.formats import FORMATS, Array, Format
from fma_tools.numerics.graph import CONSTANT, INPUT, POISON, Node, cone

_CLASSES = ("math.isnan", "math.isinf", "math.isfinite", "math.isnormal")
_FLOAT_TO_INTEGER = ("arith.fptosi", "arith.fptoui")
_INTEGER_TO_FLOAT = ("arith.sitofp", "arith.uitofp")
_FLOAT_TO_FLOAT = ("arith.extf", "arith.truncf")
LANEWISE_OPS = frozenset(
    {
        *MPFR_OPS,
        *integers.INTEGER_OPS,
        *(*_CLASSES, *_FLOAT_TO_INTEGER, *_INTEGER_TO_FLOAT, *_FLOAT_TO_FLOAT),
        *("arith.cmpf", "arith.cmpi", "arith.select", "arith.bitcast", "math.fpowi"),
    }
)


def each_value(
    outputs: Sequence[Node],
    inputs: Mapping[Node, Array],
    arithmetic: Arithmetic,
    split: Container[Node] = (),
) -> Iterator[tuple[Node, Array]]:
    """Every node's values, holding only those still needed. FMAs in `split` round twice."""
    nodes = cone(outputs)
    count = max(map(len, inputs.values()), default=1)
    uses_left = Counter(operand for node in nodes for operand in node.operands)
    values: dict[Node, Array] = {}
    for node in nodes:
        operands = [values[operand] for operand in node.operands]
        with np.errstate(all="ignore"):
            if node.kind in (INPUT, CONSTANT, POISON):
                result = _leaf(node, inputs, count, arithmetic)
            elif node in split and isinstance(node.type, Format):
                product = arithmetic.apply("arith.mulf", operands[:2], node.type)
                result = arithmetic.apply("arith.addf", [product, operands[2]], node.type)
            else:
                result = _apply(node, operands, arithmetic)
        values[node] = result
        yield node, result
        for operand in node.operands:
            uses_left[operand] -= 1
            if not uses_left[operand]:
                del values[operand]


def evaluate(
    outputs: Sequence[Node],
    inputs: Mapping[Node, Array],
    arithmetic: Arithmetic,
    split: Container[Node] = (),
) -> list[Array]:
    wanted = set(outputs)
    found = {n: v for n, v in each_value(outputs, inputs, arithmetic, split) if n in wanted}
    return [found[node] for node in outputs]


def _leaf(node: Node, inputs: Mapping[Node, Array], count: int, arithmetic: Arithmetic) -> Array:
    if node.kind == INPUT:
        return arithmetic.lift(inputs[node]) if node.is_float else inputs[node]
    if isinstance(node.type, Format):
        number = float.fromhex(str(node.setting)) if node.kind == CONSTANT else math.nan
        one = arithmetic.lift(np.array([number]))
    else:
        one = integers.wrap([node.setting if isinstance(node.setting, int) else 0], node.type)
    return np.broadcast_to(one, count)


def _apply(node: Node, operands: list[Array], arithmetic: Arithmetic) -> Array:
    kind, source, result = node.kind, node.operands[0].type, node.type
    first = operands[0]
    if kind == "arith.select":
        return np.where(first != 0, operands[1], operands[2])
    if kind == "arith.bitcast":
        bits = (
            source.to_bits(arithmetic.lower(first, source)) if isinstance(source, Format) else first
        )
        return arithmetic.lift(result.from_bits(bits)) if isinstance(result, Format) else bits
    if isinstance(result, Format):
        return _to_float(node, operands, result, arithmetic)
    if kind == "arith.cmpf":
        return integers.compare_floats(int(str(node.setting)), *operands)
    if isinstance(source, Format):
        return _from_float(kind, first, source, result, arithmetic)
    if kind == "arith.cmpi":
        return integers.compare_integers(int(str(node.setting)), operands, source)
    return integers.integer_op(kind, operands, source, result)


def _to_float(node: Node, operands: list[Array], result: Format, arithmetic: Arithmetic) -> Array:
    kind, source = node.kind, node.operands[0].type
    if isinstance(source, int):
        numbers = integers.as_python(operands[0], source, unsigned=kind == "arith.uitofp")
        return arithmetic.convert(numbers, result)
    if kind in _FLOAT_TO_FLOAT:
        return arithmetic.convert(operands[0], result)
    if kind == "math.fpowi":
        wide, power = FORMATS["f64"], arithmetic.lift(operands[1].astype(np.float64))
        return arithmetic.convert(arithmetic.apply("math.powf", [operands[0], power], wide), result)
    return arithmetic.apply(kind, operands, result)


def _from_float(
    kind: str, values: Array, source: Format, width: int, arithmetic: Arithmetic
) -> Array:
    if kind in _FLOAT_TO_INTEGER:
        whole = arithmetic.apply("math.trunc", [values], source).astype(np.float64)
        # Out of range is undefined, so any answer will do.
        return integers.wrap([int(x) if math.isfinite(x) else 0 for x in whole.tolist()], width)
    numbers = arithmetic.lower(values, source)
    if kind == "math.isnormal":
        smallest = 2.0 ** (source.min_exponent + source.precision - 1)
        return integers.truth(np.isfinite(numbers) & (np.abs(numbers) >= smallest))
    return integers.truth(getattr(np, kind.removeprefix("math."))(numbers))
