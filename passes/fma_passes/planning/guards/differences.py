"""Differences of two products.

Unfused, `a*b - c*d` is 0 when the products are equal, and never has the wrong sign. Fused, it
is one product's rounding error, which is negative half the time: a NaN under a root or a log.
"""

from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import DIV, MUL, NEG, POW, RSQRT, SQRT, op_name
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.guards.layouts import rearranged_from
from fma_passes.planning.products import Site
from fma_passes.planning.survey import Survey

_NEED_A_POSITIVE_OPERAND = (SQRT, RSQRT, "math.log", "math.log2", "math.log10", "math.log1p")


class Differences:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def is_difference(self, terms: list[tuple[Operation, Site]]) -> bool:
        """Whether the products at one add have opposite signs, wherever the minus is written."""
        signs = {
            site.negates_product != (not site.view.absolute and mul.results[0] in self._negative)
            for mul, site in terms
        }
        return len(signs) == 2

    def feeds_root_or_logarithm(self, add: Operation) -> bool:
        return add.results[0] in self._must_not_be_negative

    @cached_property
    def _negative(self) -> set[SSAValue]:
        """The values that are written with a minus: in a negation, a constant or a factor."""
        negative: set[SSAValue] = set()

        def has_minus(value: SSAValue) -> bool:
            return value in negative or (uniform_value(value) or 0) < 0

        for op in self._survey.order:
            name = op_name(op)
            if name in (MUL, DIV, NEG):
                minuses = sum(map(has_minus, op.operands)) + (name == NEG)
            elif len(op.results) == 1 and (source := rearranged_from(op)) is not None:
                minuses = has_minus(source)
            else:
                continue
            if minuses % 2:
                negative.update(op.results)
        return negative

    @cached_property
    def _must_not_be_negative(self) -> set[SSAValue]:
        """What reaches a root or a logarithm with its sign. An abs or a clamp makes it safe."""
        survey = self._survey
        roots = [op for op in survey.named(POW) if (uniform_value(op.operands[1]) or 0) % 1 > 0]
        pending = [op.operands[0] for op in (*survey.named(*_NEED_A_POSITIVE_OPERAND), *roots)]
        found: set[SSAValue] = set()
        while pending:
            value = pending.pop()
            if value not in found and isinstance(value, OpResult):
                found.add(value)
                pending += _sign_sources(value.op)
        return found


def _sign_sources(op: Operation) -> list[SSAValue]:
    name, operands = op_name(op), list(op.operands)
    if name in (MUL, DIV, NEG):
        is_square = len(operands) == 2 and operands[0] is operands[1]
        return [] if is_square else operands
    if name == "arith.select":
        return operands[1:]
    source = rearranged_from(op)
    return [] if source is None else [source]
