"""Fusing as a compiler may, while the function runs.

Any permitted product goes into any permitted add that gets its value, by whatever way: through
memory, a call or a reshape, as a lane of a vector, or while other ops use it too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Operation

from fma_tools.check.numerics.graph import Graph, Node


@dataclass
class FusionPolicy:
    """Which ops may be fused, and how, in all runs of one program."""

    permits: Callable[[Operation], bool]
    takes_second: bool = False
    """Whether an add that has two products fuses the second."""
    has_met_rivals: bool = False


@dataclass
class Fuser:
    """Builds the float arithmetic of one run. Without a policy, it fuses nothing."""

    graph: Graph
    policy: FusionPolicy | None
    _products: set[Node] = field(default_factory=set)
    _fenced: set[Node] = field(default_factory=set)

    def fence(self, node: Node) -> Node:
        self._fenced.add(_unsigned(node)[0])
        return node

    def multiply_add(self, nodes: Sequence[Node], op: Operation) -> Node:
        """Builds an `fmuladd`, which rounds twice unless the policy fuses it."""
        graph, type_ = self.graph, nodes[0].type
        if self.policy and self.policy.permits(op):
            return graph.node("fma", type_, nodes, None, op)
        return graph.node(
            "addf", type_, (graph.node("mulf", type_, nodes[:2], None, op), nodes[2]), None, op
        )

    def binary(self, function: str, first: Node, second: Node, op: Operation) -> Node:
        policy = self.policy
        is_permitted = policy and function in ("mulf", "addf", "subf") and policy.permits(op)
        if policy and is_permitted and function != "mulf":
            terms = [_unsigned(first), _unsigned(second, is_negated=function == "subf")]
            sides = [
                n
                for n in (0, 1)
                if terms[n][0] in self._products and terms[n][0] not in self._fenced
            ]
            policy.has_met_rivals |= len(sides) == 2
            if sides:
                side = sides[-policy.takes_second]
                (product, is_negated), addend = terms[side], terms[1 - side]
                a, b = product.operands
                operands = self._signed(a, is_negated), b, self._signed(*addend)
                return self.graph.node("fma", first.type, operands, None, op)
        node = self.graph.node(function, first.type, (first, second), None, op)
        if is_permitted and node.kind == "mulf":
            self._products.add(node)
        return node

    def _signed(self, node: Node, is_negated: bool) -> Node:
        return self.graph.node("negf", node.type, (node,)) if is_negated else node


def _unsigned(node: Node, *, is_negated: bool = False) -> tuple[Node, bool]:
    while node.kind == "negf":
        node, is_negated = node.operands[0], not is_negated
    return node, is_negated
