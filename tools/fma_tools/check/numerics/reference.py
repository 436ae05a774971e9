"""What real arithmetic says: each result's true value, and whether a rewrite changed it."""

from collections.abc import Mapping, Sequence

import gmpy2
import numpy as np

from fma_tools.check.numerics.arithmetic import Precise, Rounded
from fma_tools.check.numerics.evaluate import each_value, evaluate
from fma_tools.check.numerics.formats import Array, Format
from fma_tools.check.numerics.graph import CONSTANT, Node, cone

# A value is trusted once two precisions in a row agree on it.
PRECISIONS = (160, 320, 1280, 2560)
_AGREEMENT = 2.0**-80
_GROWS_SLOWLY = ("addf", "subf", "mulf", "divf", "fma", "truncf")


def agree(first: Array, second: Array) -> Array:
    def close(a: gmpy2.mpfr, b: gmpy2.mpfr) -> bool:
        return bool(a == b or (a != a and b != b) or abs(a - b) < abs(b) * _AGREEMENT)

    with gmpy2.context():
        return np.fromiter(map(close, first.tolist(), second.tolist()), bool, len(first))


def true_values(
    outputs: Sequence[Node], inputs: Mapping[Node, Array], retries: int | None = None
) -> tuple[list[Array], list[Array]]:
    """Returns each output's true values, and masks of the values that are trusted.

    At most `retries` rows are evaluated again with more digits.
    """
    previous, values = (evaluate(outputs, inputs, Precise(bits)) for bits in PRECISIONS[:2])
    values = [column.copy() for column in values]
    trusted = [agree(a, b) for a, b in zip(previous, values, strict=True)]
    rows = np.flatnonzero(~np.all(trusted, axis=0))[:retries]
    if len(rows):
        doubtful = {node: column[rows] for node, column in inputs.items()}
        previous, better = (evaluate(outputs, doubtful, Precise(bits)) for bits in PRECISIONS[2:])
        for column, sure, a, b in zip(values, trusted, previous, better, strict=True):
            column[rows], sure[rows] = b, agree(a, b)
    return values, trusted


def errors_in_ulps(results: Array, truth: Array, type_: Format) -> Array:
    """Returns each result's error, or NaN where the result or its true value is not finite.

    No error counts as more ulps than the format has values.
    """
    nearest = truth.astype(np.float64)
    with gmpy2.context():
        distances = np.abs(results.astype(object) - truth)
        errors = (distances / type_.ulp(nearest).astype(object)).astype(np.float64)
    is_finite = np.isfinite(results) & (np.abs(nearest) <= type_.largest)
    return np.where(is_finite, np.minimum(errors, 2.0**type_.bits), np.nan)


def at_edge_of_overflow(outputs: Sequence[Node], inputs: Mapping[Node, Array]) -> Array:
    """Whether, in each row, a value comes within a factor of two of overflow, or passes it.

    That holds for the values as computed, and for the true value of a sum, product or quotient:
    there the original was finite by luck. An `exp` that blows up a rounding error is no excuse.
    """
    count = max(map(len, inputs.values()), default=1)
    edge = np.zeros(count, dtype=bool)
    for arithmetic in (Rounded(), Precise(PRECISIONS[0])):
        is_huge: dict[Node, Array] = {}
        for node, values in each_value(cone(outputs), inputs, arithmetic):
            if not isinstance(node.type, Format) or node.type.is_wide:
                continue
            size = np.abs(values.astype(np.float64))
            is_huge[node] = size >= node.type.largest / 2
            inherited = np.any([is_huge[o] for o in node.operands if o in is_huge], axis=0)
            if (
                isinstance(arithmetic, Rounded) and node.kind != CONSTANT
            ) or node.kind in _GROWS_SLOWLY:
                edge |= is_huge[node] & ~inherited
    return edge
