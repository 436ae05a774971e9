"""Differences of two products.

    %p = mulf %x, %v        %q = mulf %y, %u
    %d = subf %p, %q

Unfused, %d is 0 when the products are equal, and never has the wrong sign. Fused, it is one
product's rounding error. If %d is an orientation test, three points on a line then seem to turn.
"""

from collections.abc import Sequence

from xdsl.ir import OpResult, SSAValue

from fma_dialect.vocabulary import Kind, defined_by
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.value_flow import ValueFlow
from fma_passes.guards.spellings import ProductAtAdd, minus_operand, scaled_operands


class Differences:
    """Tells a difference from a sum."""

    def __init__(self, flow: ValueFlow) -> None:
        self._flow = flow
        self._minus: dict[SSAValue, bool] = {}

    def is_difference(self, terms: Sequence[ProductAtAdd]) -> bool:
        """Whether the products at one add have opposite signs, wherever the minus is written."""
        if len(terms) != 2:
            return False
        first, second = (
            site.negates_product
            != (not site.view.absolute and sum(map(self._has_minus, factors)) % 2 == 1)
            for factors, site in terms
        )
        return first != second

    def _has_minus(self, value: SSAValue) -> bool:
        """Whether `value` is written with a minus, in a negation, a constant or a factor."""
        known = self._minus
        stack: list[tuple[SSAValue, list[SSAValue] | None]] = [(value, None)]
        while stack:
            current, sources = stack.pop()
            if sources is not None:
                known[current] ^= sum(known[source] for source in sources) % 2 == 1
            elif current not in known:
                op = current.op if isinstance(current, OpResult) else None
                number = uniform_value(current) if defined_by(current, Kind.CONSTANT) else None
                known[current] = bool(op and minus_operand(op)) or (number or 0) < 0
                original = self._flow.original_of(current)
                sources = [original] if original else list(scaled_operands(op)) if op else []
                stack += [(current, sources), *((source, None) for source in sources)]
        return known[value]
