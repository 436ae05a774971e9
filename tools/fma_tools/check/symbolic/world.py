"""The inputs that the two sides of a comparison share."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute

from fma_dialect.vocabulary.data_layout import DataLayout
from fma_tools.check.numerics.budget import spend_steps
from fma_tools.check.numerics.formats import Format, Scalar, width_of
from fma_tools.check.numerics.graph import INPUT, Graph, Node, cone
from fma_tools.check.numerics.kernel import Input
from fma_tools.check.symbolic.bits import as_float, concatenated, extracted, source_of
from fma_tools.check.symbolic.values import (
    Buffer,
    Index,
    Lanes,
    Pointer,
    Unsupported,
    Value,
    alternatives,
    byte_size,
    expect,
    for_each_choice,
    has_lanes,
    row_major,
    scalar_type,
    selected,
    shape_of,
)

_BUFFER_SPACING = 1 << 44
_NULL = "nothing"
_MAX_RESTARTS = 16
_MAX_GROWTH, _MAX_NAME = 64, 200


class Restart(Exception):
    """An integer input has just been given a value, so the run must start again with it."""


@dataclass
class Sizes:
    """Values for the integer inputs that bound a loop or index memory."""

    size: int
    """The inputs get this value or a little more, so that a loop from one to the next runs."""
    adjust: Callable[[str, int], int] = lambda name, number: number
    """A function that applies the user's range or value to the input of this name."""
    is_crowded: bool = False
    """Whether all buffers get the same address, though their contents stay apart.

    That reaches the fallback of a vectorised loop.
    """
    growth: int = 1
    """The step between the elements of an integer array, as in a sparse matrix's row starts."""
    is_uneven: bool = False
    """Whether each axis of an array is longer than the one before."""
    fixed: dict[Hashable, int] = field(default_factory=dict)
    """What is added to `size` for each family: an argument, a buffer or an op's result."""
    floats: dict[Hashable, dict[int, Format]] = field(default_factory=dict)
    """For each integer input that only carries floats, their formats by their lowest bit."""
    keys: dict[Hashable, int] = field(default_factory=dict)
    """A number for each buffer, which is the same in every run and for every pointer to it."""
    are_given: bool = False
    """Whether the user gave the inputs, and is therefore shown each stored number."""
    matters: bool = False
    is_too_large: bool = False
    """Whether an index has gone past the end of a constant."""


class World:
    """Gives both sides one node for each input, and one buffer for each object."""

    def __init__(self, sizes: Sizes, layout: DataLayout) -> None:
        self.graph, self.sizes, self.layout = Graph(), sizes, layout
        self.arguments: dict[str, None] = {}
        """The names of the scalar arguments."""
        self.inputs_in_memory: dict[Hashable, Callable[[int, Scalar | None], Value]] = {}
        self.has_new_floats = False
        self._numbered: list[Buffer] = []
        self.inputs: dict[Node, Input] = {}
        self.fixed_inputs: dict[Input, int] = {}
        self._buffers: dict[Hashable, Buffer] = {}
        self._names: dict[Hashable, str] = {}
        self._uses: Counter[str] = Counter()

    def _name(self, family: Hashable, wanted: str) -> str:
        if family not in self._names:
            wanted = wanted if len(wanted) <= _MAX_NAME else f"...{wanted[-_MAX_NAME:]}"
            self._uses[wanted] += 1
            count = self._uses[wanted]
            self._names[family] = wanted if count == 1 else f"{wanted}#{count}"
        return self._names[family]

    def input(
        self,
        family: Hashable,
        name: str,
        type_: Scalar,
        index: Index | None = None,
        at: int = 0,
        *,
        is_guess: bool = False,
    ) -> Node:
        """Returns an input's node. `index` is the position shown, and `at` tells elements apart."""
        if floats := self.sizes.floats.get((family, at, type_)):
            parts = []
            for low, part in _parts(expect(int, type_), floats):
                place = at + low // 8
                is_whole = index is None or width_of(part) == type_
                shown = index if is_whole else (place // byte_size(part),)
                parts.append(self.input(family, name, part, shown, place, is_guess=is_guess))
            return concatenated(self.graph, parts)
        name = self._name(family, name) + (str(list(index)).replace(" ", "") if index else "")
        name += f".{at // byte_size(type_)}" if index is None and at else ""
        is_argument = index is None and isinstance(family, int)
        described = Input(name, is_argument, index is not None, is_guess)
        if is_argument:
            self.arguments[name] = None
        sizes = self.sizes
        if isinstance(type_, int) and type_ > 1:  # noqa: SIM102
            if family in sizes.fixed or len(sizes.fixed) > _MAX_RESTARTS:
                more = (
                    sizes.fixed.get(family, 0) + min(sum(index or ()), _MAX_GROWTH) * sizes.growth
                )
                number = sizes.adjust(name, sizes.size and sizes.size + more)
                self.fixed_inputs[described], sizes.matters = number, True
                return self.graph.constant(number, type_)
        node = self.graph.node(INPUT, type_, (), (family, at))
        self.inputs.setdefault(node, described)
        return node

    def require_number(self, node: Node) -> int | None:
        """Returns the node's integer value, or None if that depends on a float.

        If it depends on integer inputs, they are given values, and `Restart` is raised.
        """
        if node.integer is not None or node.reads_floats:
            return node.integer
        spend_steps(len(nodes := cone([node])) / 8)
        inputs = (each for each in nodes if each.kind == INPUT and each.type != 1)
        families = [each.setting[0] for each in inputs if isinstance(each.setting, tuple)]
        for family in families:
            self.sizes.fixed.setdefault(family, len(self.sizes.fixed) % 3)
        if families:
            self.sizes.matters = True
            raise Restart
        return None

    def shape(self, type_: Attribute) -> Index:
        if (shape := shape_of(type_, max(self.sizes.size, 1))) != shape_of(type_, -1):
            self.sizes.matters = True
            if self.sizes.is_uneven:
                return tuple(
                    shape[axis] + axis * (n < 0) for axis, n in enumerate(shape_of(type_, -1))
                )
        return shape

    def pointer(
        self,
        family: Hashable,
        name: str,
        type_: Attribute | None = None,
        *,
        is_local: bool = False,
        is_guess: bool = False,
    ) -> Pointer:
        if family not in self._buffers:
            spend_steps(2)
            name, number = self._name(family, name), len(self._buffers) + 1
            key = "buffer", self.sizes.keys.setdefault(family, len(self.sizes.keys))
            self._names[key] = name
            self._buffers[family] = Buffer(key, name, number, is_local, is_guess)
            self._numbered.append(self._buffers[family])
        pointer = Pointer(self._buffers[family], self.graph.constant(0))
        return shaped(pointer, type_, self.shape(type_)) if type_ else pointer

    def size_of(self, type_: Scalar | None) -> int:
        """Returns the size of a type in bytes, or of a pointer if there is no type."""
        return byte_size(type_) if type_ else self.layout.pointer_size

    def null(self) -> Pointer:
        return self.pointer(_NULL, "null", is_guess=True)

    def address(self, value: Value) -> Node:
        """Returns a pointer's address. Buffers lie far apart, unless `is_crowded` is set."""

        def of(each: Value) -> Node:
            if not isinstance(each, Pointer):
                return self.graph.constant(0)
            number = 1 if self.sizes.is_crowded else each.buffer.number
            base = 0 if each.buffer is self._buffers.get(_NULL) else _BUFFER_SPACING * number
            return self.graph.node("addi", 64, (self.graph.constant(base), each.offset))

        return expect(Node, for_each_choice(self.graph, value, of))

    def _pointer_at(self, address: Node) -> Value:
        spend_steps()
        if address.kind == "select":
            condition, *sides = address.operands
            return selected(self.graph, condition, *map(self._pointer_at, sides))
        if address.kind == INPUT:
            described = self.inputs[address]
            return self.pointer(address.setting, described.name, is_guess=described.is_guess)
        if address.integer == 0:
            return self.null()
        number, offset = divmod(address.integer or 0, _BUFFER_SPACING)
        if self.sizes.is_crowded or not 0 < number <= len(self._numbered):
            raise Unsupported
        return Pointer(self._numbered[number - 1], self.graph.constant(offset))

    def as_type(self, value: Value, type_: Scalar | None) -> Value:
        """Returns the same bits as another type, or as a pointer if there is no type."""
        if not isinstance(value, Node):
            if type_ is None:
                return value
            if type_ != 64 or not all(isinstance(each, Pointer) for each in alternatives(value)):
                raise Unsupported
            return self.address(value)
        if value.type == type_:
            return value
        if type_ is None:
            return self._pointer_at(value)
        return self.reinterpreted(value, type_)

    def reinterpreted(self, node: Node, type_: Scalar) -> Node:
        if not isinstance(type_, Format):
            return extracted(self.graph, node, 0, type_)
        node = as_float(self.graph, node, type_)
        source, low = source_of(node.operands[0]) if node.kind == "bitcast" else (node, 0)
        if source.kind == INPUT and isinstance(source.type, int) and low % type_.bits == 0:
            self._note_float(source, low, type_)
        return node

    def _note_float(self, carrier: Node, low: int, type_: Format) -> None:
        """Notes that an integer input carries a float, so that the next run draws it as one."""
        if self.inputs[carrier].is_element or carrier.type != type_.bits:
            key = (*expect(tuple, carrier.setting), carrier.type)
            self.has_new_floats |= key not in self.sizes.floats
            self.sizes.floats.setdefault(key, {})[low] = type_

    def unknown(
        self, family: Hashable, name: str, type_: Attribute, *, is_guess: bool = False
    ) -> Value:
        scalar = scalar_type(type_)
        if scalar is None:
            return self.pointer(family, name, type_, is_guess=is_guess)
        if not has_lanes(type_):
            return self.input(family, name, scalar, is_guess=is_guess)
        shape = self.shape(type_)
        self._name(family, name)

        def lane(at: Index) -> Node:
            return self.input(family, name, scalar, at, hash(at), is_guess=is_guess)

        return Lanes(shape, lane, True)


def _parts(width: int, floats: dict[int, Format]) -> Iterator[tuple[int, Scalar]]:
    """Yields the floats, and integers for the bits between them, each with its lowest bit."""
    low = 0
    while low < width:
        part = floats.get(low) or min([width, *(at for at in floats if at > low)]) - low
        yield low, part
        low += width_of(part)


def shaped(pointer: Pointer, type_: Attribute, shape: Index) -> Pointer:
    """Returns the pointer with a shape and row-major strides, if the type is a memref."""
    if not isinstance(type_, MemRefType):
        return pointer
    lanes = row_major((1, *shape_of(type_.element_type, 1)))[0]
    unit = byte_size(scalar_type(type_.element_type)) * lanes
    return Pointer(pointer.buffer, pointer.offset, shape, row_major(shape, unit))
