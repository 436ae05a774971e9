"""Sums that are cut to a whole number.

    %p = mulf %q, %n
    %d = subf %p, %first
    %i = fptosi %d

`0.95*20 - 14` is 5 when the product is rounded first. Fused, it falls just short, and becomes 4.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import is_float, is_integer
from fma_dialect.vocabulary import Kind, computation_of, defined_by
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.fingerprints import Fingerprints, magnitude
from fma_passes.analysis.sums import MULTIPLY_ADDS
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.spellings import multiplied
from fma_passes.guards.upstream import Reach, Reached, Upstream

_PASS_ON_ALL = (Kind.ADD, Kind.SUB, Kind.NEG, Kind.ABS, Kind.MAX, Kind.MIN)
_MAX_COPIES = 8


class Integers:
    """The values that are cut to a whole number, each with the op that cuts it."""

    def __init__(
        self, survey: Survey, flow: ValueFlow, exact: Fingerprints, upstream: Upstream
    ) -> None:
        self._survey, self._flow, self._exact, self._upstream = survey, flow, exact, upstream

    @cached_property
    def cut(self) -> Reached:
        """The values that reach a conversion or a floor through adds, constant scales and clamps.

        The search does not go back into a loop, or into its earlier iterations: a long sum is
        rounded so often that nobody relies on its last bit.
        """
        survey = self._survey
        cuts = survey.computing(Kind.ROUND)
        cuts += (op for op in survey.of_kind(Kind.CONVERT) if any(map(is_integer, op.results)))
        starts = ((value, op) for op in cuts for value in op.operands if is_float(value))
        return self._upstream.walk(starts, self._terms, Reach.ITERATION)

    def cut_of_product(self, factors: Sequence[SSAValue]) -> Operation | None:
        """The op that cuts a rounded copy of this product, as `trunc` does in `p - trunc(p)`."""
        products = self._cut_products
        return products.get(magnitude(self._exact.of_product(factors))) if products else None

    @cached_property
    def _cut_products(self) -> dict[int, Operation]:
        found: dict[int, Operation] = {}
        for value, cut in self.cut.items():
            if fma := defined_by(value, *MULTIPLY_ADDS):
                found.setdefault(magnitude(self._exact.of_product(tuple(fma.operands)[:2])), cut)
            elif type(value) is OpResult and multiplied(value.op):
                found.setdefault(magnitude(self._exact.of(value)), cut)
        return found

    def _is_constant(self, value: SSAValue) -> bool:
        """Whether `value` is a constant, even one that is cast or is kept in a variable."""
        for _ in range(_MAX_COPIES):
            if uniform_value(value) is not None or defined_by(value, Kind.CONSTANT):
                return True
            cast = defined_by(value, Kind.CONVERT)
            if (original := cast.operands[0] if cast else self._flow.original_of(value)) is None:
                break
            value = original
        return False

    def _terms(self, value: SSAValue) -> Iterator[SSAValue]:
        if not isinstance(value, OpResult):
            return
        operands = list(value.op.operands)
        kind, function = computation_of(value.op)
        if kind in _PASS_ON_ALL or function in ("clampf", "clamp_middle", "variadic_sum"):
            yield from operands
        elif kind is Kind.DIV and self._is_constant(operands[1]):
            yield operands[0]
        elif function == "variadic_product":
            yield from operands if any(map(self._is_constant, operands)) else ()
        elif kind is Kind.MUL or kind in MULTIPLY_ADDS:
            yield from operands if any(map(self._is_constant, operands[:2])) else operands[2:]
