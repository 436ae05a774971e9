"""Ops that run one body at each point of a nest of loops: linalg's, and `vector.contract`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IntegerAttr, MemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap

from fma_dialect.ir import walk
from fma_dialect.vocabulary import computation_of
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.evaluate import OPERAND_COUNTS
from fma_tools.check.numerics.formats import Format
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.addresses import indexed
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.shapes import combiner
from fma_tools.check.symbolic.values import (
    Index,
    Lanes,
    Pointer,
    Unsupported,
    Value,
    element,
    expect,
    scalar_type,
)

Body: TypeAlias = Callable[[Index, list[Value]], Sequence[Value]]

CONTRACTIONS = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "batch_matmul": "bmk,bkn,bmn",
}
ELEMENTWISE = {
    **{name: f"{name}f" for name in ("add", "sub", "mul", "div", "abs")},
    **{name: f"{name}imumf" for name in ("max", "min")},
    **{name: name for name in ("negf", "sqrt", "rsqrt", "exp", "log", "tanh", "erf", "powf")},
    **{name: name for name in ("floor", "ceil", "round")},
}


def generic(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return _run_region_nest(machine, op, operands, _indexing_maps(op))


def map_elements(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return _run_region_nest(machine, op, operands, _identity_maps(operands))


def reduce(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    whole, reduced = _identity_maps(operands)[0], machine.static_list(op, "dimensions")
    kept = tuple(AffineDimExpr(axis) for axis in range(whole.num_dims) if axis not in reduced)
    count = len(operands) // 2
    maps = [whole] * count + [AffineMap(whole.num_dims, 0, kept)] * count
    return _run_region_nest(machine, op, operands, maps)


def named_elementwise(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates an op such as `linalg.add` by its name, since xDSL may make up its body."""
    function, types = ELEMENTWISE[computation_of(op).function], set(map(_element_type, op.operands))
    if len(types) != 1 or not isinstance(type_ := types.pop(), Format):
        raise Unsupported
    if len(operands) != OPERAND_COUNTS[function] + 1:
        raise Unsupported

    def body(point: Index, arguments: list[Value]) -> Sequence[Value]:
        nodes = [expect(Node, each) for each in arguments[:-1]]
        return [machine.graph.node(function, type_, nodes, None, op)]

    return _run_nest(machine, op, operands, _identity_maps(operands), 1, body)


def _identity_maps(operands: Sequence[Value]) -> list[AffineMap]:
    return [AffineMap.identity(len(getattr(operands[0], "shape", ())))] * len(operands)


def _run_region_nest(
    machine: Machine, op: Operation, operands: list[Value], maps: Sequence[AffineMap]
) -> Sequence[Value]:
    region, inside = op.regions[0], list(walk(op))[1:]
    # The body runs later, when a loop around it may have given its values new contents.
    own = {v for each in inside for v in each.results}.union(region.block.args)
    used = (v for each in inside for v in each.operands if v not in own)
    captured: dict[SSAValue, Value] = {v: machine.values[v] for v in used if v in machine.values}
    machine.evaluated.update(inside)
    output_count = len(expect(Operation, region.block.last_op).operands)

    def body(point: Index, arguments: list[Value]) -> Sequence[Value]:
        outer = machine.values, machine.point
        machine.values, machine.point = dict(captured), point
        try:
            # Before MLIR 22, the body of a `linalg.map` has no argument for its output.
            return machine.run_region(machine, region, arguments[: len(region.block.args)])
        finally:
            machine.values, machine.point = outer

    return _run_nest(machine, op, operands, maps, output_count, body)


def loop_index(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    axis = expect(IntegerAttr, op.get_attr_or_prop("dim")).value.data
    if axis >= len(machine.point):
        raise Unsupported
    return [machine.graph.constant(machine.point[axis])]


def rearrange(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates a fill, a copy, a transpose or a broadcast."""
    source, target = operands
    if _element_type(op.operands[0]) != _element_type(op.operands[1]):
        raise Unsupported
    if isinstance(source, Node) and isinstance(target, Lanes):
        return [Lanes(target.shape, lambda _: source, True)]
    rank = len(getattr(target, "shape", ()))
    axes = [] if isinstance(source, Node) else list(range(rank))
    if op.get_attr_or_prop("permutation") is not None:
        axes.sort(key=machine.static_list(op, "permutation").__getitem__)
    elif op.get_attr_or_prop("dimensions") is not None:
        axes = [axis for axis in axes if axis not in machine.static_list(op, "dimensions")]
    maps = [AffineMap(rank, 0, tuple(map(AffineDimExpr, axes))), AffineMap.identity(rank)]
    return _run_nest(machine, op, operands, maps, 1, lambda point, arguments: arguments[:1])


def contraction(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Evaluates a contraction, which is taken to round each product and to add them in order."""
    types = {_element_type(each) for each in op.operands}
    function = computation_of(op).function
    if len(operands) != 3 or len(types) != 1 or not isinstance(type_ := types.pop(), Format):
        raise Unsupported
    if function not in CONTRACTIONS and combiner(op) != "addf":
        raise Unsupported
    has_maps = op.get_attr_or_prop("indexing_maps") is not None or function not in CONTRACTIONS
    maps = _indexing_maps(op) if has_maps else _maps_for(CONTRACTIONS[function])

    def body(point: Index, arguments: list[Value]) -> Sequence[Value]:
        a, b, total = (expect(Node, each) for each in arguments)
        term = machine.graph.node("mulf", type_, (a, b), None, op)
        return [machine.graph.node("addf", type_, (total, term), None, op)]

    return _run_nest(machine, op, operands, maps, 1, body)


def _element_type(value: SSAValue) -> Format | int | None:
    type_ = value.type
    return scalar_type(type_.element_type if isinstance(type_, MemRefType) else type_)


def _indexing_maps(op: Operation) -> list[AffineMap]:
    maps = expect(ArrayAttr, op.get_attr_or_prop("indexing_maps"))
    return [expect(AffineMapAttr, each).data for each in maps]


def _maps_for(subscripts: str) -> list[AffineMap]:
    axes = list(dict.fromkeys(re.findall(r"\w", subscripts)))
    results = ([AffineDimExpr(axes.index(axis)) for axis in each] for each in subscripts.split(","))
    return [AffineMap(len(axes), 0, tuple(each)) for each in results]


def _axes(map_: AffineMap) -> Iterator[int | None]:
    return (each.position if isinstance(each, AffineDimExpr) else None for each in map_.results)


def _run_nest(
    machine: Machine,
    op: Operation,
    operands: list[Value],
    maps: Sequence[AffineMap],
    output_count: int,
    body: Body,
) -> Sequence[Value]:
    """Runs a loop nest: at once on buffers, and on tensors for each element that is asked for."""
    if len(maps) != len(operands) or not all(map(_element_type, op.operands)):
        raise Unsupported
    nest = _Nest(machine, op, operands, maps, len(operands) - output_count, body)
    if not op.results:
        nest.run_on_buffers()
        return []
    if any(isinstance(each, Pointer) for each in operands):
        raise Unsupported
    return [nest.result(number) for number in range(output_count)]


@dataclass
class _Nest:
    machine: Machine
    op: Operation
    operands: list[Value]
    maps: Sequence[AffineMap]
    """For each operand, the map from a point of the nest to the element that is read there."""
    first_output: int
    body: Body

    def __post_init__(self) -> None:
        sizes: dict[int | None, int] = {}
        for map_, operand in zip(self.maps, self.operands, strict=True):
            sizes = dict(zip(_axes(map_), _shape(operand), strict=False)) | sizes
        self._extents = [expect(int, sizes.get(axis)) for axis in range(self.maps[0].num_dims)]

    def run_on_buffers(self) -> None:
        for point in self._points({}):
            results = self.body(point, self._read(range(len(self.operands)), point))
            for position, value in enumerate(results, start=self.first_output):
                self.machine.memory.store(self._address(position, point), value)

    def result(self, number: int) -> Value:
        output = self.operands[self.first_output + number]
        axes = list(_axes(self.maps[self.first_output + number]))
        # An element's index must tell at which points it is written.
        if any(axis is None and size > 1 for axis, size in zip(axes, _shape(output), strict=True)):
            raise Unsupported

        def at(index: Index) -> Node:
            totals = self._reduced(dict(zip(axes, index, strict=True)))
            return expect(Node, totals[number]) if totals else element(output, index)

        return Lanes(output.shape, at) if isinstance(output, Lanes) else at(())

    def _reduced(self, fixed: Mapping[int | None, int]) -> Sequence[Value]:
        """Returns the outputs after all points that lie at `fixed`, or nothing if none does."""
        totals: Sequence[Value] = []
        for point in self._points(fixed):
            totals = totals or self._read(range(self.first_output, len(self.operands)), point)
            totals = self.body(point, [*self._read(range(self.first_output), point), *totals])
        return totals

    def _points(self, fixed: Mapping[int | None, int]) -> Iterator[Index]:
        axes = range(len(self._extents))
        for point in product(*([fixed[a]] if a in fixed else self._span(a) for a in axes)):
            spend_steps()
            yield point

    def _span(self, axis: int) -> range:
        extent, limit = self._extents[axis], self.machine.limits.counted_iterations
        if extent > limit:
            self.machine.cuts.add((limit, extent))
        return range(min(extent, limit))

    def _address(self, position: int, point: Index) -> Value:
        return indexed(self.machine, self.operands[position], self.maps[position].eval(point, ()))

    def _read(self, positions: range, point: Index) -> list[Value]:
        values: list[Value] = []
        for position in positions:
            if isinstance(operand := self.operands[position], Node | Lanes):
                values.append(element(operand, self.maps[position].eval(point, ())))
            else:
                type_ = _element_type(self.op.operands[position])
                values.append(self.machine.memory.load(self._address(position, point), type_))
        return values


def _shape(value: Value) -> Index:
    return value.shape if isinstance(value, Lanes | Pointer) else ()
