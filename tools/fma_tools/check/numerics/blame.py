"""Finding the rewritten op behind one bad result."""

import math
from bisect import bisect_left

from xdsl.ir import Operation

from fma_tools.check.numerics.arithmetic import Precise, Rounded
from fma_tools.check.numerics.evaluate import each_value, evaluate
from fma_tools.check.numerics.findings import Event, Example
from fma_tools.check.numerics.graph import Node, cone
from fma_tools.check.numerics.reference import PRECISIONS


def culprit(example: Example, event: str) -> Operation | None:
    output = example.output
    old = set(cone([output.before]))
    new = [node for node in cone([output.after]) if node not in old and node.op is not None]
    if event == Event.EXACT_CHANGE:
        node = _first_new_magnitude(example, new, Precise(PRECISIONS[0]))
    else:
        node = _guilty_fma(example, new) or _first_new_magnitude(example, new, Rounded())
    # An error that is too large may have been so before.
    return (node or output.after).op


def _guilty_fma(example: Example, new: list[Node]) -> Node | None:
    """Returns the first new FMA that does the harm when all later FMAs are unfused."""
    fmas = [node for node in new if node.kind == "fma"]

    def harms(kept: int) -> bool:
        split = set(fmas[kept:])
        result = evaluate([example.output.after], example.sample, Rounded(), split)[0][0].item()
        if not math.isfinite(example.after) or not math.isfinite(result):
            return not math.isfinite(result)
        return bool(abs(result - example.after) < abs(result - example.before))

    kept = bisect_left(range(len(fmas) + 1), True, key=harms)
    return fmas[kept - 1] if 0 < kept <= len(fmas) else None


def _first_new_magnitude(
    example: Example, new: list[Node], arithmetic: Rounded | Precise
) -> Node | None:
    """Returns the first new op whose magnitude the original never computes, or the last new op."""
    before, after = example.output[1:]
    values = each_value(cone([before, after]), example.sample, arithmetic)
    sizes = {node: abs(float(column[0])) for node, column in values}
    known = {sizes[node] for node in cone([before])}
    # A product that was inside an FMA is new, and is not what went wrong.
    suspects = (node for node in new if sizes[node] not in known and node.kind != "mulf")
    return next(suspects, new[-1] if new else None)
