"""Structs and arrays as values."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import gcd

from xdsl.dialects.builtin import IntegerType, NoneType, VectorType, bf16, f16, f32, f64
from xdsl.ir import Attribute, Operation

from fma_dialect.vocabulary import computation_of
from fma_dialect.vocabulary.data_layout import TypeLayout
from fma_tools.check.symbolic.machine import Machine
from fma_tools.check.symbolic.values import (
    Aggregate,
    Index,
    Lanes,
    Pointer,
    Value,
    element,
    expect,
    for_each_choice,
    has_lanes,
    scalar_type,
)

_FLOATS = {each.name: each for each in (f16, bf16, f32, f64)}


@cache
def type_with(layout: TypeLayout) -> Attribute | None:
    """Returns the type with this layout: `NoneType` for a pointer, and None if it has members."""
    if layout.name == "ptr":
        return NoneType()
    if layout.name == "vector" and layout.element:
        lane = type_with(layout.element)
        return VectorType(lane, [layout.length]) if lane and scalar_type(lane) else None
    if layout.name[:1] == "i" and layout.size <= 8:
        return IntegerType(int(layout.name[1:]))
    return _FLOATS.get(layout.name)


def members_of(layout: TypeLayout) -> Iterator[tuple[int, TypeLayout]]:
    """Yields the members with their offsets. A number too wide to evaluate is split into words."""
    if layout.element or layout.fields:
        return layout.parts()
    size = gcd(layout.size, 8)
    return ((at, TypeLayout(size, size, name=f"i{8 * size}")) for at in range(0, layout.size, size))


def field_of(machine: Machine, whole: Value, position: Index, type_: Attribute) -> Value:
    for depth, index in enumerate(position, start=1):
        own = type_ if depth == len(position) else NoneType()
        whole = for_each_choice(machine.graph, whole, partial(_member, machine, index, own))
    return whole


def _member(machine: Machine, index: int, type_: Attribute, whole: Value) -> Value:
    world = machine.world
    if isinstance(whole, Aggregate):
        return whole.fields.get((index,)) or field_of(machine, whole.rest, (index,), type_)
    buffer, scalar = expect(Pointer, whole).buffer, scalar_type(type_)
    if buffer is not world.null().buffer:
        name = f"{buffer.name}.{index}"
        return world.unknown((buffer.key, (index,)), name, type_, is_guess=buffer.is_guess)
    if scalar is None:
        return whole
    zero = machine.graph.constant(0, scalar)
    return Lanes(world.shape(type_), lambda _: zero, True) if has_lanes(type_) else zero


def _with_field(machine: Machine, whole: Value, position: Index, value: Value) -> Value:
    if position[1:]:
        inner = field_of(machine, whole, position[:1], NoneType())
        value = _with_field(machine, inner, position[1:], value)
    if isinstance(whole, Aggregate):
        return Aggregate({**whole.fields, position[:1]: value}, whole.rest)
    return Aggregate({position[:1]: value}, whole)


def insert_field(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return [_with_field(machine, operands[0], machine.static_list(op, "position"), operands[1])]


def extract_field(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    return [field_of(machine, operands[0], machine.static_list(op, "position"), op.result_types[0])]


def from_fields(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    if has_lanes(op.result_types[0]):
        return [Lanes((len(operands),), lambda at: element(operands[at[0]], ()))]
    return [Aggregate({(n,): each for n, each in enumerate(operands)}, machine.world.null())]


def part_of_complex(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    position = (int(computation_of(op).function == "imaginary_part"),)
    return [field_of(machine, operands[0], position, op.result_types[0])]
