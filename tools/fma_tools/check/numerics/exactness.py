"""Telling a wrong rewrite from a change of rounding: the two differ in real arithmetic too."""

from collections.abc import Mapping, Sequence

import numpy as np

from fma_dialect.permission import flag_set
from fma_dialect.vocabulary import Flags
from fma_tools.check.numerics.arithmetic import Precise
from fma_tools.check.numerics.budget import spend
from fma_tools.check.numerics.evaluate import cost_of, evaluate
from fma_tools.check.numerics.formats import Array
from fma_tools.check.numerics.graph import Node
from fma_tools.check.numerics.kernel import Kernel, Output
from fma_tools.check.numerics.reference import PRECISIONS, agree
from fma_tools.check.numerics.samples import Origin, Samples, oddness

_MIN_ROWS, _MAX_ROWS = 8, 2048
_MAX_OUTPUTS, _MAX_CONFIRMATIONS = 4, 16
# Enough to add the tiniest and the hugest product of several f64 factors.
_WHOLE_RANGE_PRECISIONS = (10_240, 20_480)
_MODERATE_EXPONENT = 130
_COST_OF_COMPARING = 50
_WEIGHT_OF_A_SIGN = 2.0**-10


class Exactness:
    """Finds the results that differ by more than rounding can explain."""

    def __init__(self, kernel: Kernel, samples: Samples, flags: Flags, allowance: float) -> None:
        """`flags` are those that the original has anywhere, or that the pipeline assumes."""
        self._kernel, self._samples, self._flags = kernel, samples, flags
        self._allowance = allowance

    def changes(self, results: Mapping[Node, Array]) -> dict[Output, Array]:
        """Returns a few of the outputs whose exact value changed, each with rows that show it."""
        outputs = [output for output in self._kernel.outputs if output.before is not output.after]
        rows = self._suspects(outputs, results)
        if not len(rows):
            return {}
        rows = rows[np.argsort(oddness(self._samples.pick(rows), len(rows)), kind="stable")]
        roots = [node for output in outputs for node in (output.before, output.after)]
        rough = evaluate(roots, self._samples.pick(rows), Precise(PRECISIONS[0]))
        found: dict[Output, Array] = {}
        for output, before, after in zip(outputs, rough[::2], rough[1::2], strict=True):
            suspects = rows[self._differ(before, after, rows)]
            if len(suspects) and len(confirmed := self._confirmed(output, suspects)):
                found[output] = confirmed
            if len(found) == _MAX_OUTPUTS:
                break
        return found

    def _suspects(self, outputs: Sequence[Output], results: Mapping[Node, Array]) -> Array:
        """Returns the rows whose rounded results differ most, and the first few that differ."""
        weights = np.zeros(len(self._samples))
        for output in outputs:
            before, after = (results[node].astype(np.float64) for node in output[1:])
            weight = np.abs(after - before) / (1 + np.maximum(np.abs(before), np.abs(after)))
            is_same = (before == after) | (np.isnan(before) & np.isnan(after))
            flipped = (before == after) & (np.signbit(before) != np.signbit(after))
            weight = np.where(is_same, flipped * _WEIGHT_OF_A_SIGN, np.nan_to_num(weight, nan=0.5))
            is_other = results[output.before] != results[output.after]
            weights = np.maximum(weights, weight if output.before.is_float else is_other)
        rows = np.flatnonzero(weights)
        cost = cost_of(self._kernel.nodes, Precise(PRECISIONS[0])) + 2 * len(outputs)
        half = int(np.clip(self._allowance / cost, _MIN_ROWS, _MAX_ROWS)) // 2
        return np.union1d(rows[:half], rows[np.argsort(-weights[rows], kind="stable")[:half]])

    def _has(self, *flags: str) -> bool:
        return bool(self._flags & flag_set(*flags))

    def _differ(self, before: Array, after: Array, rows: Array) -> Array:
        old, new = before.astype(np.float64), after.astype(np.float64)
        zero_flipped = (before == 0) & (after == 0) & (np.signbit(old) != np.signbit(new))
        differs: Array = ~agree(before, after) | (zero_flipped & (not self._has("nsz")))
        spend(_COST_OF_COMPARING + 2 * len(rows))
        if self._samples.origin is Origin.ORDINARY or not differs.any():
            return differs
        seen = np.array([old, new, *(c for n, c in self._samples.pick(rows).items() if n.is_float)])
        if self._has("nnan"):
            differs &= ~np.isnan(seen).any(axis=0)
        if self._has("ninf"):
            differs &= ~np.isinf(seen).any(axis=0)
        # A lucky zero or infinity along the way may come out otherwise under these.
        if self._has("ninf", "reassoc", "arcp", "afn"):
            has_finite_inputs = np.isfinite(seen[2:]).all(axis=0)
            differs &= ~has_finite_inputs | np.isfinite(seen[:2]).all(axis=0)
        return differs

    def _confirmed(self, output: Output, suspects: Array) -> Array:
        """Returns the rows at which the sides still differ, and two precisions agree on each."""
        columns = self._samples.pick(suspects).values()
        exponents = [np.abs(np.frexp(column.astype(np.float64))[1]) for column in columns]
        is_extreme = np.max([np.zeros(len(suspects)), *exponents], axis=0) > _MODERATE_EXPONENT
        for rows, precisions in (
            (suspects[~is_extreme][:_MAX_CONFIRMATIONS], PRECISIONS[2:]),
            (suspects[is_extreme][:_MAX_CONFIRMATIONS], _WHOLE_RANGE_PRECISIONS),
        ):
            if not len(rows):
                continue
            pair, inputs = [output.before, output.after], self._samples.pick(rows)
            rougher, finer = (evaluate(pair, inputs, Precise(bits)) for bits in precisions)
            is_sure = agree(rougher[0], finer[0]) & agree(rougher[1], finer[1])
            confirmed: Array = rows[is_sure & self._differ(finer[0], finer[1], rows)]
            if len(confirmed):
                return confirmed
        return suspects[:0]
