"""Ops that move the elements of vectors and tensors."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from xdsl.ir import Operation

from fma_dialect.vocabulary import attribute_of, computation_of
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.graph import POISON, Node
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.values import (
    Index,
    Lanes,
    Pointer,
    Unsupported,
    Value,
    element,
    expect,
    flat,
    has_lanes,
    index_at,
    scalar_type,
)


def _result(machine: Machine, op: Operation, at: Callable[[Index], Node]) -> Sequence[Value]:
    (type_,) = op.result_types
    if scalar_type(type_) is None:
        raise Unsupported
    return [Lanes(machine.world.shape(type_), at) if has_lanes(type_) else at(())]


def broadcast(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source = operands[0]
    if not isinstance(source, Lanes) or not source.shape:
        node = element(source, ())
        return [Lanes(machine.world.shape(op.result_types[0]), lambda _: node, True)]
    shape = source.shape
    if op.get_attr_or_prop("broadcast_dimensions") is None:
        axes: Sequence[int] = range(-len(shape), 0)
    else:
        axes = machine.static_list(op, "broadcast_dimensions")
    pairs = list(zip(axes, shape, strict=True))
    return _result(machine, op, lambda at: source.at(tuple(at[a] % size for a, size in pairs)))


def reshape(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, shape = expect(Lanes, operands[0]), machine.world.shape(op.result_types[0])
    if computation_of(op).function == "cast":
        return [source]
    if math.prod(shape) != math.prod(source.shape):
        raise Unsupported
    return _result(machine, op, lambda at: source.at(index_at(flat(at, shape), source.shape)))


def transpose(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, order = expect(Lanes, operands[0]), machine.static_list(op, "permutation")
    axes = [order.index(axis) for axis in range(len(order))]
    return _result(machine, op, lambda at: source.at(tuple(at[axis] for axis in axes)))


def shuffle(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    first, second = (expect(Lanes, each) for each in operands)
    mask, size = machine.static_list(op, "mask"), first.shape[0] if first.shape else 1

    def at(index: Index) -> Node:
        if (picked := mask[index[0]]) < 0:
            return machine.graph.node(POISON, scalar_type(op.result_types[0]) or 1)
        source, lane = (first, picked) if picked < size else (second, picked - size)
        return source.at((lane, *index[1:]) if source.shape else ())

    return _result(machine, op, at)


def from_elements(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    nodes, shape = [expect(Node, v) for v in operands], machine.world.shape(op.result_types[0])
    return _result(machine, op, lambda at: nodes[flat(at, shape)])


def _position(machine: Machine, op: Operation, indices: Sequence[Value], shape: Index) -> Index:
    if attribute_of(op, "static_position") is None:
        position = tuple(map(machine.number, indices))
    else:
        position = machine.static_list(op, "static_position", iter(indices))
    if 0 in shape or min(position, default=0) < 0:
        raise Unsupported
    # The values that integer inputs are given may be out of bounds.
    return tuple(at % size for at, size in zip(position, shape, strict=False))


def extract(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source = expect(Lanes, operands[0])
    position = _position(machine, op, operands[1:], source.shape)
    return _result(machine, op, lambda at: source.at(position + at))


def insert(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    value, whole = (
        operands[1::-1] if computation_of(op).function == "insertelement" else operands[:2]
    )
    target = expect(Lanes, whole)
    position = _position(machine, op, operands[2:], target.shape)
    rank = len(position)
    machine.notable_lanes.add((target.shape, position + (0,) * (len(target.shape) - rank)))

    def at(index: Index) -> Node:
        return element(value, index[rank:]) if index[:rank] == position else target.at(index)

    return [Lanes(target.shape, at)]


def slice_of(
    machine: Machine, op: Operation, dynamic: Iterator[Value], rank: int
) -> tuple[Index, Index, Index, list[int]]:
    """Returns a slice's offsets, sizes and strides, and the axes that remain at rank `rank`."""
    offsets, sizes, strides = (
        machine.static_list(op, f"static_{name}", dynamic)
        for name in ("offsets", "sizes", "strides")
    )
    units = [axis for axis, size in enumerate(sizes) if size == 1][: len(sizes) - rank]
    return offsets, sizes, strides, [axis for axis in range(len(sizes)) if axis not in units]


def extract_slice(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, rank = expect(Lanes, operands[0]), len(machine.world.shape(op.result_types[0]))
    offsets, sizes, strides, axes = slice_of(machine, op, iter(operands[1:]), rank)

    def at(index: Index) -> Node:
        steps = dict(zip(axes, index, strict=True))
        return source.at(tuple(o + steps.get(a, 0) * strides[a] for a, o in enumerate(offsets)))

    return [Lanes(tuple(sizes[axis] for axis in axes), at)]


def insert_slice(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    part, whole = (expect(Lanes, each) for each in operands[:2])
    offsets, sizes, strides, axes = slice_of(machine, op, iter(operands[2:]), len(part.shape))
    spans = [range(o, o + n * s, s or 1) for o, n, s in zip(offsets, sizes, strides, strict=True)]
    machine.notable_lanes.add((whole.shape, offsets))

    def at(index: Index) -> Node:
        if all(position in span for position, span in zip(index, spans, strict=True)):
            return part.at(tuple(spans[axis].index(index[axis]) for axis in axes))
        return whole.at(index)

    return [Lanes(whole.shape, at)]


def empty(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return [machine.world.unknown(("empty", op.result_types[0]), "empty", op.result_types[0])]


def dimension(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, axis = operands[0], machine.number(operands[1])
    if not isinstance(source, Lanes | Pointer) or axis not in range(len(source.shape)):
        raise Unsupported
    return [machine.graph.constant(source.shape[axis])]


def combiner(op: Operation) -> str:
    """Returns the name of the function by which a vector op reduces."""
    kind = op.get_attr_or_prop("kind")
    name = str(kind).rstrip(">").split("<")[-1] if kind else computation_of(op).function
    is_float = not isinstance(scalar_type(op.result_types[0]), int)
    if name in ("add", "mul", "and", "or", "xor", "sum_of_products"):
        return name.replace("sum_of_products", "add") + ("f" if is_float else "i")
    return name


def reduce_vector(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    """Reduces a vector's lanes in order, from the start value if there is one."""
    source = expect(Lanes, max(operands[:2], key=lambda each: isinstance(each, Lanes)))
    starts = [each for each in operands if each is not source]
    has_axes = op.get_attr_or_prop("reduction_dims") is not None
    axes = machine.static_list(op, "reduction_dims") if has_axes else range(len(source.shape))
    function, reduced = combiner(op), tuple(source.shape[axis] for axis in axes)
    kept = [axis for axis in range(len(source.shape)) if axis not in axes]

    def at(index: Index) -> Node:
        spend_steps(math.prod(reduced))
        nodes = [element(start, index) for start in starts]
        for position in range(math.prod(reduced)):
            place = dict(zip((*kept, *axes), index + index_at(position, reduced), strict=True))
            nodes.append(source.at(tuple(place[axis] for axis in sorted(place))))
        return reduce(lambda a, b: machine.fuser.binary(function, a, b, op), nodes)

    return _result(machine, op, at)
