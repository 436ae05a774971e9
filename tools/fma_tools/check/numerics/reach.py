"""Which fused sites decide a result at some input, and which stay behind a branch not taken."""

from collections.abc import Iterator, Mapping

import numpy as np

from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.formats import Array
from fma_tools.check.numerics.graph import Node
from fma_tools.check.numerics.kernel import Kernel

_COST_OF_A_NODE, _COST_OF_A_ROW = 2, 0.0005


def conditions(kernel: Kernel) -> list[Node]:
    return [node.operands[0] for node in kernel.nodes if node.kind == "select"]


def reached(kernel: Kernel, results: Mapping[Node, Array], count: int) -> Iterator[Node]:
    """Yields the nodes that the rewritten side needs in some row. `results` has the conditions."""
    spend(len(kernel.nodes) * (_COST_OF_A_NODE + _COST_OF_A_ROW * count))
    # Each mask has a bit for each row.
    masks = {output.after: (1 << count) - 1 for output in kernel.outputs}
    for node in reversed(kernel.nodes):
        if not (mask := masks.pop(node, 0)):
            continue
        yield node
        shares = [mask] * len(node.operands)
        if node.kind == "select":
            bits = np.packbits(results[node.operands[0]] != 0, bitorder="little")
            holds = int.from_bytes(bits.tobytes(), "little")
            shares[1:] = mask & holds, mask & ~holds
        for operand, share in zip(node.operands, shares, strict=True):
            masks[operand] = masks.get(operand, 0) | share
