"""One buffer's bytes. What was stored as one type can be read as any other, whole or in part."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import Scalar
from fma_tools.check.numerics.graph import Node
from fma_tools.check.symbolic.bits import concatenated, extracted
from fma_tools.check.symbolic.values import Unsupported, Value, byte_size, expect, selected
from fma_tools.check.symbolic.world import World

Contents: TypeAlias = Callable[[int, Scalar | None], Value]
"""A function that reads an offset as a type. With no type, it reads a pointer or the like."""

_WIDEST_CELL = 8
# Copying or going through a cell is this much of a step.
CELL_COST = 1 / 64


def type_of(value: Value) -> Scalar | None:
    return value.type if isinstance(value, Node) else None


@dataclass(eq=False)
class Cells:
    """The values that were stored, no two of which overlap, over what was there before."""

    world: World
    rest: Contents
    values: dict[int, Value] = field(default_factory=dict)
    """The stored values, by offset in bytes."""

    def copy(self) -> "Cells":
        spend_steps(len(self.values) * CELL_COST)
        return Cells(self.world, self.rest, dict(self.values))

    def _end(self, offset: int) -> int:
        return offset + self.world.size_of(type_of(self.values[offset]))

    def overlapping(self, offset: int, type_: Scalar | None) -> list[int]:
        near = (
            range(offset - _WIDEST_CELL + 1, offset + self.world.size_of(type_))
            if self.values
            else ()
        )
        return [at for at in near if at in self.values and self._end(at) > offset]

    def read(self, offset: int, type_: Scalar | None) -> Value:
        size, value = self.world.size_of(type_), self.values.get(offset)
        if value is not None and self.world.size_of(type_of(value)) == size:
            return self.world.as_type(value, type_)
        if not (cells := self.overlapping(offset, type_)):
            return self.rest(offset, type_)

        def piece(start: int, width: Scalar | None) -> Value:
            span = range(start, start + byte_size(width))
            at = next((at for at in cells if at <= start < self._end(at)), None)
            return self.rest(start, width) if at is None else self._part(at, span)

        borders = (border for at in cells for border in (at, self._end(at)))
        return _pieced_together(self.world, piece, offset, type_, borders)

    def _part(self, at: int, span: range) -> Node:
        """Returns the bytes in `span` of the cell at offset `at`."""
        is_big_endian = self.world.layout.is_big_endian
        low = self._end(at) - span.stop if is_big_endian else span.start - at
        return extracted(self.world.graph, expect(Node, self.values[at]), 8 * low, 8 * len(span))

    def write(self, offset: int, value: Value) -> None:
        type_ = type_of(value)
        if offset not in self.values or self._end(offset) != offset + self.world.size_of(type_):
            self._clear(
                range(offset, offset + self.world.size_of(type_)), self.overlapping(offset, type_)
            )
        self.values[offset] = value

    def _clear(self, span: range, cells: Iterable[int]) -> None:
        """Removes the cells, but keeps the bytes that a number has outside the span."""
        for at in cells:
            outside = range(at, span.start), range(span.stop, self._end(at))
            is_number = isinstance(self.values[at], Node)
            parts = {each.start: self._part(at, each) for each in outside if each and is_number}
            del self.values[at]
            self.values |= parts

    def _within(self, span: range) -> list[int]:
        near = range(span.start - _WIDEST_CELL + 1, span.stop) if span else range(0)
        fewer, more = (near, self.values) if len(near) < len(self.values) else (self.values, near)
        spend_steps(len(fewer) * CELL_COST)
        return [at for at in fewer if at in more and self._end(at) > span.start]

    def part(self, span: range, start: int) -> "Cells":
        """Returns a copy of the bytes in `span`, moved to `start`."""
        shift, rest = start - span.start, self.rest
        found = Cells(self.world, lambda offset, type_: rest(offset - shift, type_))
        for at in self._within(span):
            inside = range(max(at, span.start), min(self._end(at), span.stop))
            is_whole = inside == range(at, self._end(at))
            found.values[inside.start + shift] = (
                self.values[at] if is_whole else self._part(at, inside)
            )
        return found

    def fill(self, span: range, source: "Cells") -> None:
        self._clear(span, self._within(span))
        self.values |= source.values
        inside, outside = source.rest, self.rest

        def piece(offset: int, type_: Scalar | None) -> Value:
            spend_steps(8 * CELL_COST)
            return (inside if offset in span else outside)(offset, type_)

        borders = span.start, span.stop
        self.rest = lambda at, type_: _pieced_together(self.world, piece, at, type_, borders)


def _pieced_together(
    world: World, piece: Contents, offset: int, type_: Scalar | None, borders: Iterable[int]
) -> Value:
    """Reads a value in pieces, none of which lies across one of the borders."""
    end = offset + world.size_of(type_)
    cuts = sorted({border for border in borders if offset < border < end})
    if not cuts:
        return world.as_type(piece(offset, type_), type_)
    parts = [expect(Node, piece(a, 8 * (b - a))) for a, b in pairwise([offset, *cuts, end])]
    ordered = parts[::-1] if world.layout.is_big_endian else parts
    return world.as_type(concatenated(world.graph, ordered), type_)


def repeated(world: World, byte: Node) -> Contents:
    def contents(offset: int, type_: Scalar | None) -> Value:
        if type_ is None and byte.integer != 0:
            raise Unsupported
        bits = concatenated(world.graph, [byte] * byte_size(type_))
        return world.as_type(bits, type_) if type_ else world.null()

    return contents


def either(world: World, condition: Node, first: Contents, second: Contents) -> Contents:
    # The two often end in the same contents, and each join would double the ways there.
    known: dict[tuple[int, Scalar | None], Value] = {}

    def contents(offset: int, type_: Scalar | None) -> Value:
        spend_steps(1 / 2)
        if (offset, type_) not in known:
            values = first(offset, type_), second(offset, type_)
            known[offset, type_] = selected(world.graph, condition, *values)
        return known[offset, type_]

    return contents
