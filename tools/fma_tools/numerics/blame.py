"""Finding the rewritten op behind one bad result."""

from bisect import bisect_left
from collections.abc import Mapping

import numpy as np

from fma_tools.numerics.arithmetic import Precise, Rounded
from fma_tools.numerics.evaluate import each_value, evaluate
from fma_tools.numerics.formats import Array
from fma_tools.numerics.graph import Node, cone
from fma_tools.numerics.kernels import Output
from fma_tools.numerics.reference import PRECISIONS


def _new_nodes(output: Output) -> list[Node]:
    old = set(cone([output.before]))
    return [node for node in cone([output.after]) if node not in old and node.op is not None]


def behind_non_finite(output: Output, sample: Mapping[Node, Array]) -> Node | None:
    """The first new FMA that does the harm when those after it are split again."""
    new = _new_nodes(output)
    fmas = [node for node in new if node.kind == "math.fma"]

    def harms(kept: int) -> bool:
        (result,) = evaluate([output.after], sample, Rounded(), split=set(fmas[kept:]))
        return not np.isfinite(result[0])

    kept = bisect_left(range(len(fmas) + 1), True, key=harms)
    if 0 < kept <= len(fmas):
        return fmas[kept - 1]
    return _first_new_magnitude(output, sample, Rounded())


def behind_exact_change(output: Output, sample: Mapping[Node, Array]) -> Node | None:
    return _first_new_magnitude(output, sample, Precise(PRECISIONS[0]))


def _first_new_magnitude(
    output: Output, sample: Mapping[Node, Array], arithmetic: Rounded | Precise
) -> Node | None:
    """The first new op with a size that the original never computes, or else the last new op."""
    new = _new_nodes(output)
    sizes = {
        node: abs(float(values[0]))
        for node, values in each_value([output.before, output.after], sample, arithmetic)
    }
    known = {sizes[node] for node in cone([output.before])}
    # A product that was inside an FMA is new, and is not what went wrong.
    suspects = (node for node in new if sizes[node] not in known and node.kind != "arith.mulf")
    return next(suspects, new[-1] if new else None)
