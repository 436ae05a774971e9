"""What has been stored, on one path through a function."""

from collections.abc import Hashable, Iterable, Iterator
from math import gcd
from zlib import crc32

from fma_dialect.graphs import reachable
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import Format, Scalar
from fma_tools.check.numerics.graph import LOOKUP, Node
from fma_tools.check.symbolic.cells import CELL_COST, Cells, Contents, either, repeated, type_of
from fma_tools.check.symbolic.first_contents import FirstContents
from fma_tools.check.symbolic.values import (
    Aggregate,
    Buffer,
    Choice,
    Pointer,
    Unsupported,
    Value,
    alternatives,
    byte_size,
    expect,
    for_each_choice,
    selected,
)

# An address that depends on a float is compared with at most this many others.
_MAX_CHOICES = 1024


class Memory:
    """The contents of each buffer that has been written."""

    def __init__(self, first: FirstContents, buffers: dict[Buffer, Cells] | None = None) -> None:
        self._first, self._world, self._graph = first, first.world, first.world.graph
        self._buffers = dict(buffers or {})
        self._owned: set[Buffer] = set()

    def copy(self) -> "Memory":
        """Returns a copy that shares each buffer until one of the two writes to it."""
        spend_steps(len(self._buffers) * CELL_COST / 8)
        self._owned.clear()
        return Memory(self._first, self._buffers)

    def _cells(self, buffer: Buffer) -> Cells:
        return self._buffers.get(buffer) or self._first.cells(buffer)

    def _writable(self, buffer: Buffer) -> Cells:
        if buffer not in self._owned:
            self._buffers[buffer] = self._cells(buffer).copy()
            self._owned.add(buffer)
        return self._buffers[buffer]

    def written(self, buffer: Buffer) -> dict[int, Value]:
        return self._cells(buffer).values

    def buffers(self) -> Iterator[Buffer]:
        return iter(self._buffers)

    def note_cut(self, iterations: int) -> None:
        """Marks as half written the arrays that a loop may have been filling when it was cut."""
        spend_steps(len(self._buffers) * CELL_COST)
        filled = (
            buffer for buffer, cells in self._buffers.items() if len(cells.values) >= iterations
        )
        self._first.half_written.update(filled)

    def release(self, buffers: Iterable[Buffer]) -> None:
        """Drops the buffers of a function that has returned, to keep later joins cheap."""
        for buffer in buffers:
            self._buffers.pop(buffer, None)
            self._owned.discard(buffer)

    def reachable_from(self, values: Iterable[Value]) -> list[Buffer]:
        """Returns the buffers that the values point to, directly or through other pointers."""

        def pointees(buffer: Buffer) -> list[Buffer]:
            spend_steps(1 + len(self.written(buffer)) * CELL_COST)
            return [*_buffers_in(self.written(buffer).values()), *self._first.pointees[buffer]]

        return sorted(reachable(_buffers_in(values), pointees), key=lambda each: each.number)

    def forget(self, buffer: Buffer, origin: Hashable, *, is_guess: bool) -> None:
        """Makes a buffer's contents new inputs, since the op `origin` may have written to it."""
        spend_steps()
        if not self._first.is_constant(buffer):
            rest = self._first.unknown(buffer, origin, is_guess=is_guess)
            self._buffers[buffer] = Cells(self._world, rest)
            self._owned.add(buffer)

    def set_bytes(self, buffer: Buffer, span: range, byte: Node) -> None:
        self._writable(buffer).fill(span, Cells(self._world, repeated(self._world, byte)))

    def copy_bytes(self, buffer: Buffer, span: range, source: Buffer, start: int) -> bool:
        """Copies bytes, and returns whether the function itself had stored all of them."""
        part = self._cells(source).part(range(start, start + len(span)), span.start)
        self._writable(buffer).fill(span, part)
        return sum(byte_size(type_of(each)) for each in part.values.values()) >= len(span)

    def store(self, address: Value, value: Value) -> None:
        """Stores a value at an address.

        If a float chooses among very many places, it stores and then raises `Unsupported`.
        """
        if isinstance(value, Node) and isinstance(value.type, Format) and value.type.is_wide:
            raise Unsupported
        if isinstance(address, Choice):
            self._store_either(address, value)
            return
        pointer = expect(Pointer, address)
        offset, cells = self._world.require_number(pointer.offset), self._writable(pointer.buffer)
        if offset is not None:
            cells.write(offset, value)
            return
        own, rest = type_of(value), cells.rest

        def after(at: int, type_: Scalar | None, before: Contents = rest) -> Value:
            if byte_size(type_) != byte_size(own):
                raise Unsupported
            stored = self._world.as_type(value, type_)
            return selected(self._graph, self._is_at(pointer, at), stored, before(at, type_))

        places = self._places(pointer, own)
        for at in places or self._written_places(pointer):
            cells.write(at, after(at, own, cells.read))
        if not places:
            start, stride = _start_and_stride(pointer.offset)
            cells.rest = lambda at, type_: (rest if (at - start) % (stride or 1) else after)(
                at, type_
            )
            raise Unsupported

    def _store_either(self, address: Choice, value: Value) -> None:
        spend_steps()
        first, second = self.copy(), self.copy()
        first.store(address.first, value)
        second.store(address.second, value)
        self._buffers = first.merged(address.condition, second)._buffers

    def load(self, address: Value, type_: Scalar | None) -> Value:
        """Loads a value. With no type, it loads a pointer or whatever else is no number."""
        if isinstance(address, Choice):
            return for_each_choice(self._graph, address, lambda each: self.load(each, type_))
        pointer = expect(Pointer, address)
        if (offset := self._world.require_number(pointer.offset)) is None:
            return self._look_up(pointer, type_)
        return self._cells(pointer.buffer).read(offset, type_)

    def _is_at(self, pointer: Pointer, offset: int) -> Node:
        spend_steps()
        return self._graph.node("cmpi", 1, (pointer.offset, self._graph.constant(offset)), 0)

    def _places(self, pointer: Pointer, type_: Scalar | None) -> range:
        """Returns all offsets that the pointer may have, if the buffer is known to be small."""
        start, stride = _start_and_stride(pointer.offset)
        size = self._world.size_of(type_)
        stride = max(stride, size)
        places = range(start % stride, (pointer.buffer.size or 0) - size + 1, stride)
        return places if len(places) <= _MAX_CHOICES else range(0)

    def _written_places(self, pointer: Pointer) -> list[int]:
        start, stride = _start_and_stride(pointer.offset)
        places = (at for at in self.written(pointer.buffer) if (at - start) % (stride or 1) == 0)
        if len(found := list(places)) > _MAX_CHOICES:
            raise Unsupported
        return found

    def _look_up(self, pointer: Pointer, type_: Scalar | None) -> Value:
        buffer, cells = pointer.buffer, self._cells(pointer.buffer)
        is_untouched = cells.rest is self._first.cells(buffer).rest
        table = self._first.table(buffer) if is_untouched else None
        places: Iterable[int] = self._written_places(pointer)
        value: Value
        if type_ and table:
            value = self._graph.node(LOOKUP, type_, (pointer.offset,), table)
        elif (buffer.is_local or table) and (known := self._places(pointer, type_)):
            value, places = cells.read(known[0], type_), known[1:]
        elif type_ and is_untouched and not self._first.is_guess(buffer):
            seed = crc32(str(buffer.number).encode())
            value = self._graph.node(LOOKUP, type_, (pointer.offset,), seed)
        else:
            raise Unsupported
        for at in places:
            value = selected(self._graph, self._is_at(pointer, at), cells.read(at, type_), value)
        return value

    def value_like(self, buffer: Buffer, offset: int, other: Value) -> Value:
        """Returns what this memory holds at a place where another memory holds `other`."""
        cells, type_ = self._cells(buffer), type_of(other)
        own = cells.values.get(offset)
        if own is not None and type_of(own) == type_:
            return own
        is_unset = buffer.is_local and cells.rest is self._first.cells(buffer).rest
        # Reading a variable that was never set is undefined, so any value will do.
        if isinstance(other, Aggregate) or (is_unset and not cells.overlapping(offset, type_)):
            return own or other
        try:
            return cells.read(offset, type_)
        except Unsupported:
            return own or other

    def merged(self, condition: Node, other: "Memory") -> "Memory":
        """Returns a memory that is this one where the condition holds, and `other` elsewhere."""
        result = Memory(self._first, other._buffers | self._buffers)
        spend_steps(len(result._buffers) * CELL_COST)
        for buffer in list(result._buffers):
            if (own := self._cells(buffer)) is (theirs := other._cells(buffer)):
                continue
            spend_steps(1 + (len(own.values) + len(theirs.values)) * CELL_COST)
            for offset, value in (*theirs.values.items(), *own.values.items()):
                known = own.values.get(offset)
                is_done = value is not known and known and type_of(known) == type_of(value)
                if known is not theirs.values.get(offset) and not is_done:
                    spend_steps(1 / 2)
                    first, second = (m.value_like(buffer, offset, value) for m in (self, other))
                    merged = selected(self._graph, condition, first, second)
                    result._writable(buffer).write(offset, merged)
            if own.rest is not theirs.rest:
                rest = either(self._world, condition, own.rest, theirs.rest)
                result._writable(buffer).rest = rest
        return result


def _buffers_in(values: Iterable[Value]) -> Iterator[Buffer]:
    for value in values:
        for each in () if isinstance(value, Node) else alternatives(value):
            if isinstance(each, Pointer):
                yield each.buffer
            elif isinstance(each, Aggregate):
                yield from _buffers_in(each.fields.values())


def _start_and_stride(offset: Node, depth: int = 16) -> tuple[int, int]:
    """Returns `(start, stride)` such that the offset is `start` plus a multiple of `stride`."""
    if offset.integer is not None:
        return offset.integer, 0
    if not depth or offset.kind not in ("addi", "muli"):
        return 0, 1
    (a, m), (b, n) = (_start_and_stride(each, depth - 1) for each in offset.operands)
    return (a + b, gcd(m, n)) if offset.kind == "addi" else (a * b, gcd(a * n, b * m, m * n))
