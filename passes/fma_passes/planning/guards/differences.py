"""Differences of two products.

Unfused, `a*b - c*d` is 0 when the products are equal, and never has the wrong sign. Fused, it
is one product's rounding error, which is negative half the time: a NaN under a root or a log.
"""

from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import CONSTANT, DIV, MUL, NEG, POW, RSQRT, SQRT, op_name
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.guards.layouts import rearranged_from
from fma_passes.planning.products import Site
from fma_passes.planning.survey import Survey

_SELECT = "arith.select"
_NEED_A_POSITIVE_OPERAND = (SQRT, RSQRT, "math.log", "math.log2", "math.log10", "math.log1p")


class Differences:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._minus: dict[SSAValue, bool] = {}

    def is_difference(self, terms: list[tuple[Operation, Site]]) -> bool:
        """Whether the products at one add have opposite signs, wherever the minus is written."""
        first, second = (
            site.negates_product != (not site.view.absolute and self._has_minus(mul.results[0]))
            for mul, site in terms
        )
        return first != second

    def feeds_root_or_logarithm(self, add: Operation) -> bool:
        return add.results[0] in self._must_not_be_negative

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
                name = op_name(op) if op else ""
                number = uniform_value(current) if name == CONSTANT else None
                known[current] = name == NEG or (number or 0) < 0
                sources = _sign_sources(op) if op and name != _SELECT else []
                stack += [(current, sources), *((source, None) for source in sources)]
        return known[value]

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
    if name == _SELECT:
        return operands[1:]
    source = rearranged_from(op)
    return [] if source is None else [source]
