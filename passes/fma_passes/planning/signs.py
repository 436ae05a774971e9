"""Seeing through chains of negations."""

from xdsl.ir import Operation, SSAValue

from fma_dialect import PRECISE
from fma_dialect.ir import NEG, defined_by


def is_attached(value: SSAValue) -> bool:
    return value.owner.parent is not None


def negation_of(value: SSAValue) -> Operation | None:
    """The `arith.negf` that defines `value`, unless it opts out."""
    negation = defined_by(value, NEG)
    return None if negation is None or PRECISE in negation.attributes else negation


class Signs:
    """Remembers each chain, so that many users of a long one cost no more than one."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, tuple[SSAValue, bool]] = {}

    def strip(self, value: SSAValue) -> tuple[SSAValue, bool]:
        """The value under the negations, and whether they come to a minus."""
        if negation_of(value) is None:
            return value, False
        chain: dict[SSAValue, None] = {}
        negated = False
        while negation := negation_of(value):
            if (known := self._known.get(value)) and is_attached(known[0]):
                value, negated = known
                break
            if value in chain:  # A graph region may hold a cycle.
                return next(iter(chain)), False
            chain[value] = None
            value = negation.operands[0]
        for link in reversed(chain):
            negated = not negated
            self._known[link] = value, negated
        return value, negated
