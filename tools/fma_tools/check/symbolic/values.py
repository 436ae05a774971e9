"""What an SSA value holds during a run."""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias, TypeVar

from xdsl.dialects.builtin import (
    IndexType,
    IntegerType,
    ShapedType,
    TensorType,
    UnrankedTensorType,
    VectorType,
)
from xdsl.ir import Attribute

from fma_dialect.ir import element_type
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import FORMATS, Scalar, width_of
from fma_tools.check.numerics.graph import Graph, Node

Index: TypeAlias = tuple[int, ...]
_Expected = TypeVar("_Expected")

_LOGICAL = re.compile(r"!fir\.logical<\d>")


class Unsupported(Exception):
    """This op cannot be evaluated, so its operands become outputs and its results inputs."""


@dataclass(eq=False)
class Lanes:
    """A vector or a tensor. An element is worked out only when it is asked for."""

    shape: Index
    compute: Callable[[Index], Node]
    is_uniform: bool = False
    """Whether each element is computed alike from the same element of the inputs."""
    _known: dict[Index, Node] = field(default_factory=dict)

    def at(self, index: Index) -> Node:
        if index not in self._known:
            self._known[index] = self.compute(index)
        return self._known[index]


@dataclass(eq=False)
class Buffer:
    """One object in memory, which overlaps no other."""

    key: Hashable
    name: str
    number: int
    is_local: bool = False
    is_guess: bool = False
    """Whether the initial contents are unknown, and yet not the caller's to choose."""
    size: int | None = None
    """The size in bytes, if it is known."""


@dataclass(frozen=True)
class Pointer:
    """An address in a buffer.

    It also stands for a value of unknown type, which is only passed on.
    """

    buffer: Buffer
    offset: Node
    """The offset into the buffer, in bytes."""
    shape: Index = ()
    strides: Index = ()


@dataclass(eq=False)
class Aggregate:
    """A struct or an array as a value: `rest`, with some fields replaced."""

    fields: Mapping[Index, "Value"]
    rest: "Value"


@dataclass(eq=False)
class Choice:
    """One of two values that cannot be merged, such as addresses in two buffers."""

    condition: Node
    first: "Value"
    second: "Value"


Value: TypeAlias = Node | Lanes | Pointer | Aggregate | Choice


def expect(kind: type[_Expected], value: object) -> _Expected:
    if not isinstance(value, kind):
        raise Unsupported
    return value


@cache
def scalar_type(type_: Attribute) -> Scalar | None:
    """Returns the type of a scalar or of each lane, or None if it cannot be evaluated."""
    element = element_type(type_)
    if isinstance(element, IntegerType):
        return element.bitwidth if 0 < element.bitwidth <= 64 else None
    if isinstance(element, IndexType):
        return 64
    return FORMATS.get(element.name) or (1 if _LOGICAL.fullmatch(str(element)) else None)


def has_lanes(type_: Attribute) -> bool:
    return isinstance(type_, VectorType | TensorType | UnrankedTensorType)


def shape_of(type_: Attribute, dynamic: int) -> Index:
    """Returns a type's shape, with `dynamic` for each size that the type leaves open."""
    shape = type_.get_shape() if isinstance(type_, ShapedType) else ()
    return tuple(dynamic if size < 0 else size for size in shape)


def byte_size(type_: Scalar | None) -> int:
    return -(-width_of(type_ or 64) // 8)


def row_major(shape: Index, unit: int = 1) -> Index:
    return tuple(unit * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def flat(index: Index, shape: Index) -> int:
    return sum(at * stride for at, stride in zip(index, row_major(shape), strict=True))


def index_at(position: int, shape: Index) -> Index:
    return tuple(position // s % size for s, size in zip(row_major(shape), shape, strict=True))


def element(value: Value, index: Index) -> Node:
    """Returns the element at an index. A scalar, or a tensor without axes, is every element."""
    return (
        value.at(index if value.shape else ()) if isinstance(value, Lanes) else expect(Node, value)
    )


def selected(graph: Graph, condition: Node, first: Value, second: Value) -> Value:
    if first is second or condition.integer is not None:
        return second if condition.integer == 0 else first
    if isinstance(first, Node) and isinstance(second, Node) and first.type == second.type:
        return graph.select(condition, first, second)
    if isinstance(first, Lanes) and isinstance(second, Lanes) and first.shape == second.shape:
        return Lanes(
            first.shape,
            lambda index: graph.select(condition, first.at(index), second.at(index)),
            first.is_uniform and second.is_uniform,
        )
    if isinstance(first, Pointer) and first == second:
        return first
    if isinstance(first, Aggregate) and isinstance(second, Aggregate):  # noqa: SIM102
        if first.fields.keys() == second.fields.keys():
            pairs = ((key, value, second.fields[key]) for key, value in first.fields.items())
            fields = {key: selected(graph, condition, a, b) for key, a, b in pairs}
            return Aggregate(fields, selected(graph, condition, first.rest, second.rest))
    return Choice(condition, first, second)


def alternatives(value: Value) -> Iterator[Value]:
    """Yields each value that a choice may come to."""
    pending, seen = [value], set()
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            if isinstance(each, Choice):
                pending += each.second, each.first
            else:
                yield each


def for_each_choice(graph: Graph, value: Value, change: Callable[[Value], Value]) -> Value:
    """Applies `change` to each alternative of a value, and only once to one that is shared."""
    if not isinstance(value, Choice):
        return change(value)
    known: dict[Value, Value] = {}

    def changed(each: Value) -> Value:
        if each not in known:
            spend_steps()
            known[each] = (
                selected(graph, each.condition, changed(each.first), changed(each.second))
                if isinstance(each, Choice)
                else change(each)
            )
        return known[each]

    return changed(value)
