"""Ops that make addresses, and the indices that go into them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, reduce

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, StringAttr
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineMap

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import computation_of, global_name
from fma_dialect.vocabulary.data_layout import DataLayout, TypeLayout, UnknownType
from fma_dialect.vocabulary.llvm import offset_steps
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.machine import OPS_REMEMBERED, Machine
from fma_tools.check.symbolic.shapes import slice_of
from fma_tools.check.symbolic.values import (
    Choice,
    Index,
    Lanes,
    Pointer,
    Unsupported,
    Value,
    expect,
    for_each_choice,
)
from fma_tools.check.symbolic.world import shaped

# Fortran's shapes are not followed, so each axis and component gets a stride that keeps them apart.
_FORTRAN_AXIS, _FORTRAN_COMPONENT = 1 << 10, 1 << 34


def allocate(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    (result,) = op.results
    key, type_ = machine.numbered(("local", result.type)), result.type
    pointer = machine.world.pointer(key, machine.name_of(result), type_, is_local=True)
    if isinstance(type_, MemRefType):
        sizes = iter(operands)
        shape = (machine.number(next(sizes)) if n < 0 else n for n in type_.get_shape())
        pointer = shaped(pointer, type_, tuple(shape))
        pointer.buffer.size = pointer.shape[0] * pointer.strides[0] if pointer.shape else None
    elif op_name(op) == "llvm.alloca":
        count = expect(Node, operands[0]).integer if operands else 1
        if count is not None and (layout := layout_of(machine, op.get_attr_or_prop("elem_type"))):
            pointer.buffer.size = count * layout.size
        for frame in machine.calls[-1:]:
            frame.stack.append(pointer.buffer)
    return [pointer]


def layout_of(machine: Machine, type_: Attribute | None) -> TypeLayout | None:
    """Returns the layout of an LLVM type or of its text, or None if the type is unknown."""
    try:
        text = type_.data if isinstance(type_, StringAttr) else _text(type_)
        return machine.program.data_layout.of(text)
    except UnknownType:
        return None


@cache
def _text(type_: Attribute | None) -> str:
    return str(type_)


def global_address(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    name, (type_,) = expect(str, global_name(op)), op.result_types
    return [machine.first_contents.address_of(name, op, type_)]


def alias(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    if isinstance(operands[0], Node | Lanes):
        raise Unsupported
    return operands[:1] * len(op.results)


def moved(machine: Machine, address: Value, steps: Sequence[tuple[Value | int, int]]) -> Value:
    """Returns the address, moved by each index times its stride."""
    graph, fixed, terms = machine.graph, 0, []
    for index, stride in steps:
        number = index if isinstance(index, int) else expect(Node, index).integer
        if number is not None:
            fixed += number * stride
        elif (node := expect(Node, index)).is_float:
            raise Unsupported
        else:
            wide = node if node.type == 64 else graph.node("extsi", 64, (node,))
            terms.append(graph.node("muli", 64, (wide, graph.constant(stride))))
    total = reduce(lambda a, b: graph.node("addi", 64, (a, b)), terms, graph.constant(fixed))

    def shifted(each: Value) -> Value:
        pointer = expect(Pointer, each)
        return Pointer(pointer.buffer, graph.node("addi", 64, (pointer.offset, total)))

    return for_each_choice(graph, address, shifted)


def indexed(machine: Machine, address: Value, indices: Sequence[Value | int]) -> Value:
    base = address
    while isinstance(base, Choice):
        base = base.first
    if len(strides := expect(Pointer, base).strides) != len(indices):
        raise Unsupported
    return moved(machine, address, list(zip(indices, strides, strict=True))) if strides else address


@lru_cache(maxsize=OPS_REMEMBERED)
def _strides(op: Operation, layout: DataLayout) -> tuple[int, list[int]]:
    """Returns a `getelementptr`'s constant offset, and the stride of each index operand."""
    try:
        steps = offset_steps(op, [None] * len(op.operands), layout)
    except UnknownType:
        raise Unsupported from None
    fixed = sum(index * stride for index, stride in steps if index is not None)
    return fixed, [stride for index, stride in steps if index is None]


def element_pointer(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    fixed, strides = _strides(op, machine.program.data_layout)
    return [moved(machine, operands[0], [(fixed, 1), *zip(operands[1:], strides, strict=True)])]


def fortran_element(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    result = str(op.result_types[0])
    if "array" in result or "char" in result or "complex_part" in op.properties:
        raise Unsupported
    indices = [each for each in operands[1:] if isinstance(each, Node)]
    steps: list[tuple[Value | int, int]] = [
        (index, 8 * _FORTRAN_AXIS**axis) for axis, index in enumerate(indices)
    ]
    if component := op.get_attr_or_prop("component") or op.get_attr_or_prop("field_indices"):
        number = machine.world.pointer(("component", str(component)), "").buffer.number
        steps.append((number, _FORTRAN_COMPONENT))
    elif not indices:
        raise Unsupported
    return [moved(machine, operands[0], steps)]


def subview(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, rank = expect(Pointer, operands[0]), len(machine.world.shape(op.result_types[0]))
    offsets, sizes, steps, axes = slice_of(machine, op, iter(operands[1:]), rank)
    start = expect(Pointer, indexed(machine, source, offsets))
    strides = tuple(source.strides[axis] * steps[axis] for axis in axes)
    return [replace(start, shape=tuple(sizes[axis] for axis in axes), strides=strides)]


def reshape_buffer(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, type_ = expect(Pointer, operands[0]), op.result_types[0]
    shape = machine.world.shape(type_)
    is_dense = source.strides == shaped(source, op.operand_types[0], source.shape).strides
    if not is_dense or math.prod(shape) != math.prod(source.shape):
        raise Unsupported
    return [shaped(source, type_, shape)]


def mapped(machine: Machine, map_: AffineMap, operands: Sequence[Value]) -> Index:
    numbers = list(map(machine.number, operands))
    return map_.eval(numbers[: map_.num_dims], numbers[map_.num_dims :])


def affine_function(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    numbers = mapped(machine, expect(AffineMapAttr, op.get_attr_or_prop("map")).data, operands)
    pick = max if computation_of(op).function == "affine_max" else min
    return [machine.graph.constant(pick(numbers))]
