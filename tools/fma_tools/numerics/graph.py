"""Scalar expressions. Equal ones are one node, so what a rewrite left alone is plain to see."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from xdsl.ir import Operation

from fma_tools.numerics.formats import Format, Scalar

INPUT, CONSTANT, POISON = "input", "constant", "poison"


@dataclass(eq=False, frozen=True)
class Node:
    number: int
    """Higher than that of its operands."""
    kind: str
    """An op's name, or one of `INPUT`, `CONSTANT` and `POISON`."""
    type: Scalar
    operands: tuple["Node", ...]
    setting: Hashable
    """An input's identity, a constant's bits, or a predicate."""
    op: Operation | None
    """The first op that was found to compute it."""

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, Format)


class Graph:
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
        if kind != "arith.select" and any(operand.kind == POISON for operand in operands):
            kind, operands, setting = POISON, (), None
        key = kind, type_, operands, setting
        if key not in self._nodes:
            self._nodes[key] = Node(len(self._nodes), *key, op)
        return self._nodes[key]


def cone(outputs: Iterable[Node]) -> list[Node]:
    """The outputs and all that they depend on, each after its operands."""
    found = set(outputs)
    pending = list(found)
    while pending:
        fresh = set(pending.pop().operands) - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda node: node.number)
