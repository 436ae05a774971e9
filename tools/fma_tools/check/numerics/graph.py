"""Scalar expressions. Equal ones are one node, so what a rewrite left alone is plain to see."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from xdsl.ir import Operation

from fma_dialect.graphs import reachable
from fma_tools.check.numerics import integers
from fma_tools.check.numerics.formats import Format, Scalar

INPUT, CONSTANT, POISON = "input", "constant", "poison"
LOOKUP = "lookup"
"""An array's element at an offset that depends on a float. It has a `LookupTable`, or a seed."""
FLUSH = "flush"
"""The kind of node that flushes a subnormal operand to zero."""
EXPONENT = "exponent"
"""The kind of node that gives the exponent of `frexp`, as a float."""
GAP = "gap"
"""A difference that is 0 for equal infinities too, so that it compares as its operands do."""
WHOLE_NUMBER_OPS = frozenset(
    {"floor", "ceil", "trunc", "round", "roundeven", "fptosi", "fptoui", "fptosi_sat", "fptoui_sat"}
)
DECISIONS = WHOLE_NUMBER_OPS | {"cmpf", "fpclass", "signbit", "remf", EXPONENT}
"""The kinds whose result jumps where their operands barely move."""


class LookupTable(NamedTuple):
    """A constant's bytes. They repeat, where they are fewer than `size`."""

    data: bytes
    size: int
    is_big_endian: bool


@dataclass(eq=False, slots=True)
class Node:
    """One scalar expression."""

    number: int
    """The node's position in the graph, which is after those of its operands."""
    kind: str
    """What the node computes: a function of the vocabulary, or one of the kinds above."""
    type: Scalar
    operands: tuple["Node", ...]
    setting: Hashable
    """An input's identity, a constant's value, a predicate, or a way of rounding."""
    op: Operation | None
    """The first op that was found to compute it."""
    reads_floats: bool
    outline: int
    """A hash of the whole expression, in which all inputs of one type count as the same."""

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, Format)

    @property
    def integer(self) -> int | None:
        """The node's value if it is an integer constant, and otherwise None."""
        return self.setting if self.kind == CONSTANT and type(self.setting) is int else None

    @property
    def float(self) -> float | None:
        is_float = self.kind == CONSTANT and isinstance(self.setting, str)
        return float.fromhex(str(self.setting)) if is_float else None


class Graph:
    """A set of unique nodes. Integer constants are folded, so that addresses stay numbers."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}

    def node(
        self,
        kind: str,
        type_: Scalar,
        operands: Iterable[Node] = (),
        setting: Hashable = None,
        op: Operation | None = None,
    ) -> Node:
        operands = tuple(operands)
        key = kind, type_, operands, setting
        if (known := self._nodes.get(key)) is None:
            known = self._simplified(kind, type_, operands, setting) if operands else None
            if known is None:
                reads_floats = type(type_) is Format or any(o.reads_floats for o in operands)
                outline = hash(
                    (kind, type_, kind == INPUT or setting, *[o.outline for o in operands])
                )
                known = Node(
                    len(self._nodes), kind, type_, operands, setting, op, reads_floats, outline
                )
            self._nodes[key] = known
        return known

    def constant(self, number: float, type_: Scalar = 64) -> Node:
        if isinstance(type_, Format):
            return self.node(CONSTANT, type_, (), float(number).hex())
        return self.node(CONSTANT, type_, (), integers.wrapped(int(number), type_))

    def select(self, condition: Node, first: Node, second: Node) -> Node:
        return self.node("select", first.type, (condition, first, second))

    def _simplified(
        self, kind: str, type_: Scalar, operands: tuple[Node, ...], setting: Hashable
    ) -> Node | None:
        if kind == "select":
            condition, first, second = operands
            if condition.integer is not None:
                return first if condition.integer else second
            return first if first is second or condition.kind == POISON else None
        if any(operand.kind == POISON for operand in operands):
            return self.node(POISON, type_)
        source = operands[0].type
        if not isinstance(type_, int) or not isinstance(source, int) or kind == LOOKUP:
            return None
        numbers = [operand.integer for operand in operands]
        known = [number for number in numbers if number is not None]
        if len(known) == len(numbers):
            return self.constant(integers.folded(kind, known, source, setting), type_)
        if known and kind in ("andi", "ori", "addi") and known[0] in (0, -1):
            other = operands[numbers.index(None)]
            if known[0] == (-1 if kind == "andi" else 0):
                return other
            return None if kind == "addi" else self.constant(known[0], type_)
        return None


def cone(outputs: Iterable[Node]) -> list[Node]:
    """Returns the outputs and all nodes that they depend on, each after its operands."""
    return sorted(reachable(outputs, attrgetter("operands")), key=attrgetter("number"))


def readers(nodes: Iterable[Node], is_source: Callable[[Node], bool]) -> set[Node]:
    """Returns the nodes of a cone that are a source, or that depend on a source."""
    found: set[Node] = set()
    for node in nodes:
        if is_source(node) or not found.isdisjoint(node.operands):
            found.add(node)
    return found
