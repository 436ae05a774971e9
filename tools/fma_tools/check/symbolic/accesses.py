"""Ops that read and write memory."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import add, lt, mul, sub

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    MemRefType,
    NoneType,
    TensorType,
    VectorType,
)
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineMap

from fma_dialect.ir import op_name
from fma_dialect.vocabulary import Access, access_of, computation_of
from fma_dialect.vocabulary.data_layout import TypeLayout
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import Scalar
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.addresses import allocate, indexed, layout_of, mapped, moved
from fma_tools.check.symbolic.aggregates import field_of, members_of, type_with
from fma_tools.check.symbolic.control import each_way
from fma_tools.check.symbolic.machine import OPS_REMEMBERED, Machine
from fma_tools.check.symbolic.values import (
    Aggregate,
    Buffer,
    Choice,
    Index,
    Lanes,
    Pointer,
    Unsupported,
    Value,
    byte_size,
    expect,
    has_lanes,
    index_at,
    row_major,
    scalar_type,
)
from fma_tools.check.symbolic.world import shaped

_MAX_LANES = 4096


@lru_cache(maxsize=OPS_REMEMBERED)
def _access(op: Operation) -> tuple[Access, AffineMap | None]:
    access = access_of(op)
    if access is None or isinstance(access.value.type, TensorType):
        raise Unsupported
    order, map_ = map(op.get_attr_or_prop, ("permutation_map", "map"))
    if isinstance(order, AffineMapAttr) and not order.data.is_minor_identity():
        raise Unsupported
    masks = (v for v in op.operands if isinstance(v.type, VectorType) and v is not access.value)
    if any(masks):
        raise Unsupported
    return access, map_.data if isinstance(map_, AffineMapAttr) else None


def _parts(machine: Machine, op: Operation) -> tuple[Value, Sequence[Value | int], Attribute]:
    """Returns the buffer, the indices, and the type of what is loaded or stored."""
    access, map_ = _access(op)
    indices = [machine.value(index) for index in access.indices]
    type_ = access.value.type
    return machine.value(access.base), mapped(machine, map_, indices) if map_ else indices, type_


def _lane_addresses(
    machine: Machine, base: Value, indices: Sequence[Value | int], type_: Attribute
) -> Iterator[tuple[Index, Value]]:
    shape, start = machine.world.shape(type_), indexed(machine, base, indices)
    if math.prod(shape) > _MAX_LANES:
        raise Unsupported
    spend_steps(math.prod(shape))
    outer = base.strides[-len(shape) : -1] if isinstance(base, Pointer) else ()
    size = byte_size(scalar_type(type_))
    strides = (*outer, size) if len(outer) + 1 == len(shape) else row_major(shape, size)
    for position in range(math.prod(shape)):
        index = index_at(position, shape)
        yield index, moved(machine, start, [(sum(map(mul, index, strides)), 1)])


def _room(machine: Machine, op: Operation, base: Value, indices: Sequence[Value | int]) -> Index:
    """Returns how many lanes of a transfer are inside the memref, along the vector's last axes."""
    if not computation_of(op).function.startswith("transfer_") or not isinstance(base, Pointer):
        return ()
    (access, _), marks = _access(op), op.get_attr_or_prop("in_bounds")
    shape = machine.world.shape(access.value.type)
    promised = (
        [bool(each) for each in marks] if isinstance(marks, ArrayAttr) else [False] * len(shape)
    )
    axes = zip(shape[::-1], promised[::-1], base.shape[::-1], indices[::-1], strict=False)
    room = [n if is_in else size - _corner(machine, [at])[0] for n, is_in, size, at in axes]
    return tuple(room[::-1])


def _fits(index: Index, room: Index) -> bool:
    return all(map(lt, index[::-1], room[::-1]))


def _corner(machine: Machine, indices: Sequence[Value | int]) -> Index:
    return tuple(each if isinstance(each, int) else machine.number(each) for each in indices)


def allocate_initialised(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    (pointer,) = allocate(machine, op, operands)
    if operands:
        _store_whole(machine, pointer, [], operands[0], op.operand_types[0])
    return [pointer]


def _struct_layout(machine: Machine, op: Operation, type_: Attribute) -> TypeLayout | None:
    """Returns the type's layout if LLVM moves it as several numbers or pointers, or else None."""
    if (
        scalar_type(type_)
        or isinstance(type_, LLVMPointerType)
        or not op_name(op).startswith("llvm.")
    ):
        return None
    layout = layout_of(machine, op.get_attr_or_prop("elem_type") or type_)
    return layout if layout and layout.name != "ptr" else None


def _load_as(machine: Machine, address: Value, layout: TypeLayout) -> Value:
    spend_steps()
    if (type_ := type_with(layout)) is None:
        parts = enumerate(members_of(layout))
        fields: dict[Index, Value] = {
            (n,): _load_as(machine, moved(machine, address, [(at, 1)]), part)
            for n, (at, part) in parts
        }
        return Aggregate(fields, machine.world.null())
    if has_lanes(type_):
        return _load_lanes(machine, address, [], type_)
    return machine.memory.load(address, scalar_type(type_))


def _store_as(machine: Machine, address: Value, layout: TypeLayout, value: Value) -> None:
    for number, (at, part) in enumerate(members_of(layout)):
        spend_steps()
        place, type_ = moved(machine, address, [(at, 1)]), type_with(part)
        field = field_of(machine, value, (number,), type_ or NoneType())
        if type_ is None:
            _store_as(machine, place, part, field)
        else:
            _store_whole(machine, place, [], field, type_)


def _load_lanes(
    machine: Machine,
    base: Value,
    indices: Sequence[Value | int],
    type_: Attribute,
    room: Index = (),
    padding: Value | None = None,
) -> Lanes:
    scalar = scalar_type(type_)
    nodes = {
        at: expect(Node, machine.memory.load(each, scalar) if _fits(at, room) else padding)
        for at, each in _lane_addresses(machine, base, indices, type_)
    }
    return Lanes(machine.world.shape(type_), nodes.__getitem__)


def load(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    base, indices, type_ = _parts(machine, op)
    if layout := _struct_layout(machine, op, type_):
        return [_load_as(machine, base, layout)]
    if not has_lanes(type_):
        value = machine.memory.load(indexed(machine, base, indices), scalar_type(type_))
        if isinstance(value, Node) and "volatile_" in op.properties:
            machine.fuser.fence(value)
        is_new = isinstance(value, Pointer) and not value.shape
        return [shaped(value, type_, machine.world.shape(type_)) if is_new else value]  # type: ignore[arg-type]
    shape = machine.world.shape(type_)
    if isinstance(base, Lanes):
        corner, padding = _corner(machine, indices), expect(Node, operands[-1])

        def at(index: Index) -> Node:
            place = tuple(map(add, corner, (0,) * (len(corner) - len(index)) + index))
            return base.at(place) if all(map(lt, place, base.shape)) else padding

        return [Lanes(shape, at)]
    room = _room(machine, op, base, indices)
    return [_load_lanes(machine, base, indices, type_, room, operands[-1])]


def store(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    base, indices, type_ = _parts(machine, op)
    value = machine.value(_access(op)[0].value)
    if isinstance(base, Lanes):
        return [_with_part(base, expect(Lanes, value), _corner(machine, indices))]
    if computation_of(op).function == "assign" and not _is_scalar_assignment(op, value):
        raise Unsupported
    if layout := _struct_layout(machine, op, type_):
        _store_as(machine, base, layout, value)
        return []
    if isinstance(value, Lanes):
        _store_whole(machine, base, indices, value, type_, _room(machine, op, base, indices))
        return []
    address = indexed(machine, base, indices)
    try:
        machine.memory.store(address, value)
    except Unsupported:
        return machine.leave_unevaluated(op, operands, may_write=False)
    return []


def _store_whole(
    machine: Machine,
    base: Value,
    indices: Sequence[Value | int],
    value: Value,
    type_: Attribute,
    room: Index = (),
) -> None:
    if isinstance(value, Lanes):
        for index, address in _lane_addresses(machine, base, indices, type_):
            if _fits(index, room):
                machine.memory.store(address, value.at(index))
    else:
        machine.memory.store(indexed(machine, base, indices), value)


def _is_scalar_assignment(op: Operation, value: Value) -> bool:
    target = str(op.operand_types[1])
    return isinstance(value, Node) and "array" not in target and "box" not in target


def _with_part(whole: Lanes, part: Lanes, corner: Index) -> Lanes:
    shape = (1,) * (len(corner) - len(part.shape)) + part.shape

    def at(index: Index) -> Node:
        place = tuple(map(sub, index, corner))
        is_inside = all(0 <= each < size for each, size in zip(place, shape, strict=True))
        return part.at(place[len(place) - len(part.shape) :]) if is_inside else whole.at(index)

    return Lanes(whole.shape, at)


def _element(type_: Attribute) -> Scalar | None:
    return scalar_type(type_.element_type) if isinstance(type_, MemRefType) else None


def copy_buffer(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    source, target = (expect(Pointer, each) for each in operands)
    if (count := math.prod(source.shape)) > _MAX_LANES:
        raise Unsupported
    spend_steps(count)
    for index in (index_at(position, source.shape) for position in range(count)):
        value = machine.memory.load(indexed(machine, source, index), _element(op.operand_types[0]))
        machine.memory.store(indexed(machine, target, index), value)
    return []


def _overwritten(machine: Machine, operands: list[Value]) -> tuple[Buffer, range]:
    """Returns the buffer and the bytes that a `memcpy` or a `memset` writes."""
    target = expect(Pointer, operands[0])
    start, size = machine.number(target.offset), machine.number(operands[2])
    return target.buffer, range(start, start + size)


def copy_bytes(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    target, source, *others = operands
    if isinstance(target, Choice) or isinstance(source, Choice):
        return each_way(machine, op, operands, 0 if isinstance(target, Choice) else 1, copy_bytes)
    source = expect(Pointer, source)
    if machine.world.require_number(source.offset) is None:
        return _copy_words(machine, target, source, machine.number(others[0]))
    start, (buffer, span) = machine.number(source.offset), _overwritten(machine, operands)
    # Bytes that were never stored are no results, so the two sides are compared by the copy itself.
    if not machine.memory.copy_bytes(buffer, span, source.buffer, start) and not buffer.is_local:
        machine.note_effect(op, operands)
    return []


def _copy_words(machine: Machine, target: Value, source: Value, size: int) -> Sequence[Value]:
    """Copies word by word from an address that depends on a float, such as a row of a table."""
    unit = math.gcd(size, 8)
    spend_steps(size // unit)
    for at in range(0, size, unit):
        word = machine.memory.load(moved(machine, source, [(at, 1)]), 8 * unit)
        machine.memory.store(moved(machine, target, [(at, 1)]), word)
    return []


def set_bytes(machine: Machine, op: Operation, operands: list[Value]) -> Sequence[Value]:
    buffer, span = _overwritten(machine, operands)
    machine.memory.set_bytes(buffer, span, expect(Node, operands[1]))
    if not buffer.is_local:
        machine.note_effect(op, operands)
    return []
