"""Differences of two products.

Unfused, `a*b - c*d` is 0 when the products are equal, and never has the wrong sign. Fused, it
is one product's rounding error, which is negative half the time: a NaN under a root or a log.
"""

from functools import cached_property

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect.ir import CONSTANT, DIV, POW, RSQRT, SQRT, op_name, operands_of
from fma_passes.planning.constants import uniform_value
from fma_passes.planning.guards.flow import factors_of, flowing_into, negated_by, rearranged_from
from fma_passes.planning.products import Site
from fma_passes.planning.survey import Survey

_UPPER_CLAMPS = ("arith.minimumf", "arith.minnumf")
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
                known[current] = bool(op and negated_by(op)) or (number or 0) < 0
                sources = _sign_sources(op) if op else []
                stack += [(current, sources), *((source, None) for source in sources)]
        return known[value]

    @cached_property
    def _must_not_be_negative(self) -> set[SSAValue]:
        """What reaches a root or a logarithm with its sign. An abs or a maximum makes it safe."""
        survey = self._survey
        roots = [op for op in survey.named(POW) if (uniform_value(op.operands[1]) or 0) % 1 > 0]
        pending = [op.operands[0] for op in (*survey.named(*_NEED_A_POSITIVE_OPERAND), *roots)]
        found: set[SSAValue] = set()
        while pending:
            value = pending.pop()
            if value not in found:
                found.add(value)
                pending += flowing_into(value)
                if isinstance(value, OpResult):
                    op = value.op
                    pending += op.operands if op_name(op) in _UPPER_CLAMPS else _sign_sources(op)
        return found


def _sign_sources(op: Operation) -> list[SSAValue]:
    scaled = operands_of(op) if op_name(op) == DIV else factors_of(op)
    if scaled:
        return [] if scaled[0] is scaled[1] else list(scaled)
    source = negated_by(op) or rearranged_from(op)
    return [] if source is None else [source]
