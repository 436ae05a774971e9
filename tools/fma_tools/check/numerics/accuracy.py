"""Finding the results that lose their digits, and the error terms that a rewrite destroys."""

import numpy as np

from fma_tools.check.numerics.arithmetic import Precise, Rounded
from fma_tools.check.numerics.evaluate import evaluate
from fma_tools.check.numerics.formats import Array, Format
from fma_tools.check.numerics.graph import Node
from fma_tools.check.numerics.kernel import Kernel, Output
from fma_tools.check.numerics.reference import PRECISIONS, errors_in_ulps
from fma_tools.check.numerics.samples import Samples

_ULPS_OF_A_RIGHT_RESULT = 4
NEIGHBOURS, _LARGEST_NUDGE = 12, 8
_MOST = 0.75
"""The share of rows in which an error term must break for it to count as destroyed."""
_ROWS_OF_A_RULE = 6


def _format_of(node: Node) -> Format:
    assert isinstance(node.type, Format)
    return node.type


def differs_in_half(output: Output, before: Array, after: Array) -> Array:
    """Whether, in each row, at most the upper half of the bits agree. A lost zero is left out."""
    type_ = _format_of(output.before)
    is_far = np.abs(after - before) >= 2 ** (type_.precision / 2) * type_.ulp(before)
    return np.asarray(is_far & (before != 0) & np.isfinite(before) & np.isfinite(after))


def is_right(result: Node, inputs: dict[Node, Array]) -> Array:
    """Whether, in each row, the result is within a few ulps of its true value."""
    (rounded,) = evaluate([result], inputs, Rounded())
    (truth,) = evaluate([result], inputs, Precise(PRECISIONS[1]))
    return np.asarray(errors_in_ulps(rounded, truth, _format_of(result)) <= _ULPS_OF_A_RIGHT_RESULT)


def is_right_nearby(result: Node, inputs: dict[Node, Array]) -> Array:
    """Whether, in each row, the result stays right when each float input moves by a few ulps.

    A sum that cancels is now and then right by luck, or because two inputs are equal. The second
    is a lost zero with something added to it.
    """
    rng, nudged = np.random.default_rng(0), {}
    for node, column in inputs.items():
        values = np.repeat(column, NEIGHBOURS)
        if isinstance(node.type, Format):
            steps = rng.integers(-_LARGEST_NUDGE, _LARGEST_NUDGE + 1, len(values))
            values = node.type.round(values + np.sign(values) * steps * node.type.ulp(values))
        nudged[node] = values
    return np.asarray(is_right(result, nudged).reshape(-1, NEIGHBOURS).all(axis=1))


def _ways_to_break(output: Output, before: Array, after: Array) -> Array:
    """Returns three masks: where the error term vanishes, explodes, and changes its sign.

    An error term that changes in no such way may still correct the value that it belongs to.
    """
    factor = 2 ** (_format_of(output.before).precision / 4)
    old, new = np.abs(before), np.abs(after)
    ways = np.array([new * factor < old, new > old * factor, np.sign(after) == -np.sign(before)])
    return np.asarray(ways & (old != 0) & np.isfinite(old) & np.isfinite(new))


def is_broken(output: Output, before: Array, after: Array) -> Array:
    return np.asarray(_ways_to_break(output, before, after).any(axis=0))


def destroyed_error_terms(kernel: Kernel, usual: Samples) -> set[Output]:
    """Returns the results that are 0 in exact arithmetic, and that break at most inputs."""
    outputs = [o for o in kernel.outputs if o.before.is_float and o.before is not o.after]
    values = evaluate([node for o in outputs for node in o[1:]], usual.values, Rounded())
    found = set()
    for output, before, after in zip(outputs, values[::2], values[1::2], strict=True):
        rows = max(map(np.flatnonzero, _ways_to_break(output, before, after)), key=len)
        held = np.count_nonzero(before[np.isfinite(before)])
        if len(rows) >= max(_ROWS_OF_A_RULE, _MOST * held):
            rows = rows[:_ROWS_OF_A_RULE]
            (truth,) = evaluate([output.before], usual.pick(rows), Precise(PRECISIONS[1]))
            # After a division or a root, the reference has a rounding error of its own.
            noise = np.abs(before[rows]) * 2.0 ** -PRECISIONS[0]
            if (np.abs(truth.astype(np.float64)) <= noise).all():
                found.add(output)
    return found
