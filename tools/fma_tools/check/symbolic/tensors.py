"""StableHLO's ops on whole tensors. An element is worked out only when it is asked for."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import accumulate, product

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from fma_dialect.ir import children
from fma_dialect.vocabulary import computation_of, folding_op
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import Format
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.values import (
    Index,
    Lanes,
    Unsupported,
    Value,
    element,
    expect,
    scalar_type,
)


def _result(machine: Machine, op: Operation, at: Callable[[Index], Node]) -> Sequence[Value]:
    if scalar_type(op.result_types[0]) is None:
        raise Unsupported
    return [Lanes(machine.world.shape(op.result_types[0]), at)]


def _number(op: Operation, name: str) -> int:
    return int(expect(IntegerAttr, op.get_attr_or_prop(name)).value.data)


def same_values(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return operands


def reduce_precision(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    type_ = expect(Format, scalar_type(op.result_types[0]))
    if _number(op, "mantissa_bits") + _number(op, "exponent_bits") < type_.bits - 1:
        raise Unsupported
    return operands


def iota(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    axis, type_ = _number(op, "iota_dimension"), scalar_type(op.result_types[0]) or 64
    return _result(machine, op, lambda at: machine.graph.constant(at[axis], type_))


def static_slice(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source = expect(Lanes, operands[0])
    starts, strides = (machine.static_list(op, name) for name in ("start_indices", "strides"))
    return _result(
        machine,
        op,
        lambda at: source.at(tuple(s + i * k for s, i, k in zip(starts, at, strides, strict=True))),
    )


def _starts(machine: Machine, given: Sequence[Value], whole: Index, part: Index) -> Index:
    """Returns the start indices of a slice, clamped so that the part lies inside the whole."""
    triples = zip(map(machine.number, given), whole, part, strict=True)
    return tuple(min(max(start, 0), size - length) for start, size, length in triples)


def dynamic_slice(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, shape = expect(Lanes, operands[0]), machine.world.shape(op.result_types[0])
    starts = _starts(machine, operands[1:], source.shape, shape)
    return _result(machine, op, lambda at: source.at(tuple(map(sum, zip(starts, at, strict=True)))))


def update_slice(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    whole, part = (expect(Lanes, each) for each in operands[:2])
    starts = _starts(machine, operands[2:], whole.shape, part.shape)
    machine.notable_lanes.add((whole.shape, starts))

    def at(index: Index) -> Node:
        inner = tuple(i - start for i, start in zip(index, starts, strict=True))
        is_inside = all(0 <= i < size for i, size in zip(inner, part.shape, strict=True))
        return part.at(inner) if is_inside else whole.at(index)

    return [Lanes(whole.shape, at)]


def reverse(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, axes = expect(Lanes, operands[0]), machine.static_list(op, "dimensions")

    def at(index: Index) -> Node:
        return source.at(
            tuple(source.shape[a] - 1 - i if a in axes else i for a, i in enumerate(index))
        )

    return [Lanes(source.shape, at)]


def concatenate(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    parts, axis = [expect(Lanes, each) for each in operands], _number(op, "dimension")
    ends = list(accumulate(part.shape[axis] for part in parts))

    def at(index: Index) -> Node:
        part, end = next(each for each in zip(parts, ends, strict=True) if index[axis] < each[1])
        return part.at((*index[:axis], index[axis] - end + part.shape[axis], *index[axis + 1 :]))

    return _result(machine, op, at)


def pad(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source = expect(Lanes, operands[0])
    lows, gaps = (machine.static_list(op, n) for n in ("edge_padding_low", "interior_padding"))

    def at(index: Index) -> Node:
        places = [divmod(i - low, gap + 1) for i, low, gap in zip(index, lows, gaps, strict=True)]
        if all(0 <= i < n and not rest for (i, rest), n in zip(places, source.shape, strict=True)):
            return source.at(tuple(i for i, _ in places))
        return element(operands[1], ())

    return _result(machine, op, at)


def _first_points(machine: Machine, extents: Index) -> list[Index]:
    """Returns the points of a reduction that are run. The data is taken to repeat after them.

    Each axis is cut at a divisor of its length if it can be, so that a mean stays a mean.
    """
    lengths, room = [], machine.limits.counted_iterations
    for extent in reversed(extents):
        divisor = max(n for n in range(1, room + 1) if extent % n == 0)
        lengths.append(min(extent, divisor if divisor > 1 else min(room, 2)))
        room = max(room // max(lengths[-1], 1), 1)
    if math.prod(lengths) < math.prod(extents):
        machine.cuts.add((machine.limits.counted_iterations, extents))
    return list(product(*map(range, reversed(lengths))))


def _repeated(machine: Machine, total: Node, times: float) -> Node:
    """Scales a sum over the first points, so that it stands for the sum over all points."""
    graph = machine.graph
    function = "mulf" if total.is_float else "muli"
    return (
        total
        if times == 1
        else graph.node(function, total.type, (total, graph.constant(times, total.type)))
    )


def _index(rank: int, *parts: tuple[Sequence[int], Index]) -> Index:
    """Builds a whole index from groups of axes, each with its positions."""
    at = {axis: i for axes, index in parts for axis, i in zip(axes, index, strict=True)}
    return tuple(at[axis] for axis in range(rank))


def fold(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    count, axes = len(op.results), machine.static_list(op, "dimensions")
    sources, starts = [expect(Lanes, each) for each in operands[:count]], operands[count:]
    shape, body = sources[0].shape, children(op)
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    extents = tuple(shape[axis] for axis in axes)
    points = _first_points(machine, extents)
    function = computation_of(body[0]).function if folding_op(body[0]) else None
    own = {v for each in body for v in each.results}.union(op.regions[0].block.args)
    captured = {v: machine.value(v) for each in body for v in each.operands if v not in own}
    machine.evaluated.update(body)

    def step(totals: Sequence[Node], terms: Sequence[Node]) -> list[Node]:
        outer, machine.values = machine.values, dict(captured)
        try:
            values = machine.run_region(machine, op.regions[0], [*totals, *terms])
        finally:
            machine.values = outer
        return [element(each, ()) for each in values]

    @cache
    def folded(index: Index) -> Sequence[Node]:
        places = (_index(len(shape), (kept, index), (axes, point)) for point in points)
        terms = ([source.at(place) for source in sources] for place in places)
        first = [element(each, ()) for each in starts]
        if function not in ("addf", "addi") or not points:
            return reduce(step, terms, first)
        (total,) = reduce(step, terms)
        return step(first, [_repeated(machine, total, math.prod(extents) / len(points))])

    result_shape = tuple(shape[axis] for axis in kept)
    return [Lanes(result_shape, lambda at, n=n: folded(at)[n]) for n in range(count)]  # type: ignore[misc]


def dot_general(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates a matrix product with no fusion, since it rounds alike with and without `jit`."""
    type_, graph = expect(Format, scalar_type(op.result_types[0])), machine.graph
    sides = [expect(Lanes, each) for each in operands]
    text = str(op.get_attr_or_prop("dot_dimension_numbers"))

    def axes(role: str) -> list[list[int]]:
        lists = (
            re.search(rf"{side}_{role}_dimensions\s*=\s*\[(.*?)\]", text) for side in ("lhs", "rhs")
        )
        return [list(map(int, re.findall(r"\d+", each[1]))) if each else [] for each in lists]

    batch, summed = axes("batching"), axes("contracting")
    free = [
        [a for a in range(len(sides[n].shape)) if a not in batch[n] + summed[n]] for n in (0, 1)
    ]
    extents = tuple(sides[0].shape[axis] for axis in summed[0])
    if not (points := _first_points(machine, extents)):
        raise Unsupported

    def at(index: Index) -> Node:
        spend_steps(len(points))
        shared, rest = index[: len(batch[0])], index[len(batch[0]) :]
        own = rest[: len(free[0])], rest[len(free[0]) :]

        def factor(n: int, point: Index) -> Node:
            parts = (batch[n], shared), (free[n], own[n]), (summed[n], point)
            node = sides[n].at(_index(len(sides[n].shape), *parts))
            return node if node.type == type_ else graph.node("extf", type_, (node,))

        if math.prod(extents) == 1:  # It is a plain multiply, which an add may take.
            return machine.fuser.binary("mulf", factor(0, points[0]), factor(1, points[0]), op)
        terms = (graph.node("mulf", type_, (factor(0, p), factor(1, p)), None, op) for p in points)
        total = reduce(lambda a, b: graph.node("addf", type_, (a, b), None, op), terms)
        return _repeated(machine, total, math.prod(extents) / len(points))

    if not all(isinstance(scalar_type(each), Format) for each in op.operand_types):
        raise Unsupported
    return _result(machine, op, at)
