"""Products that reach an add in a way that no pass here can fuse, but a later compiler may.

    %p = mulf %x, %x        store %p, %cell
    %t = load %cell         %d = subf %t, %q

LLVM forwards the store, or inlines a call, or turns `pow(x, 2)` into a multiply, and then fuses.
So a guard must see %p at %d.
"""

from collections import defaultdict
from collections.abc import Iterable

from xdsl.ir import OpResult, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.vocabulary import Kind, defined_by
from fma_passes.analysis.products import exact_source
from fma_passes.analysis.value_flow import FlowNode, ValueFlow
from fma_passes.guards.spellings import SignedProduct, minus_operand, multiplied_in_the_end


def next_holders(node: FlowNode, flow: ValueFlow) -> list[FlowNode]:
    """List the values, one step on, that may hold the numbers of `node` with either sign."""
    users = (use.operation for use in node.uses) if isinstance(node, SSAValue) else ()
    exact = (op.results[0] for op in users if node in (exact_source(op), minus_operand(op)))
    return [*flow.targets(node), *exact]


class HiddenProducts:
    """Finds a product that each of some values may hold, in one search for them all."""

    def __init__(self, flow: ValueFlow, values: Iterable[SSAValue]) -> None:
        self._flow = flow
        self._targets: dict[FlowNode, list[tuple[FlowNode, bool]]] = defaultdict(list)
        self._products: dict[FlowNode, SignedProduct] = {}
        self._other_origins: list[FlowNode] = []
        starts: Iterable[FlowNode] = values
        reachable(starts, self._sources)
        holders = list(self._products)
        for node in holders:
            op, factors, negated = self._products[node]
            for target, negates in self._targets.get(node, ()):
                if target not in self._products:
                    self._products[target] = SignedProduct(op, factors, negated != negates)
                    holders.append(target)
        self._mixed = reachable(self._other_origins, lambda n: [t for t, _ in self._targets[n]])

    def possible(self, value: SSAValue) -> SignedProduct | None:
        """Return a product that `value` holds on some path."""
        return self._products.get(value)

    def certain(self, value: SSAValue) -> SignedProduct | None:
        """Return a product that `value` holds, if every path gives it a product or a constant."""
        return None if value in self._mixed else self._products.get(value)

    def _sources(self, node: FlowNode) -> list[FlowNode]:
        op = node.op if type(node) is OpResult else None
        if op and (factors := multiplied_in_the_end(op)):
            self._products[node] = SignedProduct(op, factors, False)
            return []
        minus = minus_operand(op) if op else None
        sources: list[FlowNode] = [minus] if minus else self._flow.sources(node)
        for source in sources:
            self._targets[source].append((node, minus is not None))
        if not sources and not (isinstance(node, SSAValue) and defined_by(node, Kind.CONSTANT)):
            self._other_origins.append(node)
        return sources
