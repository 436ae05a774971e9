"""Differences of two products.

    %p = mulf %x, %x        %q = mulf %y, %y
    %d = subf %p, %q        %r = sqrt %d

Unfused, %d is 0 when the products are equal, and never has the wrong sign. Fused, it is one
product's rounding error, which is negative half the time: a NaN under a root or a log.
A quotient in place of one product, as in a variance, is the same case. If %d is compared, as in
an orientation test, three points on a line seem to turn.
"""

import math
from collections.abc import Container, Sequence
from functools import cached_property

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.graphs import reachable
from fma_dialect.ir import is_float, is_integer
from fma_dialect.vocabulary import Kind, attribute_of, computation_of, defined_by, meaning_of
from fma_passes.analysis.constants import uniform_value
from fma_passes.analysis.signs import Signs
from fma_passes.analysis.survey import Survey
from fma_passes.analysis.value_flow import FlowNode, ValueFlow
from fma_passes.guards.spellings import (
    ProductAtAdd,
    divided,
    minus_operand,
    product_behind,
    sign_origins,
    sign_sources,
)

_ORDERED_OR_NOT = (7, 14)
"""The predicates `ord` and `uno`."""


class Differences:
    """Tells a difference from a sum, and whether its sign matters."""

    def __init__(self, survey: Survey, flow: ValueFlow) -> None:
        self._survey, self._flow = survey, flow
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

    def is_orientation(self, add: Operation, terms: Sequence[ProductAtAdd]) -> bool:
        return self.is_difference(terms) and add.results[0] in self._tested

    def is_with_product_or_quotient(self, terms: Sequence[ProductAtAdd]) -> bool:
        """Like `is_difference`, but one side may be a quotient."""
        site = terms[0][1]
        if len(terms) == 1 and (behind := product_behind(site.other, Signs(), self._flow, divided)):
            terms = [*terms, behind.opposite_to(site)]
        return self.is_difference(terms)

    def _has_minus(self, value: SSAValue) -> bool:
        """Whether it is written with a minus: in a negation, a constant or a factor."""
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
                sources = [original] if original else sign_sources(op) if op else []
                stack += [(current, sources), *((source, None) for source in sources)]
        return known[value]

    @cached_property
    def _tested(self) -> Container[FlowNode]:
        """What reaches a comparison, or gives its sign, with no add on the way."""
        survey = self._survey
        tested = [v for op in survey.computing(Kind.COMPARE) if _orders(op) for v in op.operands]
        signs = (
            op for op in survey.computing(Kind.PURE) if computation_of(op).function == "copysign"
        )
        tested += (op.operands[1] for op in signs)
        # `signbit` reads the float's bits as an integer.
        tested += (op.operands[0] for op in survey.of_kind(Kind.MOVE) if _gives_sign_bit(op))
        return reachable(tested, lambda node: sign_origins(node, self._flow, Kind.ABS))


def _orders(comparison: Operation) -> bool:
    """False for a test for NaN or infinity, which no rounding error changes."""
    numbers = [number for number in map(uniform_value, comparison.operands) if number is not None]
    is_with_itself = len(set(comparison.operands)) < len(comparison.operands)
    predicate = attribute_of(comparison, "predicate")
    is_for_nan = isinstance(predicate, IntegerAttr) and predicate.value.data in _ORDERED_OR_NOT
    return not (is_with_itself or is_for_nan) and all(map(math.isfinite, numbers))


def _gives_sign_bit(cast: Operation) -> bool:
    if not (cast.operands and is_float(cast.operands[0]) and any(map(is_integer, cast.results))):
        return False
    users = (meaning_of(use.operation).function for use in cast.results[0].uses)
    return any(function in ("cmpi", "shrui", "shrsi") for function in users)
