"""Negations, however they are written, and chains of them."""

import math

from xdsl.ir import Operation, OpResult, SSAValue

from fma_dialect import PRECISE
from fma_dialect.permission import NO_SIGNED_ZEROS, flags_of, has_rounding_mode
from fma_dialect.vocabulary import Kind, kind_of
from fma_passes.analysis.constants import uniform_value

_MAY_NEGATE = (Kind.NEG, Kind.SUB, Kind.MUL)


def negated_operand(op: Operation) -> SSAValue | None:
    """Return the `x` of `-x`, `-0.0 - x` or `x * -1`.

    All three are exact, so they need no permission.
    """
    kind = kind_of(op)
    if kind not in _MAY_NEGATE:
        return None
    if kind is Kind.NEG:
        return op.operands[0]
    left, right = op.operands
    number = uniform_value(left)
    if kind is Kind.MUL:
        negated = right if number == -1 else left if uniform_value(right) == -1 else None
    # 0.0 - 0.0 is 0.0, where the negation is -0.0.
    elif number == 0 and (math.copysign(1, number) < 0 or flags_of(op) & NO_SIGNED_ZEROS):
        negated = right
    else:
        return None
    return None if negated is None or has_rounding_mode(op) else negated


def under_negation(value: SSAValue) -> SSAValue | None:
    """The value that `value` is the negation of, unless that op opts out."""
    if type(value) is not OpResult or PRECISE in value.op.attributes:
        return None
    return negated_operand(value.op)


class Signs:
    """Strips chains of negations, and caches each chain so that its many users share one walk."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, tuple[SSAValue, bool]] = {}

    def strip(self, value: SSAValue) -> tuple[SSAValue, bool]:
        """Return the value under the negations, and whether their number is odd."""
        if under_negation(value) is None:
            return value, False
        chain: dict[SSAValue, None] = {}
        negated = False
        while (operand := under_negation(value)) is not None:
            if (known := self._known.get(value)) and known[0].owner.parent is not None:
                value, negated = known
                break
            if value in chain:  # A graph region may hold a cycle.
                return next(iter(chain)), False
            chain[value] = None
            value = operand
        for link in reversed(chain):
            negated = not negated
            self._known[link] = value, negated
        return value, negated
